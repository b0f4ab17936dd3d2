"""Tries again after a temporary error."""

import random
from collections.abc import Callable
from dataclasses import dataclass
from typing import TypeVar

from skill_evals.domain.errors import HaltError, OutageError
from skill_evals.models.faults import RateLimitError
from skill_evals.models.meter import Meter
from skill_evals.models.throttle import Throttle

T = TypeVar("T")
_LONGEST_WAIT = 120.0
_MOST_ATTEMPTS = 60


def _backoff(attempt: int, longest: float) -> float:
    return min(0.5 * 2.0 ** (attempt - 1), longest) * random.uniform(0.75, 1)


def _rate_limit_pause(attempt: int, asked: float | None) -> float:
    if asked is None:
        return _backoff(attempt, 30)
    # `retry-after: 0`, again and again, would use up every attempt within one window of the limit.
    return max(asked, _backoff(attempt, 10) / 10)


@dataclass(frozen=True)
class Retrier:
    """Repeats a request after an outage, and has more patience with rate limits."""

    throttle: Throttle
    meter: Meter
    retries: int

    def call(self, attempt: Callable[[], T]) -> T:
        """The first attempt that succeeds. Each counts as a call, so the budget is a true bound on requests."""
        outages = rate_limits = attempts = 0
        successes = self.throttle.successes
        while True:
            attempts += 1
            pause = 0.0
            with self.throttle.slot() as started:
                self.meter.start_call()
                try:
                    result = attempt()
                except OutageError as error:
                    if error.wait is not None and error.wait > _LONGEST_WAIT:
                        raise HaltError(f"the provider asks to wait {error.wait:.0f} s ({error}). Try later") from None
                    if isinstance(error, RateLimitError):
                        # While others get through, the key is slow and not dead, so patience starts anew.
                        if self.throttle.successes > successes:
                            rate_limits = 0
                        rate_limits += 1
                        successes = self.throttle.successes
                        self.throttle.limited(started, _rate_limit_pause(rate_limits, error.wait))
                    else:
                        outages += 1
                        pause = _backoff(outages, 8) if error.wait is None else error.wait
                    if outages > self.retries or rate_limits > 2 * self.retries or attempts >= _MOST_ATTEMPTS:
                        raise OutageError(f"{error} (attempts: {attempts})") from None
                else:
                    self.throttle.succeeded()
                    return result
            self.meter.sleep(pause)
