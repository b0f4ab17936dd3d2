"""Reports and a cache that commit c7c16cd wrote, through tests/released/record_files.py."""

import json
import shutil

import pytest

from tests.released.record_files import FILES, RESULTS, SKILL, SKILL_FILE, SUITE, SUITE_FILE, write_base, write_change

STATUSES = {"alpha": "pass", "bravo": "pass", "charlie": "fail", "delta": "pass", "echo": "pass"}


def released(pattern):
    (file,) = FILES.glob(pattern)
    return json.loads(file.read_text())


def answers(detail):
    return [trial["answer"] for trial in detail.get("trials", [])]


def assert_holds(today, then):
    """Every key of `then` is in `today` with the same value. Keys may have been added."""
    if isinstance(then, dict):
        for key, value in then.items():
            assert key in today
            assert_holds(today[key], value)
    elif isinstance(then, list):
        for new, old in zip(today, then, strict=True):
            assert_holds(new, old)
    else:
        assert today == then


@pytest.fixture(autouse=True)
def read_only(empty):
    """The permissions that the release gave by default. With a shell, the request of `bravo` would be another."""
    empty.env |= {"SKILL_EVALS_ALLOW_SHELL": "false", "SKILL_EVALS_ALLOW_WRITE": "false"}


@pytest.fixture
def upgraded(empty):
    """A branch of a repository whose committed reports come from the release."""
    write_base(empty)
    shutil.copytree(FILES / "reports", empty.root / RESULTS)
    empty.start_branch()
    return empty


def test_the_reports_are_still_current(upgraded, model):
    upgraded.cli("lint", expect=0)
    upgraded.cli("run", expect=0)
    assert model.requests == [] and upgraded.statuses() == STATUSES
    assert upgraded.git("status", "--porcelain", f"{RESULTS}/*.json") == ""


def test_the_reports_answers_and_verdicts_are_graded_again_with_no_call(upgraded, model):
    upgraded.write(SUITE_FILE, SUITE + "      - {type: contains, value: déjà}\n")
    # Four fixtures cannot settle a gated delta without more trials.
    upgraded.cli("check", "--min-delta", "off", expect=0)
    assert model.requests == [] and upgraded.summary["reused"] == 9
    assert (upgraded.only_skill["delta"], upgraded.only_skill["failing"]) == (0.75, ["charlie"])


def test_the_reports_are_a_baseline_that_catches_a_regression(upgraded):
    write_change(upgraded)
    upgraded.cli("check", "committer", expect=1)
    assert upgraded.only_skill["regressions"] == ["alpha"]


def test_the_reports_go_stale_with_their_skill(upgraded, model):
    upgraded.write(SKILL_FILE, SKILL + "Be brief.\n")
    upgraded.cli("check", expect=0)
    assert any("Be brief." in seen.text for seen in model.requests)


def test_the_cache_gives_its_answers_and_verdicts_with_no_call(empty, model, tmp_path):
    write_base(empty)
    empty.cli("run", "--cache-dir", shutil.copytree(FILES / "cache", tmp_path / "cache"), expect=0)
    assert model.requests == [] and empty.statuses() == STATUSES
    for mode in ("with", "without"):
        details = released(f"reports/*-{mode}-skill.json")["details"]
        for today, then in zip(empty.report(mode)["details"], details, strict=True):
            assert today["status"] == then["status"]
            assert answers(today) == answers(then)


def test_under_todays_defaults_only_the_fixture_that_gains_a_shell_is_answered_again(upgraded, model):
    upgraded.cli("run", env={"SKILL_EVALS_ALLOW_SHELL": None, "SKILL_EVALS_ALLOW_WRITE": None}, expect=0)
    assert {seen.user_texts[0] for seen in model.requests if not seen.is_judge} == {"commit for bravo"}
