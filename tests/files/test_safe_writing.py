"""Nothing is paid for that cannot be saved, and saving damages nothing."""

import os
import stat
import subprocess
import sys
import threading

import pytest
import yaml

from tests.init.test_init_uncovered import BODY, COMMAND, FILE, GUARD, drafting, is_drafting


def as_a_user(repo, *arguments):
    """Root runs the command without its power to write in spite of a folder's mode."""
    powerless = ["setpriv", "--bounding-set=-dac_override", "--inh-caps=-all"] if os.geteuid() == 0 else []
    command = [*powerless, sys.executable, "-I", "-m", "skill_evals", *arguments]
    return subprocess.run(command, cwd=repo.root, env=repo.env, capture_output=True, text=True)


@pytest.mark.parametrize(
    ("folder", "command"),
    [
        ("evals/committer", ("run",)),
        ("evals/committer/results", ("run",)),
        ("evals/committer", COMMAND),
        ("evals", ("init", "other")),
    ],
)
def test_a_read_only_folder_is_refused_before_any_call(repo, model, folder, command):
    repo.skill("other", word="other")
    (repo.root / folder).mkdir(exist_ok=True)
    (repo.root / folder).chmod(0o555)
    ran = as_a_user(repo, *command)
    assert ran.returncode == 2
    assert f"{folder}: error: cannot write here" in ran.stderr
    assert model.requests == []


def test_a_run_that_records_nothing_needs_no_writable_suite(repo):
    (repo.root / "evals/committer").chmod(0o555)
    assert as_a_user(repo, "run", "--fixture", "alpha").returncode == 0


@pytest.mark.parametrize("mode", [0o600, 0o664])
def test_a_rewritten_file_keeps_its_mode(repo, mode):
    files = [repo.root / FILE, repo.write("evals/committer/README.md", "# Mine\n")]
    for file in files:
        file.chmod(mode)
    repo.cli("init", "committer", "--from", repo.write("chat.txt", "User: commit it\nAssistant: no\n"), expect=0)
    repo.cli("run", expect=0)
    assert [stat.S_IMODE(file.stat().st_mode) for file in files] == [mode, mode]


def test_two_runs_that_add_drafts_at_once_leave_a_working_suite(repo, model):
    repo.skill(body=BODY)
    both_have_read_the_suite = threading.Barrier(2, timeout=60)

    def brain(seen):
        if is_drafting(seen):
            both_have_read_the_suite.wait()
        return drafting(GUARD)(seen)

    model.brain = brain
    runs = [repo.start(*COMMAND), repo.start(*COMMAND)]
    for run in runs:
        run.communicate(timeout=120)
    assert [run.returncode for run in runs] == [0, 0]
    drafts = [each["name"] for each in yaml.safe_load(repo.read(FILE))["fixtures"] if each.get("draft")]
    assert drafts == ["alpha-2", "alpha-2-2"]
    repo.cli("lint", expect=0)
