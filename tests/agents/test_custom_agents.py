"""Custom agents as the subject of a suite."""

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import BAD, GOOD, NAMES, STARTS, fixture


def test_a_custom_agent_goes_through_the_same_gate(repo, model):
    agent = "---\ndescription: Reviews.\ntools: read, search\n---\n{}\nSAY " + GOOD
    repo.write(".github/agents/reviewer.agent.md", agent.format(""))
    repo.suite("reviewer", [fixture(name, STARTS, word="review") for name in NAMES])
    repo.record_baseline()
    assert (repo.report(suite="reviewer")["passed"], repo.report("without", "reviewer")["passed"]) == (6, 0)
    repo.write(".github/agents/reviewer.agent.md", agent.format(f"ON alpha SAY {BAD}"))
    repo.cli("check", expect=1)
    assert (repo.only_skill["name"], repo.only_skill["regressions"]) == ("reviewer", ["alpha"])
    assert "cannot run a custom agent" in repo.cli("check", "--provider", "codex", expect=2).err


def test_a_skill_that_a_custom_agent_preloads_is_part_of_it(repo):
    repo.write(".github/agents/reviewer.agent.md", "---\ndescription: Reviews.\nskills: [helper, gone]\n---\nReview.")
    repo.skill("helper", word="nothing")
    repo.suite("reviewer", [fixture(name, STARTS, word="review") for name in NAMES])
    repo.record_baseline()
    repo.skill("helper", word="nothing", body=f"ON alpha SAY {BAD}\nSAY {GOOD}")
    repo.cli("check", expect=1)
    assert repo.only_skill["delta"] == pytest.approx(5 / 6) and "took" not in repo.comment
    assert 'no skill "gone"' in repo.cli("lint", expect=0).out


def write_agent(repo, tools):
    repo.write(".github/agents/reviewer.agent.md", f"---\ndescription: Reviews.\ntools: {tools}\n---\nSAY {GOOD}")


@pytest.mark.parametrize("routing", ["tools", "prompt"])
def test_taking_away_a_tool_that_a_check_needs_is_a_regression(repo, model, routing):
    def brain(seen):
        if "read_file" in seen.tools and not seen.results:
            return Call("read_file", {"path": "notes.txt"})
        return Say(GOOD if "the notes" in seen.text else BAD)

    model.brain = brain
    needs = {"type": "tool_called", "value": "read_file"} if routing == "tools" else STARTS
    write_agent(repo, "[read]")
    suite = [fixture("alpha", needs, word="review", files={"notes.txt": "the notes"})]
    repo.suite("reviewer", suite, min_delta="off", routing=routing)
    repo.record_baseline("reviewer")
    write_agent(repo, "[]")
    repo.cli("check", expect=1)
    assert repo.only_skill["regressions"] == ["alpha"]


READING = {"read_file", "list_files", "staged_diff"}


@pytest.mark.parametrize(
    ("tools", "offered"),
    [
        ("", {*READING, "write_file", "shell", "create_ticket"}),
        ("['*']", {*READING, "write_file", "shell", "create_ticket"}),
        ("[]", set()),
        ("Read, Bash", {*READING, "shell"}),
        ("[edit/editFiles, web, other/*]", {"write_file"}),
        ("[tracker/*]", {"create_ticket"}),
        ("[tracker/create_ticket]", {"create_ticket"}),
    ],
)
def test_a_custom_agent_is_offered_the_tools_that_it_lists(repo, model, tools, offered):
    write_agent(repo, tools)
    mocks = {"commands": [{"match": "^gh"}], "tools": [{"name": "create_ticket", "server": "tracker", "result": "1"}]}
    repo.suite("reviewer", [fixture("alpha", STARTS, word="review", **mocks)])
    repo.cli("run", "reviewer", "--mode", "with", "--allow-write", expect=0)
    assert set(model.requests[0].tools) == {"skill", "read_skill_file", *offered}
