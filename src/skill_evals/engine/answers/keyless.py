"""Answers for a run with no key, where the reports stand in for every call."""

from dataclasses import replace

from skill_evals.domain.errors import TrialError
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Responder, Sample
from skill_evals.engine.answers.reused import is_routed
from skill_evals.engine.answers.source import Answer, Work
from skill_evals.engine.answers.standing import Standing
from skill_evals.engine.arm import Arm
from skill_evals.grading.grade import is_model_judged
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline


class RecordedAnswers:
    """Gives the baseline's answers, and else those in the reports that the change itself commits. It never calls."""

    def __init__(self, baseline: Baseline, authors_reports: Baseline, standing: Standing) -> None:
        self._standing = standing
        self._baseline = baseline
        self._authors_reports = authors_reports

    @classmethod
    def none(cls, settings: Settings) -> "RecordedAnswers":
        """A source with no answer at all."""
        empty = Baseline(None, settings, {})
        return cls(empty, empty, Standing())

    def work(self, arm: Arm, fixture: Fixture, slot: int) -> Work:
        return "reuse" if self._find(arm, fixture, slot) else "missing"

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        if answer := self._find(arm, fixture, slot):
            return answer
        raise TrialError("no answer is on record")

    def keep(self, arm: Arm, fixture: Fixture, slot: int, sample: Sample) -> None:
        pass

    def _find(self, arm: Arm, fixture: Fixture, slot: int) -> Answer | None:
        trusted = self._routed_sample(self._baseline, arm, fixture, slot)
        authors = self._routed_sample(self._authors_reports, arm, fixture, slot)
        if authors is None or authors == trusted:
            return Answer(trusted, "reused") if trusted and not arm.moved else None
        if trusted is None or arm.moved:
            return Answer(authors, "recorded")
        # The author's copy may hold verdicts on a criterion that the base never judged, or be of a later model.
        if is_model_judged(fixture) or authors.transcript.model != trusted.transcript.model:
            return Answer(authors, "recorded")
        return Answer(trusted, "reused")

    def _routed_sample(self, reports: Baseline, arm: Arm, fixture: Fixture, slot: int) -> Sample | None:
        # Nothing answers in this run, and an author with no access to the team's server records with their own.
        anywhere = replace(arm, responder=Responder(), judge_responder=Responder(), moved=False)
        entry = self._standing.in_report(reports, anywhere, fixture).get(slot)
        return entry.sample if entry and is_routed(entry, arm) else None
