"""A suite's newest reports, looked up by today's fixtures."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property

from skill_evals.domain.suite import WITH, WITHOUT, Fixture, Mode, Suite
from skill_evals.domain.transcript import Sample, Trial, majority
from skill_evals.grading.grade import can_be_graded, grade, has_every_verdict, overruled_checks
from skill_evals.grading.judge import RememberingJudge
from skill_evals.settings.values import Settings
from skill_evals.store.fingerprints import Conditions
from skill_evals.store.renames import Renames
from skill_evals.store.repeats import graded_by, letters
from skill_evals.store.report import Detail, Report, report_delta
from skill_evals.store.results import ReportFile, Results
from skill_evals.store.tally import TALLY_LENGTH, CheckRecord, tallies_of


class Baseline:
    """The newest report of each mode. Without `results` it is empty.

    `earlier` maps a fixture's name to that fixture at the base. `subject_at_base` is the subject's digest there, for
    reports that do not give it.
    """

    def __init__(
        self, results: Results | None, settings: Settings, earlier: Mapping[str, Fixture], subject_at_base: str = ""
    ) -> None:
        self.results = results
        self._settings = settings
        self._earlier = earlier
        self._subject_at_base = subject_at_base
        self._newest: dict[Mode, ReportFile | None] = {}
        self._indexes: dict[Mode, tuple[dict[str, Detail], Renames]] = {}
        self._details: dict[tuple[str, str, Mode], Detail | None] = {}
        self._confirmed: set[tuple[str, Conditions]] = set()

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
        key = (fixture.name, fixture.digest, mode)
        if key not in self._details:
            self._details[key] = self._find_detail(fixture, mode)
        return self._details[key]

    def _find_detail(self, fixture: Fixture, mode: Mode) -> Detail | None:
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
        return detail.samples if detail else []

    def routes(self, fixture: Fixture, mode: Mode = WITH) -> list[Sample]:
        """The fixture's answers, and after them a stand-in for each tallied trial, which tells only what it loaded."""
        detail = self.detail(fixture, mode)
        return detail.routes if detail else []

    def samples(self, fixture: Fixture, conditions: Conditions) -> list[Sample]:
        """The fixture's answers if they all still stand. Keeping just those that an edit spared would bias the rest."""
        samples = self.routes(fixture, conditions.mode)
        if not all(conditions.still_gives(fixture, sample) for sample in samples):
            return []
        if missed_the_subject(fixture, conditions, samples) and not self._had_this_subject(fixture, conditions):
            return []
        return self.recorded(fixture, conditions.mode)

    def standing(self, fixture: Fixture, conditions: Conditions, judge: str) -> list[Sample]:
        """The answers that still stand, and after them the tallied trials that do. Their order gives their slots."""
        samples = self.samples(fixture, conditions)
        if not samples or not all(can_be_graded(fixture, sample, judge) for sample in samples):
            return []
        return samples + self._tallied(fixture, conditions.mode, judge)

    def _tallied(self, fixture: Fixture, mode: Mode, judge: str) -> list[Sample]:
        detail = self.detail(fixture, mode)
        if detail is None or not detail.samples:
            return []
        # If the judge would be shown more of the first answer today, it would of the others too.
        if detail.repeats.statuses and not has_every_verdict(fixture, detail.samples[0], judge):
            return []
        grader = graded_by(judge, overruled_checks(fixture, detail.samples, judge))
        return detail.repeats.replayed(detail.samples[0], fixture, mode, grader)

    def confirm(self, fixture: Fixture, conditions: Conditions) -> None:
        """Notes that the kept answers load the same skills under today's catalog, which vouches for the tallied."""
        self._confirmed.add((fixture.name, conditions))

    def is_confirmed(self, fixture: Fixture, conditions: Conditions) -> bool:
        return (fixture.name, conditions) in self._confirmed

    def _had_this_subject(self, fixture: Fixture, conditions: Conditions) -> bool:
        detail = self.detail(fixture)
        recorded = (detail.fingerprint.subject if detail else "") or self._subject_at_base
        return recorded in ("", conditions.subject.digest)

    def describes(self, fixture: Fixture, conditions: Conditions) -> bool:
        """Whether the record was made under these very conditions."""
        detail = self.detail(fixture, conditions.mode)
        routed = detail is not None and detail.fingerprint.routing == conditions.routing
        return routed and bool(self.samples(fixture, conditions))

    def records(self, fixture: Fixture, skill: str, judge: str) -> dict[str, CheckRecord]:
        """What the record says of each of today's checks, by its key. The stored answers are graded again."""
        detail = self.detail(fixture)
        if detail is None or detail.status not in ("pass", "fail"):
            return {}
        if not _follows_its_trials(detail):
            return self._by_status(fixture, detail)
        trials = self._graded(fixture, skill, judge, detail.samples)
        overruled = overruled_checks(fixture, detail.samples, judge)
        repeated = detail.repeats.results(fixture, graded_by(judge, overruled))
        tallies = tallies_of(trials) | dict(detail.tally)
        records = {}
        for key in trials[0].checks:
            results = [trial.checks[key] for trial in trials] + repeated.get(key, [])
            passes = None if None in results else majority(results.count(True), len(results))
            if key in overruled:
                # The stored tally may count what the judge said.
                tallies[key] = letters([each for each in results if each is not None])[-TALLY_LENGTH:]
            records[key] = CheckRecord(passes, tallies.get(key, ""))
        return records

    def _by_status(self, fixture: Fixture, detail: Detail) -> dict[str, CheckRecord]:
        """The records that a bare status gives, for the checks that the fixture had then. A fail names none of them."""
        before = self._earlier.get(fixture.name, fixture)
        if before.digest != fixture.digest:
            return {}
        record = CheckRecord.by_hand(passes=detail.status == "pass")
        if not record.passes and len(before.assertions) > 1:
            record = CheckRecord(passes=False)
        return {assertion.key: record for assertion in before.assertions}

    def regraded(self, fixture: Fixture, skill: str, judge: str, mode: Mode = WITH) -> list[Trial]:
        """The recorded trials under today's assertions, with no call to the judge."""
        samples = self.recorded(fixture, mode) + self._tallied(fixture, mode, judge)
        return self._graded(fixture, skill, judge, samples, mode)

    def _graded(
        self, fixture: Fixture, skill: str, judge: str, samples: Sequence[Sample], mode: Mode = WITH
    ) -> list[Trial]:
        if (report := self.report()) and report.skill:
            skill = report.skill
        trials = []
        for sample in samples:
            trial = grade(fixture, mode, skill, sample.transcript, RememberingJudge(judge, sample.judgements))
            trials.append(replace(trial, sample=sample))
        return trials


def missed_the_subject(fixture: Fixture, conditions: Conditions, samples: Sequence[Sample]) -> bool:
    """Whether an answer was given without loading the subject. The next may load it, so none outlives an edit."""
    if conditions.mode != WITH or not fixture.in_delta or not conditions.subject.is_skill:
        return False
    loads = [sample.transcript.skills_loaded for sample in samples]
    return any(loaded is not None and conditions.subject.name not in loaded for loaded in loads)


def _follows_its_trials(detail: Detail) -> bool:
    """Whether the status is that of most trials. One that they contradict was set by hand, and then it counts."""
    statuses = detail.statuses
    return bool(detail.trials) and majority(statuses.count("pass"), len(statuses)) == (detail.status == "pass")
