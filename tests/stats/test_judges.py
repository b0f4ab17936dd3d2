"""The promise of the guard on a changed judge, on seeded simulations."""

import pytest

from benchmarks.judge_guard import red_rate


@pytest.mark.parametrize("steady", [False, True])
def test_a_harmless_change_of_a_noisy_judge_is_rarely_red(steady):
    assert red_rate(40, 40, (0.3, 0.3), (0.3, 0.3), runs=2000, steady=steady) <= 0.005


def test_a_yes_sayer_is_caught_on_ten_failures_beside_a_noisy_old_judge():
    assert red_rate(10, 0, (0.2, 0.2), (1, 0), runs=500) >= 0.99
