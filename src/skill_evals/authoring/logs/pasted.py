"""A chat that was copied from a window or a terminal, or typed by hand."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field

from skill_evals.authoring.logs.steps import Answered, Asked, Step

_USERS = ("user", "you", "me", "human")
_AGENTS = ("assistant", "agent", "ai", "bot", "chatgpt", "claude", "claude code", "codex", "copilot", "github copilot")
_NAME = r"(?P<name>\w[\w.-]{0,38}(?:[ \xa0][A-Z]\w{1,20})?)(?: said)?"
# `User: text`, `**User:** text`, `**User**: text` and `You said:`.
_LABEL = re.compile(rf"(?P<bold>\*\*|){_NAME}(?:[ \xa0]?[:\uff1a](?P=bold)|(?P=bold):)(?P<text>.*)")
# `## User`, with or without an emoji, and `**User**`.
_HEADING = re.compile(rf"(?:#{{1,6}} |\*\*)\W{{0,4}}{_NAME}[:*\s]*$(?P<text>)")
# The signs with which the agent programs begin a message on the screen.
_SIGN = re.compile("(?:(?P<user>[>\u276f\u203a])|[\u23fa\u25cf\u2022])[ \xa0](?P<text>.*)")
_FENCE = re.compile(r"\s*(```|~~~)[^`]*$")
_RULE_AT_END = re.compile(r"\n(-{3,}|\*{3,})\Z")


@dataclass
class _Message:
    from_user: bool
    first_line: str
    more_lines: list[str] = field(default_factory=list)

    @property
    def text(self) -> str:
        text = self.first_line.strip() + "\n" + textwrap.dedent("\n".join(self.more_lines))
        return _RULE_AT_END.sub("", text.strip())


def steps(text: str) -> Iterator[Step]:
    """The messages of a chat, or none if nothing shows who speaks. Text above the first message is a title."""
    lines = textwrap.dedent(text).strip().split("\n")
    if lines[0].startswith("```") and lines[-1].startswith("```"):
        lines = lines[1:-1]
    messages = _split(lines, _by_label(lines))
    if not any(message.from_user for message in messages):
        messages = _split(lines, _by_sign)
    for message in messages:
        yield Asked(message.text) if message.from_user else Answered(message.text)


def _split(lines: list[str], opening: Callable[[str], _Message | None]) -> list[_Message]:
    messages: list[_Message] = []
    in_code = False
    for line in lines:
        message = None if in_code else opening(line)
        if message:
            messages.append(message)
        elif messages:
            messages[-1].more_lines.append(line)
        if _FENCE.match(message.first_line if message else line):
            in_code = not in_code
    return messages


def _label(line: str) -> re.Match[str] | None:
    return _LABEL.match(line) or _HEADING.match(line)


def _speaker(label: re.Match[str]) -> str:
    return " ".join(label["name"].lower().split())


def _by_label(lines: list[str]) -> Callable[[str], _Message | None]:
    labels = [label for label in map(_label, lines) if label]
    known = [label for label in labels if _speaker(label) in (*_USERS, *_AGENTS)]
    # Where the speakers have capitals, `user: root` is a line of a message.
    has_capitals = bool(known) and not known[0]["name"].islower()
    own_name = ""
    # VS Code puts the account's name before the user's messages.
    if known and _speaker(known[0]) in _AGENTS and _speaker(labels[0]) not in _AGENTS:
        own_name = labels[0]["name"]

    def opening(line: str) -> _Message | None:
        label = _label(line)
        if label is None:
            return None
        if label["name"] == own_name:
            return _Message(from_user=True, first_line=label["text"])
        if _speaker(label) not in (*_USERS, *_AGENTS) or (has_capitals and label["name"].islower()):
            return None
        return _Message(from_user=_speaker(label) in _USERS, first_line=label["text"])

    return opening


def _by_sign(line: str) -> _Message | None:
    sign = _SIGN.match(line)
    return _Message(from_user=bool(sign["user"]), first_line=sign["text"]) if sign else None
