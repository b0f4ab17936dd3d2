"""What a use case gets from whoever runs it."""

from collections.abc import Mapping
from contextlib import ExitStack
from typing import Protocol

from skill_evals.agents.manual import Person
from skill_evals.agents.processes import Processes
from skill_evals.domain.facts import Fact
from skill_evals.engine.event import Event
from skill_evals.redaction.redactor import Redactor


class Listener(Protocol):
    """Hears what a use case does, as it goes."""

    def tell(self, fact: Fact) -> None: ...

    def expect(self, trials: int) -> None:
        """This many more trials are about to be paid for."""

    def advance(self, label: Fact) -> None:
        """One of them has ended."""


class Machine(Protocol):
    """The environment, the date and the child processes. Nothing below the CLI reads them itself."""

    environ: Mapping[str, str]
    redact: Redactor
    processes: Processes
    today: str
    cleanup: ExitStack

    @property
    def console(self) -> Listener: ...

    @property
    def person(self) -> Person: ...

    @property
    def event(self) -> Event: ...

    def clock(self) -> float: ...
