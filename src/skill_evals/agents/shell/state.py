"""What a command runs with: its streams, its folder and its variables."""

import io
import posixpath
from dataclasses import dataclass, field, replace

from skill_evals.agents.shell.files import ROOT, Files
from skill_evals.agents.shell.syntax import ShellError
from skill_evals.domain import limits


def check_size(characters: int) -> None:
    if characters > limits.ANSWER_CHARACTERS:
        raise ShellError(f"a text is longer than the limit of {limits.ANSWER_CHARACTERS:,} characters")


class Output(io.StringIO):
    """A stream that cannot fill the memory."""

    def write(self, text: str) -> int:
        check_size(self.tell() + len(text))
        return super().write(text)


@dataclass(frozen=True)
class Streams:
    """Standard input, output and error."""

    input: str
    output: Output
    errors: Output


@dataclass
class State:
    """What one command leaves to the next. A subshell works on a copy."""

    files: Files
    folder: str = ROOT
    variables: dict[str, str] = field(default_factory=lambda: {"HOME": "/home/dev", "TMPDIR": "/tmp"})
    exit_code: int = 0
    # `set -e` and `set -o pipefail`.
    stops_on_failure: bool = False
    fails_with_any_stage: bool = False

    def copy(self) -> "State":
        return replace(self, variables=dict(self.variables))

    def locate(self, path: str) -> str:
        located = posixpath.normpath(posixpath.join(self.folder, path))
        check_size(len(located))
        return located

    def value_of(self, name: str) -> str:
        return {"?": str(self.exit_code), "PWD": self.folder}.get(name) or self.variables.get(name, "")

    def read(self, path: str) -> str:
        try:
            return self.files.text(self.locate(path))
        except ValueError as error:
            raise ValueError(f"{path}: {error}") from None


class Exit(Exception):
    """Ends a shell or a subshell with an exit code."""

    def __init__(self, code: int) -> None:
        self.code = code
