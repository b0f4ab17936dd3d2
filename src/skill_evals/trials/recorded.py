"""Answers for a run with no key, where the reports stand in for every call."""

from skill_evals.core.errors import TrialError
from skill_evals.core.suite import Fixture
from skill_evals.core.transcript import Sample
from skill_evals.grading.grade import is_model_judged
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline
from skill_evals.trials.arm import Arm
from skill_evals.trials.reused import entries_in, is_routed
from skill_evals.trials.source import Answer, Work

NOT_RECORDED = "no answer is on record"


class RecordedAnswers:
    """Gives the baseline's answers, and else those in the reports that the change itself commits. It never calls."""

    def __init__(self, baseline: Baseline, authors_reports: Baseline) -> None:
        self._baseline = baseline
        self._authors_reports = authors_reports

    @classmethod
    def none(cls, settings: Settings) -> "RecordedAnswers":
        """A source with no answer at all."""
        empty = Baseline(None, settings, {})
        return cls(empty, empty)

    def work(self, arm: Arm, fixture: Fixture, slot: int) -> Work:
        return "reuse" if self._find(arm, fixture, slot) else "missing"

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        if answer := self._find(arm, fixture, slot):
            return answer
        raise TrialError(NOT_RECORDED)

    def keep(self, arm: Arm, fixture: Fixture, slot: int, sample: Sample) -> None:
        pass

    def _find(self, arm: Arm, fixture: Fixture, slot: int) -> Answer | None:
        trusted = _routed_sample(self._baseline, arm, fixture, slot)
        authors = _routed_sample(self._authors_reports, arm, fixture, slot)
        # The author's copy may hold verdicts on a criterion that the base never judged.
        may_know_more = is_model_judged(fixture) and authors != trusted
        if authors and (trusted is None or may_know_more):
            return Answer(authors, "recorded")
        return Answer(trusted, "reused") if trusted else None


def _routed_sample(reports: Baseline, arm: Arm, fixture: Fixture, slot: int) -> Sample | None:
    entry = entries_in(reports, arm, fixture).get(slot)
    return entry.sample if entry and is_routed(entry, arm) else None
