"""Reads the token counts that vendors and agent programs report."""

import math
from contextlib import suppress

from skill_evals.domain.transcript import Tokens

# Anthropic counts these beside `input_tokens`. Every other vendor's total includes the cache.
_BESIDE_INPUT = ("cache_read_input_tokens", "cache_creation_input_tokens")
_TOTALS = ("prompt_tokens", "inputTokens")
_OUTPUTS = ("completion_tokens", "output_tokens", "outputTokens")
_READS = (
    "cached_tokens",
    "cache_read_input_tokens",
    "cached_input_tokens",
    "prompt_cache_hit_tokens",
    "cacheReadTokens",
)
_WRITES = ("cache_write_tokens", "cache_creation_input_tokens", "cache_write_input_tokens", "cacheWriteTokens")
_DETAILS = ("prompt_tokens_details", "input_tokens_details", "completion_tokens_details", "output_tokens_details")
_SUMS = ("total_tokens", "totalTokens")
_MOST_TOKENS = 10**12


def read_usage(usage: object) -> Tokens:
    """The counts in a usage object of any wire format or agent program. What is missing counts as 0."""
    counts = _counts(usage)
    if isinstance(usage, dict):
        for key in _DETAILS:
            counts = _counts(usage.get(key)) | counts
    total = _first(counts, _TOTALS) or sum(counts.get(key, 0) for key in ("input_tokens", *_BESIDE_INPUT))
    cached = min(_first(counts, _READS), total)
    written = min(_first(counts, _WRITES), total - cached)
    return Tokens(total, _output(counts, total), cached, written)


def _output(counts: dict[str, int], input_tokens: int) -> int:
    """Reasoning is billed as output, but some vendors count it apart, or only in the sum of all tokens."""
    output = _first(counts, _OUTPUTS)
    reasoning = counts.get("reasoning_tokens", 0)
    if reasoning > output:
        output += reasoning
    return max(output, _first(counts, _SUMS) - input_tokens)


def _counts(usage: object) -> dict[str, int]:
    if not isinstance(usage, dict):
        return {}
    counts = {}
    for key, value in usage.items():
        # Gateways write a count as `1000.0` or `"1000"` too.
        with suppress(ValueError):
            if 0 < (count := float(str(value))) < _MOST_TOKENS:
                counts[key] = math.ceil(count)
    return counts


def _first(counts: dict[str, int], keys: tuple[str, ...]) -> int:
    return next((counts[key] for key in keys if key in counts), 0)
