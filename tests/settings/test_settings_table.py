"""What follows from the rows of the table of settings."""

import pytest

from skill_evals.settings.table import PRIVATE_SETTINGS, REPRODUCING_SETTINGS, SETTINGS


@pytest.mark.parametrize(
    ("name", "before", "after", "loosens"),
    [
        ("min_delta", 0.3, 0.2, True),
        ("min_delta", 0.0, None, True),
        ("min_delta", 0.3, 0.4, False),
        ("min_delta", None, -1.0, False),
        ("on_drift", "fail", "warn", True),
        ("on_drift", "warn", "fail", False),
        ("on_unevaluated", "warn", "warn", False),
        ("allow_shell", False, True, True),
        ("allow_shell", True, False, False),
        ("judge_model", "", "another", True),
        ("judge_model", "same", "same", False),
        ("model", "one", "another", False),
    ],
)
def test_which_changes_loosen_the_rules(name, before, after, loosens):
    assert SETTINGS[name].loosens(before, after) is loosens


def test_a_value_that_may_hold_a_secret_is_never_spelled_out():
    secret = {name for name, setting in SETTINGS.items() if setting.type.may_hold_secret}
    assert set(PRIVATE_SETTINGS) <= secret
    assert secret.isdisjoint(REPRODUCING_SETTINGS)
