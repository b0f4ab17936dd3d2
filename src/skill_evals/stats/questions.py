"""One check as the gate sees it at one moment."""

from dataclasses import dataclass

from skill_evals.domain.result import Outcome
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import majority
from skill_evals.stats.evidence import Case, Check, Evidence, Rules


@dataclass(frozen=True)
class CheckQuestion:
    """A check with its passes so far: in the first trials, and in the fresh ones on each side.

    `looks` holds the first trials together with the rounds that were added for the delta.
    """

    case: Case
    check: Check
    first: Score
    looks: Score
    base: Score
    head: Score

    @property
    def failed_at_first(self) -> bool:
        return not majority(self.first.passed, self.first.total)

    @property
    def never_passed(self) -> bool:
        return not (self.first.passed or self.base.passed or self.head.passed)


@dataclass(frozen=True)
class More:
    """A question needs this many further trials on each side that can be run."""

    trials: int


# What a rule says of a question: its outcome, or that it is still open.
Ruling = Outcome | More


def questions_of(case: Case, rules: Rules, evidence: Evidence) -> list[CheckQuestion]:
    seen, first_trials = evidence[case.name], rules.first_trials(case)
    questions = []
    for check in case.checks:
        first = seen.score("with_skill", check.key, first_trials)
        looks = seen.score("with_skill", check.key) if len(seen.with_skill) > first_trials else first
        if not (seen.trials["base"] or seen.trials["head"]):
            base = head = Score()
        elif rules.deterministic or case.base in ("none", "unknown"):
            base, head = seen.score("base", check.key), seen.score("head", check.key)
        else:
            base, head = seen.paired_scores(check.key)
        questions.append(CheckQuestion(case, check, first, looks, base, head))
    return questions


def unharmed(question: CheckQuestion) -> Outcome:
    """The outcome of a check that nothing has shown to be worse than at the base."""
    if not question.failed_at_first:
        return "passed"
    if not question.never_passed:
        return "flaky"
    # A single failure of a check that passes on record now and then is chance, unless it was repeated.
    record = question.check.record
    if not (question.base.total or question.head.total) and 0 < record.passed < record.total:
        return "flaky"
    return "failing"
