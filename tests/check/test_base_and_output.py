"""Finding the base, limits that a change lowers, and output that cannot be written."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

from skill_evals.domain import limits
from tests.repo import GOOD, NAMES, Repo, fixture

SKILL = ".agents/skills/committer"


def clone(repo, *options, bare=False):
    source = repo.root
    if bare:
        source = repo.root.parent / "server.git"
        repo.git("clone", "-q", "--bare", repo.root, source)
    repo.git("clone", "-q", *options, source.as_uri(), repo.root.parent / "clone")
    copy = Repo(repo.root.parent / "clone", repo.root.parent / "home")
    copy.env = repo.env
    return copy


@pytest.mark.parametrize("branch", ["change", "develop"])
def test_a_depth_one_clone_fetches_its_base(pr, branch):
    pr.git("branch", "-M", branch)
    pr.break_fixture()
    pr.commit()
    clone(pr, "--depth=1", f"--branch={branch}").cli("check", expect=1)


def test_the_remote_names_a_default_branch_of_another_name(pr):
    pr.break_fixture()
    pr.commit()
    pr.git("branch", "-m", "main", "stable")
    pr.git("checkout", "-q", "stable")
    clone(pr, "--depth=1", "--branch=change", bare=True).cli("check", expect=1)


def test_a_base_that_cannot_be_fetched_is_bad_input(pr):
    pr.commit()
    pr.git("checkout", "-q", "main")
    copy = clone(pr, "--depth=1", "--branch=change")
    copy.git("remote", "set-url", "origin", pr.root.parent / "gone")
    assert "--base" in copy.cli("check", expect=2).err


def test_an_unknown_default_branch_must_be_named_except_on_itself(pr):
    pr.git("branch", "-m", "main", "stable")
    pr.break_fixture()
    pr.commit()
    assert "--base" in pr.cli("check", expect=2).err
    pr.cli("check", "--base", "stable", expect=1)
    pr.git("checkout", "-q", "stable")
    pr.cli("check", expect=0)
    pr.git("branch", "-D", "change")
    pr.cli("check", expect=0)


def test_reports_committed_on_main_count_before_they_are_pushed(repo):
    repo.commit()
    copy = clone(repo)
    copy.record_baseline()
    copy.break_fixture()
    assert f"Compared with commit {copy.base[:12]}" in copy.cli("check", expect=1).out


def test_unpushed_commits_on_main_itself_are_the_change(pr):
    copy = clone(pr, "--branch=main")
    copy.break_fixture()
    copy.commit()
    copy.cli("check", expect=1)


def test_a_sparse_checkout_without_the_suite_is_refused(pr):
    pr.git("update-index", "--refresh")
    pr.git("sparse-checkout", "set", ".agents")
    assert "sparse checkout" in pr.cli("check", expect=2).err
    pr.git("sparse-checkout", "add", "evals")
    pr.cli("check", expect=0)


def test_a_huge_file_at_the_base_blocks_no_change(pr):
    pr.git("checkout", "-q", "main")
    huge = pr.write(f"{SKILL}/huge.bin", bytes(70 * limits.MIB))
    pr.start_branch()
    pr.cli("check", expect=0)
    assert "tested without it" in pr.cli("lint").text
    huge.unlink()
    pr.cli("check", expect=0)


def test_a_report_drops_repeated_trials_to_fit_or_is_refused(repo, monkeypatch):
    repo.skill(body=f"SAY {GOOD} {'x' * 5000}")
    monkeypatch.setattr(limits, "REPORT_BYTES", 80_000)
    repo.cli("run", "--trials", 4, expect=0)
    written = repo.report_file().read_bytes()
    assert len(written) <= 80_000
    assert repo.statuses() == dict.fromkeys(NAMES, "pass")
    repo.skill(body=f"SAY {GOOD} {'x' * 20_000}")
    assert "was not written" in repo.cli("run", expect=2).err
    assert repo.report_file().read_bytes() == written


@pytest.mark.parametrize("blocker", ["out/report.html/file", "out", "cache"])
def test_a_failed_write_is_a_warning(pr, blocker):
    pr.write(f".skill-evals/{blocker}", "")
    pr.break_fixture()
    assert "cannot write here" in pr.cli("check", expect=1).err


@pytest.mark.parametrize("variable", ["GITHUB_OUTPUT", "GITHUB_STEP_SUMMARY"])
def test_the_verdict_outlives_the_runners_files(job, tmp_path, variable):
    job.author.break_fixture()
    assert f"::warning::{variable} cannot be written" in job.pull_request(1, env={variable: tmp_path}).out


@pytest.mark.skipif(sys.platform != "linux", reason="needs /dev/full")
def test_the_verdict_outlives_standard_output(pr):
    pr.break_fixture()
    with Path("/dev/full").open("w") as full:
        command = [sys.executable, "-m", "skill_evals", "check"]
        done = subprocess.run(command, cwd=pr.root, env=pr.env, stdout=full, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 1
    assert "standard output cannot be written" in done.stderr


def test_a_killed_run_leaves_no_verdict(pr):
    pr.cli("check", expect=0)
    pr.break_fixture()
    with pr.start("check", "--trials", 200) as process:
        process.stderr.readline()
        process.kill()
    assert [file.name for file in (pr.root / ".skill-evals/out").glob("*.*")] == [".gitignore"]


def test_a_suite_that_may_be_misread_warns_whenever_it_is_gated(repo):
    repo.suite(fixtures=[fixture("alpha", description="Привет, это проверка")], min_delta="off")
    repo.write("evals/committer/fixtures.yml", repo.read("evals/committer/fixtures.yml").encode("cp1251"))
    repo.record_baseline()
    repo.skill(body=f"Tidied.\nSAY {GOOD}")
    repo.cli("check", expect=0)
    assert "Привет" in repo.comment


def test_history_works_in_a_skills_folder_and_as_json(pr):
    (skill,) = json.loads(pr.cli("history", ".", "--format", "json", cwd=pr.root / SKILL, expect=0).out)["skills"]
    (run,) = skill["runs"]
    assert (skill["name"], run["with_skill"], run["delta"]) == ("committer", {"passed": 6, "total": 6}, 1)


def test_an_unrelated_evals_folder_is_not_the_root(pr):
    pr.write("service/evals/benchmark.py", "")
    assert "committer" in pr.cli("history", cwd=pr.root / "service/evals", expect=0).out


def test_comparing_the_two_modes_gives_the_delta(pr):
    ran = pr.cli("compare", pr.report_file("with"), pr.report_file("without"), expect=0)
    assert "6/6 with the skill and 0/6 without: a delta of +100 points" in ran.out


def test_a_scheduled_run_fetches_the_tag_that_it_is_compared_with(job):
    author = job.author
    author.git("tag", "-a", "-m", "approved", "skills-approved")
    author.git("checkout", "-q", "main")
    author.break_fixture()
    author.commit()
    author.commit()
    ran = job.run("schedule", {}, "main", 1, base="skills-approved", thorough="true")
    assert f"Compared with commit {author.base[:12]}" in ran.out
    assert job.workspace.only_skill["regressions"] == ["alpha"]


@pytest.mark.parametrize(
    ("setting", "listed"),
    [
        ({"max_calls": 500}, "evals/config.yml: max_calls changed from unset to 500"),
        ({"retries": 0}, "evals/config.yml: retries changed from 4 to 0"),
        ({"max_turns": 10}, "committer: max_turns changed from 20 to 10"),
        ({"max_tokens": 900}, "committer: max_tokens changed from unset to 900"),
        ({"timeout": 30}, "committer: timeout changed from unset to 30"),
        ({"deterministic": True}, "committer: deterministic changed from false to true"),
    ],
)
def test_a_lowered_limit_is_listed(pr, setting, listed):
    pr.config(**setting)
    pr.cli("check", expect=0)
    assert pr.summary["loosened"] == [listed]


def test_warn_does_not_excuse_a_change_that_starves_its_gate(pr):
    pr.break_fixture()
    pr.cli("check", "--on-unevaluated", "warn", "--max-calls", 1, expect=0)
    pr.config(max_calls=1)
    pr.cli("check", "--on-unevaluated", "warn", expect=3)
    assert "the change itself alters `max_calls`" in pr.comment


def test_nor_one_that_starves_it_in_the_workflow(job):
    def workflow(inputs):
        step = {"uses": "org/skill-evals@v1", "with": {"on-unevaluated": "warn", **inputs}}
        job.author.write(".github/workflows/gate.yml", {"on": "pull_request", "jobs": {"gate": {"steps": [step]}}})

    job.author.git("checkout", "-q", "main")
    workflow({})
    job.author.start_branch()
    workflow({"max-calls": 1})
    job.author.break_fixture()
    job.pull_request(3, on_unevaluated="warn", max_calls=1)
    assert "the change itself alters `max_calls`" in job.step_summary
    assert "max-calls changed from" in job.step_summary
