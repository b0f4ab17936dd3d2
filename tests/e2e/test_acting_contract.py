"""Skills that converse and act: one contract for the built-in loop and each maker's real program.

The model is the scripted one. Starting a program takes seconds, so a test has one fixture and few trials.
"""

import pytest

from tests.doubles.model import ModelServer
from tests.doubles.wire import INPUT_TOKENS, OUTPUT_TOKENS, Say
from tests.e2e.agents import BODY, BUILT_IN, PROGRAMS, Dialect, repository
from tests.e2e.network import loopback_only
from tests.repo import FIRES, GOOD, STARTS


@pytest.fixture
def model(programs):
    with loopback_only(), ModelServer() as server:
        yield server


@pytest.fixture(params=[BUILT_IN, *PROGRAMS])
def agent(request):
    return Dialect(request.param)


@pytest.fixture
def repo(tmp_path, model, programs, agent):
    return repository(tmp_path, model, programs, agent.provider)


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
