"""All output passes here, so that no key and no workflow command gets out."""

import io
import os
import sys
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, TextIO

import click

from skill_evals.domain.errors import HaltError, InputError, Problem
from skill_evals.domain.facts import Fact
from skill_evals.domain.text import one_line
from skill_evals.redaction.redactor import Redactor
from skill_evals.render.escaping import break_commands, defuse
from skill_evals.render.sentences import describe_problem, say
from skill_evals.render.terminal_layout import Unbroken, wrapped

if TYPE_CHECKING:
    import rich.progress

_SECONDS_BETWEEN_LOG_LINES = 60


class Console:
    """Results go to standard output; progress and problems to standard error.

    Lines are wrapped to `columns`, which is the variable COLUMNS, or else to the terminal. A pipe has no width.
    """

    def __init__(self, redact: Redactor, clock: Callable[[], float], *, colour: bool, columns: str = "") -> None:
        self._clock = clock
        self._columns = int(columns) if columns.isdecimal() else 0
        self._redact = redact
        self._colour = None if colour else False
        self._bar: rich.progress.Progress | None = None
        self._expected = self._done = self._logged = 0
        self._logged_at = 0.0
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")

    @property
    def width(self) -> int | None:
        """The columns that a table on standard output may take."""
        return self._width_of(sys.stdout)

    def _width_of(self, stream: TextIO) -> int | None:
        if self._columns:
            return self._columns
        try:
            return os.get_terminal_size(stream.fileno()).columns or None
        except OSError:
            return None

    def _fitted(self, lines: Iterable[str], stream: TextIO) -> str:
        width = self._width_of(stream)
        # A secret that was wrapped would not be found, and a wrapped line may start with a workflow command.
        fitted = [line if isinstance(line, Unbroken) else wrapped(self._redact(line), width) for line in lines]
        return break_commands("\n".join(fitted))

    def _write(self, text: str, *, to_errors: bool = False) -> None:
        self.end_progress()
        # Whatever becomes of the text, the exit code must still be the verdict.
        try:
            click.echo(self._redact(text), err=to_errors, color=self._colour)
        except BrokenPipeError:
            return  # A reader such as `head` may leave early.
        except OSError as error:
            if not to_errors:
                self.note(f"warning: standard output cannot be written ({error.strerror})")

    def show(self, lines: Iterable[str]) -> None:
        self._write(self._fitted(lines, sys.stdout))

    def verbatim(self, text: str) -> None:
        """For text with an escaping of its own: JSON, and our workflow commands."""
        self._write(text)

    def note(self, text: str) -> None:
        self._write(self._fitted([defuse(text)], sys.stderr), to_errors=True)

    def tell(self, fact: Fact) -> None:
        self.note(say(fact))

    def stopped(self, error: InputError | HaltError) -> None:
        """Says why a command ended without a verdict."""
        if isinstance(error, InputError):
            self.problems(error.problems)
        else:
            self.note(f"Could not evaluate: {error}.")

    def problems(self, problems: Iterable[Problem]) -> None:
        for problem in problems:
            self.note(describe_problem(problem))

    def expect(self, trials: int) -> None:
        self._expected += trials
        if trials and self._bar is None and sys.stderr.isatty():
            from rich import console, progress

            columns = (progress.SpinnerColumn(), progress.BarColumn(), progress.MofNCompleteColumn())
            label = progress.TextColumn("{task.description}", markup=False)
            terminal = console.Console(stderr=True)
            self._bar = progress.Progress(
                *columns, progress.TimeElapsedColumn(), label, console=terminal, transient=True
            )
            self._bar.add_task("")
            self._bar.start()
        if self._bar:
            self._bar.update(self._bar.task_ids[0], total=self._expected)

    def advance(self, label: Fact) -> None:
        self._done += 1
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, description=defuse(one_line(say(label), 60)))
        elif self._is_time_to_log():
            self._logged, self._logged_at = self._done, self._clock()
            self.note(f"[{self._done}/{self._expected}] trials done")

    def _is_time_to_log(self) -> bool:
        """After the first trial, after a round that doubled the count, and often enough to show that the run lives."""
        if not self._logged or (self._done == self._expected and self._done >= 2 * self._logged):
            return True
        return self._clock() - self._logged_at >= _SECONDS_BETWEEN_LOG_LINES

    def end_progress(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
