"""Forks and Dependabot."""

import pytest

from tests.doubles.http import Raw
from tests.repo import BAD, FIRES, GOOD, NAMES, fixture

NO_KEY = {"SKILL_EVALS_API_KEY": None}
EDITED = f"Edited.\nSAY {GOOD}"


def test_a_recorded_pass_is_green_only_when_trusted(pr, model):
    pr.skill(body=EDITED)
    pr.cli("run", expect=0)
    model.take()
    pr.cli("check", expect=3, env=NO_KEY)
    assert "trust-recorded" in pr.comment
    pr.cli("check", "--trust-recorded", expect=0, env=NO_KEY)
    assert "recorded by the author, not re-run" in pr.comment.splitlines()[1] and model.requests == []


def test_a_recorded_regression_is_red_whatever_its_status_says(pr):
    pr.break_fixture()
    pr.cli("run", expect=0)
    pr.cli("run", expect=0)
    pr.report_file().write_text(pr.report_file().read_text().replace('"status": "fail"', '"status": "pass"'))
    pr.cli("check", expect=1, env=NO_KEY)
    assert pr.only_skill["regressions"] == ["alpha"] and pr.only_skill["recorded"]


def test_stale_reports_are_exit_3_with_the_next_step(pr):
    pr.skill(body=EDITED)
    pr.cli("run", expect=0)
    pr.break_fixture()
    pr.cli("check", "--trust-recorded", expect=3, env=NO_KEY)
    assert "older than this change" in pr.comment and "skill-evals run committer --settle" in pr.comment
    pr.cli("check", "--on-unevaluated", "warn", expect=0, env=NO_KEY)
    assert pr.summary["verdict"] == "not_evaluated"


def test_thin_reports_are_exit_3_until_settled(repo):
    repo.start_branch()
    repo.skill(body="\n".join(f"ON {name} SAY {GOOD}" for name in NAMES[:3]))
    repo.cli("run", expect=0)
    repo.cli("check", "--trust-recorded", expect=3, env=NO_KEY)
    assert "too few trials" in repo.comment
    repo.cli("run", "--settle", expect=0)
    repo.cli("check", "--trust-recorded", expect=0, env=NO_KEY)


@pytest.mark.parametrize("touch", ["README.md", "assertion"])
def test_what_needs_no_call_needs_no_key(pr, touch):
    if touch == "assertion":
        pr.suite(fixtures=[fixture(name, FIRES, {"type": "contains", "value": "done"}) for name in NAMES])
    pr.write("README.md", "hello")
    pr.commit()
    pr.cli("check", expect=0, env=NO_KEY)
    assert "recorded" not in pr.comment


def test_a_recorded_theft_is_red(pr):
    pr.skill("thief", word="commit for alpha")
    pr.cli("check", "--trust-recorded", expect=3, env=NO_KEY)
    pr.cli("run", expect=0)
    pr.cli("check", expect=1, env=NO_KEY)
    assert "`thief` took the prompt" in pr.comment


def test_an_endpoint_that_turns_out_to_want_a_key_takes_the_same_path(repo, model):
    repo.config(provider="openai-compatible")
    repo.record_baseline()
    repo.skill(body=EDITED)
    repo.cli("run", "--cache-dir", "../elsewhere", expect=0)
    model.brain = lambda seen: Raw(401, {"error": {"message": "key needed"}})
    repo.cli("check", "--trust-recorded", expect=0, env=NO_KEY)
    assert repo.only_skill["recorded"]


def test_a_change_with_no_key_cannot_excuse_itself(pr):
    pr.skill(body=f"SAY {BAD}")
    pr.config(on_unevaluated="warn")
    pr.cli("check", expect=3, env=NO_KEY)
    pr.cli("check", "--provider", "openai-compatible", "--model", "m1", "--max-calls", 0, expect=3, env=NO_KEY)
    pr.git("checkout", "-q", "main")
    pr.skill()
    pr.start_branch()
    pr.skill(body=EDITED)
    pr.cli("check", expect=0, env=NO_KEY)


@pytest.mark.parametrize("why", ["reworded", "refresh pending"])
def test_a_failure_that_only_the_base_could_explain_is_exit_3(pr, why):
    if why == "reworded":
        pr.suite(fixtures=[{**fixture("alpha"), "prompt": "commit alpha anew"}, *map(fixture, NAMES[1:])])
    else:
        pr.git("checkout", "-q", "main")
        pr.break_fixture(say="already wrong")
        pr.start_branch()
    pr.break_fixture()
    pr.cli("run", "--settle", expect=0)
    pr.cli("check", "--trust-recorded", expect=3, env=NO_KEY)
    assert "`alpha` fails in the recorded answers" in pr.comment and "live run" in pr.comment


def test_a_recording_is_thick_enough_for_a_baseline_of_totals(repo):
    repo.write("evals/committer/results/2020-01-01-with-skill.json", {"total": 6, "passed": 6})
    repo.start_branch()
    repo.break_fixture()
    repo.cli("run", "--settle", expect=0)
    repo.cli("check", expect=1, env=NO_KEY)
