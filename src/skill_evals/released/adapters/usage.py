"""How the release read token counts: by keys that each caller named."""

from collections.abc import Sequence

from skill_evals.core.transcript import Tokens

INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")


def read_tokens(usage: object, inputs: Sequence[str], output: str) -> Tokens:
    """The counts in a provider's usage object, where the keys `inputs` add up. What is missing counts as 0."""
    if not isinstance(usage, dict):
        return Tokens()
    counts = {key: value for key, value in usage.items() if type(value) is int}
    return Tokens(sum(counts.get(key, 0) for key in inputs), counts.get(output, 0))
