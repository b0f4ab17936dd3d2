"""Mocked commands and tools on the built-in loop."""

import html
import re

import pytest
import yaml

from skill_evals.agents.mocking.host import MockHost
from skill_evals.agents.tracing import Trace
from skill_evals.domain.mocks import MockedResult, MockedTool, Mocks
from skill_evals.domain.transcript import ToolUse, Transcript
from tests.doubles.vendor_types import REQUESTS, fits
from tests.doubles.wire import Call
from tests.repo import GOOD, NAMES, fixture
from tests.scripting import calls

CREATE = {"match": "^gh pr create", "output": "https://example.com/pull/7"}
TICKET = {
    "name": "create_ticket",
    "description": "Files a ticket.",
    "parameters": {"type": "object", "properties": {"priority": {"type": "integer"}, "title": {"type": "string"}}},
    "results": [{"match": '"priority": 1, "title"', "result": {"id": 42}}, {"match": "urgent", "error": "refused"}],
}


def shell(line):
    return Call("shell", {"command": line})


def test_a_mocked_command_needs_no_permission_and_both_modes_get_it(repo, model):
    called = {"type": "tool_called", "value": "shell", "arguments": "gh pr create"}
    repo.suite(fixtures=[fixture("a", called, commands=[CREATE])])
    calls(model, shell("cd . && gh pr create --fill | tail -1"))
    repo.cli("run", expect=0)
    assert {seen.results[0] for seen in model.requests if seen.results} == {f"{CREATE['output']}\n\n(exit code 0)"}
    assert repo.statuses() == repo.statuses("without") == {"a": "pass"}


def test_results_are_kept_except_those_that_read_a_skill(repo, model):
    repo.suite(fixtures=[fixture("a", commands=[CREATE])])
    calls(model, Call("skill", {"name": "committer"}), shell("cat .agents/skills/committer/SKILL.md"), shell("echo hi"))
    repo.cli("run", "--mode", "with", expect=0)
    assert GOOD in model.requests[-1].results[1]
    assert [use.get("result", "") for use in repo.first_trial()["tools"]] == ["", "", "hi\n\n(exit code 0)"]


@pytest.mark.parametrize("line", ["gh pr view 7 --json url", "it's.sh", "no-such -C app push", "'a`b' x.y"])
def test_an_unmatched_call_is_shown_with_an_entry_that_answers_it(repo, model, line):
    repo.suite(fixtures=[fixture("a", commands=[CREATE])])
    calls(model, shell(line.replace("it's", "it\\'s")))
    entry = re.search(r"add `(- .*)` to `commands`", repo.cli("run", expect=0).text)[1]
    assert model.requests[-1].results[0].endswith("(exit code 127)")
    repo.suite(fixtures=[fixture("a", commands=yaml.safe_load(entry))])
    assert "No mock" not in repo.cli("run", expect=0).text
    assert model.requests[-1].results[0].endswith("(exit code 0)")


@pytest.mark.parametrize("line", ['gh issue delete "7"', "gh  issue 'delete' 7", "gh issue \\\n  delete\t7"])
def test_quotes_and_spaces_get_no_command_past_a_check(repo, model, line):
    checks = [
        {"type": kind, "value": "shell", "arguments": "issue delete 7"} for kind in ("tool_called", "tool_not_called")
    ]
    repo.suite(fixtures=[fixture(check["type"], check, commands=[{"match": "^gh"}]) for check in checks])
    calls(model, shell(line))
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"tool_called": "pass", "tool_not_called": "fail"}


def test_the_entry_for_a_script_answers_only_that_script(repo, model):
    repo.suite(fixtures=[fixture("a", commands=[{"match": "^gh"}])])
    calls(model, shell("uv run /a/search.py x; uv run /a/move.py y"))
    out = repo.cli("run", "--mode", "with", expect=0).out
    assert r"'^uv run \S*search\.py'" in out and r"'^uv run \S*move\.py'" in out


def test_the_gate_shows_an_unmatched_call_everywhere_and_lists_changed_mocks(repo, model):
    others = list(map(fixture, NAMES[1:]))
    repo.suite(fixtures=[fixture("alpha", commands=[CREATE]), *others], min_delta="off")
    calls(model, shell("gh pr create"))
    repo.record_baseline()
    repo.suite(fixtures=[fixture("alpha", commands=[{"match": "^gh issue"}]), *others], min_delta="off")
    printed = repo.cli("check", expect=0).text
    assert repo.summary["loosened"] == ['committer: mocks of "alpha" changed']
    page = html.unescape(next(repo.root.rglob("report.html")).read_text())
    for text in (printed, repo.comment, page):
        assert "- {match: '^gh pr create', output: ''}" in text


def test_a_redirection_writes_only_to_the_workspace(repo, model, tmp_path):
    written = {"type": "file_contains", "path": "out/url.txt", "value": "pull/7"}
    repo.suite(fixtures=[fixture("a", written, commands=[CREATE], files={"notes.md": "NOTES\n"})])
    outside = tmp_path / "outside.txt"
    lines = ["mkdir out; gh pr create > out/url.txt", f"cat notes.md > {outside}"]
    calls(model, *map(shell, lines))
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"a": "pass"}
    assert not outside.exists()


def test_with_a_real_shell_a_mocked_command_still_never_runs(repo, model, tmp_path):
    real, mark = tmp_path / "bin/deployer", tmp_path / "ran"
    real.parent.mkdir()
    real.write_text(f"#!/bin/sh\n: > {mark}\n")
    real.chmod(0o755)
    repo.suite(fixtures=[fixture("a", commands=[{"match": "^deployer up", "output": "mocked"}])])
    lines = [
        "deployer up | tr a-z A-Z",
        f"{real} up",
        f"PATH={real.parent} deployer up",
        "deployer down",
        f"{real} destroy",
    ]
    calls(model, *map(shell, lines))
    printed = repo.cli("run", "--mode", "with", "--allow-shell", env={"PATH": f"{real.parent}:/usr/bin:/bin"}, expect=0)
    assert [result.split()[0] for result in model.requests[-1].results[:3]] == ["MOCKED", "mocked", "mocked"]
    assert not mark.exists()
    assert "`deployer down`" in printed.text and "`deployer destroy`" in printed.text


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openai-compatible"])
def test_mocked_tools_are_native_tools(repo, model, provider):
    refused = {"type": "tool_called", "value": "create_ticket", "arguments": "urgent"}
    repo.suite(fixtures=[fixture("a", refused, tools=[TICKET, {"name": "ping", "result": "pong"}])])
    arguments = [{"title": "x", "priority": 1}, {"title": "urgent"}, {"title": "other"}]
    calls(model, *(Call("create_ticket", each) for each in arguments), Call("ping"))
    printed = repo.cli("run", "--mode", "with", "--provider", provider, "--model", "m1", expect=0).text
    last = model.requests[-1]
    unanswered = "Error: create_ticket has no result for these arguments"
    assert last.results == ['{"id": 42}', "Error: refused", unanswered, "pong"]
    offered = last.body["tools"][-2].get("function", last.body["tools"][-2])
    assert offered.get("parameters", offered.get("input_schema")) == TICKET["parameters"] and not offered.get("strict")
    assert fits(last.body, REQUESTS[last.api])
    assert repo.statuses() == {"a": "pass"} and 'No mock answered `create_ticket {"title": "other"}`' in printed


def test_a_programs_call_that_got_the_mocked_error_counts_as_made(tmp_path):
    mocks = Mocks(tools=(MockedTool("file", (MockedResult("refused", "urgent", is_error=True),)),))
    host = MockHost(mocks, "", Trace(tmp_path))
    for title in ("urgent", "other"):
        host.answer({"tool": "file", "arguments": {"title": title}})
    uses = [ToolUse("mcp__tools__file", f'{{"title":"{title}"}}', succeeded=False) for title in ("urgent", "other")]
    assert [use.succeeded for use in host.completed(Transcript(tools=tuple(uses))).tools] == [True, False]


@pytest.mark.parametrize("mocks", [{"commands": [CREATE]}, {"tools": [TICKET]}])
@pytest.mark.parametrize(
    ("flags", "named"), [(["--routing", "prompt"], "`routing: prompt`"), (["--provider", "manual"], "`manual`")]
)
def test_an_agent_without_tools_refuses_mocks_before_any_call(repo, model, mocks, flags, named):
    repo.suite(fixtures=[fixture("a", **mocks)])
    assert f"{named} offers the agent no tools" in repo.cli("run", *flags, expect=3).text
    assert model.requests == []


@pytest.mark.parametrize(
    ("written", "message"),
    [
        ("commands: [gh pr create]", "must be a map"),
        ("commands: [{output: x}]", "has no `match`"),
        ("commands: [{match: '('}]", "not a valid regular expression"),
        ("commands: [{match: gh, exit_code: 256}]", "from 0 to 255"),
        ("commands: [{match: gh, outptu: x}]", "did you mean `output`"),
        ("commands: [" + "{match: a}, " * 201 + "]", "limit of 200 entries"),
        ("tools: [Bash]", "not names"),
        ("tools: [{name: a}]", "has no answer"),
        ("tools: [{name: a b, result: x}]", "ASCII letters"),
        ("tools: [{name: shell, result: x}]", "mock commands with `commands`"),
        ("tools: [{name: a, result: x, error: y}]", "`result` and `error`"),
        ("tools: [{name: a, results: []}]", "`results` is empty"),
        ("tools: [{name: a, result: x}, {name: a, result: y}]", "duplicate tool name"),
        ("tools: [{name: a, result: x, parameters: {id: string}}]", "`type: object`"),
    ],
    ids=lambda value: value[:40],
)
def test_a_bad_mock_is_refused_with_its_line(repo, model, written, message):
    text = f"- name: a\n  prompt: commit\n  {written}\n  assertions: [{{type: contains, value: x}}]\n"
    repo.write("evals/committer/fixtures.yml", text)
    printed = repo.cli("run", expect=2).text
    assert "fixtures.yml:3" in printed and message in printed and model.requests == []
