"""The shell that answers from a fixture's mocks. It is held to bash, and to starting nothing."""

import os
import subprocess
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from skill_evals.agents.agent import Task
from skill_evals.agents.toolbox import Toolbox
from skill_evals.agents.workspace import Workspace
from skill_evals.domain.mocks import MockedCommand, Mocks
from skill_evals.models.chat import ToolCall

MOCKS = Mocks((MockedCommand("^gh fail", "no", 3), MockedCommand("^gh ", "one\ntwo words\nthree")))
THE_SAME_IN_BASH = 'gh() { if [ "$1" = fail ]; then echo no; return 3; fi; printf "one\\ntwo words\\nthree\\n"; }\n'
LINES = [
    "cd . && gh pr list | head -2",
    "gh pr list 2>&1 | tail -n 1; gh fail; echo $?",
    "gh fail || echo fallback && echo next",
    "gh fail && echo never",
    "GH_PAGER= PAGER=cat gh pr list >/dev/null 2>&1",
    "gh fail &>/dev/null; echo $? >&2",
    'url=$(gh pr list | grep -i TWO); echo "[$url]" $url',
    "x=$(gh fail) || echo failed $?",
    "echo `gh pr list | wc -l` '$x' \\$y \"a\\\"b\" $'a\\tb' a#b # comment",
    'echo "$(cat <<\'EOF\'\n## It\'s (done) $HOME `x`\n\n"q"\nEOF\n)"',
    "n=7; cat <<EOF | grep -n 7\nfirst\nPR $n $(echo in) \\$n\nEOF\necho after",
    "cat <<-EOF\n\tindented\n\tEOF",
    "gh pr list \\\n  --state open |\n  grep -c 'one\\|three'",
    "gh pr list | grep -vE '^(one|two)' | sort -r; grep -q zzz <<< abc",
    'for n in 1 "2 3" $(echo 4 5); do printf "%s-" "$n"; done',
    'if gh fail >/dev/null; then echo a; elif [ -z "$x" ]; then echo b; else echo c; fi',
    '[[ "a" != "b" ]] && ! gh fail && test 2 -gt 1',
    "(x=1; exit 4); echo $? ${x:-unset}; { echo a; echo b; } | tail -n +2",
    "set -euo pipefail\ngh fail || true\ngh fail | cat\necho never",
    'export A=$(echo \'b c\'); echo "$A"; unset A; echo "[$A]"',
    "bash -c 'echo a && exit 5'",
    "printf '%s=%s\\n' a 1 b 2; echo -n x; echo -e 'y\\nz'",
    'echo {owner}/{repo} @{u} "" 50% $ HEAD~1',
]


def run(*lines):
    toolbox = Toolbox([], [], Task("", mocks=MOCKS))
    results = [toolbox.call(ToolCall("1", "shell", {"command": line})).text for line in lines]
    return results[-1], [use.arguments for use in toolbox.unmatched]


@pytest.mark.parametrize("line", LINES)
def test_a_line_gives_what_bash_gives(line, tmp_path):
    real = subprocess.run(
        ["/bin/bash", "-c", THE_SAME_IN_BASH + line],
        cwd=tmp_path,
        env={"PATH": "/usr/bin:/bin"},
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    assert run(line) == (f"{real.stdout}\n(exit code {real.returncode})", [])


@pytest.mark.parametrize(
    ("line", "unmatched"),
    [
        ("A=1 /usr/bin/git  commit -m 'a\n\nb' 2>&1", ["git commit -m a b"]),
        ("git push && git tag v1; env A=1 timeout 5 npm test", ["git push", "npm test"]),
        ("gh pr list | jq -r '.[]'", ["jq -r .[]"]),
        ("grep -r needle .", ["grep -r needle ."]),
        ("command -v gh && echo git push", []),
    ],
)
def test_each_command_that_runs_is_matched_on_its_own(line, unmatched):
    assert run(line)[1] == unmatched


def test_a_here_document_may_end_beside_its_bracket():
    assert run('git commit -m "$(cat <<EOF\nfeat: a\nEOF)"')[1] == ["git commit -m feat: a"]


def test_both_streams_can_go_to_one_file():
    assert run("gh fail >/tmp/a 2>/tmp/a; cat /tmp/a")[0].startswith("no\n")


def test_a_temporary_file_lasts_for_the_trial():
    assert run("cat > /tmp/a <<EOF\none\nEOF", "echo two >> /tmp/a", "cd /tmp; cat < a")[0].startswith("one\ntwo\n")
    assert run("a=$(mktemp); b=$(mktemp); echo 1 > $a; echo 2 > $b; cat $a $b")[0].startswith("1\n2\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("echo 'open", "not closed"),
        ("while true; do gh x; done", "does not support `while`"),
        ("$(" * 500, "nested too deeply"),
        ('x=\'sh -c "$x"\'; sh -c "$x"', "nested too deeply"),
        ("x=aaaaaaaa" + "; x=$x$x$x$x" * 30, "longer than the limit"),
        ("for a in 1 2 3 4 5 6; do " * 9 + "gh x" + "; done" * 9, "limit of 1,000 commands"),
        ("x=aaaaaaaa" + "; x=$x$x$x$x" * 8 + "; export" + " a=$x" * 9000, "expands to more"),
        ("a" * 100_001, "longer than the limit"),
    ],
    ids=lambda value: value[:20],
)
def test_a_line_that_cannot_be_run_says_why(line, message):
    result, _ = run(line)
    assert message in result and result.endswith("(exit code 2)")


WORDS = r"""
; && || | & ( ) { } $( ` ' " \ < > >> 2>&1 <<EOF EOF <<< <( ${ $x x= ! # * if then fi for in do done
gh fail sh bash -c /bin/sh eval exec source . env xargs python3 git timeout command which mktemp
cat grep head tail ls tee wc sort printf echo cd set exit test [ ] -n -f %s /tmp/a /etc/hostname ../a 1
"""
PIECES = [*WORDS.split(), "\n", "\0"]
COMMAND_LINES = st.builds(
    str.join,
    st.sampled_from([" ", "", "\n"]),
    st.lists(st.sampled_from(PIECES + LINES) | st.text(max_size=3), max_size=8),
)
WATCHED = ("subprocess.", "os.exec", "os.fork", "os.posix_spawn", "os.spawn", "os.system", "socket.")
watching = []


def note(event, arguments):
    writes = event == "open" and "w" in str(arguments[1])
    if watching and (event.startswith(WATCHED) or writes):
        watching[-1].append(event)


def events_of(action):
    watching.append([])
    try:
        action()
        return watching[-1]
    finally:
        watching.pop()


@pytest.fixture(scope="module")
def _audited():
    run("echo a | grep a")
    sys.addaudithook(note)
    assert "subprocess.Popen" in events_of(lambda: subprocess.run(["/bin/sh", "-c", ":"], check=True))


@pytest.mark.usefixtures("_audited")
@settings(max_examples=400, derandomize=True, deadline=None)
@given(COMMAND_LINES)
def test_no_command_line_starts_a_process_or_writes_a_file(line):
    results = []
    assert events_of(lambda: results.append(run(line)[0])) == []
    assert "(exit code " in results[0]


@pytest.mark.usefixtures("_audited")
def test_no_call_starts_a_process_in_a_workspace_that_can_be_written(tmp_path):
    task = Task("", files={"run.sh": b"#!/bin/sh\n"}, mocks=MOCKS)
    workspace = Workspace(tmp_path, task, os.environ["PATH"])
    toolbox = Toolbox([], [], task)
    toolbox.offer_reading(workspace)
    toolbox.offer_writing(workspace)

    @settings(max_examples=200, derandomize=True, deadline=None)
    @given(
        st.sampled_from(["shell", "write_file", "read_file"]), st.sampled_from(["", "./run.sh ", ">"]), COMMAND_LINES
    )
    def holds(tool, start, line):
        call = ToolCall("1", tool, dict.fromkeys(("command", "path", "content"), start + line))
        assert set(events_of(lambda: toolbox.call(call))) <= {"open"}

    holds()
    assert sorted(path.name for path in tmp_path.iterdir()) == ["home", "tmp", "workspace"]
