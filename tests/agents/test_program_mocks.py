"""Mocks for agent programs, through a `command` agent: shims on the PATH, and the MCP server."""

import json

import pytest

from skill_evals.agents.mocking.shims import programs_named
from tests.agents.test_command_provider import command
from tests.repo import fixture

SHELL = """
done = [subprocess.run(line, shell=True, capture_output=True, text=True) for line in json.loads(prompt)]
print(json.dumps({"answer": json.dumps([[each.returncode, each.stdout] for each in done])}))
"""
MCP_CLIENT = """
import asyncio, mcp
async def main():
    entry = json.load(open(os.environ["SKILL_EVALS_MCP_CONFIG"]))["mcpServers"]["tools"]
    async with mcp.Client(mcp.StdioServerParameters(**entry)) as client:
        names = [tool.name for tool in (await client.list_tools()).tools]
        results = [await client.call_tool("look_up", {"id": number}) for number in (1, 2, 3)]
    seen = [names, *([each.is_error, each.content[0].text] for each in results)]
    print(json.dumps({"answer": json.dumps(seen), "tools_called": ["mcp__tools__look_up"]}))
asyncio.run(main())
"""
ANYTHING = {"type": "contains", "value": "["}
GH = {"match": "^gh pr create", "output": "pull/7"}


def run_lines(repo, commands, *lines):
    """Each line's exit code and output, and the commands that nothing matched."""
    repo.suite(fixtures=[fixture("acts", ANYTHING, prompt=json.dumps(lines), commands=commands)])
    repo.cli("run", "--mode", "with", "--allow-shell", *command(repo, SHELL), expect=0)
    trial = repo.first_trial()
    return json.loads(trial["answer"]), [use["arguments"] for use in trial.get("unmatched", [])]


def test_shims_answer_in_pipes_scripts_and_login_shells(repo):
    commands = [GH, {"match": "^gh auth", "output": "é", "exit_code": 4}]
    lines = ["cd .. && gh pr  create | wc -l", "bash -lc 'gh pr create'", "echo pr create | xargs gh", "gh auth status"]
    results, unmatched = run_lines(repo, commands, *lines, "gh pr merge 'a b' 2>/dev/null || true")
    assert [[code, text.strip()] for code, text in results] == [
        [0, "1"],
        [0, "pull/7"],
        [0, "pull/7"],
        [4, "é"],
        [0, ""],
    ]
    assert unmatched == ["gh pr merge a b"]


def test_git_keeps_working_beside_a_mocked_push_but_reaches_no_remote(repo):
    lines = ["git push origin", "touch a && git add a && git -C . status -s", "git -C . push other", "git fetch"]
    results, unmatched = run_lines(repo, [{"match": "^git push origin", "output": "pushed"}], *lines)
    assert results == [[0, "pushed\n"], [0, "A  a\n"], [127, ""], [127, ""]]
    assert unmatched == ["git -C . push other", "git fetch"]


def test_calls_at_once_and_calls_cut_short_each_get_their_own_answer(repo):
    commands = [{"match": "^gh big", "output": "x" * 150_000}, GH]
    lines = ["for i in 1 2 3 4; do gh big | wc -c & gh pr create & done | sort -u | tr -d ' '", "gh big | head -c 1"]
    results, _ = run_lines(repo, commands, *lines, "gh pr create")
    assert results == [[0, "150001\npull/7\n"], [0, "x"], [0, "pull/7\n"]]


def test_no_file_of_the_trial_holds_a_mock(repo):
    results, _ = run_lines(
        repo, [GH], "grep -rlE -D skip 'pul[l]/7|p[r] create|with.skill' ../..; ls ../../provided/shims"
    )
    assert results == [[0, "gh\n"]]


def test_a_command_agent_reaches_the_mocked_tools_with_no_permission(repo):
    tool = {"name": "look_up", "results": [{"match": "1", "result": "open"}, {"match": "2", "error": "locked"}]}
    repo.suite(fixtures=[fixture("looks", {"type": "tool_called", "value": "look_up"}, tools=[tool])])
    repo.cli("run", "--mode", "with", *command(repo, MCP_CLIENT), expect=0)
    trial = repo.first_trial()
    names, found, refused, unmatched = json.loads(trial["answer"])
    assert (trial["status"], names, found, refused) == ("pass", ["look_up"], [False, "open"], [True, "locked"])
    assert unmatched[0] and [use["arguments"] for use in trial["unmatched"]] == ['{"id": 3}']


@pytest.mark.parametrize(
    ("mocks", "flags", "said", "code"),
    [
        ({"commands": [GH]}, [], "a shell of its own, which is not confined", 3),
        ({"commands": [{"match": ".*push"}]}, ["--allow-shell"], "cannot tell which program", 2),
        ({"tools": [{"name": "n" * 60, "result": "x"}]}, [], "limit of 64 characters", 2),
    ],
)
def test_mocks_that_a_program_cannot_take_stop_the_run_before_any_call(repo, tmp_path, mocks, flags, said, code):
    repo.suite(fixtures=[fixture("acts", ANYTHING, **mocks)])
    ran = repo.cli("run", *flags, *command(repo, f"open({str(tmp_path / 'ran')!r}, 'w')"), expect=code)
    assert said in ran.text and "fixtures.yml:" in ran.text
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(("value", "status"), [("shell", "pass"), ("Bash", "pass"), ("exec_command", "fail")])
def test_shell_names_any_agents_shell(repo, value, status):
    repo.suite(fixtures=[fixture("runs", {"type": "tool_called", "value": value})])
    repo.cli("run", "--mode", "with", *command(repo, 'print(json.dumps({"answer": "a", "tools_called": ["Bash"]}))'))
    assert repo.first_trial()["status"] == status


@pytest.mark.parametrize(
    ("pattern", "programs"),
    [
        ("^gh pr create", "gh"),
        ("^(gh|glab) pr", "gh glab"),
        ("gh pr|git push", "gh git"),
        (r"\bkubectl\b", "kubectl"),
        (r"(?i)^gh\s+pr", "gh"),
        ("^docker(-compose)? up", "docker docker-compose"),
        ("^python3? x", "python python3"),
        (r"^deploy\.sh$", "deploy.sh"),
        (r"^git( -C \S+)? push", "git"),
        (".*push", ""),
        ("--force", ""),
    ],
)
def test_the_programs_that_get_a_shim(pattern, programs):
    assert programs_named(pattern) == set(programs.split())
