"""What is sent so that a provider can cache a prefix, and when."""

import json
import threading
from itertools import count

import pytest

from skill_evals.models import warming
from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.doubles.wire import Call, Say
from tests.repo import GOOD, NAMES, fixture

ANTHROPIC = ("--provider", "anthropic", "--model", "m1")


def run(repo, *flags, expect=0):
    return repo.cli("run", "--mode", "with", *flags, expect=expect)


def marks(seen):
    """Where the breakpoints are: "system", or the index of a message."""
    parts = {"system": seen.body.get("system"), **dict(enumerate(seen.turns))}
    return [place for place, part in parts.items() if "cache_control" in json.dumps(part)]


def long_catalog(repo):
    for number in range(6):
        repo.skill(f"other{number}", word=f"topic{number} " * 120)


def test_only_what_is_read_again_is_marked(repo, model):
    repo.suite(fixtures=[fixture("a")])
    repo.cli("run", *ANTHROPIC, "--concurrency", 1, expect=0)
    with_skill = [marks(seen) for seen in model.requests if "committer" in seen.system]
    without = [marks(seen) for seen in model.requests if "committer" not in seen.system]
    assert (with_skill, without) == ([["system", 0], ["system", 0]], [["system"]])


def test_a_long_trial_reads_its_earlier_turns_with_at_most_four_marks(repo, model):
    repo.suite(fixtures=[fixture("a")])
    model.brain = lambda seen: Call("skill", {"name": "committer"}) if len(seen.results) < 3 else Say(GOOD)
    run(repo, *ANTHROPIC)
    assert [marks(seen)[2:] for seen in model.requests] == [[], [], [2, 4], [4, 6]]
    assert model.requests[-1].text.count("cache_control") == 4


def test_routing_by_prompt_marks_the_catalog_and_not_the_request(repo, model):
    run(repo, *ANTHROPIC, "--routing", "prompt")
    questions = [seen.turns[-1]["content"] for seen in model.requests if seen.prompt.endswith("fits?")]
    assert len(questions) == len(NAMES) and len({json.dumps(shared) for shared, _ in questions}) == 1
    shared, own = questions[0]
    assert "cache_control" in shared and shared["text"].endswith("Use for commit.\n\n")
    assert "cache_control" not in own and own["text"].startswith("Request: commit")


@pytest.mark.parametrize("provider", ["openai", "anthropic", "openai-compatible"])
def test_the_prefix_is_the_same_for_all_fixtures_suites_and_runs(repo, model, provider):
    repo.skill("reviewer", word="review")
    repo.suite("reviewer", word="review")
    run(repo, "--provider", provider, "--model", "m1")
    repo.skill(body=f"SAY {GOOD} now")
    run(repo, "--provider", provider, "--model", "m1", "--fresh")
    assert len(model.requests) == 48
    assert len({(json.dumps(seen.body["tools"]), seen.system) for seen in model.requests}) == 1


def test_an_endpoint_that_refuses_the_marks_gets_none(repo, model):
    refusal = Raw(400, {"error": {"message": "system.0.cache_control: Extra inputs are not permitted"}})
    model.brain = lambda seen: refusal if marks(seen) else obedient(seen)
    run(repo, *ANTHROPIC, "--concurrency", 1)
    assert set(repo.statuses().values()) == {"pass"}
    assert [bool(marks(seen)) for seen in model.requests] == [True] + [False] * 12


def hold_the_first(model, seconds, reply=obedient):
    """Holds the first request until another arrives, or for some seconds. The list tells whether one did."""
    numbers, another, overtaken = count(), threading.Event(), []

    def brain(seen):
        if next(numbers):
            another.set()
            return obedient(seen)
        overtaken.append(another.wait(seconds))
        return reply(seen)

    model.brain = brain
    return overtaken


@pytest.mark.parametrize("routing", ["tools", "prompt"])
def test_the_first_request_with_a_long_prefix_goes_alone(repo, model, routing):
    long_catalog(repo)
    overtaken = hold_the_first(model, 0.3)
    run(repo, "--routing", routing)
    assert overtaken == [False]


def test_nothing_waits_for_a_short_prefix(repo, model):
    overtaken = hold_the_first(model, 5)
    run(repo)
    assert overtaken == [True]


def test_a_slow_first_request_is_not_waited_for(repo, model, monkeypatch):
    monkeypatch.setattr(warming, "LONGEST_WAIT", 0.05)
    long_catalog(repo)
    overtaken = hold_the_first(model, 5)
    run(repo)
    assert overtaken == [True]


def test_a_first_request_that_fails_does_not_fail_the_others(repo, model):
    long_catalog(repo)
    hold_the_first(model, 0.05, lambda seen: Raw(400, {"error": "no"}))
    # With a breakpoint in it, the refused request would be sent again without.
    run(repo, "--model", "gpt-5", expect=3)
    assert sum(bool(seen.results) for seen in model.requests) == len(NAMES) - 1
