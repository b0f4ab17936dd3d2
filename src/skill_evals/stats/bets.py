"""The evidence that makes a verdict: bets on "the head is worse", placed on fresh pairs.

Each returns what a stake of 1 has grown to. If the head is no worse, that is 1 on average at most, however the checks
correlate and whenever we stop.
"""

from collections.abc import Sequence
from functools import cache
from math import exp, log

from skill_evals.domain.score import Score

# The falls in a check's pass rate that are bet on, each with its part of the stake.
_FALLS = {(0.95, 0.05): 0.6, (0.97, 0.55): 0.2, (0.6, 0.05): 0.2}
# The parts of the suite's stake that are put on each pair.
_LEAD_STAKES = (0.5, 0.9)
_LARGEST_EXPONENT = 100.0


def check_growth(base: Score, head: Score) -> float:
    """The bet on one check, from its passes in the same number of trials on each side."""
    return _growth(base.passed, head.passed, base.total)


@cache
def _growth(base_passes: int, head_passes: int, pairs: int) -> float:
    total = 0.0
    for (before, after), part in _FALLS.items():
        between = (before + after) / 2
        exponent = _log_ratio(before, between, base_passes, pairs) + _log_ratio(after, between, head_passes, pairs)
        total += part * exp(min(exponent, _LARGEST_EXPONENT))
    return total


def _log_ratio(rate: float, rival: float, passes: int, trials: int) -> float:
    return passes * log(rate / rival) + (trials - passes) * log((1 - rate) / (1 - rival))


def suite_growth(leads: Sequence[float]) -> float:
    """The bet on the whole suite. A lead is the share of a pair's checks that the base passed, less the head's."""
    exponents = [sum(log(1 + stake * lead) for lead in leads) for stake in _LEAD_STAKES]
    return sum(exp(min(exponent, _LARGEST_EXPONENT)) for exponent in exponents) / len(exponents)
