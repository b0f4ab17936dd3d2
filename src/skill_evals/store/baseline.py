"""A suite's newest reports, looked up by today's fixtures."""

from collections.abc import Mapping
from functools import cached_property

from skill_evals.core.renames import Renames
from skill_evals.core.result import Score
from skill_evals.core.suite import WITH, WITHOUT, Fixture, Mode, Suite
from skill_evals.core.transcript import Sample, majority
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.settings.values import Settings
from skill_evals.store.fingerprints import Conditions
from skill_evals.store.report import Detail, Report, report_delta
from skill_evals.store.results import ReportFile, Results


class Baseline:
    """The newest report of each mode. Without `results` it is empty.

    `earlier` maps a fixture's name to that fixture at the base.
    """

    def __init__(self, results: Results | None, settings: Settings, earlier: Mapping[str, Fixture]) -> None:
        self.results = results
        self._settings = settings
        self._earlier = earlier
        self._newest: dict[Mode, ReportFile | None] = {}
        self._indexes: dict[Mode, tuple[dict[str, Detail], Renames]] = {}

    def newest(self, mode: Mode = WITH) -> ReportFile | None:
        if self.results and mode not in self._newest:
            self._newest[mode] = self.results.newest(mode, self._settings.provider, self._settings.model)
        return self._newest.get(mode)

    def report(self, mode: Mode = WITH) -> Report | None:
        found = self.newest(mode)
        return found.report if found else None

    @cached_property
    def delta(self) -> float | None:
        with_skill, without_skill = self.report(WITH), self.report(WITHOUT)
        if with_skill and without_skill and (delta := report_delta(with_skill, without_skill)):
            return delta.value
        return None

    def fits(self, suite: Suite) -> bool:
        """Whether it can be compared with this suite. Totals say nothing of a suite with another number of fixtures."""
        report = self.report()
        return report is None or bool(report.details) or report.total == len(suite.fixtures)

    def detail(self, fixture: Fixture, mode: Mode = WITH) -> Detail | None:
        """The fixture's record, unless that was made for another prompt or other files."""
        by_name, renames = self._index(mode)
        name = self._earlier.get(fixture.name, fixture).name
        recorded_as = renames.match({name: fixture.digest}).get(name)
        if recorded_as is None or by_name[recorded_as].fingerprint.fixture not in ("", fixture.digest):
            return None
        return by_name[recorded_as]

    def _index(self, mode: Mode) -> tuple[dict[str, Detail], Renames]:
        if mode not in self._indexes:
            report = self.report(mode)
            by_name = {detail.fixture: detail for detail in report.details} if report else {}
            renames = Renames({name: detail.fingerprint.fixture for name, detail in by_name.items()})
            self._indexes[mode] = (by_name, renames)
        return self._indexes[mode]

    def recorded(self, fixture: Fixture, mode: Mode = WITH) -> list[Sample]:
        """The fixture's answers, whatever has changed since."""
        detail = self.detail(fixture, mode)
        return [trial.sample for trial in detail.trials if trial.sample] if detail else []

    def samples(self, fixture: Fixture, conditions: Conditions) -> list[Sample]:
        """The fixture's answers if they all still stand. Keeping just those that an edit spared would bias the rest."""
        samples = self.recorded(fixture, conditions.mode)
        return samples if all(conditions.still_gives(fixture, sample) for sample in samples) else []

    def describes(self, fixture: Fixture, conditions: Conditions) -> bool:
        """Whether the record was made under these very conditions."""
        detail = self.detail(fixture, conditions.mode)
        routed = detail is not None and detail.fingerprint.routing == conditions.routing
        return routed and bool(self.samples(fixture, conditions))

    def passed(self, fixture: Fixture, skill: str, judge: str) -> bool | None:
        """Whether the record passes today's assertions. None when it cannot say."""
        detail = self.detail(fixture)
        if detail is None or detail.status not in ("pass", "fail"):
            return None
        if _follows_its_trials(detail):
            score = self.regrade(fixture, skill, judge)
            return majority(score.passed, score.total) if score else None
        before = self._earlier.get(fixture.name, fixture)
        if (before.digest, before.assertions) != (fixture.digest, fixture.assertions):
            return None
        return detail.status == "pass"

    def regrade(self, fixture: Fixture, skill: str, judge: str) -> Score | None:
        """The recorded answers under today's assertions, if all of them can be graded."""
        if (report := self.report()) and report.skill:
            skill = report.skill
        statuses = [
            grade(fixture, WITH, skill, sample.transcript, RememberingJudge(judge, sample.judgements)).status
            for sample in self.recorded(fixture)
        ]
        return None if "error" in statuses else Score(statuses.count("pass"), len(statuses))


def _follows_its_trials(detail: Detail) -> bool:
    """A status that its own trials contradict was set by hand, and then it is what counts."""
    statuses = [trial.status for trial in detail.trials]
    return bool(statuses) and majority(statuses.count("pass"), len(statuses)) == (detail.status == "pass")
