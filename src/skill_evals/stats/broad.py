"""The suite as a whole: the odds of a loss that is spread thin, and how large a one a green could have missed."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import exp, sqrt

from skill_evals.domain.transcript import Trial
from skill_evals.stats.evidence import Case, Evidence, Rules

# The fall in the share of passing checks that the odds are about.
_LOSS = 0.18
# How alike the checks of one answer are taken to be.
_CORRELATION = 0.3
_USUAL_VARIANCE, _WORST_VARIANCE = 0.16, 0.25
_LARGEST_EXPONENT = 30.0


@dataclass(frozen=True)
class Fall:
    """How much lower the head scored than the base on one fixture, with the checks and trials behind that."""

    size: float
    checks: int
    base_trials: float = 1
    head_trials: int = 1

    def variance(self, of_base: float, of_head: float) -> float:
        """From the variance of one check in one trial on each side."""
        shared = _CORRELATION + (1 - _CORRELATION) / self.checks
        return shared * (of_base / self.base_trials + of_head / self.head_trials)


def first_fall(case: Case, rules: Rules, evidence: Evidence) -> Fall | None:
    """The first trials against the record. None where there is no record."""
    seen, trials = evidence[case.name], rules.first_trials(case)
    falls, recorded_trials = [], 0
    for check in case.checks:
        first = seen.score("with_skill", check.key, trials)
        if check.record.total and first.total and not check.known_failure:
            falls.append(check.record.rate - first.rate)
            recorded_trials += check.record.total
    if not falls:
        return None
    return Fall(sum(falls) / len(falls), len(falls), recorded_trials / len(falls), trials)


def paired_fall(base: Trial, head: Trial) -> Fall | None:
    """One fresh pair, over the checks that both of its trials decided."""
    lead = checks = 0
    for key, on_base in base.checks.items():
        on_head = head.checks.get(key)
        if on_base is not None and on_head is not None:
            lead += on_base - on_head
            checks += 1
    return Fall(lead / checks, checks) if checks else None


def odds_of_broad_loss(falls: Sequence[Fall]) -> float:
    """How much likelier these falls are after a broad loss than after none. It only steers the spending."""
    exponent = sum(_LOSS * (fall.size - _LOSS / 2) / fall.variance(_USUAL_VARIANCE, _USUAL_VARIANCE) for fall in falls)
    return exp(max(-_LARGEST_EXPONENT, min(exponent, _LARGEST_EXPONENT)))


def missable_loss(rules: Rules, evidence: Evidence) -> float | None:
    """The measured fall in the share of passing checks, plus two standard errors. None if no answer could differ."""
    changed = [case for case in rules.cases if case.base != "same" and case.checks]
    if not (changed and rules.seeks_regressions and rules.measures_delta):
        return None
    if rules.deterministic:
        return 0.0
    falls = [first_fall(case, rules, evidence) or _fall_from_perfect(case, rules, evidence) for case in changed]
    size = max(sum(fall.size for fall in falls), 0.0)
    error = sqrt(sum(fall.variance(_USUAL_VARIANCE, _WORST_VARIANCE) for fall in falls))
    return round(min((size + 2 * error) / len(rules.cases), 1.0), 3)


def _fall_from_perfect(case: Case, rules: Rules, evidence: Evidence) -> Fall:
    """With no record, all that is known of the base is that it passed no more than everything."""
    trials = rules.first_trials(case)
    rates = [evidence[case.name].score("with_skill", check.key, trials).rate for check in case.checks]
    return Fall(1 - sum(rates) / len(rates), len(rates), float("inf"), trials)
