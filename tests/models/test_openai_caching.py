"""The breakpoint that OpenAI's models need from GPT-5.6 on."""

import json

import pytest

from benchmarks.billing import SOL, BillingServer
from benchmarks.teams import LongCatalog
from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.models.test_prompt_caching import long_catalog
from tests.repo import fixture

MARK = "prompt_cache_breakpoint"


def run(repo, name, *flags):
    repo.cli("run", "--mode", "with", "--provider", "openai", "--model", name, "--concurrency", 1, *flags, expect=0)


@pytest.mark.parametrize("loads", [False, True])
def test_a_large_catalog_is_paid_for_once(tmp_path, loads):
    with BillingServer() as server:
        marked, plain = LongCatalog(tmp_path / "team", server, SOL, loads=loads, body=10, answer=10).bills()
    assert marked.dollars(SOL) <= plain.dollars(SOL) / 10


def test_a_skill_that_no_later_request_reads_is_not_written_to_the_cache(repo, model):
    repo.suite(fixtures=[fixture("a")])
    run(repo, "gpt-6-luna")
    first, last = model.requests
    assert "prompt_cache_options" not in first.body
    assert last.body["prompt_cache_options"] == {"mode": "explicit"}
    assert [MARK in json.dumps(item) for item in last.turns[:2]] == [True, True]
    assert MARK not in json.dumps(last.turns[2:])


@pytest.mark.parametrize("name", ["gpt-5.6", "gpt-5.10", "gpt-6-luna"])
def test_the_catalog_is_a_marked_first_message(repo, model, name):
    repo.suite(fixtures=[fixture("a")])
    run(repo, name)
    seen = model.requests[0]
    part = {"type": "input_text", "text": seen.system.strip(), MARK: {"mode": "explicit"}}
    assert seen.turns[0] == {"role": "developer", "content": [part]}
    assert "instructions" not in seen.body


@pytest.mark.parametrize("name", ["gpt-4.1", "gpt-4o", "gpt-5", "gpt-5-mini", "openai.gpt-5.5", "o3"])
def test_an_older_model_gets_instructions(repo, model, name):
    repo.suite(fixtures=[fixture("a")])
    run(repo, name)
    assert "committer" in model.requests[0].body["instructions"]
    assert not any(MARK in seen.text for seen in model.requests)


def test_routing_by_prompt_marks_the_catalog_and_not_the_request(repo, model):
    repo.suite(fixtures=[fixture("a")])
    run(repo, "gpt-6-luna", "--routing", "prompt")
    shared, own = model.requests[0].turns[-1]["content"]
    assert MARK in shared and shared["text"].endswith("Use for commit.\n\n")
    assert MARK not in own and own["text"].startswith("Request: commit")


@pytest.mark.parametrize("refused", [[MARK], ["include"], [MARK, "include"]])
def test_a_deployment_that_refuses_a_field_still_answers(repo, model, refused):
    def brain(seen):
        for field in refused:
            if f'"{field}"' in seen.text:
                return Raw(400, {"error": {"message": f"{field} is not supported on this model"}})
        return obedient(seen)

    model.brain = brain
    long_catalog(repo)
    run(repo, "our-deployment")
    assert set(repo.statuses().values()) == {"pass"}
    assert MARK in model.requests[0].text
    assert sum(seen.reply is None for seen in model.requests) <= 2
    assert ("include" in model.requests[-1].body) == ("include" not in refused)
