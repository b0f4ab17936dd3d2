"""One back-off for all workers that share an endpoint."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from skill_evals.models.meter import Meter

_POLL_SECONDS = 0.2


class Throttle:
    """The limit on the requests in flight to one endpoint.

    A rate limit pauses everyone and halves the concurrency; successes win it back one slot at a time.
    """

    def __init__(self, concurrency: int, meter: Meter, clock: Callable[[], float]) -> None:
        self.successes = 0
        self._most = self._allowed = float(concurrency)
        self._active = 0
        self._resume_at = self._lowered_at = clock()
        self._meter = meter
        self._clock = clock
        self._changed = threading.Condition()

    @contextmanager
    def slot(self) -> Iterator[float]:
        """Wait for a free slot and hold it. Yields the time at which the request starts."""
        with self._changed:
            self._wait_for_turn()
            self._active += 1
        try:
            yield self._clock()
        finally:
            with self._changed:
                self._active -= 1
                self._changed.notify(2)

    def _wait_for_turn(self) -> None:
        while True:
            pause = self._resume_at - self._clock()
            if pause <= 0 and self._active < int(self._allowed):
                return
            self._meter.check()
            self._changed.wait(pause if 0 < pause < _POLL_SECONDS else _POLL_SECONDS)

    def succeeded(self) -> None:
        with self._changed:
            self.successes += 1
            self._allowed = min(self._most, self._allowed + 0.25 / self._allowed)

    def limited(self, started: float, pause: float) -> None:
        """Note that a request which began at `started` met a rate limit."""
        with self._changed:
            now = self._clock()
            self._resume_at = max(self._resume_at, now + pause)
            # Requests that were already in flight report the same limit, not a new one.
            if started >= self._lowered_at:
                self._allowed = max(1.0, self._allowed / 2)
                self._lowered_at = now
