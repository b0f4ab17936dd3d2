"""What `run` leaves on record: totals that agree with the rows, and the report that it replaces."""

import json

import pytest

from tests.doubles.model import obedient
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, NAMES, STARTS, fixture

RESULTS = "evals/committer/results"


def kept_passes(repo):
    files = sorted(repo.root.glob(f"{RESULTS}/*-with-skill-earlier-*.json"))
    return [json.loads(file.read_text())["passed"] for file in files]


def test_without_git_a_run_after_a_break_keeps_the_same_days_report(repo):
    repo.cli("run", expect=0)
    baseline = repo.report_file().read_bytes()
    repo.break_fixture()
    repo.cli("run", expect=0)
    (kept,) = repo.root.glob(f"{RESULTS}/*-with-skill-earlier-1.json")
    assert kept.read_bytes() == baseline
    assert repo.report()["passed"] == 5
    assert "Wrote evals" not in repo.cli("run", expect=0).text
    repo.skill(body=f"SAY {BAD}")
    repo.cli("run", expect=0)
    assert kept_passes(repo) == [6, 5]
    repo.cli("lint", expect=0)


def test_without_git_a_lost_check_of_a_failing_fixture_is_kept_too(repo):
    repo.suite(fixtures=[fixture("alpha", STARTS, {"type": "contains", "value": "absent"})])
    repo.cli("run", expect=0)
    repo.break_fixture()
    repo.cli("run", expect=0)
    assert kept_passes(repo) == [0]


def test_a_report_that_loses_no_pass_is_replaced(repo):
    repo.cli("run", expect=0)
    repo.skill(body=f"Edited.\nSAY {GOOD}")
    repo.cli("run", expect=0)
    assert kept_passes(repo) == []


def test_with_git_the_history_keeps_the_earlier_report(pr):
    pr.break_fixture()
    pr.cli("run", expect=0)
    assert kept_passes(pr) == []


@pytest.mark.parametrize(
    ("first", "later", "passed", "of_60"), [(GOOD, BAD, 2, 21), (BAD, GOOD, 3, 29)], ids=["lucky", "unlucky"]
)
def test_when_settling_overturns_a_first_trial_every_total_is_that_of_the_rows(
    repo, model, first, later, passed, of_60
):
    answers = iter([first])

    def brain(seen):
        if seen.results and "charlie" in seen.prompt:
            return Say(next(answers, later))
        return obedient(seen)

    model.brain = brain
    repo.skill(body=f"ON alpha SAY {GOOD}\nON bravo SAY {GOOD}\nSAY {BAD}")
    repo.suite(fixtures=[fixture(name, STARTS) for name in NAMES], min_delta="off")
    repo.cli("run", expect=0)
    out = repo.cli("run", "--settle", expect=0).out
    assert repo.report()["passed"] == passed
    assert f"With the skill {of_60}/60, without 0/60" in out
    assert f"Checks passed: {of_60 / 60:.0%}" in out
    assert f"{of_60}/60" in repo.read("evals/committer/README.md")
    assert f"{of_60}/60" in repo.cli("history", expect=0).out
