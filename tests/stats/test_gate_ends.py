"""The gate reaches a decision whatever its trials hold."""

import random

import pytest

from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.checks import MOST_FRESH_TRIALS
from skill_evals.stats.decide import decide
from skill_evals.stats.evidence import SERIES, Case, Check, Decision, Observed, Rules

KEYS = ("a", "b")
# What a check can come to in one series. "absent" is a trial that does not list it at all.
HABITS = ([True], [False], [None], ["absent"], [True, False], [False, None], [True, False, None, "absent"])


def random_case(source, name):
    checks = [
        Check(
            key,
            record=source.choice([Score(), Score(5, 5), Score(1, 2), Score(0, 3)]),
            committed=source.choice([True, False, None]),
            was_red=source.random() < 0.2,
            demands_load=source.random() < 0.2,
        )
        for key in KEYS
    ]
    base = source.choice(["differs", "differs", "same", "none", "unknown"])
    return Case(name, in_delta=source.random() < 0.7, base=base, may_drift=source.random() < 0.5, checks=tuple(checks))


def random_trial(source, habits):
    results = {key: source.choice(habits[key]) for key in KEYS}
    checks = {key: result for key, result in results.items() if result != "absent"}
    return Trial("pass" if all(result is True for result in results.values()) else "fail", checks=checks)


def run_gate(rules, trial_of):
    """The decision and the evidence. It fails if the gate asks for more trials than its bound, or for none."""
    evidence = {case.name: Observed() for case in rules.cases}
    while not isinstance(answer := decide(rules, evidence), Decision):
        assert answer
        for request in answer:
            seen = evidence[request.fixture]
            assert len(seen.series(request.series)) < request.total <= MOST_FRESH_TRIALS
            for _ in range(len(seen.series(request.series)), request.total):
                seen.add(request.series, trial_of(request.series))
    return answer, evidence


@pytest.mark.parametrize("seed", range(60))
def test_it_ends_for_any_trials(seed):
    source = random.Random(seed)
    rules = Rules(
        cases=tuple(random_case(source, f"case-{number}") for number in range(source.randint(1, 3))),
        trials=source.randint(1, 3),
        min_delta=source.choice([None, 0.3]),
        deterministic=source.random() < 0.3,
        seeks_regressions=source.random() < 0.9,
    )
    habits = {series: {key: source.choice(HABITS) for key in KEYS} for series in SERIES}
    decision, _ = run_gate(rules, lambda series: random_trial(source, habits[series]))
    assert decision.outcomes.keys() == {case.name for case in rules.cases}


@pytest.mark.parametrize("deterministic", [False, True])
def test_a_check_that_the_base_never_decides_is_soon_not_evaluated(deterministic):
    check = Check("a", record=Score(5, 5), committed=True)
    rules = Rules((Case("alpha", in_delta=False, checks=(check,)),), deterministic=deterministic)
    decision, evidence = run_gate(
        rules, lambda series: Trial("fail", checks={"a": None if series == "base" else False})
    )
    assert decision.verdict == "not_evaluated"
    assert len(evidence["alpha"].base) <= 10
