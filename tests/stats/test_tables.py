"""The gate's statistics at the figures that benchmarks/README.md gives, worked out apart from the code."""

import pytest

from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.broad import missable_loss
from skill_evals.stats.delta import measure
from skill_evals.stats.evidence import Case, Check, Observed, Rules
from skill_evals.stats.pairs import place_bets
from skill_evals.stats.questions import questions_of


def observed(**series):
    """Each series is written as its trials, with 1 for a pass of the one check."""
    seen = Observed()
    for name, results in series.items():
        for result in results:
            seen.add(name, Trial("pass" if result == "1" else "fail", checks={"check": result == "1"}))
    return seen


def case(name, record):
    return Case(name, checks=(Check("check", record=record),))


@pytest.mark.parametrize(
    ("first_trials", "record", "loss"),
    [
        ("1" * 16, Score(1, 1), 0.320),  # 2 * sqrt((0.16 + 0.25) / 16)
        ("1" * 16, Score(4, 4), 0.269),  # 2 * sqrt((0.04 + 0.25) / 16)
        ("1" * 16, Score(), 0.25),
        ("1" * 12 + "0" * 4, Score(), 0.5),
        ("0", Score(1, 1), 1.0),
    ],
)
def test_a_green_may_have_missed_the_fall_plus_two_standard_errors(first_trials, record, loss):
    evidence = {str(number): observed(with_skill=result) for number, result in enumerate(first_trials)}
    assert missable_loss(Rules(tuple(case(name, record) for name in evidence)), evidence) == loss


@pytest.mark.parametrize(
    ("passes_with", "threshold", "state"),
    [(45, 0.24, "above"), (45, 0.26, "unsettled"), (25, 0.25, "unsettled"), (25, 0.27, "below")],
)
def test_a_delta_is_green_at_one_and_a_half_errors_and_red_at_odds_of_a_thousand(passes_with, threshold, state):
    # With 50 trials in each mode, the worst standard error is 0.1.
    seen = observed(with_skill=("1" * passes_with).ljust(50, "0"), without_skill="10" * 25)
    assert measure(Rules((Case("a"),), min_delta=threshold), {"a": seen}).state == state


@pytest.mark.parametrize(
    ("false_alarm", "pairs", "red"), [(0.01, 4, False), (0.01, 5, True), (0.005, 5, False), (0.005, 6, True)]
)
def test_the_pairs_get_half_of_a_suites_false_alarms(false_alarm, pairs, red):
    # Five clean pairs take the stakes past 200, but not to 400.
    rules = Rules((case("a", Score(5, 5)),), false_alarm=false_alarm)
    evidence = {"a": observed(with_skill="0", base="1" * pairs, head="0" * pairs)}
    assert place_bets(questions_of(rules.cases[0], rules, evidence), rules, evidence).red is red
