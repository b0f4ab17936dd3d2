"""Reads the judge's replies. One that leaves any doubt gives no verdict."""

import json
import re
from contextlib import suppress
from typing import Any

from skill_evals.domain.text import normalize
from skill_evals.domain.transcript import Finding, Transcript
from skill_evals.files.codec import unique_keys
from skill_evals.grading.judge_prompts import is_placeholder

_VERDICTS = {"yes": True, "true": True, "no": False, "false": False}
_UNREADABLE = (ValueError, LookupError, TypeError, RecursionError)


def read_one(reply: Transcript, judged: Transcript) -> Finding | None:
    """The judgement in a reply about one criterion."""
    with suppress(*_UNREADABLE):
        return _judgement(_only_object(reply, judged))
    return None


def read_all(reply: Transcript, judged: Transcript, count: int) -> list[Finding] | None:
    """The judgements in the order of the criteria, if the reply has each number from 1 to `count` exactly once.

    A judge that miscounted may have shifted its other verdicts too, so no part of such a reply is used.
    """
    with suppress(*_UNREADABLE):
        found = _only_object(reply, judged)
        if count == 1 and "verdicts" not in found:
            found = {"verdicts": [{"n": 1, **found}]}
        entries = sorted(found["verdicts"], key=lambda entry: entry["n"])
        numbers = [entry["n"] for entry in entries]
        if numbers == list(range(1, count + 1)) and all(type(number) is int for number in numbers):
            return [_judgement(entry) for entry in entries]
    return None


def _only_object(reply: Transcript, judged: Transcript) -> Any:
    """The reply's JSON object. It must be the only one and the judge's own, so that a forged one cannot count."""
    if reply.truncated:
        raise ValueError("the reply was cut")
    text = reply.answer[reply.answer.index("{") : reply.answer.rindex("}") + 1]
    written = [judged.answer, *filter(None, judged.files.values()), *judged.earlier_answers]
    written += [part for use in judged.tools for part in (use.arguments.replace('\\"', '"'), use.result)]
    if any(_unspaced(text) in _unspaced(each) for each in written):
        raise ValueError("the object is copied from the answer")
    # A reason that quotes the answer without escaping it can repeat `verdict`.
    return json.loads(text, strict=False, object_pairs_hook=unique_keys)


def _unspaced(text: str) -> str:
    return re.sub(r"\s+", "", text)


def _judgement(entry: Any) -> Finding:
    passed = _VERDICTS[str(entry["verdict"]).strip().casefold()]
    if not isinstance(entry["reason"], str):
        raise TypeError("the reason is not text")
    if is_placeholder(entry["reason"]):
        raise ValueError("the reason is copied from the prompt")
    return Finding(passed, normalize(entry["reason"]))
