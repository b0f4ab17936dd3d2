"""The breakpoint that OpenAI's models need from GPT-5.6 on."""

import json

import pytest

from skill_evals.models.prices import Prices
from skill_evals.models.usage import read_usage
from tests.doubles import wire
from tests.doubles.http import Raw
from tests.doubles.model import obedient
from tests.models.test_prompt_caching import long_catalog
from tests.repo import fixture

MARK = "prompt_cache_breakpoint"


def run(repo, name, *flags):
    repo.cli("run", "--mode", "with", "--provider", "openai", "--model", name, "--concurrency", 1, *flags, expect=0)


class Cache:
    """A model that caches only up to a breakpoint: an explicit one, or the end of the input."""

    def __init__(self, *, reads_marks):
        self._reads_marks = reads_marks
        self._stored = set()
        self.dollars = 0.0

    def __call__(self, seen):
        text, ends = json.dumps(seen.body.get("tools")), []
        for item in seen.turns:
            for part in item["content"] if isinstance(item.get("content"), list) else [item]:
                text += part.get("text") or json.dumps(part)
                if MARK in part and self._reads_marks:
                    ends.append(len(text))
        ends.append(len(text))
        read = max((len(prefix) for prefix in self._stored if text.startswith(prefix)), default=0)
        self._stored |= {text[:end] for end in ends if end >= 4096}
        written = len(text) - read if len(text) >= 4096 else 0
        usage = {
            "input_tokens": len(text + seen.body.get("instructions", "")) // 4,
            "input_tokens_details": {"cached_tokens": read // 4, "cache_write_tokens": written // 4},
            "output_tokens": 10,
        }
        self.dollars += Prices().cost("openai", seen.body["model"], read_usage(usage))
        return Raw(200, wire.responses(obedient(seen), seen.body["model"]) | {"usage": usage})


# A prompt that loads the skill takes a second request, which finds its own first one cached even with no mark.
@pytest.mark.parametrize(("word", "loads", "saving"), [("chat", False, 10), ("commit", True, 8)])
def test_a_large_catalog_is_paid_for_once(repo, model, word, loads, saving):
    for number in range(99):
        repo.skill(f"other{number}", word=f"topic{number} " * 40)
    check = {"type": "triggered", "value": loads}
    repo.suite(fixtures=[fixture(f"case{number}", check, word=word) for number in range(40)])
    bills = []
    for reads_marks in (False, True):
        model.brain = Cache(reads_marks=reads_marks)
        run(repo, "gpt-6.2-sol", "--fresh")
        bills.append(model.brain.dollars)
    assert bills[1] <= bills[0] / saving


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
