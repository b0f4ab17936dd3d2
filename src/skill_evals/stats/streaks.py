"""Verdicts from an unbroken run of results: drift, a regression with no base to run, and a fix."""

from skill_evals.domain.score import Score
from skill_evals.stats.evidence import Check, Rules
from skill_evals.stats.promise import FAILURES_IN_A_ROW, FIRM_RECORD, NEARLY_EVERYTHING
from skill_evals.stats.questions import CheckQuestion, More, Ruling, unharmed

_PAIRS_FOR_A_FIX = 5


def recorded_share(rules: Rules) -> float:
    """The share of the suite's recent trials that passed, over all its checks but the known failures."""
    records = [check.record for case in rules.cases for check in case.checks if not check.known_failure]
    total = sum(records, Score())
    return total.rate if total.total else 1.0


def failures_needed(check: Check, share: float) -> int | None:
    """How many fresh failures in a row contradict the check's committed pass. None where no number would.

    In a suite that often fails, one recorded pass may be the luck of a check that hardly ever passes.
    """
    if share == 1 or check.record.passed == check.record.total >= FIRM_RECORD:
        return FAILURES_IN_A_ROW
    return 2 * FAILURES_IN_A_ROW if share >= NEARLY_EVERYTHING else None


def may_have_drifted(question: CheckQuestion) -> bool:
    return question.case.may_drift and bool(question.check.committed) and question.never_passed


def drift(question: CheckQuestion, share: float) -> Ruling:
    """For a check that may have drifted. Half of the failures come from each version."""
    needed = failures_needed(question.check, share)
    if needed is None:
        return unharmed(question)
    if 2 * question.head.total >= needed:
        return "drifted"
    return _doubling(question.head.total, needed // 2)


def against_the_record(question: CheckQuestion, share: float, *, beyond_totals: bool) -> Ruling:
    """For a failed check whose base cannot be run. `beyond_totals` says that more fail than a report of totals has."""
    has_no_record = question.case.base == "unknown"
    if question.head.passed or not (question.check.committed or has_no_record or beyond_totals):
        return unharmed(question)
    needed = failures_needed(question.check, share)
    if question.head.total < (needed or FAILURES_IN_A_ROW):
        return _doubling(question.head.total, needed or FAILURES_IN_A_ROW)
    if has_no_record:
        return "not_evaluated"
    if not question.check.committed:
        return "failing"
    return "regressed" if needed else "not_evaluated"


def may_be_fixed(question: CheckQuestion) -> bool:
    """Whether it passes now, and never did on record."""
    never_passed_before = question.check.committed is False and not question.check.record.passed
    return never_passed_before and question.first.passed == question.first.total


def fix(question: CheckQuestion) -> Ruling:
    """For a check that may be fixed. It is, after enough pairs that the head alone passes."""
    if question.base.passed or question.head.passed < question.head.total:
        return "passed"
    if question.head.total >= _PAIRS_FOR_A_FIX:
        return "fixed"
    return _doubling(question.head.total, _PAIRS_FOR_A_FIX)


def _doubling(done: int, needed: int) -> More:
    """Most streaks end at once, so they start with one trial."""
    return More(min(max(done, 1), needed - done))
