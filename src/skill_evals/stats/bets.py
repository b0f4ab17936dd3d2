"""Bets on "the base does better than the head", placed on fresh pairs. Any two arms can take those parts.

Each returns what a stake of 1 has grown to. If the head is no worse, that is 1 on average at most, however the checks
correlate and whenever we stop.
"""

from collections.abc import Sequence
from functools import cache
from math import exp, log

from skill_evals.domain.score import Score

# The falls in a check's pass rate that are bet on, each with its part of the stake.
_FALLS = {(0.95, 0.05): 0.6, (0.97, 0.55): 0.2, (0.6, 0.05): 0.2}
# Where smaller losses are pursued, most of it goes on a check that only weakens.
_THOROUGH_FALLS = {(0.95, 0.05): 0.3, (0.97, 0.55): 0.25, (0.6, 0.05): 0.1, (0.88, 0.5): 0.35}
# The parts of a stake that are put on each pair's lead.
_LEAD_STAKES = (0.5, 0.9)
_LARGEST_EXPONENT = 100.0


@cache
def check_growth(base: Score, head: Score, *, thorough: bool) -> float:
    """The bet on one check, from its passes in the same number of trials on each side."""
    falls = _THOROUGH_FALLS if thorough else _FALLS
    return sum(part * fall_growth(base, head, *fall) for fall, part in falls.items())


def fall_growth(base: Score, head: Score, before: float, after: float) -> float:
    """The bet that a pass rate fell from `before` to `after`."""
    between = (before + after) / 2
    return exp(min(log_odds(base, before, between) + log_odds(head, after, between), _LARGEST_EXPONENT))


def log_odds(score: Score, rate: float, rival: float) -> float:
    """The log of the odds that a score comes from this pass rate rather than its rival."""
    return score.passed * log(rate / rival) + (score.total - score.passed) * log((1 - rate) / (1 - rival))


def lead_growth(leads: Sequence[float], beyond: float = 0.0) -> float:
    """The bet that the mean lead exceeds `beyond`. A lead is the base's result in one pair less the head's, -1 to 1."""
    steps = [(lead - beyond) / (1 + beyond) for lead in leads]
    exponents = [sum(log(1 + stake * step) for step in steps) for stake in _LEAD_STAKES]
    return sum(exp(min(exponent, _LARGEST_EXPONENT)) for exponent in exponents) / len(exponents)
