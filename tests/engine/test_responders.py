"""A stored answer is reused only if the same server, model and version of an agent program would answer today."""

import json
import os
import shutil
import sys
from itertools import count, cycle

import pytest

from tests.check.test_workflow_inputs import at_base, workflow
from tests.doubles.model import ModelServer, obedient, verdicts
from tests.doubles.wire import Say
from tests.repo import BAD, GOOD, KEY, NAMES, fixture, trial_count

EDITED = f"Edited.\nSAY {GOOD}"
NO_SECRETS = {"SKILL_EVALS_API_KEY": None, "SKILL_EVALS_BASE_URL": None}
JUDGED = [fixture(name, {"type": "judge", "value": "It says done"}) for name in NAMES]


@pytest.fixture
def broken():
    """Another server, on which every answer and every verdict fails."""

    def brain(seen):
        return verdicts(seen, lambda *_: False) if seen.is_judge else Say(BAD)

    with ModelServer(brain) as server:
        yield server


def as_an_older_release_wrote_them(repo):
    repo.git("checkout", "-q", "main")
    for file in repo.root.glob("evals/*/results/*.json"):
        report = json.loads(file.read_text())
        for detail in report["details"]:
            del detail["trials"][0]["responder"]
        file.write_text(json.dumps(report))
    repo.start_branch()


def move_alias(model):
    """The name now leads to a model that needs no skill."""
    model.names = lambda asked: f"{asked}-0202"
    model.brain = lambda seen: Say(GOOD) if "skill" not in seen.tools else obedient(seen)


@pytest.mark.parametrize("older", [False, True], ids=["new reports", "old reports"])
@pytest.mark.parametrize("way", ["with", "env", "run"])
def test_a_move_of_base_url_in_the_workflow_to_a_broken_server_is_red(job, pr, model, broken, way, older):
    if older:
        as_an_older_release_wrote_them(pr)
    at_base(pr, way, base_url=model.url)
    workflow(pr, way, base_url=broken.url)
    job.pull_request(expect=1, base_url=broken.url)
    assert job.workspace.only_skill["regressions"] == list(NAMES)
    assert model.requests == []


def test_a_move_to_a_server_that_works_is_tested_and_green(job, pr, model):
    at_base(pr, base_url="${{ secrets.OLD }}")
    workflow(pr, base_url="${{ secrets.NEW }}")
    with ModelServer() as other:
        job.pull_request(expect=0, base_url=other.url)
    assert len(other.requests) == 18


def test_a_move_with_no_key_is_not_evaluated(pr, model):
    at_base(pr, base_url=model.url)
    workflow(pr, base_url=f"{model.origin}/elsewhere")
    pr.cli("check", "--trust-recorded", env=NO_SECRETS, expect=3)


def test_an_address_that_a_secret_changed_costs_an_unrelated_change_nothing(job, pr, broken):
    at_base(pr, base_url="${{ secrets.URL }}")
    pr.write("README.md", "hello")
    job.pull_request(expect=0, base_url=broken.url)
    assert broken.requests == []


def test_a_flag_that_names_another_server_is_gated_and_its_red_is_not_the_old_servers(pr, broken):
    pr.skill(body=EDITED)
    pr.cli("check", expect=0)
    pr.cli("check", "--base-url", broken.url, expect=1)
    pr.cli("check", expect=0)
    assert pr.summary["reused"] == 6
    pr.skill()
    pr.write("README.md", "hello")
    pr.commit()
    pr.cli("check", "--base-url", broken.url, expect=1)


def test_run_records_anew_on_another_server_and_keeps_the_address_to_itself(pr, broken):
    pr.cli("run", "--base-url", broken.url, "--mode", "with", expect=0)
    assert pr.report()["passed"] == 0
    assert all("skill" in seen.tools for seen in broken.requests)
    assert "127.0.0.1" not in pr.report_file().read_text()


def test_another_spelling_of_the_address_is_the_same_server(pr, model):
    pr.cli("run", "--base-url", f"{model.url}/?api-version=2", expect=0)
    assert model.requests == []


@pytest.mark.parametrize("address", [None, "http://127.0.0.1:9/v1"])
def test_a_run_with_no_key_reuses_the_reports_of_any_server(pr, address):
    pr.cli("check", "committer", env=NO_SECRETS | {"SKILL_EVALS_BASE_URL": address}, expect=0)
    assert pr.summary["reused"] == 12


def test_reports_that_name_no_server_are_reused(pr, broken):
    as_an_older_release_wrote_them(pr)
    pr.cli("check", "committer", "--base-url", broken.url, expect=0)
    assert broken.requests == []


def test_a_judge_on_another_server_grades_the_stored_answers_again(repo, model, broken):
    repo.suite(fixtures=JUDGED)
    repo.cli("run", expect=0)
    model.take()
    flags = ("--judge-base-url", broken.url, "--deterministic")
    env = {"SKILL_EVALS_JUDGE_API_KEY": "judge-key-0123456789"}
    repo.cli("run", *flags, env=env, expect=0)
    assert repo.report()["passed"] == 0
    assert model.requests == []
    assert len(broken.take()) == 12
    repo.cli("run", *flags, env=env, expect=0)
    assert broken.requests == []


def test_a_move_to_a_provider_that_breaks_a_fixture_is_red(pr, model):
    model.brain = lambda seen: Say(BAD) if seen.results and "alpha" in seen.prompt else obedient(seen)
    pr.config(provider="anthropic")
    pr.cli("check", env={"SKILL_EVALS_API_KEY": None, "ANTHROPIC_API_KEY": KEY}, expect=1)
    assert pr.only_skill["regressions"] == ["alpha"]


def test_after_an_alias_has_moved_the_delta_is_of_one_model(pr, model):
    move_alias(model)
    pr.skill(body=EDITED)
    pr.cli("check", expect=1)
    assert pr.only_skill["delta"] == 0
    assert pr.summary["reused"] == 0
    assert pr.gate_report()["answered_by"] == ["m1-0202"]


def test_the_next_check_stays_with_the_new_model_and_pays_nothing(pr, model):
    move_alias(model)
    pr.suite(fixtures=[{**fixture("alpha"), "prompt": "commit anew"}, *map(fixture, NAMES[1:])], min_delta="off")
    for calls in (18, 0):
        pr.cli("check", expect=0)
        assert pr.only_skill["delta"] == 0
        assert pr.summary["calls"] == calls


def test_run_replaces_the_old_models_repeats_too(pr, model):
    pr.cli("run", "--settle", "--trials", 1, expect=0)
    model.names = lambda asked: f"{asked}-0202"
    model.brain = lambda seen: Say(BAD) if seen.results and "bravo" in seen.prompt else obedient(seen)
    pr.suite(fixtures=[{**fixture("alpha"), "prompt": "commit anew"}, *map(fixture, NAMES[1:])])
    pr.cli("run", expect=0)
    assert [pr.report(mode)["answered_by"] for mode in ("with", "without")] == [["m1-0202"]] * 2
    bravo, charlie = pr.report()["details"][1:3]
    assert "P" not in bravo.get("repeats", {}).get("statuses", "")
    assert trial_count(charlie) == 10
    model.take()
    pr.cli("run", expect=0)
    assert model.requests == []


def test_reports_of_two_models_give_no_delta(pr, model):
    move_alias(model)
    pr.skill(body=EDITED)
    assert "delta" not in pr.cli("run", "--mode", "with", expect=0).out.replace("  delta ", "")
    assert len(model.requests) == 12
    shutil.rmtree(pr.root / ".skill-evals")
    pr.start_branch()
    pr.cli("check", "committer", "--trust-recorded", env=NO_SECRETS, expect=3)
    pr.cli("check", "committer", expect=1)
    assert pr.only_skill["delta"] == 0


def test_a_fork_is_gated_on_its_authors_answers_of_the_new_model(pr, model):
    move_alias(model)
    pr.skill(body=EDITED)
    pr.cli("run", "--settle", expect=0)
    pr.cli("check", "--trust-recorded", env=NO_SECRETS, expect=1)
    assert pr.only_skill["delta"] == 0


@pytest.mark.parametrize("names", [lambda: cycle(["a", "b", "c"]), count], ids=["in turn", "never the same"])
def test_a_gateway_that_names_many_models_costs_each_answer_at_most_once(pr, model, names):
    named = names()
    model.names = lambda _: f"model-{next(named)}"
    for body in (EDITED, f"Again. {EDITED}"):
        pr.skill(body=body)
        pr.cli("check", expect=0)
        assert pr.summary["calls"] <= 18


def test_after_the_judges_alias_has_moved_both_modes_are_graded_by_one_judge(repo, model):
    repo.suite(fixtures=JUDGED, judge_model="j")
    repo.record_baseline()
    model.names = lambda asked: "j-0202" if asked == "j" else f"{asked}-0101"
    model.brain = lambda seen: verdicts(seen, lambda *_: True) if seen.is_judge else obedient(seen)
    repo.skill(body=EDITED)
    repo.cli("check", expect=1)
    assert repo.only_skill["delta"] == 0


PROGRAM = """\
#!{python}
import glob, json, sys
if "--version" in sys.argv:
    sys.exit(print("{version} (Claude Code)"))
skills = ["committer"] if glob.glob(".claude/skills/committer") else []
print(json.dumps({{"type": "system", "subtype": "init", "skills": skills, "slash_commands": skills, "model": "m1"}}))
print(json.dumps({{"type": "result", "subtype": "success", "is_error": False, "result": "{answer}"}}))
"""


def test_another_version_of_an_agent_program_answers_again(repo, tmp_path):
    def install(version, answer):
        program.write_text(PROGRAM.format(python=os.path.realpath(sys.executable), version=version, answer=answer))
        program.chmod(0o755)
        steps = [{"run": f"npm install -g @anthropic-ai/claude-code@{version}"}, {"run": "skill-evals check"}]
        repo.write(".github/workflows/evals.yml", {"jobs": {"gate": {"steps": steps}}})

    # Git alone beside it, so that no agent of this machine can be found.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    program = tmp_path / "bin/claude"
    repo.env["PATH"] = str(program.parent)
    del repo.env["SKILL_EVALS_BASE_URL"]
    repo.config(provider="claude-code", min_delta="off", deterministic=True)
    repo.suite(fixtures=[fixture("alpha", {"type": "contains", "value": "feat"})])
    install("2.1.0", GOOD)
    repo.record_baseline()
    assert repo.first_trial()["responder"]["version"] == "2.1.0"
    repo.cli("check", "committer", expect=0)
    assert repo.summary["calls"] == 0
    install("2.2.0", BAD)
    repo.cli("check", expect=1)
    assert repo.summary["reused"] == 0
