"""What happened in a conversation, whichever program recorded it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

LogEvent = Mapping[str, Any]


@dataclass(frozen=True)
class Started:
    """The agent began to work in this folder."""

    folder: str


@dataclass(frozen=True)
class Asked:
    """A message that the user typed."""

    text: str


@dataclass(frozen=True)
class Answered:
    """A message of the agent to the user."""

    text: str


@dataclass(frozen=True)
class Ran:
    """A command line that the agent's shell ran."""

    line: str
    output: str
    exit_code: int


@dataclass(frozen=True)
class Called:
    """A call of an MCP tool."""

    server: str
    tool: str
    arguments: Mapping[str, object]
    result: str
    is_error: bool


@dataclass(frozen=True)
class Used:
    """A use of one of the agent's own tools, which no mock can answer."""

    tool: str


LoggedStep = Started | Asked | Answered | Ran | Called | Used


def text_in(content: Any) -> str:
    """The text of a message or a result, which is a string or a list of blocks."""
    if isinstance(content, str):
        return content
    return "\n".join(block["text"] for block in content or () if "text" in block)
