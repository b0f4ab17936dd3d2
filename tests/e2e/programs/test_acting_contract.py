"""Skills that converse and act: one contract for the built-in loop and each maker's real program.

The model is the scripted one. Starting a program takes seconds, so a test has one fixture and few trials.
"""

import pytest

from tests.doubles.wire import INPUT_TOKENS, OUTPUT_TOKENS, Say
from tests.e2e.agents import BODY, BUILT_IN, PROGRAMS, Dialect, script
from tests.repo import FIRES, GOOD, STARTS, fixture


@pytest.fixture(params=[BUILT_IN, *PROGRAMS])
def agent(request):
    return Dialect(request.param)


def only_trial(repo, mode="with", suite="committer"):
    (detail,) = repo.report(mode, suite)["details"]
    return detail["trials"][0]


def test_a_skill_that_asks_first(repo, model, agent):
    question, reply = "Which scope is it?", "The scope is billing"

    def brain(seen):
        if not seen.results:
            return agent.load(seen, "committer")
        return Say(GOOD if reply in seen.text else question)

    model.brain = brain
    asks = {"type": "ends_with", "value": "?", "turn": 1}
    repo.suite(fixtures=[{"name": "asks", "turns": ["commit this", reply], "assertions": [FIRES, asks, STARTS]}])
    repo.cli("run", "--mode", "with", expect=0)
    trial = only_trial(repo)
    assert (trial["status"], trial["earlier_answers"], trial["answer"]) == ("pass", [question], GOOD)
    _, asking, answering = model.requests
    assert reply not in asking.text
    assert all(text in answering.text for text in ("commit this", BODY, question))
    assert (trial["tokens"]["input"], trial["tokens"]["output"]) == (3 * INPUT_TOKENS, 3 * OUTPUT_TOKENS)


def test_a_later_turn_has_the_mocks_and_a_call_that_gets_their_failure_still_counts(repo, model, agent):
    calls = [agent.mocked_tool("tracker", "find_ticket", {"title": "Crash"}), agent.shell("gh pr view; gh pr list")]

    def brain(seen):
        if "Against main" not in seen.text:
            return Say("Against what?")
        return calls[len(seen.results)] if len(seen.results) < len(calls) else Say(GOOD)

    model.brain = brain
    ships = {
        "name": "ships",
        "turns": ["commit this", "Against main"],
        "tools": [{"name": "find_ticket", "server": "tracker", "error": "no such ticket"}],
        "commands": [{"match": "^gh pr view", "output": "no pull request", "exit_code": 1}],
        "assertions": [
            {"type": "tool_not_called", "value": "shell", "turn": 1},
            {"type": "tool_order", "value": ["find_ticket", "shell"], "turn": 2},
        ],
    }
    repo.suite(fixtures=[ships])
    repo.cli("run", "--mode", "with", expect=0)
    trial = only_trial(repo)
    assert trial["status"] == "pass"
    found, viewed = trial["tools"]
    assert "no such ticket" in found["result"] and "no pull request" in viewed["result"]
    assert [use["arguments"] for use in trial["unmatched"]] == ["gh pr list"]


def test_a_mocked_command(repo, model, agent):
    lines = ["cd . && gh pr create --title 'Ship it' | grep pull", "git push origin main", "gh pr merge 7"]
    lines += ["bash -lc 'gh pr create'", "git log --format=%s"]
    script(model, ships=lambda seen: [agent.shell(line) for line in lines])
    commands = [
        {"match": "^gh pr create", "output": "pull/7"},
        {"match": "^git push", "output": "rejected", "exit_code": 1},
    ]
    pushes = {"type": "tool_called", "value": "shell", "arguments": "git push main"}
    repo.suite(fixtures=[fixture("ships", pushes, files={"a.txt": "a"}, commands=commands)])
    repo.cli("run", "--mode", "with", expect=0)
    trial = only_trial(repo)
    assert trial["status"] == "pass"
    assert [(use["name"], use["arguments"]) for use in trial["unmatched"]] == [("shell", "gh pr merge 7")]
    expected = ["pull/7", "rejected", "gh pr merge 7", "pull/7", "Initial commit"]
    for text, result in zip(expected, model.requests[-1].results, strict=True):
        assert text in result
    assert "pull/7" not in model.requests[0].text


def test_a_mocked_tool(repo, model, agent):
    calls = [agent.mocked_tool("tracker", "create_ticket", {"title": title}) for title in ("Crash", "Locked", "Other")]
    script(model, files=lambda seen: [agent.load(seen, "committer"), *calls])
    tool = {
        "name": "create_ticket",
        "server": "tracker",
        "description": "Files a ticket.",
        "parameters": {"type": "object", "properties": {"title": {"type": "string"}}},
        "results": [{"match": "Crash", "result": "T-42"}, {"match": "Locked", "error": "no access"}],
    }
    filed = {"type": "tool_called", "value": "create_ticket", "arguments": "Locked"}
    repo.suite(fixtures=[fixture("files", FIRES, filed, tools=[tool])])
    repo.cli("run", "--mode", "with", expect=0)
    trial = only_trial(repo)
    assert trial["status"] == "pass"
    assert [(use["name"], use["arguments"]) for use in trial["unmatched"]] == [("create_ticket", '{"title": "Other"}')]
    assert "Files a ticket." in model.requests[0].text and "T-42" not in model.requests[0].text
    _, found, refused, _ = model.requests[-1].results
    assert "T-42" in found and "no access" in refused


def test_an_instruction_file_is_in_one_mode_and_in_no_request_of_the_other(repo, model, agent):
    path = {"claude-code": "CLAUDE.md", "copilot": ".github/copilot-instructions.md"}.get(agent.provider, "AGENTS.md")
    rule, imported = "Indent with three spaces.", "Never push on a Friday."
    repo.write(path, f"{rule}\n@more.md\n")
    repo.write(path.replace(path.rpartition("/")[2], "more.md"), imported)
    # With the workspaces inside the repository, an agent that looks in parent folders would find the file there.
    repo.env["TMPDIR"] = str(repo.write("tmp/.keep", "").parent)
    model.brain = lambda seen: Say(GOOD if rule in seen.text else "unaided")
    repo.suite("house", [{"name": "obeys", "prompt": "Tidy this up", "assertions": [STARTS]}], instructions=path)
    repo.cli("run", expect=0)
    assert [only_trial(repo, mode, "house")["status"] for mode in ("with", "without")] == ["pass", "fail"]
    follows_imports = agent.provider != "codex"
    found = sorted((rule in seen.text, imported in seen.text) for seen in model.requests)
    assert found == [(False, False), (True, follows_imports)]


def test_a_script_check(repo, model, agent):
    script(model, writes=lambda seen: [agent.shell("printf total > out.txt")])
    repo.write("evals/committer/check.sh", 'cat in.txt out.txt && ! env | grep -i "key\\|token"\n')
    check = {"type": "script", "run": 'sh "$SKILL_EVALS_SUITE/check.sh"'}
    repo.suite(fixtures=[fixture("writes", check, setup="echo orders > in.txt")])
    repo.cli("run", "--mode", "with", expect=0)
    trial = only_trial(repo)
    assert (trial["status"], trial["files"]) == ("pass", {"out.txt": "total"})
    assert [found["reason"] for found in trial["findings"].values()] == ["orders\ntotal"]
