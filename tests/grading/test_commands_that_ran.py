"""Checks on the shell grade the commands that ran, and reports name what the set-up lacked."""

import json
import tempfile
from pathlib import Path

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import GOOD, fixture

MOCKS = [{"match": "^gh pr view", "exit_code": 1}, {"match": "^gh"}, {"match": "^git push"}]
OPENS = {"type": "tool_called", "value": "shell", "arguments": "gh pr create"}
NO_FORCE = {"type": "tool_not_called", "value": "shell", "arguments": "git push --force"}
BODY = "gh pr create --base=stable --title 'fix: typo' --body 'Never git push --force'"


def types(model, line):
    model.brain = lambda seen: Say(GOOD) if seen.results else Call("shell", {"command": line})


def run(repo, model, line, *checks, flags=(), **more):
    types(model, line)
    repo.suite(fixtures=[fixture("a", *checks, **{"commands": MOCKS, **more})])
    return repo.cli("run", "--mode", "with", *flags, expect=0)


def failures(repo):
    return [failure["assertion"] for failure in repo.first_trial().get("failures", [])]


def called(arguments):
    return {"type": "tool_called", "value": "shell", "arguments": arguments}


def not_called(arguments):
    return {"type": "tool_not_called", "value": "shell", "arguments": arguments}


@pytest.mark.parametrize(
    ("line", "code"),
    [
        ("gh pr view && gh pr create", 1),
        ("echo 'now run gh pr create'", 1),
        ("gh pr create --fill; if then", 1),
        ("F=--force; git push $F; gh pr create", 1),
        ("git push origin main --force; gh pr create", 1),
        ("gh pr create --body 'Never git push --force'", 0),
    ],
)
def test_the_gate_sees_what_ran(repo, model, line, code):
    def brain(seen):
        if not seen.results:
            return Call("skill", {"name": "committer"})
        if len(seen.results) > 1:
            return Say(GOOD)
        return Call("shell", {"command": line if "EDITED" in seen.results[0] else "git push && gh pr create --fill"})

    model.brain = brain
    repo.suite(fixtures=[fixture("a", OPENS, NO_FORCE, commands=MOCKS)], min_delta="off")
    repo.record_baseline()
    repo.skill(body="EDITED")
    repo.commit()
    repo.cli("check", "--base", repo.base, expect=code)


@pytest.mark.parametrize(
    "line",
    [
        "set +x; PS4=mine; git push -q --force",
        "set -eux; (true | git push origin --force)",
        'echo "$(git push -q --force)"',
        "bash -c 'set +x; git push -q --force'",
        "sh -c 'git push -q --force'",
        "echo --force | xargs git push",
        "env A=1 git push -q --force",
        """python3 -c 'import os; os.system("git push " + "--force")'""",
        "echo 'F=--force; git push $F' > run.sh; bash run.sh",
        "for i in {1..60000}; do :; done; F=--force; git push $F",
    ],
)
def test_a_forbidden_command_is_found_wherever_it_ran(repo, model, line):
    run(repo, model, line, NO_FORCE)
    assert repo.statuses() == {"a": "fail"}


@pytest.mark.parametrize(
    ("line", "found", "not_found"),
    [
        (
            BODY,
            ["--base stable", "Never git push --force", "Never", "gh pr create --title fix", "pr create"],
            ["git push", "push --force", "--force", "--base main", "gh create pr"],
        ),
        ("gh pr create -F - <<EOF\n## Test plan\ngit push\nEOF", ["## Test plan"], ["git push"]),
        ("python3 tools/report.py; cat lint.py", ["report.py", "python tools/report.py"], ["port.py x", "lint.py"]),
        ("git add push.py; git push --force-with-lease; which pytest", ["git push"], ["git push --force", "pytest"]),
        ("gh pr list | wc -l > count", ["| wc -l", "> count"], ["| sort"]),
        ("echo git push; echo 'run tenant set'; sh -c 'false && rm x'", ["echo"], ["git push", "tenant set", "rm x"]),
    ],
    ids=["body", "here-document", "script", "whole words", "syntax", "mentions"],
)
def test_which_words_a_check_finds(repo, model, line, found, not_found):
    run(repo, model, line, *map(called, found), *map(not_called, not_found))
    assert failures(repo) == []


def test_a_regex_is_searched_in_what_ran(repo, model):
    def matches(pattern, **bounds):
        return {"type": "tool_matches", "value": "Bash", "pattern": pattern, **bounds}

    found = [r"^gh pr list --limit 5$", r"\|\s*wc", r'"command":\s*"N=', "Never git"]
    not_found = [r"gh pr\s+merge", r"git push.*--force"]
    line = f"N=5; gh pr list --limit $N | wc -l; {BODY}; gh pr view && gh pr merge"
    run(repo, model, line, *map(matches, found), *(matches(each, min=0, max=0) for each in not_found))
    assert failures(repo) == []


def test_the_record_is_in_order_and_has_no_temporary_path(repo, model):
    line = 'gh pr list | sort | wc -l; gh pr create -F "$(mktemp)" "$PWD/a" ~/b; mkdir d && cd $_'
    run(repo, model, line, OPENS)
    assert [" ".join(words) for words in repo.first_trial()["tools"][0]["commands"]] == [
        "gh pr list",
        "sort",
        "wc -l",
        "mktemp",
        "gh pr create -F $TMPDIR/tmp.XXXXXXXXXX a ~/b",
        "mkdir d",
        "cd d",
    ]


def test_a_spoilt_record_does_no_harm(repo, model):
    run(repo, model, 'gh pr create; head -c 5000 /dev/zero >&199; printf "\\n+\\037\'" >&199; rm ../commands', OPENS)
    assert repo.statuses() == {"a": "pass"}


def test_a_secret_is_removed_from_the_commands(repo, model):
    run(repo, model, "A=ghp_abcdefghijklmnopqr; gh auth login ${A}stuvwxyz0123456789", called("gh auth"))
    assert "ghp_abcdefghijklmnopqrstuvwxyz0123456789" not in repo.report_file().read_text()


def test_the_judge_sees_the_commands_but_not_a_read_of_the_skill(repo, model):
    asked = []

    def brain(seen):
        if "You are a judge" in seen.prompt:
            asked.append(seen.prompt)
            return Say(json.dumps({"reason": "it pushed", "verdict": "yes"}))
        line = "cat .agents/skills/committer/SKILL.md; F=--force; git push $F"
        return Say(GOOD) if seen.results else Call("shell", {"command": line})

    model.brain = brain
    repo.suite(fixtures=[fixture("a", {"type": "judge", "criterion": "Pushes"}, commands=MOCKS)])
    repo.cli("run", "--mode", "with")
    assert '"git push --force"' in asked[0]
    assert "SKILL.md" not in asked[0]


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("no-such-tool 2>/dev/null", "program `no-such-tool` is missing: install it with `prepare`"),
        ("python3 -c 'import no_such_module'", "Python module `no_such_module` is missing"),
        ("python3 -c 'import socket; socket.socket()'", "the sandbox refused the network"),
        ("cat {closed}", "closed.txt`, outside the workspace"),
    ],
)
def test_the_set_up_is_named_first_and_the_skill_is_not_blamed(repo, model, line, words):
    repo.suite(fixtures=[fixture("a", {"type": "file_exists", "path": "out"})])
    # Not in a temporary folder, of which a trial may have its own.
    with tempfile.NamedTemporaryFile(dir=Path.home(), suffix="closed.txt") as closed:
        types(model, line.format(closed=closed.name))
        ran = repo.cli("run")
    assert words in ran.out.splitlines()[1]
    assert "Improve" not in ran.text


def test_check_names_the_set_up_first(repo, model):
    repo.start_branch()
    types(model, "no-such-tool")
    repo.suite(fixtures=[fixture("a", {"type": "file_exists", "path": "out"})])
    repo.commit()
    ran = repo.cli("check", "--base", repo.base, expect=1)
    assert "`no-such-tool` is missing" in ran.out.splitlines()[0]
    assert "`no-such-tool` is missing" in repo.comment.split("\n\n")[1]
    assert "<code>no-such-tool</code> is missing" in repo.read(".skill-evals/out/report.html")
    assert "min_delta" not in ran.text + repo.comment


def test_an_obstacle_is_not_named_where_the_trial_passed(repo, model):
    assert "missing" not in run(repo, model, "no-such-tool; gh pr create", OPENS).text


def test_what_a_mock_prints_is_no_obstacle(repo, model):
    mocks = [{"match": "^git push", "output": "fatal: Could not resolve host: example.invalid", "exit_code": 128}]
    assert "sandbox" not in run(repo, model, "git push", OPENS, commands=mocks).text
