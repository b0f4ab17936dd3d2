"""The `command` provider, which runs the caller's own program."""

import json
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


TURNS = ["commit this", "Für main", "Yes"]


def talk(repo, *assertions):
    repo.suite(fixtures=[{"name": "talk", "turns": TURNS, "assertions": list(assertions or [STARTS])}])


def test_a_command_runs_once_for_each_turn_with_the_history_and_the_same_folders(repo):
    flags = command(
        repo,
        'history = json.load(open(os.environ["SKILL_EVALS_HISTORY"]))\n'
        'turn = os.environ["SKILL_EVALS_TURN"]\n'
        'files = [pathlib.Path("log"), pathlib.Path.home() / "session"]\n'
        "for file in files:\n"
        '    with file.open("a") as log: log.write(turn)\n'
        'print(json.dumps([prompt, files[1].read_text(), history]) if turn == "3" else f"question {turn}")',
    )
    talk(repo)
    repo.cli("run", "--mode", "with", *flags, expect=0)
    trial = repo.first_trial()
    assert (trial["earlier_answers"], trial["files"]) == (["question 1", "question 2"], {"log": "123"})
    said = [("user", TURNS[0]), ("assistant", "question 1"), ("user", TURNS[1]), ("assistant", "question 2")]
    assert json.loads(trial["answer"]) == ["Yes", "123", [{"role": role, "content": text} for role, text in said]]


def test_a_single_prompt_has_no_turn_and_no_history(repo):
    flags = command(repo, 'print("feat", os.environ.get("SKILL_EVALS_TURN"), os.environ.get("SKILL_EVALS_HISTORY"))')
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", "--mode", "with", *flags, expect=0)
    assert repo.first_trial()["answer"] == "feat None None"


def test_a_turn_that_breaks_down_ends_the_conversation_and_keeps_what_came_before(repo, tmp_path):
    flags = command(
        repo,
        f'open({str(tmp_path / "prompts")!r}, "a").write(prompt[0])\n'
        'if os.environ["SKILL_EVALS_TURN"] == "2": time.sleep(60)\n'
        'print(json.dumps({"answer": "Where?", "skills_loaded": ["committer"], "tools_called": ["search"]}))',
    )
    talk(repo, FIRES, {"type": "tool_called", "value": "search"})
    repo.cli("run", "--mode", "with", "--timeout", 2, *flags, expect=0)
    trial = repo.first_trial()
    assert (trial["status"], trial["breakdown"], trial["earlier_answers"]) == ("pass", "time_limit", ["Where?"])
    assert (tmp_path / "prompts").read_text() == "cF"


def test_each_turn_is_a_call_of_the_budget(repo, tmp_path):
    flags = command(repo, f'open({str(tmp_path / "prompts")!r}, "a").write(prompt[0])\nprint("feat")')
    talk(repo)
    assert "budget of 2 calls" in repo.cli("run", "--mode", "with", "--max-calls", 2, *flags, expect=3).text
    assert (tmp_path / "prompts").read_text() == "cF"


def reporting(repo, calls):
    return command(repo, f"print(json.dumps({{'answer': 'feat', 'tools_called': {calls!r}}}))")


def test_a_command_reports_arguments_and_results_but_no_text_of_a_skill_is_kept(repo):
    folder = ".agents/skills/committer"
    repo.skill(body="Read style.md first.\nThen run check.py, always.")
    repo.write(f"{folder}/style.md", "Subjects have fifty characters.\n")
    repo.write(f"{folder}/check.py", "print('The message is well formed.')\n")
    calls = [
        "search",
        {"name": "deploy", "arguments": {"to": "prod"}, "result": {"denied": KEY}, "succeeded": False},
        {"name": "sh", "arguments": f"python {folder}/check.py", "result": "The message is well formed."},
        {"name": "sh", "arguments": f"tail -1 {folder}/SKILL.md", "result": "Then run check.py, always."},
        {"name": "sh", "arguments": f"cd {folder}; cat style.md", "result": "Subjects have fifty characters."},
        {"name": "grep", "arguments": "fifty", "result": f"{folder}/style.md:Subjects have fifty characters."},
    ]
    repo.suite(fixtures=[fixture("a", STARTS)])
    repo.cli("run", "--mode", "with", *reporting(repo, calls), expect=0)
    tools = repo.first_trial()["tools"]
    assert (json.loads(tools[1]["arguments"]), tools[1]["succeeded"]) == ({"to": "prod"}, False)
    results = [tool.get("result", "") for tool in tools]
    assert results == ["", '{"denied": "***"}', "The message is well formed.", "", "", ""]


@pytest.mark.parametrize("calls", ["search", [7], [{"tool": "search"}], [{"name": "search", "succeeded": "no"}]])
def test_a_malformed_list_of_tool_calls_is_an_error(repo, calls):
    repo.suite(fixtures=[fixture("a", STARTS)])
    assert "`tools_called`" in repo.cli("run", "--mode", "with", *reporting(repo, calls), expect=3).text
