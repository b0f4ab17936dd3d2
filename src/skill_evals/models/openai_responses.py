"""OpenAI's Responses API."""

import re
from dataclasses import replace

from skill_evals.domain.errors import OutageError
from skill_evals.models.access import bearer
from skill_evals.models.chat import (
    CachePoint,
    Chat,
    Json,
    Message,
    Reply,
    Tool,
    ToolCall,
    no_answer,
    only_set,
    parse_arguments,
)
from skill_evals.models.endpoint import Endpoint
from skill_evals.models.extras import CACHE_WORDS, REASONING_WORDS, SCHEMA_WORDS, Extra
from skill_evals.models.faults import breakdown_in
from skill_evals.models.usage import read_usage
from skill_evals.models.warming import shares_long_prefix
from skill_evals.settings.values import Settings

# The models before GPT-5.6 cache any prefix by themselves, and refuse a breakpoint.
_TAKES_NO_BREAKPOINT = re.compile(r"\b(gpt-([34]|5(\.[0-5])?(?![.\d])|oss)|o[134]\b|codex-mini)", re.IGNORECASE)


class OpenAIResponses:
    """A chat model behind the Responses API."""

    def __init__(self, endpoint: Endpoint, settings: Settings) -> None:
        self._endpoint = endpoint
        self._settings = settings

    def reply(self, chat: Chat) -> Reply:
        settings = self._settings
        body = only_set(
            model=settings.model,
            instructions=chat.system,
            input=_items(chat),
            tools=[_tool(tool) for tool in chat.tools],
            store=False,
            max_output_tokens=settings.max_tokens,
            temperature=settings.temperature,
            top_p=settings.top_p,
            reasoning={"effort": settings.reasoning_effort} if settings.reasoning_effort else None,
        )
        extra = _extra(chat, body)
        # OpenAI always returns the reasoning that the next turn must replay. Azure returns it only on request,
        # and refuses that request for a model that does not reason.
        if settings.base_url and chat.tools and not extra:
            extra = Extra(REASONING_WORDS, body | {"include": ["reasoning.encrypted_content"]}, is_usual=True)
        if _wants_breakpoint(settings.model, chat):
            extra = _with_breakpoint(chat, body, extra)
        return self._endpoint.post("/responses", {}, body, _parse, extra, bearer)


def _extra(chat: Chat, body: Json) -> Extra | None:
    if not chat.reply_schema:
        return None
    text = {"format": {"type": "json_schema", "name": "reply", "strict": True, "schema": chat.reply_schema}}
    return Extra(SCHEMA_WORDS, body | {"text": text})


def _wants_breakpoint(model: str, chat: Chat) -> bool:
    if not chat.cache_points or _TAKES_NO_BREAKPOINT.search(model):
        return False
    # Behind another name may be a model that refuses it, which is worth a call only if something can be cached.
    return model.startswith("gpt-") or shares_long_prefix(chat)


def _with_breakpoint(chat: Chat, body: Json, inner: Extra | None) -> Extra:
    """The request with a breakpoint after each message that another request is likely to read.

    `instructions` can hold none, so the system prompt becomes the first message.
    """
    system: list[Json] = [{"role": "developer", "content": chat.system}] if chat.system else []
    items = system + _items(chat)
    for point in chat.cache_points:
        shared_turns = () if point.turn is None else chat.turns[: point.turn + 1]
        shared_items = len(system) + len(_items(replace(chat, turns=shared_turns)))
        if shared_items and "content" in items[shared_items - 1]:
            items[shared_items - 1] = _marked(items[shared_items - 1], point.characters)
    fields = {name: value for name, value in (inner.body if inner else body).items() if name != "instructions"}
    # Otherwise OpenAI writes the whole request to its cache, and charges extra for that.
    if CachePoint(len(chat.turns) - 1) not in chat.cache_points:
        fields["prompt_cache_options"] = {"mode": "explicit"}
    return Extra(CACHE_WORDS, fields | {"input": items}, inner=inner)


def _marked(message: Json, characters: int | None) -> Json:
    """The message with a breakpoint after its first `characters`, or else at its end."""
    shared = message["content"][:characters]
    parts: list[Json] = [{"type": "input_text", "text": shared, "prompt_cache_breakpoint": {"mode": "explicit"}}]
    if rest := message["content"][len(shared) :]:
        parts.append({"type": "input_text", "text": rest})
    return message | {"content": parts}


def _items(chat: Chat) -> list[Json]:
    items: list[Json] = []
    for turn in chat.turns:
        if isinstance(turn, Message):
            items.append({"role": turn.role, "content": turn.text})
        elif isinstance(turn, Reply):
            items += turn.wire
        else:
            items += [
                {"type": "function_call_output", "call_id": result.call_id, "output": result.text} for result in turn
            ]
    return items


def _tool(tool: Tool) -> Json:
    return {
        "type": "function",
        "name": tool.name,
        "description": tool.description,
        "parameters": tool.schema,
        # Strict mode refuses a schema with an optional parameter.
        "strict": tool.own_schema is None,
    }


def _parse(body: Json) -> Reply:
    status = body.get("status") or "completed"
    if status not in ("completed", "incomplete"):
        raise OutageError(f"the response ended as {status}")
    cause = (body.get("incomplete_details") or {}).get("reason") or "max_output_tokens"
    messages = [item for item in body["output"] if item["type"] == "message"]
    answers = [message for message in messages if message.get("phase") != "commentary"]
    parts = answers[-1]["content"] if answers else []
    refusal = "".join(part["refusal"] for part in parts if part["type"] == "refusal")
    if not refusal and status == "incomplete" and cause != "max_output_tokens":
        refusal = str(cause)
    reply = Reply(
        text="".join(part["text"] for part in parts if part["type"] == "output_text"),
        calls=tuple(
            ToolCall(item["call_id"], str(item["name"]), parse_arguments(item["arguments"]))
            for item in body["output"]
            if item["type"] == "function_call"
        ),
        truncated=status == "incomplete",
        refusal=refusal,
        model=str(body.get("model") or ""),
        tokens=read_usage(body.get("usage")),
        wire=body["output"],
        breakdown=breakdown_in(str(cause)) if refusal == cause else None,
    )
    if reply.is_blank and not messages:
        raise no_answer()
    return reply
