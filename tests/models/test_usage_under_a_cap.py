"""`max-cost` holds however a server writes its usage."""

import pytest

from tests.doubles import wire
from tests.doubles.http import Raw
from tests.doubles.model import obedient

CAPPED = ("check", "--max-cost", "1", "--concurrency", "1")


def serve(repo, model, usage):
    """A token costs a tenth of a cent."""
    repo.config(provider="openai-compatible", prices={"m1": {"input": 1000, "output": 1000}})
    model.brain = lambda seen: Raw(200, wire.FORMATS[seen.api](obedient(seen), "m1") | {"usage": usage})


@pytest.mark.parametrize(
    "usage",
    [
        {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 500},
        {"prompt_tokens": 1, "completion_tokens": 499.0},
        {"prompt_tokens": "499", "completion_tokens": 1},
        {"prompt_tokens": 1, "completion_tokens": 1, "completion_tokens_details": {"reasoning_tokens": 498}},
        {"prompt_tokens": 1, "completion_tokens": 499, "completion_tokens_details": {"reasoning_tokens": 498}},
    ],
)
def test_every_token_that_is_served_counts_once(repo, model, usage):
    serve(repo, model, usage)
    assert "the budget of $1 is spent" in repo.cli(*CAPPED, expect=3).text
    assert len(model.requests) == 2
    assert repo.summary["cost"] == 1


@pytest.mark.parametrize(
    "usage",
    [
        {},
        {"prompt_tokens": 1},
        {"completion_tokens": 1},
        {"prompt_tokens": 1, "completion_tokens": "many"},
        {"prompt_tokens": 1, "completion_tokens": 10**15},
        {"prompt_tokens": True, "completion_tokens": -1},
    ],
)
def test_a_reply_that_is_counted_only_in_part_stops_the_run(repo, model, usage):
    serve(repo, model, usage)
    assert "max-cost cannot be kept" in repo.cli(*CAPPED, expect=3).text
    assert len(model.requests) == 1
