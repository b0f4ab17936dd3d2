"""Which list price applies."""

import pytest

from skill_evals.domain.transcript import Tokens
from skill_evals.models.prices import Prices


@pytest.mark.parametrize(
    "name", ["anthropic.claude-haiku-5-5", "us.anthropic.claude-haiku-4-5-20251001-v1:0", "openai.gpt-6-luna"]
)
def test_a_closed_model_on_bedrock_has_a_price(name):
    url = "https://bedrock-mantle.us-east-1.api.aws/anthropic"
    assert Prices().cost("anthropic", name, Tokens(1000), url) > 0


def test_bedrock_has_rates_of_its_own():
    assert Prices().cost("anthropic", "anthropic.claude-haiku-5-5", Tokens(1000)) == pytest.approx(0.00011)


def test_open_weights_with_a_bedrock_id_have_no_price():
    assert Prices().cost("openai", "openai.gpt-oss-120b", Tokens(1000), "http://localhost/v1") is None


@pytest.mark.parametrize("provider", ["copilot", "codex"])
def test_a_session_costs_what_its_requests_cost(provider):
    request = Tokens(50_000, 300, 30_000, 10_000)
    each = Prices().cost("openai", "gpt-6.2-sol", request)
    assert Prices().cost(provider, "gpt-6.2-sol", sum([request] * 8, Tokens())) == pytest.approx(8 * each)


def test_one_long_request_keeps_its_higher_rate():
    short = Prices().cost("openai", "gpt-6.2-sol", Tokens(50_000))
    assert Prices().cost("openai", "gpt-6.2-sol", Tokens(400_000)) > 8 * short * 1.1
