"""Compares the pass rates of two arms, from pairs on fixtures drawn at random. It may be asked after every pair."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from skill_evals.domain.transcript import Trial
from skill_evals.stats.bets import lead_growth

# One trial of each arm on the same fixture.
Pair = tuple[Trial, Trial]
Claim = Literal["better", "worse", "same", "undecided"]

# The chance of a winner between equal arms, and that of "same" for arms that differ by the margin or more.
_ERROR = 0.05
_BISECTIONS = 14


@dataclass(frozen=True)
class Comparison:
    """How the first arm stands to the second. `difference` is its pass rate less the second's, in the graded `pairs`.

    `interval` holds the true difference with a chance of 95%. "Same" is two one-sided claims at 95% each, so the
    interval may then reach a little past the margin.
    """

    claim: Claim
    difference: float
    interval: tuple[float, float]
    pairs: int


def compare(pairs: Sequence[Pair], margin: float) -> Comparison:
    """Arms that differ by less than `margin` count as the same. A pair with an ungraded trial is left out."""
    leads = _leads(pairs)
    interval = (_lower_bound(leads), -_lower_bound([-lead for lead in leads]))
    return Comparison(_claim(leads, margin), sum(leads) / max(len(leads), 1), interval, len(leads))


def final_comparison(pairs: Sequence[Pair], margin: float, most_pairs: int) -> Comparison | None:
    """None while more pairs are needed and allowed."""
    if len(pairs) < most_pairs and _claim(_leads(pairs), margin) == "undecided":
        return None
    return compare(pairs, margin)


def is_graded(trial: Trial) -> bool:
    return trial.status in ("pass", "fail")


def _leads(pairs: Sequence[Pair]) -> list[int]:
    graded = [pair for pair in pairs if all(map(is_graded, pair))]
    return [(first.status == "pass") - (second.status == "pass") for first, second in graded]


def _claim(leads: Sequence[int], margin: float) -> Claim:
    lags = [-lead for lead in leads]
    if lead_growth(leads) >= 2 / _ERROR:
        return "better"
    if lead_growth(lags) >= 2 / _ERROR:
        return "worse"
    if min(lead_growth(leads, -margin), lead_growth(lags, -margin)) >= 1 / _ERROR:
        return "same"
    return "undecided"


def _lower_bound(leads: Sequence[int]) -> float:
    """The largest mean lead that the bet rules out."""
    ruled_out, possible = -1.0, 1.0
    for _ in range(_BISECTIONS):
        middle = (ruled_out + possible) / 2
        if lead_growth(leads, middle) >= 2 / _ERROR:
            ruled_out = middle
        else:
            possible = middle
    return ruled_out
