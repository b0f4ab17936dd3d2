"""All output passes here, so that no key and no workflow command gets out."""

import io
import sys
from collections.abc import Iterable
from typing import TYPE_CHECKING

import click

from skill_evals.domain.errors import HaltError, InputError, Problem
from skill_evals.domain.facts import Fact
from skill_evals.domain.text import one_line
from skill_evals.redaction.redactor import Redactor
from skill_evals.render.escaping import break_commands, defuse
from skill_evals.render.sentences import describe_problem, say

if TYPE_CHECKING:
    import rich.progress

# A log gets a line for each trial of a small run, and about this many for a large one.
_LOG_LINES = 50


class Console:
    """Results go to standard output; progress and problems to standard error."""

    def __init__(self, redact: Redactor, *, colour: bool) -> None:
        self._redact = redact
        self._colour = None if colour else False
        self._bar: rich.progress.Progress | None = None
        self._expected = self._done = 0
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                stream.reconfigure(errors="replace")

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
        self._write(break_commands("\n".join(lines)))

    def verbatim(self, text: str) -> None:
        """For text with an escaping of its own: JSON, and our workflow commands."""
        self._write(text)

    def note(self, text: str) -> None:
        self._write(defuse(text), to_errors=True)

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

    def advance(self, label: Fact, status: str) -> None:
        text = say(label)
        self._done += 1
        if self._bar:
            self._bar.update(self._bar.task_ids[0], completed=self._done, description=defuse(one_line(text, 60)))
        elif self._done % max(1, self._expected // _LOG_LINES) == 0:
            self.note(f"[{self._done}/{self._expected}] {one_line(text)}: {status}")

    def end_progress(self) -> None:
        if self._bar:
            self._bar.stop()
            self._bar = None
