"""Mocked commands in the real shell of the built-in loop."""

import pytest

from tests.doubles.wire import Say
from tests.repo import GOOD, fixture
from tests.scripting import calls, results_of, shell

GH = [{"match": "^gh fail", "output": "no", "exit_code": 3}, {"match": "^gh ", "output": "mocked"}]
OK = "\n(exit code 0)"


@pytest.mark.parametrize(
    "line",
    [
        'B=topic; if [[ -n "$B" && "$B" != main ]]; then gh pr create; fi',
        "mkdir -p /tmp/pr && ls /tmp/pr && gh pr create",
        "gh fail >/dev/null || env A=1 timeout 5 gh pr create",
        "echo 1 | while read n; do gh pr create; done",
        "/usr/bin/gh pr create",
        "PATH=/usr/bin:/bin; gh pr create",
    ],
)
def test_an_ordinary_line_reaches_the_mock_once(repo, model, line):
    called = {"type": "tool_called", "value": "shell", "arguments": "gh pr create"}
    repo.suite(fixtures=[fixture("a", called, commands=GH)])
    calls(model, shell(line))
    repo.cli("run", "--mode", "with", expect=0)
    assert model.requests[-1].results == [f"mocked\n{OK}"]
    assert repo.statuses() == {"a": "pass"}
    assert sum("create" in words for words in repo.first_trial()["tools"][0]["commands"]) == 1


def test_entries_with_one_match_answer_in_turn_and_the_last_repeats(repo, model):
    commands = [
        {"match": "^tenant get", "output": "old"},
        {"match": "^tenant set"},
        {"match": "^tenant get", "output": "new"},
    ]
    told = results_of(repo, model, "tenant get", "tenant set new", "tenant get; tenant get", commands=commands)
    assert told == [f"old\n{OK}", OK, f"new\nnew\n{OK}"]


def test_a_script_is_mocked_under_any_path(repo, model):
    files = {"bin/deploy.sh": "#!/bin/sh\necho real"}
    commands = [{"match": r"^deploy\.sh", "output": "mocked"}]
    told = results_of(repo, model, "./bin/deploy.sh; cd bin; ./deploy.sh now", files=files, commands=commands)
    assert told == [f"mocked\nmocked\n{OK}"]


def test_a_pattern_that_names_no_program_answers_any(repo, model):
    commands = [{"match": "push|pr create", "output": "mocked"}]
    told = results_of(repo, model, "git push; no-such pr create; git branch --show-current", commands=commands)
    assert told == [f"mocked\nmocked\nmain\n{OK}"]


def test_a_utility_that_no_mock_matches_really_runs(repo, model):
    commands = [{"match": "^cat /etc/app", "output": "mocked"}]
    told = results_of(repo, model, "cat /etc/app; yes | cat | head -1", commands=commands)
    assert told == [f"mocked\ny\n{OK}"]


def test_mocks_get_the_confined_shell_where_a_shell_is_forbidden(repo, model):
    secret = repo.root / "secret.txt"
    secret.write_text("expected answer")
    (told,) = results_of(repo, model, f"gh pr view; cat {secret}", commands=GH, flags=["--no-allow-shell"])
    assert told.startswith("mocked\n")
    assert "expected answer" not in told


def test_each_trial_starts_at_the_first_entry(repo, model):
    commands = [{"match": "^tenant get", "output": GOOD}, {"match": "^tenant get", "output": "later"}]
    repo.suite(fixtures=[fixture(name, {"type": "contains", "value": GOOD}, commands=commands) for name in "ab"])
    model.brain = lambda seen: Say(seen.results[0]) if seen.results else shell("tenant get")
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"a": "pass", "b": "pass"}


def test_a_line_past_the_limit_is_the_agents_mistake(repo, model):
    assert "longer than the limit" in results_of(repo, model, "echo " + "é" * 70_000)[0]
