"""What an agent did with one prompt, and how it was graded."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

Status = Literal["pass", "fail", "error", "skip"]


@dataclass(frozen=True)
class Tokens:
    input: int = 0
    output: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(self.input + other.input, self.output + other.output)


@dataclass(frozen=True)
class ToolUse:
    name: str
    arguments: str = ""
    succeeded: bool = True


@dataclass(frozen=True)
class Transcript:
    answer: str = ""
    # None when the agent does not say.
    skills_loaded: tuple[str, ...] | None = None
    tools: tuple[ToolUse, ...] = ()
    tools_unknown: bool = False
    # What the agent changed in its workspace; None is a deleted file.
    files: Mapping[str, str | None] = field(default_factory=dict)
    truncated: bool = False
    # The token cap fell while the agent could still have loaded a skill.
    routing_open: bool = False
    model: str = ""
    tokens: Tokens = Tokens()


@dataclass(frozen=True)
class Judgement:
    passed: bool
    reason: str


@dataclass(frozen=True)
class Sample:
    """One answer as it is stored. It holds no verdict, so that edited assertions can grade it again."""

    transcript: Transcript
    fingerprint: str = ""
    judgements: Mapping[str, Judgement] = field(default_factory=dict)


@dataclass(frozen=True)
class Failure:
    """An assertion that did not pass. `line` is its line in the fixture's file."""

    assertion: str
    reason: str
    line: int = 0
    model_judged: bool = False

    def __str__(self) -> str:
        return f"{self.assertion}{' (model-judged)' if self.model_judged else ''}: {self.reason}"


@dataclass(frozen=True)
class Trial:
    status: Status
    sample: Sample | None = None
    failures: tuple[Failure, ...] = ()
    error: str = ""

    @property
    def reason(self) -> str:
        return self.error or "; ".join(map(str, self.failures))


def majority(passed: int, total: int) -> bool:
    """A tie fails."""
    return 2 * passed > total
