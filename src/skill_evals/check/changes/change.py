"""How one suite differs from its ancestor at the base."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

from skill_evals.check.changes import loosening
from skill_evals.check.changes.labels import LabelChange
from skill_evals.check.changes.lineage import match_fixtures
from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.suite import MODES, WITH, Fixture
from skill_evals.engine.answers.standing import Standing, has_other_responder
from skill_evals.engine.arm import Version
from skill_evals.engine.base_commit import WorkflowChange
from skill_evals.grading.grade import is_model_judged
from skill_evals.settings.table import DECIDING_SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results

# Whether the base already runs today's provider and model: named in its files, through the same variable, or not.
SameModel = Literal["named", "variable", "no"]


@dataclass(frozen=True, eq=False)
class Change:
    """One suite at the head and at the base, with its reports before and after.

    `old` is None for a new suite and where there is no base. `before` then holds the reports on disk.
    """

    head: Version
    old: Version | None
    before: Results
    after: Results
    same_model: SameModel = "no"
    # What changed, if it is something that the base side cannot be given as the base had it.
    unrepeatable: Code | None = None
    workflow: WorkflowChange = WorkflowChange()

    @cached_property
    def earlier(self) -> dict[str, Fixture]:
        """Each fixture's ancestor, by its name today."""
        return match_fixtures(self.head.suite, self.old.suite if self.old else None)

    @cached_property
    def committed(self) -> Baseline:
        """The reports as the change leaves them."""
        return Baseline(self.after, self.head.settings, {})

    @cached_property
    def _read_baseline(self) -> tuple[Baseline, InputError | None]:
        subject = self.old.suite.skill.digest if self.old else ""
        baseline = Baseline(self.before, self.head.settings, self.earlier, subject)
        try:
            baseline.newest()
        except InputError as error:
            return Baseline(None, self.head.settings, {}), error
        return baseline, None

    @property
    def baseline(self) -> Baseline:
        """The reports at the base, or none if they cannot be read."""
        return self._read_baseline[0]

    @cached_property
    def changed_reports(self) -> list[str]:
        return self.after.differing_from(self.before)

    def usable_baseline(self) -> tuple[Baseline, str]:
        """The baseline, and the name of a broken report that this change repairs. Any other broken one raises."""
        baseline, broken = self._read_baseline
        try:
            for mode in MODES:
                baseline.newest(mode)
        except InputError as error:
            broken = error
        if broken is None:
            return baseline, ""
        file = broken.problems[0].file
        if not self._touches(file):
            raise broken
        return Baseline(None, self.head.settings, {}), file

    def check_reports(self, problems: Problems) -> None:
        """Adds an error for a broken report that the change brings. Those that it leaves alone are not read."""
        for name in self.changed_reports:
            if name in self.after.names:
                with problems.collect():
                    self.after.read(name)

    def _touches(self, report: str) -> bool:
        return report.rpartition("/")[2] in self.changed_reports

    @cached_property
    def baseline_model(self) -> tuple[str, str] | None:
        """The baseline's provider and model, where this change moves away from them."""
        report, settings = self.baseline.report(), self.head.settings
        # If the base already runs today's model, the move was gated earlier and only the refresh is pending.
        if report is None or self.same_model == "named":
            return None
        then = (report.provider or settings.provider, report.model or settings.model)
        return None if then == (settings.provider, settings.model) else then

    def own_edit(self) -> Code | None:
        """Why the whole suite must be gated, or None when nothing of its own changed."""
        head, old = self.head, self.old
        if old is None:
            return Code.SUITE_NEW
        subject, old_subject = head.suite.skill, old.suite.skill
        if (subject.name, subject.version) != (old_subject.name, old_subject.version):
            if subject.kind == "instructions":
                return Code.INSTRUCTIONS_CHANGED
            return Code.AGENT_CHANGED if subject.kind == "agent" else Code.SKILL_CHANGED
        if _preloaded(head) != _preloaded(old):
            return Code.PRELOAD_CHANGED
        if (head.suite.fixtures, head.suite.not_evaluated) != (old.suite.fixtures, old.suite.not_evaluated):
            return Code.FIXTURES_CHANGED
        if _deciding(head.settings) != _deciding(old.settings):
            return Code.SETTINGS_CHANGED
        if self.unrepeatable:
            return self.unrepeatable
        # A variable moves the base too, and an author who touched nothing must not pay for that.
        if self.same_model == "no" and self.baseline_model:
            return Code.MODEL_MOVED
        return Code.RESPONDER_MOVED if self._moves_responder() else None

    def _moves_responder(self) -> bool:
        """Whether another server or version made the baseline, and this change may be why.

        An address that no workflow of the base gives cannot be told from a move to it.
        """
        settings, known = self.head.settings, self.workflow.spelled_out | self.workflow.computed
        has_new_address = any(getattr(settings, name) and name not in known for name in ("base_url", "judge_base_url"))
        may_have_moved_it = has_new_address or self.workflow.edits_job
        return may_have_moved_it and has_other_responder(self.baseline, self.head.arms[WITH])

    @property
    def rewords_description(self) -> bool:
        return self.old is not None and self.old.suite.skill.listing != self.head.suite.skill.listing

    def borrowers(self, edited: set[str]) -> frozenset[str]:
        """The fixtures whose answers came from another skill, which was edited.

        Where the record is older than the skill, it is enough that the skill mentions the edited one.
        """
        edited = {name for name in edited if self._differs_in_its_catalog(name)}
        if not edited:
            return frozenset()
        suite, report = self.head.suite, self.baseline.report()
        mentioned = not edited.isdisjoint(re.findall(r"[\w-]+", suite.skill.text))
        transcripts = [each.transcript for detail in report.details for each in detail.routes] if report else []
        if not mentioned and not any(edited.intersection(each.skills_loaded or ()) for each in transcripts):
            return frozenset()
        names = set()
        for fixture in suite.fixtures:
            may_load = bool(edited & self.loaded_by(fixture)) or (mentioned and not self.is_on_record(fixture))
            if may_load and not fixture.routing_only:
                names.add(fixture.name)
        return frozenset(names)

    def _differs_in_its_catalog(self, name: str) -> bool:
        """A skill of another plugin cannot be loaded here, even if one here has its name."""
        now = self.head.skill_set.by_name.get(name)
        then = self.old.skill_set.by_name.get(name) if self.old else None
        return (now and now.version) != (then and then.version)

    def is_on_record(self, fixture: Fixture) -> bool:
        """Whether the baseline holds the base version's own answers."""
        return bool(self.base_side and self.baseline.samples(fixture, self.base_side.conditions[WITH]))

    def loaded_by(self, fixture: Fixture) -> set[str]:
        """The skills that the fixture's recorded answers loaded."""
        return {name for sample in self.baseline.routes(fixture) for name in sample.transcript.skills_loaded or ()}

    @cached_property
    def base_side(self) -> Version | None:
        """The version that suspects are run against. Only the head's provider can be reached."""
        if self.old is None:
            return None
        settings = self.head.settings
        if self.old.settings.provider == settings.provider:
            settings = replace(self.old.settings, model=self.old.settings.model or settings.model)
        if self.baseline_model:
            provider, model = self.baseline_model
            if provider == settings.provider:
                settings = replace(settings, model=model)
        return replace(self.old, settings=settings)

    @property
    def old_judge(self) -> Version | None:
        """The version that has the base's judge, if there was one. By default the baseline's model judged."""
        if self.old is None or not any(map(is_model_judged, self.old.suite.fixtures)):
            return None
        moves_provider = self.old.settings.provider not in ("", self.head.settings.provider)
        return self.old if moves_provider or self.same_model != "no" else self.base_side

    @cached_property
    def labels(self) -> LabelChange | None:
        return LabelChange(self.head.suite, self.old.suite, self.earlier) if self.old else None

    @property
    def is_only_of_text(self) -> bool:
        """Whether the base's trials differ from the head's in nothing but the skills."""
        return self.base_side is not None and not self.unrepeatable and _setup(self.base_side) == _setup(self.head)

    def reuses_baseline(self, fixture: Fixture) -> bool:
        """Whether the head's answers are the baseline's very own."""
        arm = self.head.arms[WITH]
        stands = bool(Standing().in_report(self.baseline, arm, fixture))
        return stands and self.baseline.describes(fixture, arm.conditions)

    def is_same_for(self, fixture: Fixture, edited: set[str]) -> bool:
        """Whether both versions would give the agent the same things for this fixture."""
        if self.base_side is None:
            return self.reuses_baseline(fixture)
        if _given_to_the_agent(self.head) != _given_to_the_agent(self.base_side):
            return False
        # A new answer may load any skill. Only one that is reused is known to have loaded none of the edited.
        return not edited or self.reuses_baseline(fixture)

    def loosened(self) -> Iterator[Fact]:
        if self.old is None:
            return
        suite = self.head.suite
        yield from loosening.loosened_settings(suite.name, self.old.settings, self.head.settings)
        yield from loosening.loosened_fixtures(suite, self.old.suite, self.earlier)
        if self.labels:
            yield from self.labels.loosened()
        for name in self.changed_reports:
            if name not in self.after.names:
                yield Fact.of(Code.REPORT_DELETED, suite=suite.name, report=name)
        if self.changed_reports:
            with suppress(InputError):
                yield from loosening.loosened_reports(suite, self.baseline, self.committed)


def _given_to_the_agent(version: Version) -> tuple[object, ...]:
    return version.identity, version.conditions[WITH].routing, version.suite.skill.version, version.settings.max_turns


def _setup(version: Version) -> tuple[object, ...]:
    conditions = version.conditions[WITH]
    return conditions.identity, conditions.max_turns, conditions.timeout, conditions.presentation


def _preloaded(version: Version) -> list[str]:
    skills = version.skill_set.by_name
    return [skills[name].version for name in version.suite.skill.preloads if name in skills]


def _deciding(settings: Settings) -> list[object]:
    return [getattr(settings, name) for name in DECIDING_SETTINGS]
