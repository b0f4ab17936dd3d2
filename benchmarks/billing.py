"""A scripted server that keeps a bill, with the prompt caches of Anthropic and OpenAI. A token is four characters."""

import json
import threading
import time
from dataclasses import astuple, dataclass

from tests.doubles import wire
from tests.doubles.http import LoopbackServer, Raw
from tests.doubles.model import Seen

CHARACTERS_PER_TOKEN = 4
SHORTEST_CACHED = 1024
# Anthropic looks for a stored prefix this many blocks before a breakpoint. Both vendors write this many breakpoints.
LOOKBACK, MOST_BREAKPOINTS = 20, 4
OPENAI_MARK = "prompt_cache_breakpoint"


@dataclass(frozen=True)
class Vendor:
    """A provider and one of its models, with list prices in dollars per million tokens."""

    provider: str
    model: str
    input: float
    cache_write: float
    cache_read: float
    output: float


SONNET = Vendor("anthropic", "claude-sonnet-5-5", input=2, cache_write=2.5, cache_read=0.1, output=10)
HAIKU = Vendor("anthropic", "claude-haiku-5-5", input=0.1, cache_write=0.125, cache_read=0.01, output=0.5)
LUNA = Vendor("openai", "gpt-6-luna", input=0.1, cache_write=0.125, cache_read=0.01, output=0.5)
SOL = Vendor("openai", "gpt-6.2-sol", input=2, cache_write=2.5, cache_read=0.1, output=10)
# From GPT-6.2 on, `instructions` follow the input and are never cached.
INSTRUCTIONS_COME_LAST = {SOL.model}


@dataclass(frozen=True)
class Bill:
    """Calls and tokens. `input` holds only the tokens that were neither read from the cache nor written to it."""

    calls: int = 0
    input: int = 0
    cache_write: int = 0
    cache_read: int = 0
    output: int = 0

    def __add__(self, other):
        return Bill(*map(sum, zip(astuple(self), astuple(other), strict=True)))

    @property
    def tokens(self):
        return self.input + self.cache_write + self.cache_read + self.output

    def dollars(self, vendor):
        kinds = ("input", "cache_write", "cache_read", "output")
        return sum(getattr(self, kind) * getattr(vendor, kind) for kind in kinds) / 1e6


def _as_blocks(content):
    return [{"type": "text", "text": content}] if isinstance(content, str) else content or []


def _anthropic_blocks(body):
    """The request's blocks in the order that the cache reads them, each with the part that holds it."""
    yield from (("tools", tool) for tool in body.get("tools", []))
    yield from (("system", block) for block in _as_blocks(body.get("system")))
    for message in body["messages"]:
        yield from ((message["role"], block) for block in _as_blocks(message["content"]))


def anthropic_input(body, cache):
    """The input's bill, and the prefixes that this request stores: those that end at a breakpoint, and no others."""
    prefixes, breakpoints = [], []
    key, characters = hash(body["model"]), 0
    for index, (part, block) in enumerate(_anthropic_blocks(body)):
        text = block.get("text") or json.dumps({name: block[name] for name in block if name != "cache_control"})
        key, characters = hash((key, part, text)), characters + len(text)
        prefixes.append((key, characters // CHARACTERS_PER_TOKEN))
        if block.get("cache_control"):
            breakpoints.append(index)
    if body.get("cache_control"):
        breakpoints.append(len(prefixes) - 1)
    assert len(set(breakpoints)) <= MOST_BREAKPOINTS
    breakpoints = [index for index in breakpoints if prefixes[index][1] >= SHORTEST_CACHED]
    searched = [prefix for index in breakpoints for prefix in prefixes[max(index - LOOKBACK, 0) : index + 1]]
    read = max((tokens for key, tokens in searched if key in cache), default=0)
    cached = max((prefixes[index][1] for index in breakpoints), default=0)
    bill = Bill(input=prefixes[-1][1] - cached, cache_write=cached - read, cache_read=read)
    return bill, [prefixes[index][0] for index in breakpoints]


def _openai_parts(body):
    """The input's parts in the order that the cache reads them, each with whether it ends a message."""
    for item in body.get("input") or body["messages"]:
        parts = _as_blocks(item.get("content")) or [item]
        yield from ((part, part is parts[-1]) for part in parts)


def openai_input(body, cache):
    """The input's bill from GPT-5.6 on, and the prefixes that this request stores.

    A prefix is stored at each breakpoint, and at the end of the input unless the request turns that off.
    """
    start = json.dumps([body.get(part) for part in ("tools", "text", "response_format")])
    instructions, uncacheable = body.get("instructions", ""), 0
    if body["model"] in INSTRUCTIONS_COME_LAST:
        uncacheable = len(instructions) // CHARACTERS_PER_TOKEN
    else:
        start += instructions
    key, characters = hash((body["model"], start)), len(start)
    is_implicit = body.get("prompt_cache_options", {}).get("mode") != "explicit"
    searched, breakpoints = [], []
    for part, ends_message in _openai_parts(body):
        text = part.get("text") or json.dumps(part)
        key, characters = hash((key, text)), characters + len(text)
        prefix = (key, characters // CHARACTERS_PER_TOKEN)
        if OPENAI_MARK in part:
            breakpoints.append(prefix)
        if OPENAI_MARK in part or (is_implicit and ends_message):
            searched.append(prefix)
    if is_implicit:
        breakpoints.append(prefix)
    breakpoints = {key: tokens for key, tokens in breakpoints[-MOST_BREAKPOINTS:] if tokens >= SHORTEST_CACHED}
    read = max((tokens for key, tokens in searched if key in cache), default=0)
    cached = max([read, *breakpoints.values()])
    bill = Bill(input=prefix[1] - cached + uncacheable, cache_write=cached - read, cache_read=read)
    return bill, list(breakpoints)


def unmarked(body):
    """A request to OpenAI as it would be with no breakpoint, and with its system prompt as `instructions`."""
    items = []
    for item in body["input"]:
        if "role" in item:
            item = {"role": item["role"], "content": "".join(part["text"] for part in _as_blocks(item["content"]))}
        items.append(item)
    plain = {name: value for name, value in body.items() if name != "prompt_cache_options"}
    return plain | {"instructions": items[0]["content"], "input": items[1:]}


def _usage(api, bill):
    if api == "messages":
        return {
            "input_tokens": bill.input,
            "cache_creation_input_tokens": bill.cache_write,
            "cache_read_input_tokens": bill.cache_read,
            "output_tokens": bill.output,
        }
    sent, received = ("input", "output") if api == "responses" else ("prompt", "completion")
    return {
        f"{sent}_tokens": bill.input + bill.cache_write + bill.cache_read,
        f"{sent}_tokens_details": {"cached_tokens": bill.cache_read, "cache_write_tokens": bill.cache_write},
        f"{received}_tokens": bill.output,
        "total_tokens": bill.tokens,
    }


class BillingServer(LoopbackServer):
    """Answers with `brain` after `latency` seconds. What a request stores can be read only once it is answered."""

    def __init__(self, brain=None, latency=0.0):
        super().__init__()
        self.url = f"{self.origin}/v1"
        self.brain, self.latency = brain, latency
        # Whether to bill each request to OpenAI as if it had no breakpoint.
        self.ignores_marks = False
        self._lock = threading.Lock()
        self._bill, self._cache = Bill(), set()

    def respond(self, method, path, headers, body):
        api = path.partition("?")[0].rpartition("/")[2]
        if method != "POST" or api not in wire.FORMATS:
            return Raw(404, {"error": {"message": "no such route"}})
        with self._lock:
            billed = unmarked(body) if self.ignores_marks else body
            bill, stored = (anthropic_input if api == "messages" else openai_input)(billed, self._cache)
            turn = self.brain(Seen(api, path, headers, body))
        written = turn.text if isinstance(turn, wire.Say) else json.dumps([turn.name, turn.arguments])
        bill += Bill(calls=1, output=len(written) // CHARACTERS_PER_TOKEN)
        reply = {**wire.FORMATS[api](turn, body["model"]), "usage": _usage(api, bill)}
        time.sleep(self.latency)
        with self._lock:
            self._bill += bill
            self._cache.update(stored)
        return Raw(200, reply)

    def take(self):
        """The bill since the last call. Empties the cache too, as the minutes between two commands would."""
        with self._lock:
            bill, self._bill, self._cache = self._bill, Bill(), set()
        return bill
