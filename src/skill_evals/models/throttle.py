"""One back-off for all workers that share an endpoint."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skill_evals.core.meter import Meter

_POLL_SECONDS = 0.2
# Workers that start together get their replies together, and then queue for the interpreter in every round.
_STAGGER_SECONDS = 0.002


class Throttle:
    """A rate limit pauses everyone and halves the concurrency; successes win it back one slot at a time."""

    def __init__(self, concurrency: int, meter: Meter, clock: Callable[[], float]) -> None:
        self.successes = 0
        self._most = self._allowed = float(concurrency)
        self._active = 0
        self._to_stagger = concurrency - 1
        self._resume_at = self._lowered_at = clock()
        self._meter = meter
        self._clock = clock
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[float]:
        """Yields the time at which the request may start."""
        with self._changed:
            while (pause := self._resume_at - self._clock()) > 0 or self._active >= int(self._allowed):
                self._meter.check()
                self._changed.wait(min(pause, _POLL_SECONDS) if pause > 0 else _POLL_SECONDS)
            self._active += 1
            if self._to_stagger:
                self._to_stagger -= 1
                self._resume_at = self._clock() + _STAGGER_SECONDS
        try:
            yield self._clock()
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify(2)

    def succeeded(self) -> None:
        with self._changed:
            self.successes += 1
            self._allowed = min(self._most, self._allowed + 0.25 / self._allowed)

    def limited(self, started: float, pause: float) -> None:
        with self._changed:
            now = self._clock()
            self._resume_at = max(self._resume_at, now + pause)
            # Requests that were already in flight report the same limit, not a new one.
            if started >= self._lowered_at:
                self._allowed = max(1.0, self._allowed / 2)
                self._lowered_at = now
