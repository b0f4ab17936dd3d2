"""Keeps trouble to the suites that it concerns."""

import threading
from collections import Counter

from skill_evals.domain.errors import HaltError, OutageError, TrialError
from skill_evals.models.meter import Meter

_ERRORS_IN_A_ROW = 8
# A model at an endpoint. A suite is known by its name.
Service = tuple[str, ...]


class Halts:
    """The services and the suites that get no more calls. Only the meter stops a whole run."""

    def __init__(self, meter: Meter) -> None:
        self._meter = meter
        self._reasons: dict[Service | str, str] = {}
        self._errors_in_a_row: Counter[Service | str] = Counter()
        self._lock = threading.Lock()

    def check(self, service: Service, suite: str) -> None:
        """Raise HaltError if the run, this service or this suite has halted."""
        self._meter.check()
        if reason := self._reasons.get(service) or self._reasons.get(suite):
            raise HaltError(reason)

    def halt(self, error: HaltError, suite: str) -> None:
        """Halt the suite that met this error, and the service that it came from."""
        with self._lock:
            self._halt(suite, error)
            self._halt(error.service, error)

    def count_answer(self, service: Service, suite: str) -> None:
        with self._lock:
            self._errors_in_a_row[service] = self._errors_in_a_row[suite] = 0

    def count_error(self, error: TrialError, service: Service, suite: str) -> None:
        """An outage counts against the service. Any other error may be the suite's own doing."""
        blamed = service if isinstance(error, OutageError) else suite
        with self._lock:
            self._errors_in_a_row[blamed] += 1
            if self._errors_in_a_row[blamed] >= _ERRORS_IN_A_ROW:
                self._halt(blamed, HaltError(f"{_ERRORS_IN_A_ROW} trials in a row got no answer. The last: {error}"))

    def _halt(self, blamed: Service | str, error: HaltError) -> None:
        if blamed:
            self._reasons.setdefault(blamed, str(error))
            self._meter.note(error)
