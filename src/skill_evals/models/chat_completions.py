"""Chat completions, as Gemini, OpenRouter, Ollama, vLLM and llama.cpp serve them."""

import re

from skill_evals.core.errors import OutageError
from skill_evals.core.text import one_line
from skill_evals.models.chat import (
    Chat,
    Json,
    Message,
    Reply,
    ToolCall,
    no_answer,
    only_set,
    parse_arguments,
    read_tokens,
    without_reasoning,
)
from skill_evals.models.endpoint import Endpoint
from skill_evals.settings.values import Settings

# Servers have their own words for a good end, so only the bad ones are known.
_BROKEN_OFF = re.compile("error|abort|insufficient|fail|time_?out|cancel|overload|malformed", re.IGNORECASE)
_FILTERED = re.compile("content_filter|safety|recitation|prohibited|blocklist|spii", re.IGNORECASE)


class ChatCompletions:
    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._settings = settings

    def reply(self, chat: Chat) -> Reply:
        messages: list[Json] = [{"role": "system", "content": chat.system}] if chat.system else []
        for turn in chat.turns:
            if isinstance(turn, Message):
                messages.append({"role": turn.role, "content": turn.text})
            elif isinstance(turn, Reply):
                messages.append(turn.wire)
            else:
                messages += [{"role": "tool", "tool_call_id": each.call_id, "content": each.text} for each in turn]
        settings = self._settings
        functions = [
            {"name": tool.name, "description": tool.description, "parameters": tool.schema} for tool in chat.tools
        ]
        body = only_set(
            model=settings.model,
            messages=messages,
            tools=[{"type": "function", "function": function} for function in functions],
            # Not max_completion_tokens, which Ollama ignores.
            max_tokens=settings.max_tokens,
            temperature=settings.temperature,
            top_p=settings.top_p,
            reasoning_effort=settings.reasoning_effort,
        )
        headers = {"Authorization": f"Bearer {self._endpoint.key}"} if self._endpoint.key else {}
        return self._endpoint.post("/chat/completions", headers, body, _parse)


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
        calls=tuple(
            ToolCall(
                call.get("id", ""), str(call["function"]["name"]), parse_arguments(call["function"].get("arguments"))
            )
            for call in message.get("tool_calls") or ()
        ),
        truncated=finish == "length",
        refusal=str(message.get("refusal") or (finish if _FILTERED.search(str(finish)) else "")),
        model=str(body.get("model") or ""),
        tokens=read_tokens(body.get("usage"), ["prompt_tokens"], "completion_tokens"),
        wire=message,
    )
    if reply.is_blank and (message.get("content") is None or not finish):
        raise no_answer()
    # Some servers give no finish reason at all. A null one, with no token counted, is a stream that broke.
    if choice.get("finish_reason", "") is None and not (reply.calls or reply.refusal or reply.tokens.output):
        raise OutageError("the answer was never finished")
    return reply
