"""How one suite differs from its ancestor at the base, and what that means for the gate."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from skill_evals.changes import loosening
from skill_evals.changes.lineage import match_fixtures
from skill_evals.core.errors import InputError, Problems
from skill_evals.core.suite import MODES, WITH, Fixture
from skill_evals.pipeline.plan import Version
from skill_evals.settings.table import DECIDING_SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results


@dataclass(frozen=True, eq=False)
class Change:
    """`old` is None for a new suite and where there is no base. `before` then holds the reports on disk."""

    head: Version
    old: Version | None
    before: Results | None
    after: Results
    # Whether the base already runs today's provider and model: named in its files, or through the same variable.
    same_model: Literal["named", "variable", "no"] = "no"
    # What changed, if it is something that the base side cannot be given as the base had it.
    unrepeatable: str = ""

    @cached_property
    def earlier(self) -> dict[str, Fixture]:
        return match_fixtures(self.head.suite, self.old.suite if self.old else None)

    @cached_property
    def committed(self) -> Baseline:
        """The reports as the change leaves them."""
        return Baseline(self.after, self.head.settings, {})

    @cached_property
    def _read_baseline(self) -> tuple[Baseline, InputError | None]:
        baseline = Baseline(self.before, self.head.settings, self.earlier)
        try:
            baseline.filed()
        except InputError as error:
            return Baseline(None, self.head.settings, {}), error
        return baseline, None

    @property
    def baseline(self) -> Baseline:
        return self._read_baseline[0]

    @cached_property
    def changed_reports(self) -> list[str]:
        before = self.before.digests if self.before else {}
        after = self.after.digests
        return sorted(name for name in before.keys() | after.keys() if before.get(name) != after.get(name))

    def usable_baseline(self) -> tuple[Baseline, str]:
        """The baseline, or the name of the broken report that this change repairs. Otherwise that one raises."""
        baseline, broken = self._read_baseline
        try:
            for mode in MODES:
                baseline.filed(mode)
        except InputError as error:
            broken = error
        if broken is None:
            return baseline, ""
        file = broken.problems[0].file
        if file.rpartition("/")[2] not in self.changed_reports:
            raise broken
        return Baseline(None, self.head.settings, {}), file

    def check_reports(self, problems: Problems) -> None:
        for name in self.changed_reports:
            if name in self.after.names:
                with problems.collect():
                    self.after.read(name)
        if broken := self._read_baseline[1]:
            problems.extend(
                replace(problem, severity="warning") for problem in broken.problems if self._unrepaired(problem.file)
            )

    def _unrepaired(self, file: str) -> bool:
        return file.rpartition("/")[2] not in self.changed_reports

    @cached_property
    def baseline_model(self) -> tuple[str, str] | None:
        """The baseline's provider and model, where this change moves away from them."""
        filed, settings = self.baseline.filed(), self.head.settings
        if not filed:
            return None
        then = (filed.report.provider or settings.provider, filed.report.model or settings.model)
        # If the base already runs today's model, the move was gated earlier and only the refresh is pending.
        return None if then == (settings.provider, settings.model) or self.same_model == "named" else then

    def edit(self) -> str:
        """Why the whole suite must be gated, or "" when nothing of its own changed."""
        head, old = self.head, self.old
        if old is None:
            return "the suite is new"
        if (head.suite.skill.name, head.suite.skill.digest) != (old.suite.skill.name, old.suite.skill.digest):
            return "the custom agent changed" if head.suite.skill.is_agent else "the skill changed"
        if _preloaded(head) != _preloaded(old):
            return "a skill that it preloads changed"
        if head.suite.fixtures != old.suite.fixtures:
            return "its fixtures changed"
        if _deciding(head.settings) != _deciding(old.settings):
            return "its settings changed"
        # A variable moves the base too, and an author who touched nothing must not pay for that.
        moved = self.baseline_model and self.same_model == "no"
        return self.unrepeatable or ("the model is not the baseline's" if moved else "")

    def borrowers(self, edited: set[str]) -> frozenset[str]:
        """The fixtures whose answers came from another skill, which was edited.

        Where the record is older than the skill, it is enough that the skill mentions the edited one.
        """
        if not edited:
            return frozenset()
        suite, filed = self.head.suite, self.baseline.filed()
        mentioned = not edited.isdisjoint(re.findall(r"[\w-]+", suite.skill.text))
        transcripts = filed.report.transcripts if filed else []
        if not mentioned and not any(edited.intersection(each.skills_loaded or ()) for each in transcripts):
            return frozenset()
        return frozenset(
            fixture.name
            for fixture in suite.fixtures
            if not fixture.routing_only
            and (edited & self.loaded_by(fixture) or (mentioned and not self.is_on_record(fixture)))
        )

    def is_on_record(self, fixture: Fixture) -> bool:
        """Whether the baseline holds the base version's own answers."""
        return bool(self.base_side and self.baseline.samples(fixture, self.base_side.conditions[WITH]))

    def loaded_by(self, fixture: Fixture) -> set[str]:
        trials = detail.trials if (detail := self.baseline.detail(fixture)) else ()
        return {name for trial in trials if trial.sample for name in trial.sample.transcript.skills_loaded or ()}

    @cached_property
    def base_side(self) -> Version | None:
        """The version that suspects are run against. Only the head's provider can be reached."""
        if self.old is None:
            return None
        settings = self.head.settings
        if self.old.settings.provider == settings.provider:
            settings = replace(self.old.settings, model=self.old.settings.model or settings.model)
        if self.baseline_model and self.baseline_model[0] == settings.provider:
            settings = replace(settings, model=self.baseline_model[1])
        return replace(self.old, settings=settings)

    def is_same_for(self, fixture: Fixture, edited: set[str]) -> bool:
        """Whether both versions would give the agent the same things for this fixture."""
        head, base = self.head, self.base_side
        if base is None:
            return not head.settings.fresh and self.baseline.describes(fixture, head.conditions[WITH])
        mine, theirs = (
            (each.identity, each.conditions[WITH].routing, each.suite.skill.digest) for each in (head, base)
        )
        if mine != theirs or not edited:
            return mine == theirs
        # A new answer may load any skill. Only one that is reused is known to have loaded none of the edited.
        return not head.settings.fresh and self.baseline.describes(fixture, head.conditions[WITH])

    def loosened(self) -> Iterator[str]:
        if self.old is None:
            return
        yield from loosening.loosened_settings(self.old.settings, self.head.settings)
        yield from loosening.loosened_fixtures(self.head.suite, self.old.suite, self.earlier)
        if self.changed_reports:
            yield from (f"report {name} deleted" for name in self.changed_reports if name not in self.after.names)
            with suppress(InputError):
                yield from loosening.loosened_reports(self.head.suite, self.baseline, self.committed)


def _preloaded(version: Version) -> list[str]:
    skills = version.roster.by_name
    return [skills[name].digest for name in version.suite.skill.preloads if name in skills]


def _deciding(settings: Settings) -> list[object]:
    return [getattr(settings, name) for name in DECIDING_SETTINGS]
