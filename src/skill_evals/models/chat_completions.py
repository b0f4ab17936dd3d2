"""Chat completions, as Gemini, OpenRouter, Ollama, vLLM and llama.cpp serve them."""

import re

from skill_evals.domain.errors import OutageError
from skill_evals.domain.text import one_line
from skill_evals.models.access import bearer
from skill_evals.models.chat import (
    Chat,
    Json,
    Message,
    Reply,
    Tool,
    ToolCall,
    no_answer,
    only_set,
    parse_arguments,
    without_reasoning,
)
from skill_evals.models.endpoint import Endpoint
from skill_evals.models.extras import EMPTY_SCHEMA_WORDS, SCHEMA_WORDS, Extra
from skill_evals.models.usage import read_usage
from skill_evals.settings.values import Settings

# Servers have their own words for a good end, so only the bad ones are known.
_BROKEN_OFF = re.compile("error|abort|insufficient|fail|time_?out|cancel|overload|malformed", re.IGNORECASE)
_FILTERED = re.compile("content_filter|safety|recitation|prohibited|blocklist|spii", re.IGNORECASE)


class ChatCompletions:
    """A chat model behind a `/chat/completions` endpoint."""

    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._settings = settings

    def reply(self, chat: Chat) -> Reply:
        settings = self._settings
        body = only_set(
            model=settings.model,
            messages=_messages(chat),
            tools=[_tool(tool) for tool in chat.tools],
            # Not max_completion_tokens, which Ollama ignores.
            max_tokens=settings.max_tokens,
            temperature=settings.temperature,
            top_p=settings.top_p,
            reasoning_effort=settings.reasoning_effort,
        )
        extra = _extra(chat, body)
        # Some servers demand a schema for a tool without parameters, and Gemini has refused an empty one.
        if not extra and not all(tool.schema.get("properties") for tool in chat.tools):
            extra = Extra(EMPTY_SCHEMA_WORDS, body, is_usual=True)
            body = body | {"tools": [_without_empty_schema(tool) for tool in chat.tools]}
        return self._endpoint.post("/chat/completions", {}, body, _parse, extra, bearer)


def _extra(chat: Chat, body: Json) -> Extra | None:
    if not chat.reply_schema:
        return None
    schema = {"name": "reply", "strict": True, "schema": chat.reply_schema}
    return Extra(SCHEMA_WORDS, body | {"response_format": {"type": "json_schema", "json_schema": schema}})


def _messages(chat: Chat) -> list[Json]:
    messages: list[Json] = []
    if chat.system:
        messages.append({"role": "system", "content": chat.system})
    for turn in chat.turns:
        if isinstance(turn, Message):
            messages.append({"role": turn.role, "content": turn.text})
        elif isinstance(turn, Reply):
            messages.append(turn.wire)
        else:
            messages += [{"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in turn]
    return messages


def _tool(tool: Tool) -> Json:
    function = {"name": tool.name, "description": tool.description, "parameters": tool.schema}
    return {"type": "function", "function": function}


def _without_empty_schema(tool: Tool) -> Json:
    written = _tool(tool)
    if not tool.schema.get("properties"):
        del written["function"]["parameters"]
    return written


def _parse(body: Json) -> Reply:
    choice = body["choices"][0]
    message, finish = choice["message"], choice.get("finish_reason")
    if _BROKEN_OFF.search(str(finish)):
        raise OutageError(f"the provider failed while it wrote the answer ({one_line(str(finish), 60)})")
    if finish == "tool_calls" and not message.get("tool_calls"):
        raise OutageError("the reply announces a tool call and holds none")
    content = message.get("content") or ""
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part["type"] == "text")
    reply = Reply(
        text=without_reasoning(content),
        calls=tuple(_tool_call(call) for call in message.get("tool_calls") or ()),
        truncated=finish == "length",
        refusal=_refusal(message, str(finish)),
        model=str(body.get("model") or ""),
        tokens=read_usage(body.get("usage")),
        wire=message,
        breakdown="content_filter" if _FILTERED.search(str(finish)) else None,
    )
    if reply.is_blank and (message.get("content") is None or not finish):
        raise no_answer()
    # Some servers give no finish reason at all. A null one, with no token counted, is a stream that broke.
    has_null_finish = "finish_reason" in choice and finish is None
    if has_null_finish and not (reply.calls or reply.refusal or reply.tokens.output):
        raise OutageError("the answer was never finished")
    return reply


def _tool_call(call: Json) -> ToolCall:
    function = call["function"]
    return ToolCall(call.get("id", ""), str(function["name"]), parse_arguments(function.get("arguments")))


def _refusal(message: Json, finish_reason: str) -> str:
    if message.get("refusal"):
        return str(message["refusal"])
    if _FILTERED.search(finish_reason):
        return finish_reason
    return ""
