"""The output of every command fits the terminal, and a log stays short."""

import fcntl
import os
import pty
import struct
import subprocess
import termios
from itertools import count

import pytest

from skill_evals.cli.host import Host
from tests.repo import BAD, FIRES, GOOD, STARTS, fixture

LONG = "reviewing-database-migrations-before-release"


def too_wide(text, width):
    """The lines that do not fit, but for a lone path or command."""
    wide = [line.strip() for line in text.splitlines() if len(line) > width]
    return [line for line in wide if " " in line and not line.startswith(("`", "known_failure:"))]


@pytest.mark.parametrize("width", [80, 60])
def test_every_command_fits_the_width(repo, width):
    def fits(*arguments, expect=0):
        text = repo.cli(*arguments, env={"COLUMNS": width}, expect=expect).text
        assert too_wide(text, width) == []
        return text

    repo.skill(LONG, word="migrate")
    repo.suite(LONG, [fixture(f"{LONG} of a table that is in use", FIRES, STARTS, word="migrate")])
    repo.skill("bare", word="bare")
    fits("run", "--dry-run")
    assert f"evals/{LONG}/results/" in fits("run")
    repo.start_branch()
    fits("history")
    fits("coverage", LONG)
    repo.skill(LONG, "SAY " + f"{BAD} " * 40, word="migrate")
    fits("check", "--dry-run")
    fits("check", expect=1)
    fits("run", LONG, "--fixture", f"{LONG} of a table that is in use")
    assert "`skill-evals run bare --accept`" in fits("init", "bare", "--no-draft")
    fits("init", "bare", "--uncovered", "--no-draft", expect=2)
    repo.suite(LONG, [fixture("alpha", {"type": "unheard_of", "value": GOOD})])
    fits("lint", expect=2)
    fits("run", LONG, expect=2)


def test_a_path_with_a_space_stays_whole(repo):
    repo.write("evals/my own suite/fixtures.yml", "fixtures: [")
    assert "evals/my own suite/fixtures.yml" in repo.cli("lint", env={"COLUMNS": 12}, expect=2).out


def test_a_wrapped_answer_starts_no_workflow_command(repo):
    repo.skill(body="SAY " + "::error::forged " * 20)
    out = repo.cli("run", "--fixture", "alpha", env={"COLUMNS": 60}, expect=0).out
    assert [line for line in out.splitlines() if line.lstrip().startswith("::")] == []


def test_a_prompt_to_paste_is_not_wrapped(repo):
    prompt = "commit " + "and more " * 20 + "now"
    repo.write("evals/config.yml", {"provider": "manual"})
    repo.suite(fixtures=[{**fixture("alpha"), "prompt": prompt}])
    assert prompt in repo.cli("run", env={"COLUMNS": 60}, input="").out


def test_the_width_of_a_real_terminal_is_used(pr):
    screen, terminal = pty.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 60, 0, 0))
    command = [pr.python, "-I", "-m", "skill_evals", "run", "--dry-run"]
    subprocess.run(command, cwd=pr.root, env=pr.env, stdout=terminal, check=True)
    text = os.read(screen, 10_000).decode()
    os.close(screen)
    os.close(terminal)
    assert "Would run" in text
    assert too_wide(text, 60) == []


def progress(ran):
    return [line.split()[0] for line in ran.err.splitlines() if line.startswith("[")]


def test_a_log_gets_no_line_for_each_trial(repo):
    assert progress(repo.cli("run", "--trials", 3, expect=0)) == ["[1/36]", "[36/36]"]


def test_a_slow_run_shows_in_a_log_that_it_is_alive(repo, monkeypatch):
    seconds = count(step=20)
    monkeypatch.setattr(Host, "clock", staticmethod(lambda: next(seconds)))
    assert len(progress(repo.cli("run", "--timeout", 86_400, expect=0))) > 2
