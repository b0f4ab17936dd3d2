"""The `command` provider, which runs the caller's own program."""

import shlex
import signal
import sys
import time
from pathlib import Path

import pytest

from tests.repo import FIRES, KEY, STARTS, fixture


def command(repo, source):
    repo.config(provider="command")
    repo.write("agent.py", f"import json, os, pathlib, subprocess, sys, time\nprompt = sys.stdin.read()\n{source}\n")
    return "--command", f"{shlex.quote(sys.executable)} agent.py 'a b; $HOME'"


def test_a_command_gets_the_prompt_a_staged_workspace_and_few_variables(repo):
    flags = command(
        repo,
        'skills = [path.name for path in pathlib.Path(".agents/skills").glob("*")]\n'
        'env = os.environ\nseen = [prompt, sys.argv[1], os.listdir(env["HOME"]), env.get("OTHER"), env["MY_TOKEN"]]\n'
        'print(json.dumps({"answer": ("feat " if skills else "") + json.dumps(seen), "skills_loaded": skills}))',
    )
    repo.cli("run", *flags, "--pass-env", "MY_TOKEN", env={"OTHER": "x", "MY_TOKEN": "a-long-secret"}, expect=0)
    assert (repo.report()["passed"], repo.report("without")["passed"]) == (6, 0)
    assert (
        repo.report()["details"][0]["trials"][0]["answer"] == 'feat ["commit for alpha", "a b; $HOME", [], null, "***"]'
    )


def test_plain_output_is_the_answer_but_cannot_show_a_trigger(repo):
    flags = command(repo, "print('feat: plain')")
    assert "skills_loaded" in repo.cli("run", *flags, expect=3).out
    repo.suite(fixtures=[fixture("a", {"type": "tool_called", "value": "search"})])
    assert "tools_called" in repo.cli("run", *flags, expect=3).out
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", *flags, expect=0)
    assert repo.statuses() == {"a": "pass"}
    repo.cli("run", *command(repo, "print('edited agent')"), expect=0)
    assert repo.statuses() == {"a": "fail"}


def test_a_change_that_breaks_the_commands_script_is_red(repo):
    works = "print('feat' if list(pathlib.Path('.agents/skills').glob('*')) else 'no')"
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.record_baseline(*command(repo, works))
    repo.cli("check", *command(repo, "print('no')"), expect=1)
    assert repo.only_skill["regressions"] == ["a"]


def test_a_commands_failure_is_an_error(repo):
    assert "exit code 1: boom" in repo.cli("run", *command(repo, "print('feat'); sys.exit('boom')"), expect=3).text


def test_a_key_in_a_programs_error_is_hidden_before_that_is_shortened(repo):
    flags = command(repo, "sys.exit(os.environ['SKILL_EVALS_API_KEY'] + '.' * 580)")
    assert KEY[-15:] not in repo.cli("check", *flags, expect=3).text + repo.read(".skill-evals/out/result.json")


@pytest.mark.parametrize("how", ["time-out", "interrupt"])
def test_the_whole_process_group_is_killed(repo, tmp_path, how):
    mark = tmp_path / "pid"
    flags = command(
        repo, f"child = subprocess.Popen(['sleep', '60'])\nopen({str(mark)!r}, 'w').write(str(child.pid))\nchild.wait()"
    )
    repo.suite(fixtures=[fixture("a", FIRES)])
    (scratch := tmp_path / "scratch").mkdir()
    process = repo.start("run", *flags, "--timeout", 3 if how == "time-out" else 60, env={"TMPDIR": str(scratch)})
    while process.poll() is None and not (mark.exists() and mark.read_text()):
        time.sleep(0.05)
    if how == "interrupt":
        process.send_signal(signal.SIGTERM)
    process.communicate(timeout=20)
    assert process.returncode == (3 if how == "time-out" else 130) and list(scratch.iterdir()) == []
    status = Path(f"/proc/{mark.read_text()}/stat")
    assert not status.exists() or " Z " in status.read_text()
