"""The Protocol that every wire format implements."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

from skill_evals.domain.errors import BreakdownError, OutageError, TrialError
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Breakdown, Tokens

Json = dict[str, Any]


@dataclass(frozen=True)
class Tool:
    """A tool that a model is offered.

    Each of `parameters` is a required string, given with its description. A tool with `own_schema` has that instead.
    """

    name: str
    description: str
    parameters: Mapping[str, str]
    own_schema: Json | None = None

    @property
    def schema(self) -> Json:
        if self.own_schema is not None:
            # OpenAI refuses an object without `properties`.
            return {"properties": {}, **self.own_schema}
        properties = {name: {"type": "string", "description": text} for name, text in self.parameters.items()}
        return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


@dataclass(frozen=True)
class ToolCall:
    """A model's request to use a tool."""

    id: str
    name: str
    # None when the model sent something other than a JSON object.
    arguments: Mapping[str, object] | None


@dataclass(frozen=True)
class ToolResult:
    """What a tool call returned."""

    call_id: str
    text: str
    is_error: bool = False


@dataclass(frozen=True)
class Reply:
    """One turn of a model.

    `wire` is the turn exactly as it arrived: providers sign their reasoning and refuse an edited copy.
    """

    text: str
    calls: tuple[ToolCall, ...] = ()
    truncated: bool = False
    refusal: str = ""
    model: str = ""
    tokens: Tokens = Tokens()
    wire: Any = None
    # Set where `refusal` was a content filter's, or `truncated` the end of the context.
    breakdown: Breakdown | None = None

    @property
    def is_blank(self) -> bool:
        return not (self.text.strip() or self.calls or self.truncated or self.refusal)


@dataclass(frozen=True)
class Message:
    """A turn of plain text that we wrote."""

    role: str
    text: str


Turn = Message | Reply | tuple[ToolResult, ...]


@dataclass(frozen=True)
class CachePoint:
    """The end of a prefix that is expected to be sent again.

    It follows the turn with this index, or its first `characters`. With no turn, it follows the system prompt.
    """

    turn: int | None = None
    characters: int | None = None


@dataclass(frozen=True)
class Chat:
    """A conversation so far, and the tools on offer."""

    system: str
    turns: Sequence[Turn]
    tools: Sequence[Tool] = ()
    # The JSON Schema that the reply should fit, where the provider can enforce one.
    reply_schema: Mapping[str, object] | None = None
    # At most four, in order. The first ends what different fixtures share.
    cache_points: Sequence[CachePoint] = ()


class ChatModel(Protocol):
    """A model that gives the next turn of a conversation."""

    def reply(self, chat: Chat) -> Reply: ...


def parse_arguments(arguments: object) -> Mapping[str, object] | None:
    """A tool call's arguments, from an object or from JSON text. None where they are neither."""
    if isinstance(arguments, str):
        try:
            arguments = json.loads(arguments or "{}")
        except (ValueError, RecursionError):
            return None
    return arguments if isinstance(arguments, dict) else None


def only_set(**parameters: object) -> Json:
    """The parameters that have a value."""
    return {name: value for name, value in parameters.items() if value not in (None, "", [])}


def without_reasoning(text: str) -> str:
    """The answer without the thinking that some servers leave at its start.

    Some templates open the tag in the prompt, so only its end shows.
    """
    thought, closed, answer = text.partition("</think>")
    # After a space or a quote, the tag is something that the answer talks about.
    if closed and "<think>" not in thought and not thought.endswith((" ", "`", "'", '"')):
        return answer
    return re.sub(r"\A\s*<(think|thinking)>.*?(</\1>|\Z)", "", text, flags=re.DOTALL)


def no_answer() -> OutageError:
    """The error for an empty reply. Overloaded servers send one with HTTP 200, and it is no wrong answer."""
    return OutageError("the reply holds no answer")


def refused(reply: Reply) -> TrialError:
    return BreakdownError(reply.breakdown or "refusal", f"the provider refused to answer: {one_line(reply.refusal)}")
