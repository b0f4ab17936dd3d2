"""The action: its events, its base and its comment."""

import json
import os
import re
import shutil
import subprocess
import time

import pytest

from skill_evals.check.report.comment import MARKER
from tests.doubles.github import FORBIDDEN
from tests.doubles.http import DROP, Raw
from tests.repo import GOOD
from tests.runner import merge_pull_request, pull_request_event

EDITED = f"Edited.\nSAY {GOOD}"


def test_red_then_green_in_one_comment(job, pr, github):
    pr.break_fixture("bravo")
    ran = job.pull_request(expect=1)
    (comment,) = github.comments
    marker, _reds, shown = comment["body"].split("\n", 2)
    assert f"{marker}\n{shown}" == job.step_summary == job.workspace.comment
    assert "1 regression" in shown
    assert job.outputs == {
        "verdict": "fail",
        "regressions": "1",
        "lowest-delta": "0.8333",
        "output-dir": ".skill-evals/out",
        "cost": "",
    }
    line = pr.read("evals/committer/fixtures.yml").splitlines().index("- name: bravo") + 1
    assert f"::error file=evals/committer/fixtures.yml,line={line},title=bravo regressed::" in ran.out
    assert job.workspace.git("status", "--porcelain") == "" and job.workspace.git("rev-list", "--all", "--count") == "1"
    pr.skill(body=EDITED)
    job.pull_request(expect=0)
    (comment,) = github.comments
    assert "passed" in comment["body"]


def test_an_unrelated_change_opens_no_comment_but_corrects_an_old_one(job, pr, github, model):
    pr.write("README.md", "hello")
    job.pull_request(expect=0)
    assert github.comments == [] and model.requests == [] and job.outputs["verdict"] == "pass"
    github.add_comment(f"{MARKER}\nfailed", github.login)
    job.pull_request(expect=0)
    assert "had nothing to test" in github.comments[0]["body"]


def test_the_base_is_the_merges_first_parent_not_the_events_stale_one(job, pr):
    pr.git("checkout", "-q", "main")
    pr.break_fixture()
    true_base = pr.commit()
    pr.git("checkout", "-q", "change")
    pr.write("README.md", "hello")
    job.pull_request(expect=0)
    assert json.loads(job.workspace.read(".skill-evals/out/result.json"))["base"] == true_base


@pytest.mark.parametrize("name", ["merge_group", "push", "new branch", "forced push", "workflow_dispatch"])
def test_other_events_find_their_base_and_post_nothing(job, pr, github, name):
    pr.break_fixture()
    pr.commit()
    event_name, event = {
        "merge_group": ("merge_group", {"merge_group": {"base_sha": pr.base}}),
        "push": ("push", {"before": pr.base}),
        "new branch": ("push", {"before": "0" * 40}),
        "forced push": ("push", {"before": "1" * 40}),
        "workflow_dispatch": ("workflow_dispatch", {}),
    }[name]
    job.run(event_name, event, "change", expect=1)
    assert job.outputs["regressions"] == "1" and github.comments == [] and "regression" in job.step_summary


def test_a_break_on_a_branch_stays_red_after_another_push(job, pr):
    pr.break_fixture()
    before = pr.commit()
    pr.write("README.md", "hello")
    pr.commit()
    job.run("push", {"before": before, "ref": "refs/heads/change"}, "change", expect=1)


@pytest.mark.parametrize(
    ("name", "base"), [("push", ""), ("workflow_dispatch", ""), ("pull_request", ""), ("workflow_dispatch", "main")]
)
def test_a_shallow_branch_is_not_blamed_for_what_main_gained_since(job, pr, model, name, base):
    fork_point = pr.base
    pr.write("README.md", "hello")
    head = pr.commit()
    pr.git("checkout", "-q", "main")
    pr.skill(body=EDITED)
    tip = [pr.commit() for _ in range(25)][-1]
    event = {"push": {"before": "0" * 40}, "pull_request": pull_request_event(tip, head)}.get(name, {})
    job.run(name, event, "change", expect=0, base=base)
    assert json.loads(job.workspace.read(".skill-evals/out/result.json"))["base"] == fork_point
    assert model.requests == [] and job.workspace.git("rev-list", "--all", "--count") == "1"


@pytest.mark.parametrize(("name", "calls"), [("schedule", 18), ("workflow_dispatch", 0)])
def test_the_default_branch_itself_is_gated(job, name, calls):
    job.run(name, {}, "main", expect=0)
    assert (job.workspace.summary["calls"], job.outputs["lowest-delta"]) == (calls, "1.0")


@pytest.mark.parametrize(
    ("name", "ref", "code"),
    [("pull_request_target", "main", 2), ("pull_request", "main", 3), ("pull_request", "refs/pull/7/merge", 3)],
)
def test_a_checkout_without_the_pull_requests_newest_commit_is_never_a_pass(job, pr, name, ref, code):
    merge_pull_request(pr)
    pr.git("update-ref", "refs/heads/main", "refs/pull/7/merge")
    pr.break_fixture()
    event = pull_request_event(pr.base, pr.commit())
    assert "does not hold the pull request" in job.run(name, event, ref, expect=code).err


@pytest.mark.parametrize(("newest", "comments"), [("2" * 40, 0), (None, 1)])
def test_an_older_pushs_run_leaves_the_comment_alone(job, pr, github, newest, comments):
    pr.break_fixture()
    event = pull_request_event(pr.base, head := merge_pull_request(pr))
    event["pull_request"]["updated_at"] = "2026-01-01T10:00:00Z"
    github.pulls = [{"number": 7, "head": {"sha": newest or head}, "updated_at": "2026-01-01T10:05:00Z"}]
    job.run("pull_request", event, "refs/pull/7/merge", expect=1)
    assert len(github.comments) == comments


def test_gates_on_two_folders_keep_a_comment_each(job, pr, github):
    pr.git("checkout", "-q", "main")
    for part in (".agents", "evals"):
        shutil.copytree(pr.root / part, pr.root / "other" / part)
    pr.start_branch()
    pr.break_fixture()
    job.pull_request(expect=1)
    job.pull_request(expect=0, path="other")
    assert ["failed" in each["body"] for each in github.comments] == [True]
    pr.skill(body=EDITED, folder="other/.agents/skills")
    job.pull_request(expect=0, path="other")
    assert ["failed" in each["body"] for each in github.comments] == [True, False]


def test_a_fork_gets_no_variables_so_a_missing_address_is_a_missing_key(job, pr):
    nothing = {"provider": "openai-compatible", "model": "m1", "base_url": "", "api_key": ""}
    pr.skill(body=EDITED)
    job.pull_request(expect=2, **nothing)
    job.pull_request(expect=3, head_repository="fork/skills", **nothing)
    pr.cli("run", "--provider", "openai-compatible", "--model", "m1", expect=0)
    job.pull_request(expect=0, head_repository="fork/skills", trust_recorded="true", **nothing)


def test_a_base_that_cannot_be_fetched_is_never_no_baseline(job, pr):
    pr.break_fixture()
    ran = job.pull_request(expect=3, prepare=lambda checkout: checkout.git("remote", "set-url", "origin", "/nowhere"))
    assert "cannot fetch the base commit" in ran.err and job.outputs["verdict"] == "not_evaluated"


@pytest.mark.parametrize("login", ["github-actions[bot]", "my-app[bot]", "a-user"])
def test_finds_its_own_comment_across_pages_and_no_one_elses(job, pr, github, login):
    github.login = login
    impostor = github.add_comment(f"{MARKER}\npasted", "someone")
    for _ in range(230):
        github.add_comment(f"quoting {MARKER}", login)
    ours = github.add_comment(f"{MARKER}\nold", login)
    pr.skill(body=EDITED)
    job.pull_request(expect=0)
    assert len(github.comments) == 232 and "passed" in ours["body"] and impostor["body"].endswith("pasted")


@pytest.mark.parametrize(("broken", "code"), [(True, 1), (False, 0)])
def test_a_refused_comment_names_the_permission_and_the_verdict_stands(job, pr, github, broken, code):
    github.scripted["POST"] = [FORBIDDEN] * 5
    pr.break_fixture() if broken else pr.skill(body=EDITED)
    assert re.search(r"^::warning::.*pull-requests: write", job.pull_request(expect=code).out, re.MULTILINE)
    assert len(github.scripted["POST"]) == 4 and job.step_summary


def test_rate_limits_are_waited_out(job, pr, github):
    github.scripted["GET"] = [Raw(403, {"message": "secondary rate limit"}, {"retry-after": "0"})]
    github.scripted["POST"] = [Raw(429, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": "1"})]
    pr.skill(body=EDITED)
    assert "::warning" not in job.pull_request(expect=0).out
    assert len(github.comments) == 1


def test_a_long_rate_limit_is_not_taken_for_a_missing_permission(job, pr, github):
    github.scripted["GET"] = [
        Raw(403, {}, {"x-ratelimit-remaining": "0", "x-ratelimit-reset": str(int(time.time()) + 3000)})
    ] * 2
    pr.skill(body=EDITED)
    out = job.pull_request(expect=0).out
    assert "rate limit" in out and "permission" not in out


def test_a_post_that_broke_off_is_not_posted_twice(job, pr, github):
    github.scripted["POST"] = [lambda body: github.add_comment(body["body"], github.login) and DROP]
    pr.skill(body=EDITED)
    job.pull_request(expect=0)
    assert len(github.comments) == 1


def test_bad_input_is_annotated_and_replaces_the_comment(job, pr, github, model):
    pr.write("evals/committer/fixtures.yml", "fixtures:\n  - name: a\n    promt: b\n")
    ran = job.pull_request(expect=2, min_delta="30")
    assert "::error file=evals/committer/fixtures.yml,line=3," in ran.out and "input min-delta" in ran.out
    assert "did you mean `prompt`" in github.comments[0]["body"] and model.requests == []


def test_an_answer_runs_no_workflow_command(job, pr):
    pr.break_fixture(say=r"x\n::add-mask::a\n  ::stop-commands::b ##[error]c %0A::warning::d")
    ran = job.pull_request(expect=1)
    commands = [line.split(",")[0] for line in ran.text.splitlines() if line.lstrip().startswith("::")]
    assert commands == ["::error file=.agents/skills/committer/SKILL.md", "::error file=evals/committer/fixtures.yml"]
    assert "##[" not in ran.text and "%0A::" not in next(line for line in ran.out.splitlines() if line.startswith("::"))


def test_a_link_cannot_aim_the_output_elsewhere(job, pr, tmp_path):
    (tmp_path / "victim").mkdir()
    (pr.root / ".skill-evals").symlink_to(tmp_path / "victim")
    job.pull_request(expect=2)
    assert list((tmp_path / "victim").iterdir()) == []


@pytest.mark.skipif(os.geteuid() != 0, reason="only root can write in another user's workspace")
def test_what_root_leaves_belongs_to_the_workspaces_owner(job, pr):
    pr.skill(body=EDITED)
    job.pull_request(
        expect=0, prepare=lambda checkout: subprocess.run(["chown", "-R", "1001:1001", checkout.root], check=True)
    )
    assert {path.lstat().st_uid for path in job.workspace.root.rglob("*")} == {1001}


def test_a_live_run_of_a_reviewed_commit_comments_on_its_pull_request(job, pr, github):
    pr.break_fixture()
    pr.commit()
    job.run("workflow_dispatch", {}, "change", expect=1, base=pr.base, pull_request=12)
    assert github.comments[0]["issue"] == 12


def test_task_run_records_reports(job):
    job.run("workflow_dispatch", {}, "main", expect=0, task="run", model="m2")
    assert "with-skill-m2.json" in job.workspace.git("status", "--porcelain")
