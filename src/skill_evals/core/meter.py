"""Counts calls, enforces the budget and tells every worker when to stop."""

import threading

from skill_evals.core.errors import HaltError
from skill_evals.core.transcript import Tokens


class Meter:
    def __init__(self, max_calls: int | None = None) -> None:
        self.calls = 0
        self.tokens = Tokens()
        self.halt: HaltError | None = None
        self._max_calls = max_calls
        self._stopped = threading.Event()
        self._lock = threading.Lock()

    def start_call(self) -> None:
        with self._lock:
            self.check()
            if self._max_calls is not None and self.calls >= self._max_calls:
                raise HaltError(
                    f"the budget of {self._max_calls} calls is spent. Raise max-calls and run again; "
                    "answers in the cache are not paid for twice"
                )
            self.calls += 1

    def add(self, tokens: Tokens) -> None:
        with self._lock:
            self.tokens += tokens

    def stop(self, reason: HaltError) -> None:
        """The first reason is kept."""
        with self._lock:
            self.halt = self.halt or reason
        self._stopped.set()

    def check(self) -> None:
        if self.halt:
            raise HaltError(str(self.halt))

    def sleep(self, seconds: float) -> None:
        self._stopped.wait(seconds)
        self.check()
