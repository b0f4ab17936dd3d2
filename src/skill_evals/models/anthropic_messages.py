"""Anthropic's Messages API."""

from skill_evals.core.errors import OutageError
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
from skill_evals.models.usage import read_usage
from skill_evals.settings.values import Settings

_VERSION = "2026-10-21"
# The current version refuses sampling parameters on every model.
_VERSION_WITH_SAMPLING = "2023-06-01"
_DEFAULT_MAX_TOKENS = 16_000
INPUT_TOKENS = ("input_tokens", "cache_creation_input_tokens", "cache_read_input_tokens")
_OVERFLOW = "model_context_window_exceeded"
_CUT = ("max_tokens", _OVERFLOW)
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
        headers = {
            "x-api-key": self._endpoint.key,
            "anthropic-version": _VERSION_WITH_SAMPLING if sampling else _VERSION,
        }
        path = "/messages" if self._endpoint.url.path.endswith("/v1") else "/v1/messages"
        return self._endpoint.post(path, headers, body, lambda reply: _parse(reply, chat))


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
