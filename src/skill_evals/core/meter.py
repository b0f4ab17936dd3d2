"""Counts calls, enforces the budget and tells every worker when to stop."""

import threading

from skill_evals.core.errors import HaltError
from skill_evals.core.transcript import Tokens


class Meter:
    """The calls and tokens that a run has spent, shared by all its workers.

    `halt` is what stopped the run, or else the first thing that halted some of its suites.
    """

    def __init__(self, max_calls: int | None = None) -> None:
        self.calls = 0
        self.tokens = Tokens()
        self.halt: HaltError | None = None
        self._max_calls = max_calls
        self._stopped = threading.Event()
        self._lock = threading.RLock()

    def start_call(self) -> None:
        """Count one call. Raises HaltError if the run has stopped or its budget is spent."""
        with self._lock:
            self.check()
            if self._max_calls is not None and self.calls >= self._max_calls:
                spent = HaltError(
                    f"the budget of {self._max_calls} calls is spent. Raise max-calls and run again; "
                    "answers in the cache are not paid for twice"
                )
                self.stop(spent)
                raise spent
            self.calls += 1

    def add(self, tokens: Tokens) -> None:
        with self._lock:
            self.tokens += tokens

    def stop(self, reason: HaltError) -> None:
        """Stop the run. The first reason is kept."""
        with self._lock:
            if not self.stopped:
                self.halt = reason
                self._stopped.set()

    def note(self, reason: HaltError) -> None:
        """Keep the reason why some suites halted. The others go on."""
        with self._lock:
            self.halt = self.halt or reason

    @property
    def stopped(self) -> bool:
        """Whether the whole run has stopped."""
        return self._stopped.is_set()

    def check(self) -> None:
        """Raise HaltError if the run has stopped."""
        if self.stopped:
            raise HaltError(str(self.halt))

    def sleep(self, seconds: float) -> None:
        """Wait, but raise HaltError as soon as the run stops."""
        self._stopped.wait(seconds)
        self.check()
