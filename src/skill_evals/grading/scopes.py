"""Narrows an answer to the part that an assertion's `scope` names."""

import re
from dataclasses import replace

from skill_evals.domain.assertion_types import Observation
from skill_evals.domain.suite import AnswerScope

_OPENING_FENCE = re.compile(
    r"^(?P<indent>[ \t]*(?:(?:[-*+]|\d{1,3}[.)]) +)?)(?:(?P<backticks>`{3,})[^`\n]*|(?P<tildes>~{3,})[^~^\n]*)$",
    re.MULTILINE,
)


def narrow(whole: Observation, scope: AnswerScope) -> Observation | None:
    """The part of the answer in a scope, or None when the scope is a code block and the answer has none."""
    if scope == "first_line":
        return _first_line(whole)
    if scope == "code_block":
        return _first_code_block(whole)
    if scope == "all_messages":
        return replace(whole, text="\n".join([*whole.transcript.said, *whole.transcript.earlier_answers, whole.text]))
    return whole


def starts_with_fence(text: str) -> bool:
    """Whether the first line opens a code block."""
    return _OPENING_FENCE.match(text) is not None


def _first_line(whole: Observation) -> Observation:
    line, line_end, _ = whole.text.partition("\n")
    return replace(whole, text=line.rstrip(), cut=whole.cut and not line_end)


def _first_code_block(whole: Observation) -> Observation | None:
    opening = _OPENING_FENCE.search(whole.text)
    if not opening:
        return None
    fence = opening["backticks"] or opening["tildes"]
    # In a list, the whole block is indented as far as its fence.
    indent = len(opening["indent"])
    rest = re.sub(rf"(?m)^[ \t]{{0,{indent}}}", "", whole.text[opening.end() :])
    closing = re.search(rf"(?m)^ {{0,3}}{fence}{fence[0]}*[ \t]*$", rest)
    if not closing:
        return replace(whole, text=rest.strip())
    return replace(whole, text=rest[: closing.start()].strip(), cut=False)
