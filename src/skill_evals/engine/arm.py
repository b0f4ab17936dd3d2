"""Arms: what a trial runs with."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cache, cached_property

from skill_evals.agents.agent import Task
from skill_evals.agents.providers import Agents
from skill_evals.agents.rights import rights_of
from skill_evals.domain.invocation import invocation_of
from skill_evals.domain.scripts import ScriptPlan
from skill_evals.domain.suite import MODES, WITH, Fixture, Mode, Subject, Suite
from skill_evals.domain.transcript import Responder
from skill_evals.grading.grade import is_model_judged
from skill_evals.settings.providers import judge_settings, loops_over_tools, provider_of, turn_limit, with_defaults
from skill_evals.settings.values import Settings
from skill_evals.store.fingerprints import Conditions, Presentation, SkillSet
from skill_evals.suites.repository import Repository


@dataclass(frozen=True, eq=False)
class Arm:
    """The subject's text, the other skills and the settings of a trial.

    With and without the skill, base and head, and a variant held in memory are all arms.
    """

    suite: str
    settings: Settings
    conditions: Conditions
    # The identity of the suite's judge. Tallied results stand only under the judge that gave them.
    judge: str = ""
    responder: Responder = Responder()
    judge_responder: Responder = Responder()
    # The change sends the calls elsewhere, so nothing that was stored before it speaks for it.
    moved: bool = False

    @property
    def reuses(self) -> bool:
        return not (self.settings.fresh or self.moved)

    @property
    def subject(self) -> Subject:
        return self.conditions.subject

    @property
    def mode(self) -> Mode:
        return self.conditions.mode

    def variant(self, subject: Subject, others: Mapping[str, Subject | None] | None = None) -> "Arm":
        """This arm with another version of its subject. It has its own fingerprints, and so its own answers.

        `others` holds other skills by name, to be replaced, added or, with None, taken away.
        """
        skill_set = self.conditions.skill_set.replacing(self.subject, subject)
        if others:
            skill_set = skill_set.updated(others)
        return replace(self, conditions=replace(self.conditions, skill_set=skill_set, subject=subject))

    def task(self, fixture: Fixture) -> Task:
        skills, persona = self.conditions.skills, self.conditions.persona
        task = Task(fixture.prompt, skills, persona, fixture.files, fixture.staged, self.subject)
        task = replace(task, follow_ups=fixture.follow_ups, mocks=fixture.mocks)
        task = replace(task, scripts=self._scripts(fixture), rights=rights_of(self.settings, fixture))
        invocation = invocation_of(self.subject, fixture.prompt)
        if invocation is None:
            return task
        if self.mode == WITH:
            return replace(task, invocation=invocation)
        return replace(task, prompt=invocation.request)

    def _scripts(self, fixture: Fixture) -> ScriptPlan:
        return ScriptPlan(fixture.setup, fixture.script_checks, fixture.watched_paths, self.conditions.script_seconds)


@dataclass(frozen=True, eq=False)
class Version:
    """One suite's skills and settings, at the head or at the base. It has an arm for each mode."""

    suite: Suite
    settings: Settings
    skill_set: SkillSet
    agents: Agents
    # The change gives the gate's step another address.
    moved: bool = False

    @cached_property
    def identity(self) -> str:
        return self.agents.identity(self.settings)

    @cached_property
    def judge(self) -> Settings:
        return judge_settings(self.settings)

    @cached_property
    def judge_identity(self) -> str:
        """Empty for a suite that needs no judge."""
        if any(map(is_model_judged, self.suite.fixtures)):
            return self.agents.identity(self.judge)
        return ""

    @property
    def asks_a_person(self) -> bool:
        """Whether a person pastes its answers, or its judge's."""
        return provider_of(self.settings).asks_a_person or bool(
            self.judge_identity and provider_of(self.judge).asks_a_person
        )

    @cached_property
    def conditions(self) -> dict[Mode, Conditions]:
        limits = (turn_limit(self.settings), self.settings.timeout)
        shown = _presentation(self.settings)
        subject = self.suite.skill
        return {
            mode: Conditions(self.identity, self.skill_set, subject, mode, *limits, shown, self.settings)
            for mode in MODES
        }

    @cached_property
    def arms(self) -> dict[Mode, Arm]:
        arm = Arm(
            suite=self.suite.name,
            settings=self.settings,
            conditions=self.conditions[WITH],
            judge=self.judge_identity,
            responder=self.agents.responder(self.settings),
            judge_responder=self.agents.responder(self.judge, self.settings) if self.judge_identity else Responder(),
            moved=self.moved,
        )
        return {mode: replace(arm, conditions=self.conditions[mode]) for mode in MODES}


def _presentation(settings: Settings) -> Presentation:
    provider = provider_of(settings)
    return Presentation(
        lists_when_to_use=provider.builtin_loop or provider.lists_when_to_use,
        is_ours=provider.builtin_loop,
        has_our_tools=loops_over_tools(settings),
    )


def versions_of(repository: Repository, agents: Agents) -> dict[Suite, Version]:
    """Each suite with its settings and the skills around it."""
    # Most suites share their catalog, which is then fingerprinted once.
    skill_set = cache(SkillSet)
    versions = {}
    for suite in repository.suites:
        around = skill_set(repository.skills_around(suite.skill))
        versions[suite] = Version(suite, with_defaults(repository.settings(suite)), around, agents)
    return versions
