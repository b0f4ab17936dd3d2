"""The comparison of two arms, on simulated pairs."""

from collections import Counter
from functools import cache
from random import Random
from statistics import fmean

import pytest

from skill_evals.domain.transcript import Trial
from skill_evals.stats.comparison import Comparison, compare, final_comparison

PASS, FAIL, ERROR = Trial("pass"), Trial("fail"), Trial("error")
RATES = (0.99, 0.97, 0.9, 0.8, 0.7, 0.55, 0.4, 0.15, 0.03, 0.01)
MARGIN, MOST_PAIRS, RUNS = 0.2, 200, 200


def simulate(random, gain):
    """The first arm mends the same share of each fixture's failures."""
    mended, pairs = gain / (1 - fmean(RATES)), []
    while not (found := final_comparison(pairs, MARGIN, MOST_PAIRS)):
        rate = random.choice(RATES)
        pairs.append(tuple(PASS if random.random() < each else FAIL for each in (rate + mended * (1 - rate), rate)))
    return found


@cache
def comparisons(gain):
    random = Random(1)
    return [simulate(random, gain) for _ in range(RUNS)]


@pytest.mark.parametrize(
    ("gain", "claim", "least_share", "mean_pairs"),
    [(0, "same", 0.9, 75), (0.2, "better", 0.9, 70), (0.3, "better", 0.98, 70)],
)
def test_the_true_claim_is_reached_in_few_pairs(gain, claim, least_share, mean_pairs):
    found = comparisons(gain)
    assert fmean(each.claim == claim for each in found) >= least_share
    assert fmean(each.pairs for each in found) <= mean_pairs
    assert fmean(each.interval[0] <= gain <= each.interval[1] for each in found) >= 0.95


def test_equal_arms_seldom_have_a_winner():
    claims = Counter(each.claim for each in comparisons(0))
    assert claims["better"] + claims["worse"] <= 0.05 * RUNS


@pytest.mark.parametrize(
    ("pairs", "claim", "difference"),
    [
        ([(PASS, FAIL)] * 6, "undecided", 1),
        ([(PASS, FAIL)] * 7, "better", 1),
        ([(FAIL, PASS)] * 9 + [(PASS, PASS)] * 3, "worse", -0.75),
        ([(PASS, PASS)] * 30, "same", 0),
    ],
)
def test_the_claim_and_the_difference(pairs, claim, difference):
    found = compare(pairs, MARGIN)
    assert (found.claim, found.difference) == (claim, difference)


def test_ungraded_pairs_show_nothing_but_count_towards_the_cap():
    assert final_comparison([(PASS, ERROR)] * 20, MARGIN, 20) == Comparison("undecided", 0, (-1, 1), 0)
