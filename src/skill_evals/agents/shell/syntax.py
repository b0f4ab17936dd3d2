"""The parts of a command line."""

from dataclasses import dataclass, field


class ShellError(Exception):
    """A command line cannot go on. The message is for the model."""


@dataclass(frozen=True)
class Text:
    """Characters that stand for themselves."""

    text: str


@dataclass(frozen=True)
class Variable:
    """`$NAME`, or `${NAME:-default}`."""

    name: str
    quoted: bool
    default: "Word" = ()


@dataclass(frozen=True)
class Substitution:
    """`$(…)`, or the same in backticks."""

    script: "CommandList"
    quoted: bool


Part = Text | Variable | Substitution
Word = tuple[Part, ...]


@dataclass
class Redirection:
    """Such as `2>&1`. A here-document's text becomes its `target` once the parser has reached the end of the line."""

    stream: str
    operator: str
    target: Word


@dataclass(frozen=True)
class Call:
    """A program with its arguments, after any `NAME=value`."""

    assignments: list[tuple[str, Word]] = field(default_factory=list)
    words: list[Word] = field(default_factory=list)


@dataclass(frozen=True)
class Group:
    """Commands in braces, or in parentheses, which keep their variables and their folder to themselves."""

    script: "CommandList"
    is_subshell: bool


@dataclass(frozen=True)
class Choice:
    """`if`, with a condition and a body for each branch."""

    branches: list[tuple["CommandList", "CommandList"]]
    otherwise: "CommandList"


@dataclass(frozen=True)
class Loop:
    """`for NAME in WORDS`."""

    name: str
    words: list[Word]
    body: "CommandList"


@dataclass(frozen=True)
class SimpleCommand:
    """One stage of a pipeline."""

    action: Call | Group | Choice | Loop
    redirections: list[Redirection]


@dataclass(frozen=True)
class Pipeline:
    """Commands joined by `|`. `after` is the `&&` or `||` before them, if there is one."""

    commands: list[SimpleCommand]
    after: str = ""
    negated: bool = False


CommandList = list[Pipeline]
