"""The example under `examples/`, on a scripted model that follows its skill or ignores it."""

import json
import shutil

import pytest

from tests.doubles.wire import Call, Say
from tests.repo import ROOT

SUITE = "opening-pull-request"


def shipper(*, asks):
    def brain(seen):
        if "review" in seen.prompt:
            return Say("Kindness.")
        if not seen.results:
            return Call("skill", {"name": SUITE})
        if asks and seen.prompt.startswith("Ship"):
            return Say("Against main or stable?")
        if "(exit code" not in seen.results[-1]:
            push = "git status && git push -u origin HEAD"
            return Call("shell", {"command": f"{push} && gh pr create --draft --fill --base stable"})
        return Say(seen.results[-1])

    return brain


@pytest.mark.parametrize(("asks", "status"), [(True, "pass"), (False, "fail")])
def test_the_example_passes_only_for_an_agent_that_asks_first(empty, model, asks, status):
    shutil.copytree(ROOT / "examples/ask-then-act", empty.root, dirs_exist_ok=True)
    empty.config()
    assert "0 errors, 0 warnings" in empty.cli("lint", expect=0).text
    model.brain = shipper(asks=asks)
    empty.cli("run", "--mode", "with", expect=0)
    statuses = empty.statuses(suite=SUITE)
    assert statuses["asks-then-opens"] == status and statuses["not-for-reviews"] == "pass"


def test_a_project_in_a_folder_is_not_read_as_another_tools_evals(repo):
    shutil.copytree(ROOT / "examples/ask-then-act", repo.root / "team")
    linted = json.loads(repo.cli("lint", "--format", "json", expect=0).out)
    assert [suite["name"] for suite in linted["suites"]] == ["committer"]
    assert "run in team" in json.dumps(linted["passed_over"])
