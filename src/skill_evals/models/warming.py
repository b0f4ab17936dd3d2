"""Lets one request put a shared prefix into the provider's cache before the others that start with it go."""

import threading
from collections.abc import Callable

from skill_evals.domain.text import digest
from skill_evals.models.chat import Chat, ChatModel, Message, Reply
from skill_evals.models.meter import Meter

# About 1,024 tokens. The vendors cache no shorter prefix.
_SHORTEST_CHARACTERS = 4000
# A prefix is cached once it has been read, which a long answer does not delay.
LONGEST_WAIT = 10.0
_POLL_SECONDS = 0.2


class Prefixes:
    """The prefixes that one model at one endpoint was sent in this run."""

    def __init__(self, meter: Meter, clock: Callable[[], float]) -> None:
        self._meter = meter
        self._clock = clock
        # For each prefix: the end of its first request, and the time after which nobody waits for that.
        self._first: dict[str, tuple[threading.Event, float]] = {}

    def send(self, prefix: str, request: Callable[[], Reply]) -> Reply:
        """Makes the request: at once if it is the first with this prefix, else when the first has ended or is late."""
        own = threading.Event()
        ended, deadline = self._first.setdefault(prefix, (own, self._clock() + LONGEST_WAIT))
        while ended is not own and self._clock() < deadline and not ended.wait(_POLL_SECONDS):
            self._meter.check()
        try:
            return request()
        finally:
            own.set()


class WarmingModel:
    """A chat model whose requests take turns where that saves paying for a long prefix several times."""

    def __init__(self, model: ChatModel, prefixes: Prefixes) -> None:
        self._model = model
        self._prefixes = prefixes

    def reply(self, chat: Chat) -> Reply:
        if not shares_long_prefix(chat):
            return self._model.reply(chat)
        return self._prefixes.send(digest(_shared_texts(chat)), lambda: self._model.reply(chat))


def shares_long_prefix(chat: Chat) -> bool:
    """Whether the chat has enough in common with other trials for a vendor to cache it."""
    return sum(map(len, _shared_texts(chat))) >= _SHORTEST_CHARACTERS


def _shared_texts(chat: Chat) -> list[str]:
    """The chat up to its first cache point, which other trials share."""
    if not chat.cache_points:
        return []
    point = chat.cache_points[0]
    texts = [f"{tool.name} {tool.description} {tool.schema}" for tool in chat.tools] + [chat.system]
    if point.turn is None:
        return texts
    *earlier, last = [turn.text for turn in chat.turns[: point.turn + 1] if isinstance(turn, Message)]
    return [*texts, *earlier, last[: point.characters]]
