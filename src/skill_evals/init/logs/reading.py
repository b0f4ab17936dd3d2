"""Finds the format of a conversation's file, and reads it."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import IO

from skill_evals.domain import limits
from skill_evals.domain.errors import Problems, bad_input
from skill_evals.files.encoding import decode_text
from skill_evals.init.logs import claude_code, codex, copilot, pasted
from skill_evals.init.logs.steps import Asked, LogEvent, LoggedStep

_PROGRAMS = (claude_code, codex, copilot)
# A fence or a comment above a log does not make it a chat.
_JSON = re.compile(r'\s*((```|//|# ).*\n)?(\[\s*)?\{\s*"')
_PASTE_FIX = "paste the chat into a text file, and begin each message with `User:` or `Assistant:`"


@dataclass(frozen=True)
class _Line:
    number: int
    event: LogEvent


def read_conversation(stream: IO[bytes], file: str, problems: Problems) -> list[LoggedStep]:
    """The steps of a session log or a pasted chat. Raises InputError unless the user says something in it."""
    data = stream.read(limits.LOG_BYTES + 1)
    if len(data) > limits.LOG_BYTES:
        message = f"the file is larger than the limit of {limits.LOG_BYTES // limits.MIB} MiB"
        raise bad_input(file, 0, message, "keep only its first lines, up to where the conversation went wrong")
    text = decode_text(data, file, problems)
    steps = _from_log(list(_lines(text, file, problems)), file) if _JSON.match(text) else list(pasted.steps(text))
    if not any(isinstance(step, Asked) and step.text.strip() for step in steps):
        raise bad_input(file, 1, "no message of the user was found", _PASTE_FIX)
    return steps


def _lines(text: str, file: str, problems: Problems) -> Iterator[_Line]:
    lines = text.rstrip().split("\n")
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            event = json.loads(line)
        except (ValueError, RecursionError):
            event = None
        if isinstance(event, dict):
            yield _Line(number, event)
        elif number > 1 and number == len(lines):
            message = "the last line is cut off, and was left out"
            problems.warn(file, number, message, "if it matters, end the session before you copy its log")
        else:
            fix = f"give the log as the agent wrote it, with one object on each line, or {_PASTE_FIX}"
            raise bad_input(file, number, "the line is not one JSON object", fix)


def _from_log(lines: list[_Line], file: str) -> list[LoggedStep]:
    program = next((each for line in lines for each in _PROGRAMS if each.recognises(line.event)), None)
    if program is None:
        raise bad_input(file, 1, "this is not a session log of Copilot CLI, Claude Code or Codex", _PASTE_FIX)
    number = 0

    def events() -> Iterator[LogEvent]:
        nonlocal number
        for line in lines:
            number = line.number
            yield line.event

    try:
        return list(program.steps(events()))
    except (LookupError, TypeError, AttributeError, ValueError, OverflowError):
        message = "the event has a shape that this release does not know"
        raise bad_input(file, number, message, f"delete the line, or {_PASTE_FIX}") from None
