"""Checks requests and scripted replies against the types of the official SDKs.

Pydantic would let unknown keys through and check `Iterable` fields only on demand, so requests are walked here.
"""

import collections.abc
import json
import types
import typing
from functools import cache

from anthropic.types import Message, message_create_params
from openai.types.chat import ChatCompletion, completion_create_params
from openai.types.responses import Response, response_create_params
from typing_extensions import get_type_hints, is_typeddict

REQUESTS = {
    "completions": completion_create_params.CompletionCreateParamsNonStreaming,
    "responses": response_create_params.ResponseCreateParamsNonStreaming,
    "messages": message_create_params.MessageCreateParamsNonStreaming,
}
REPLIES = {"completions": ChatCompletion, "responses": Response, "messages": Message}


@cache
def _keys(kind):
    hints = get_type_hints(kind, include_extras=True)
    return hints, {key for key, hint in hints.items() if typing.get_origin(hint) is typing.Required}


def fits(value, kind):
    kind = getattr(kind, "__value__", kind)
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in (object, typing.Any):
        return True
    if origin in (typing.Required, typing.NotRequired, typing.Annotated):
        return fits(value, arguments[0])
    if origin in (typing.Union, types.UnionType):
        return any(fits(value, each) for each in arguments)
    if origin is typing.Literal:
        return value in arguments
    if is_typeddict(kind):
        hints, required = _keys(kind)
        keys_fit = isinstance(value, dict) and required <= value.keys() <= hints.keys()
        return keys_fit and all(fits(item, hints[key]) for key, item in value.items())
    if origin is dict:
        return isinstance(value, dict) and all(fits(item, arguments[1]) for item in value.values())
    if origin and issubclass(origin, collections.abc.Iterable):
        return isinstance(value, list) and all(fits(item, arguments[0]) for item in value)
    return type(value) is kind or (kind is float and type(value) is int)


@cache
def _is_valid_request(api, text):
    """Most tests send the same few requests, many times."""
    return fits(json.loads(text), REQUESTS[api])


def check_exchange(seen):
    body = seen.body
    if seen.headers.get("anthropic-version") == "2023-06-01":
        # The SDK describes the current version, which has dropped these.
        body = {key: value for key, value in body.items() if key not in ("temperature", "top_p")}
    assert _is_valid_request(seen.api, json.dumps(body)), f"not a valid {seen.api} request: {seen.text}"
    if seen.reply:
        REPLIES[seen.api].model_validate(seen.reply)
