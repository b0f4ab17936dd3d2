"""Every way a command can end other than with a verdict."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from enum import IntEnum
from typing import Literal

from skill_evals.domain.transcript import Breakdown


class ExitCode(IntEnum):
    """The exit codes of every command."""

    PASSED = 0
    FAILED = 1
    BAD_INPUT = 2
    NOT_EVALUATED = 3
    BUG = 4
    INTERRUPTED = 130


@dataclass(frozen=True)
class Problem:
    """Something wrong in a file or a setting.

    `line` is 0 where the source has no lines. `setting` names the setting that the problem is about, if there is one.
    """

    file: str
    line: int
    message: str
    fix: str
    severity: Literal["error", "warning"] = "error"
    setting: str = ""
    # With "flag", `file` is the name of a flag that the run lacks or cannot use.
    source: Literal["file", "flag"] = "file"

    @property
    def place(self) -> str:
        return f"{self.file}:{self.line}" if self.line else self.file

    def __str__(self) -> str:
        return f"{self.place}: {self.message}. Fix: {self.fix}"


class Misreading(Problem):
    """A warning that a file may have been read as other text than its author wrote."""


class InputError(Exception):
    """Bad input or settings."""

    def __init__(self, *problems: Problem) -> None:
        super().__init__("\n".join(map(str, problems)))
        self.problems = problems


class WriteError(InputError):
    """A file could not be written."""


def bad_input(file: str, line: int, message: str, fix: str) -> InputError:
    """An InputError with one problem."""
    return InputError(Problem(file, line, message, fix))


class Problems:
    """Collects problems, so that one run lists them all."""

    def __init__(self) -> None:
        self._found: dict[Problem, None] = {}

    def __iter__(self) -> Iterator[Problem]:
        return iter(self._found)

    def extend(self, problems: Iterable[Problem]) -> None:
        self._found.update(dict.fromkeys(problems))

    def extend_as_warnings(self, problems: Iterable[Problem]) -> None:
        """Add problems that must not stop a run, whatever their own severity."""
        self.extend(replace(problem, severity="warning") for problem in problems)

    def error(self, file: str, line: int, message: str, fix: str, *, setting: str = "") -> None:
        self.extend([Problem(file, line, message, fix, setting=setting)])

    def warn(self, file: str, line: int, message: str, fix: str) -> None:
        self.extend([Problem(file, line, message, fix, "warning")])

    @contextmanager
    def collect(self, *, setting: str = "") -> Iterator[None]:
        """Record an InputError raised in the block, as being about `setting` if that is given, and carry on."""
        try:
            yield
        except InputError as error:
            self.extend(replace(problem, setting=setting or problem.setting) for problem in error.problems)

    def raise_errors(self) -> None:
        if errors := [problem for problem in self if problem.severity == "error"]:
            raise InputError(*errors)


class TrialError(Exception):
    """One trial gave no answer that can be graded. It is never a pass or a fail."""


class OutageError(TrialError):
    """A fault of the provider that a later attempt might not meet."""

    # The seconds that the provider asked us to wait, if it did.
    wait: float | None = None


class BreakdownError(TrialError):
    """A run cannot go on because of what the agent was given or did.

    The agent under test turns it into a transcript. From a judge it stays an error.
    """

    def __init__(self, breakdown: Breakdown, message: str) -> None:
        super().__init__(message)
        self.breakdown = breakdown


class SkillDroppedError(TrialError):
    """The agent refused to list the skill, so it had no chance to fire."""


class HaltError(Exception):
    """No further call can succeed: a bad key, a spent quota or budget."""

    # The endpoint and model that it came from, once that is known.
    service: tuple[str, ...] = ()


class MissingKeyError(HaltError):
    """The provider needs a credential and none was given."""


class KeyRefusedError(HaltError):
    """The provider does not accept the key, which may have expired."""


class UnknownModelError(HaltError):
    """The provider does not serve this model."""
