"""What a command gets from the machine. Nothing below the CLI reads the environment or the date itself."""

import time
from collections.abc import Mapping
from contextlib import ExitStack
from datetime import UTC, datetime
from functools import cached_property

from skill_evals.agents.processes import Processes
from skill_evals.cli.console import Console
from skill_evals.cli.person import TerminalPerson
from skill_evals.engine.event import Event
from skill_evals.github.event import read_event
from skill_evals.github.inputs import read_input
from skill_evals.redaction.redactor import Redactor
from skill_evals.settings.providers import SECRET_VARIABLES

SECRET_INPUTS = ("api-key", "judge-api-key", "github-token")


class Host:
    """The real machine: its environment, date, clock, child processes and console."""

    clock = staticmethod(time.monotonic)
    sleep = staticmethod(time.sleep)

    def __init__(self, environ: Mapping[str, str]) -> None:
        self.environ = environ
        secrets = [environ.get(name, "") for name in SECRET_VARIABLES]
        self.redact = Redactor([*secrets, *(read_input(environ, name) for name in SECRET_INPUTS)])
        self.console = Console(
            self.redact, self.clock, colour=not environ.get("NO_COLOR"), columns=environ.get("COLUMNS", "")
        )
        self.person = TerminalPerson(self.console)
        self.processes = Processes()
        self.today = datetime.now(UTC).date().isoformat()
        self.cleanup = ExitStack()
        self.cleanup.callback(self.processes.close)

    @cached_property
    def event(self) -> Event:
        return read_event(self.environ)

    def close(self) -> None:
        self.console.end_progress()
        self.cleanup.close()
