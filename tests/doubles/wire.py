"""Scripted turns in the three wire formats, whole or as event streams."""

import json
from dataclasses import dataclass, field
from itertools import count

_ids = count(1)
INPUT_TOKENS, OUTPUT_TOKENS = 100, 10


@dataclass
class Say:
    text: str
    truncated: bool = False
    refusal: bool = False


@dataclass
class Call:
    name: str
    arguments: dict = field(default_factory=dict)
    # The Responses format can group tools, as Codex does with those of an MCP server.
    namespace: str = ""
    # What the model says beside the call. Only the chat format sends it.
    text: str | None = None


def chat(turn, model):
    message = {"role": "assistant", "content": None}
    if isinstance(turn, Call):
        call = {
            "id": f"call_{next(_ids)}",
            "type": "function",
            "function": {"name": turn.name, "arguments": json.dumps(turn.arguments)},
        }
        message["content"] = turn.text
        message["tool_calls"], finish = [call], "tool_calls"
    else:
        message["refusal" if turn.refusal else "content"] = turn.text
        finish = "length" if turn.truncated else "stop"
    return {
        "id": f"chatcmpl-{next(_ids)}",
        "object": "chat.completion",
        "created": 1,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": finish}],
        "usage": {
            "prompt_tokens": INPUT_TOKENS,
            "completion_tokens": OUTPUT_TOKENS,
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def _message_item(text, phase, refusal=False):
    part = {"type": "refusal", "refusal": text} if refusal else {"type": "output_text", "text": text, "annotations": []}
    item = {"type": "message", "id": f"msg_{next(_ids)}", "role": "assistant", "status": "completed"}
    return {**item, "phase": phase, "content": [part]}


def responses(turn, model):
    output = [
        {"type": "reasoning", "id": f"rs_{next(_ids)}", "summary": [], "encrypted_content": "sealed"},
        _message_item("Let me think.", "commentary"),
    ]
    if isinstance(turn, Call):
        call = {"type": "function_call", "id": f"fc_{next(_ids)}", "call_id": f"call_{next(_ids)}"}
        if turn.namespace:
            call["namespace"] = turn.namespace
        output.append({**call, "name": turn.name, "arguments": json.dumps(turn.arguments)})
    else:
        output.append(_message_item(turn.text, "final_answer", turn.refusal))
    truncated = isinstance(turn, Say) and turn.truncated
    return {
        "id": f"resp_{next(_ids)}",
        "object": "response",
        "created_at": 1,
        "model": model,
        "status": "incomplete" if truncated else "completed",
        "incomplete_details": {"reason": "max_output_tokens"} if truncated else None,
        "error": None,
        "output": output,
        "parallel_tool_calls": True,
        "tool_choice": "auto",
        "tools": [],
        "usage": {
            "input_tokens": INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": 0, "cache_write_tokens": 0},
            "output_tokens": OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": INPUT_TOKENS + OUTPUT_TOKENS,
        },
    }


def messages(turn, model):
    content = [{"type": "thinking", "thinking": "Let me think.", "signature": f"sealed{next(_ids)}"}]
    if isinstance(turn, Call):
        content.append({"type": "tool_use", "id": f"toolu_{next(_ids)}", "name": turn.name, "input": turn.arguments})
        stop = "tool_use"
    else:
        content.append({"type": "text", "text": turn.text})
        stop = "refusal" if turn.refusal else "max_tokens" if turn.truncated else "end_turn"
    return {
        "id": f"msg_{next(_ids)}",
        "type": "message",
        "role": "assistant",
        "model": model,
        "content": content,
        "stop_reason": stop,
        "stop_sequence": None,
        "usage": {"input_tokens": INPUT_TOKENS - 40, "cache_read_input_tokens": 40, "output_tokens": OUTPUT_TOKENS},
    }


def _chat_events(whole):
    choice = whole["choices"][0]
    delta = dict(choice["message"])
    if "tool_calls" in delta:
        delta["tool_calls"] = [{"index": 0, **delta["tool_calls"][0]}]
    chunk = {**whole, "object": "chat.completion.chunk"}
    yield {**chunk, "usage": None, "choices": [{"index": 0, "delta": delta, "finish_reason": None}]}
    yield {**chunk, "choices": [{"index": 0, "delta": {}, "finish_reason": choice["finish_reason"]}]}


def _responses_events(whole):
    yield {
        "type": "response.created",
        "sequence_number": 0,
        "response": {**whole, "output": [], "status": "in_progress"},
    }
    for index, item in enumerate(whole["output"]):
        yield {"type": "response.output_item.done", "sequence_number": index + 1, "output_index": index, "item": item}
    yield {"type": f"response.{whole['status']}", "sequence_number": 9, "response": whole}


def _messages_events(whole):
    yield {"type": "message_start", "message": {**whole, "content": [], "stop_reason": None}}
    block = whole["content"][-1]
    if block["type"] == "text":
        empty, delta = {**block, "text": ""}, {"type": "text_delta", "text": block["text"]}
    else:
        empty, delta = {**block, "input": {}}, {"type": "input_json_delta", "partial_json": json.dumps(block["input"])}
    yield {"type": "content_block_start", "index": 0, "content_block": empty}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": whole["stop_reason"]}, "usage": whole["usage"]}
    yield {"type": "message_stop"}


FORMATS = {"completions": chat, "responses": responses, "messages": messages}
EVENTS = {"completions": _chat_events, "responses": _responses_events, "messages": _messages_events}


def stream(api, whole):
    lines = [
        (f"event: {event['type']}\n" if "type" in event else "") + f"data: {json.dumps(event)}\n\n"
        for event in EVENTS[api](whole)
    ]
    return "".join(lines) + ("data: [DONE]\n\n" if api == "completions" else "")
