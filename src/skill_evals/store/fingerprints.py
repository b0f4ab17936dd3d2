"""Fingerprints of what decides a trial. Routing is kept apart from the answer; assertions are in neither."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from skill_evals.agents import harness
from skill_evals.agents.granted_tools import withheld_tools
from skill_evals.agents.rights import Rights, rights_of
from skill_evals.domain import limits
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.links import FOLDER_VARIABLE
from skill_evals.domain.suite import WITH, Fixture, Mode, Subject
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Sample, Transcript
from skill_evals.settings.values import Settings

# The default of `max_turns` when transcripts did not yet count their turns.
_TURNS_OF_OLD_ANSWERS = 20


class _Catalog:
    """A sum of the entries' digests, so that one skill can be taken out without hashing the rest again."""

    def __init__(self, texts: dict[Subject, str]) -> None:
        self._entries = {skill: int(digest(skill.name, text), 16) for skill, text in texts.items()}
        self._sum = sum(self._entries.values())

    def fingerprint(self, without: Subject | None) -> str:
        if without in self._entries:
            return digest(self._sum - self._entries[without])
        return digest(self._sum)


class SkillSet:
    """The skills of one version of the repository."""

    def __init__(self, skills: tuple[Subject, ...]) -> None:
        self.skills = skills
        self.by_name = {skill.name: skill for skill in skills}
        self._listed = [skill for skill in skills if skill.listed]

    @cached_property
    def _listings(self) -> _Catalog:
        return _Catalog({skill: skill.listing for skill in self._listed})

    @cached_property
    def _descriptions(self) -> _Catalog:
        return _Catalog({skill: skill.description for skill in self._listed})

    def catalog(self, without: Subject | None = None, *, when_to_use: bool = True) -> str:
        """A fingerprint of the names and descriptions that an agent is shown."""
        catalog = self._listings if when_to_use else self._descriptions
        return catalog.fingerprint(without)

    def replacing(self, old: Subject, new: Subject) -> "SkillSet":
        return SkillSet(tuple(new if skill is old else skill for skill in self.skills))

    def updated(self, skills: Mapping[str, Subject | None]) -> "SkillSet":
        """With these skills in the place of those of their names, and without those that are None."""
        by_name = {**self.by_name, **skills}
        return SkillSet(tuple(skill for _, skill in sorted(by_name.items()) if skill))


@dataclass(frozen=True)
class Presentation:
    """How the agent is shown skills. `is_ours` is the built-in loop, which has no tools with `routing: prompt`."""

    lists_when_to_use: bool
    is_ours: bool
    has_our_tools: bool

    def tells_folder(self, skill: Subject, rights: Rights) -> bool:
        """Whether the built-in loop puts the skill's folder in its instructions."""
        if self.has_our_tools and (rights.shell != "none" or skill.names_its_files):
            return True
        return self.is_ours and FOLDER_VARIABLE.search(skill.body) is not None


@dataclass(frozen=True, eq=False)
class Conditions:
    """All that a trial depends on but its fixture. `identity` covers provider, model, options and harness."""

    identity: str
    skill_set: SkillSet
    subject: Subject
    mode: Mode
    # None where the agent does not heed it.
    max_turns: int | None
    timeout: float | None
    presentation: Presentation
    # For the permissions, from which each fixture's rights follow.
    settings: Settings

    @cached_property
    def skills(self) -> tuple[Subject, ...]:
        return tuple(skill for skill in self.skill_set.skills if self.mode == WITH or skill is not self.subject)

    @property
    def persona(self) -> Subject | None:
        return self.subject if self.mode == WITH and not self.subject.is_skill else None

    @property
    def script_seconds(self) -> float:
        return self.timeout or limits.SCRIPT_SECONDS

    @cached_property
    def routing(self) -> str:
        absent = None if self.mode == WITH else self.subject
        return self.skill_set.catalog(absent, when_to_use=self.presentation.lists_when_to_use)

    @cached_property
    def _lists_nothing(self) -> bool:
        return not any(skill.listed for skill in self.skills)

    def answer(self, fixture: Fixture, transcript: Transcript) -> str:
        """A fingerprint of all that shaped this answer: the fixture, the model and the skills that it loaded."""
        names = transcript.skills_loaded
        if names is None:
            # An agent that does not say what it loaded may have read any skill.
            names = tuple(skill.name for skill in self.skills)
        loaded = {}
        for name in (*names, *(self.persona.preloads if self.persona else ())):
            skill = self.skill_set.by_name.get(name)
            loaded[name] = skill.digest if skill and (self.mode == WITH or skill is not self.subject) else None
        shaped_by = digest(self.identity, fixture.digest, loaded, self.persona and self.persona.digest)
        if parts := self._optional_parts(fixture, [name for name, known in loaded.items() if known]):
            shaped_by = digest(shaped_by, parts)
        if withheld := self._missed_tools(fixture, transcript):
            shaped_by = digest(shaped_by, withheld)
        # A breakdown stands only under the limit that caused it. `max_tokens` is part of the identity.
        if transcript.breakdown == "turn_limit":
            return digest(shaped_by, self.max_turns)
        if transcript.breakdown == "time_limit":
            return digest(shaped_by, self.timeout)
        return shaped_by

    def _optional_parts(self, fixture: Fixture, loaded: list[str]) -> list[str]:
        """What only some requests hold. It is kept out of `identity`, so that the answers to all others stand."""
        parts = []
        if invocation_of(self.subject, fixture.prompt):
            parts.append("invoked")
        if self.subject.kind == "instructions":
            # Its path decides who reads it and when. Without it, an agent still looks for such files.
            parts.append(f"instructions {self.subject.file}")
        if self.presentation.has_our_tools and self._lists_nothing:
            parts.append("no catalog")
        rights = rights_of(self.settings, fixture)
        if any(self.presentation.tells_folder(self.skill_set.by_name[name], rights) for name in loaded):
            parts.append("folder told")
        if rights.shell == "confined":
            parts.append("confined shell")
        if rights.shell != "none":
            parts += [f"runs {name}/{place}" for name in loaded for place in self.skill_set.by_name[name].executables]
        if rights.write == "confined":
            parts.append("confined writing")
        return parts

    def _missed_tools(self, fixture: Fixture, transcript: Transcript) -> list[str]:
        """The tools that a custom agent's `tools:` takes from this trial. Answers stored by 1.1.0 had them all."""
        withheld = withheld_tools(self.persona, fixture.mocks.tools)
        if not (withheld and self.presentation.is_ours):
            return []
        at_hand = {tool.name for tool in fixture.mocks.tools}
        at_hand |= {use.name for use in transcript.tools if use.succeeded}
        rights = rights_of(self.settings, fixture)
        if fixture.files or fixture.staged or fixture.setup or rights.confines_agent:
            at_hand.add(harness.READ_FILE.name)
        if rights.shell != "none":
            at_hand.add(harness.SHELL.name)
        return sorted(withheld & at_hand)

    def still_gives(self, fixture: Fixture, sample: Sample) -> bool:
        """Whether this answer stands, provided that the same skills load."""
        if not sample.tallied and not self._has_results_for(fixture, sample.transcript):
            return False
        return sample.fingerprint == self.answer(fixture, sample.transcript) and self._has_turns_for(sample.transcript)

    def _has_results_for(self, fixture: Fixture, transcript: Transcript) -> bool:
        """Whether it holds all that today's checks need of the workspace, which is gone."""
        if transcript.cut_by:
            return True
        if 0 < transcript.script_stopped_after < self.script_seconds:
            return False
        if fixture.setup and not all(path in transcript.prepared for path in fixture.watched_paths):
            return False
        return all(key in transcript.findings for key in fixture.script_checks)

    def _has_turns_for(self, transcript: Transcript) -> bool:
        if self.max_turns is None:
            return True
        if transcript.turns:
            return transcript.turns <= self.max_turns
        return self.max_turns >= min(_TURNS_OF_OLD_ANSWERS, len(transcript.tools) + 1)

    def cache_key(self, suite: str, fixture: Fixture) -> str:
        # With the subject's digest, or trials that did not load it would outlive each edit and pile up.
        # With the names, so that two fixtures with one prompt never share a sample.
        subject = self.subject.digest if self.mode == WITH else ""
        key = digest(self.identity, self.mode, subject, suite, fixture.name, fixture.digest)
        # Not in the answer's fingerprint: a report is recorded on a machine that needs another `prepare`, or none.
        if self.settings.prepare and rights_of(self.settings, fixture).runs_code:
            return digest(key, self.settings.prepare)
        return key
