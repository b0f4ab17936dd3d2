"""Custom agents as the subject of a suite."""

import pytest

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
