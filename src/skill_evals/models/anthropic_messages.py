"""Anthropic's Messages API."""

from skill_evals.domain.errors import OutageError
from skill_evals.models.access import bearer
from skill_evals.models.chat import (
    Chat,
    Json,
    Message,
    Reply,
    Tool,
    ToolCall,
    ToolResult,
    no_answer,
    only_set,
    parse_arguments,
)
from skill_evals.models.endpoint import Endpoint
from skill_evals.models.extras import CACHE_WORDS, SCHEMA_WORDS, Extra
from skill_evals.models.usage import read_usage
from skill_evals.settings.values import Settings

_VERSION = "2026-10-21"
# The current version refuses sampling parameters on every model, and the clouds refuse it for their older models.
_FIRST_VERSION = "2023-06-01"
_DEFAULT_MAX_TOKENS = 16_000
_OVERFLOW = "model_context_window_exceeded"
_CUT = ("max_tokens", "schema_enforcement_failed", _OVERFLOW)
_FINISHED = ("end_turn", "tool_use", "stop_sequence", "refusal", *_CUT)


class AnthropicMessages:
    """A chat model behind the Messages API."""

    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._settings = settings

    def reply(self, chat: Chat) -> Reply:
        settings = self._settings
        sampling = only_set(temperature=settings.temperature, top_p=settings.top_p)
        body = only_set(
            model=settings.model,
            max_tokens=settings.max_tokens or _DEFAULT_MAX_TOKENS,
            system=chat.system,
            messages=_messages(chat),
            tools=[_tool(tool) for tool in chat.tools],
            output_config={"effort": settings.reasoning_effort} if settings.reasoning_effort else None,
            **sampling,
        )
        headers = {"anthropic-version": _FIRST_VERSION if sampling or settings.base_url else _VERSION}
        authorize = bearer if self._endpoint.access.is_token else _api_key
        path = "/messages" if self._endpoint.url.path.endswith("/v1") else "/v1/messages"
        return self._endpoint.post(
            path, headers, body, lambda reply: _parse(reply, chat), _extra(chat, body), authorize
        )


def _api_key(key: str) -> dict[str, str]:
    return {"x-api-key": key}


def _extra(chat: Chat, body: Json) -> Extra | None:
    if chat.reply_schema:
        output = body.get("output_config", {}) | {"format": {"type": "json_schema", "schema": chat.reply_schema}}
        return Extra(SCHEMA_WORDS, body | {"output_config": output})
    if chat.cache_points:
        return Extra(CACHE_WORDS, _with_breakpoints(chat, body))
    return None


def _with_breakpoints(chat: Chat, body: Json) -> Json:
    """The body with a mark at each cache point. The top-level field would mark only the end, which differs."""
    marked = body | {"messages": list(body["messages"])}
    for point in chat.cache_points:
        if point.turn is None:
            marked["system"] = _marked(chat.system, None)
        else:
            message = body["messages"][point.turn]
            marked["messages"][point.turn] = message | {"content": _marked(message["content"], point.characters)}
    return marked


def _marked(content: str | list[Json], characters: int | None) -> list[Json]:
    """The content as blocks, with a breakpoint at its end or after its first `characters`."""
    mark = {"cache_control": {"type": "ephemeral"}}
    if not isinstance(content, str):
        return [*content[:-1], content[-1] | mark]
    blocks: list[Json] = [{"type": "text", "text": content[:characters], **mark}]
    if characters:
        blocks.append({"type": "text", "text": content[characters:]})
    return blocks


def _messages(chat: Chat) -> list[Json]:
    messages: list[Json] = []
    for turn in chat.turns:
        if isinstance(turn, Message):
            messages.append({"role": turn.role, "content": turn.text})
        elif isinstance(turn, Reply):
            messages.append({"role": "assistant", "content": turn.wire})
        else:
            messages.append({"role": "user", "content": [_tool_result(result) for result in turn]})
    return messages


def _tool(tool: Tool) -> Json:
    return {"name": tool.name, "description": tool.description, "input_schema": tool.schema}


def _tool_result(result: ToolResult) -> Json:
    return {"type": "tool_result", "tool_use_id": result.call_id, "content": result.text, "is_error": result.is_error}


def _parse(body: Json, chat: Chat) -> Reply:
    stop, blocks = body["stop_reason"], body["content"]
    if stop not in _FINISHED:
        raise OutageError(f"the turn ended with stop reason {stop}")
    # Only after a tool's result is a turn with no content the model's own choice.
    if stop == "end_turn" and not blocks and isinstance(chat.turns[-1], Message):
        raise no_answer()
    if stop == "tool_use" and not any(block["type"] == "tool_use" for block in blocks):
        raise OutageError("the reply announces a tool call and holds none")
    return Reply(
        text="".join(block["text"] for block in blocks if block["type"] == "text"),
        calls=tuple(
            ToolCall(block["id"], str(block["name"]), parse_arguments(block["input"]))
            for block in blocks
            if block["type"] == "tool_use"
        ),
        truncated=stop in _CUT,
        refusal="stop reason refusal" if stop == "refusal" else "",
        model=str(body.get("model") or ""),
        tokens=read_usage(body.get("usage")),
        wire=blocks,
        breakdown="overflow" if stop == _OVERFLOW else None,
    )
