"""A chat that was copied from a window or a terminal, or typed by hand."""

import re
import textwrap
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from skill_evals.init.logs.steps import Answered, Asked, LoggedStep

_USERS = ("user", "you", "me", "human")
_AGENT = re.compile(
    r"(assistant|agent|ai|bot|(chat)?gpt|claude|codex|(github )?copilot|gemini|cursor|grok|deepseek|qwen|llama|mistral)"
    r"([ -](code|cli|chat|agent|assistant|opus|sonnet|haiku|pro|flash|mini|v?\d[\w.]*))*"
)
# Words with which a user begins a line of a message.
_NO_SPEAKER = re.compile(r"(note|error|warning|example|context|input|output|expected|actual|file|step|todo|ps)s?\b.*")
_NAME = r"(?P<name>\w[\w.-]{0,38}(?:[ \xa0][A-Z\d][\w.]{0,20}){0,3})(?: said)?"
_CLOCK = r"(?:\d[\d./-]{4,10},?[ T])?\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AaPp][Mm]|Z|[+-]\d\d:\d\d)?"
_TIME = rf"(?:\[{_CLOCK}\]|\({_CLOCK}\)|{_CLOCK})"
# The time of a message stands before its speaker, or right after.
_TIME_BEFORE = re.compile(rf"^(\*\*|#{{1,6}} |){_TIME}(?: [-–])? ")
_TIME_AFTER = re.compile(rf"^([^:]{{1,50}}?)(?: [-–—])? {_TIME}(?=[:*]|$)")
# A terminal's colours, cursor moves, titles and links.
_ESCAPE_CODE = re.compile(r"\x1b(?:\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\([A-Z])")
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


def steps(text: str) -> Iterator[LoggedStep]:
    """The messages of a chat, or none if nothing shows who speaks. Text above the first message is a title."""
    lines = textwrap.dedent(_ESCAPE_CODE.sub("", text)).strip().split("\n")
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
    line = _TIME_AFTER.sub(r"\1", _TIME_BEFORE.sub(r"\1", line))
    return _LABEL.match(line) or _HEADING.match(line)


def _speaker(label: re.Match[str]) -> str:
    return " ".join(label["name"].lower().split())


def _is_agent(label: re.Match[str]) -> bool:
    return _AGENT.fullmatch(_speaker(label)) is not None


def _other_speaker(labels: list[re.Match[str]]) -> str:
    """The name of an agent that we do not know: the first that stands between every two messages of the user."""
    turns = [index for index, label in enumerate(labels) if _speaker(label) in _USERS]
    gaps = [[label["name"] for label in labels[start + 1 : stop]] for start, stop in pairwise(turns)]
    if not gaps or any(map(_is_agent, labels)):
        return ""
    names = [name for name in gaps[0] if not _NO_SPEAKER.fullmatch(name.lower())]
    return next((name for name in names if all(name in gap for gap in gaps)), "")


def _by_label(lines: list[str]) -> Callable[[str], _Message | None]:
    labels = [label for label in map(_label, lines) if label]
    known = [label for label in labels if _speaker(label) in _USERS or _is_agent(label)]
    other_speaker = _other_speaker(labels)
    # Where the speakers have capitals, `user: root` is a line of a message.
    has_capitals = bool(known) and not known[0]["name"].islower()
    own_name = ""
    # VS Code puts the account's name before the user's messages.
    if known and _is_agent(known[0]) and not _is_agent(labels[0]):
        own_name = labels[0]["name"]

    def opening(line: str) -> _Message | None:
        label = _label(line)
        if label is None:
            return None
        if label["name"] == own_name:
            return _Message(from_user=True, first_line=label["text"])
        is_speaker = _speaker(label) in _USERS or _is_agent(label) or label["name"] == other_speaker
        if not is_speaker or (has_capitals and label["name"].islower()):
            return None
        return _Message(from_user=_speaker(label) in _USERS, first_line=label["text"])

    return opening


def _by_sign(line: str) -> _Message | None:
    sign = _SIGN.match(line)
    return _Message(from_user=bool(sign["user"]), first_line=sign["text"]) if sign else None
