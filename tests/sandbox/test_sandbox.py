import os
import subprocess
import sys
from pathlib import Path

import pytest

from skill_evals.sandbox.cell import Cell
from skill_evals.sandbox.sandbox import Sandbox

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="these take walls away as only Linux can")

WITHOUT_A_CALL = """
import os, sys
from pathlib import Path
from skill_evals.sandbox.sandbox import Sandbox
from tests.sandbox.like_docker import deny
deny([sys.argv[1]]).load()
print(Sandbox(os.defpath, Path(sys.argv[2])).why_unavailable())
"""


@pytest.fixture
def scratch(tmp_path):
    folder = tmp_path / "top/trial"
    folder.mkdir(parents=True)
    return folder


@pytest.fixture
def cell(scratch):
    with Sandbox(os.defpath, scratch.parent).cell(scratch) as entered:
        yield entered


def run(argv, scratch, **options):
    return subprocess.run(argv, cwd=scratch, env={"PATH": os.defpath}, capture_output=True, text=True, **options)


@pytest.mark.parametrize(("call", "reason"), [("landlock_create_ruleset", "landlock"), ("ptrace", "ptrace")])
def test_a_system_that_lacks_a_wall_is_named(tmp_path, call, reason):
    argv = [sys.executable, "-c", WITHOUT_A_CALL, call, tmp_path]
    done = subprocess.run(argv, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert done.stdout.startswith(f"the sandbox cannot start: {reason}"), done.stderr


def test_the_self_test_fails_walls_that_stop_nothing(tmp_path, monkeypatch):
    monkeypatch.setattr(Cell, "command", lambda _, argv: [word.replace("sleep(60)", "sleep(0)") for word in argv])
    reason = Sandbox(os.defpath, tmp_path).why_unavailable()
    assert reason == "a command in the sandbox could read a file outside its folders"


def test_input_output_and_exit_code_pass_through(cell, scratch):
    done = run([*cell.command(["sh", "-c"]), "cat; echo b >/dev/stdout; echo c >&2; exit 7"], scratch, input="a\n")
    assert (done.returncode, done.stdout, done.stderr) == (7, "a\nb\n", "c\n")


def test_a_missing_program_is_named(cell, scratch):
    done = run(cell.command(["no-such-program"]), scratch, input="")
    assert (done.returncode, done.stderr) == (127, "sandbox: no-such-program: command not found\n")


def test_a_folder_can_be_opened_for_reading_only(cell, scratch, tmp_path):
    (tmp_path / "skill").mkdir()
    (file := tmp_path / "skill/file").write_text("text")
    done = run(cell.command(["sh", "-c", f"cat {file}; echo more >>{file}"], [file.parent]), scratch, input="")
    assert done.stdout == "text"
    assert file.read_text() == "text"


def test_a_link_that_a_command_left_opens_nothing(cell, scratch, tmp_path):
    (tmp_path / "secret").write_text("made up")
    run(cell.command(["ln", "-s", str(tmp_path), "skill"]), scratch, input="", check=True)
    done = run(cell.command(["cat", "skill/secret"], [scratch / "skill"]), scratch, input="")
    assert "Permission denied" in done.stderr


def test_a_command_does_not_start_after_its_trial(scratch):
    with Sandbox(os.defpath, scratch.parent).cell(scratch) as cell:
        argv = cell.command(["touch", "late"])
    run(argv, scratch, input="")
    assert not (scratch / "late").exists()
