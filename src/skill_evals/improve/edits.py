"""Reads the edits in a reply, and refuses those that do more than reword the subject."""

import json
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum

from skill_evals.domain.errors import InputError
from skill_evals.domain.suite import FRONT_MATTER, Fixture, Subject
from skill_evals.domain.text import normalize, one_line, printable
from skill_evals.drafts.replies import objects_in
from skill_evals.improve.expected import own_stretches, quotes, stretches
from skill_evals.improve.method import EDITS
from skill_evals.suites.skill_file import with_text

# The most that a description may hold. No other edit is small if it is longer.
_MOST_CHARACTERS = 1024
_DESCRIPTION = re.compile(r"^description[ \t]*:.*\n(?:\n*[ \t].*\n)*", re.MULTILINE)
# Claude Code runs such a command as it loads the skill.
_COMMAND = re.compile(r"!`[^`]*`?|```![^`]*")


class Refusal(Enum):
    """Why an edit was not tried, as the end of a sentence."""

    COPIES = "copied a fixture's prompt or expected value"
    OVERREACHES = "changed more than the text"
    MISFITS = "did not fit the text"


@dataclass(frozen=True)
class Proposals:
    """The subject as each usable edit leaves it, and how many edits were refused."""

    variants: tuple[Subject, ...]
    refused: Counter[Refusal]


def read_edits(
    subject: Subject, reply: str, fixtures: Sequence[Fixture], expected: Sequence[str], *, of_description: bool
) -> Proposals:
    forbidden = [*expected, *(each.prompt for each in fixtures if not quotes(subject.text, each.prompt))]
    variants: dict[str, Subject] = {}
    refused = Counter[Refusal]()
    key = "description" if of_description else "new"
    for offered in objects_in(reply, key):
        old, new = (normalize(str(part or "")).strip() for part in (offered.get("old"), offered[key]))
        text = _with_description(subject.text, new) if of_description else _with_passage(subject.text, old, new)
        is_small_text = len(new) <= _MOST_CHARACTERS and printable(new) == new
        edited = _edited(subject, text, forbidden) if is_small_text else Refusal.MISFITS
        if isinstance(edited, Refusal):
            refused[edited] += 1
        elif len(variants) < EDITS:
            variants[edited.text] = edited
    return Proposals(tuple(variants.values()), refused)


def _edited(subject: Subject, text: str, forbidden: Sequence[str]) -> Subject | Refusal:
    if text == subject.text:
        return Refusal.MISFITS
    if any(quotes(text, passage) for passage in forbidden) or stretches(text) & own_stretches(subject, forbidden):
        return Refusal.COPIES
    try:
        variant = with_text(subject, text)
    except InputError:
        return Refusal.MISFITS
    return variant if _rights(variant) == _rights(subject) else Refusal.OVERREACHES


def _rights(subject: Subject) -> object:
    """All that an edit must leave alone: the rest of the front matter, the linked files and the commands."""
    keys = {key: value for key, value in subject.front_matter.items() if key != "description"}
    return keys, set(subject.links.files), len(subject.links.refused), _COMMAND.findall(subject.text)


def _with_description(text: str, description: str) -> str:
    line = f"description: {json.dumps(one_line(description, _MOST_CHARACTERS), ensure_ascii=False)}\n"
    front_matter = FRONT_MATTER.match(text)
    if front_matter is None:
        return f"---\n{line}---\n{text}"
    start, end = front_matter.span(2)
    old = _DESCRIPTION.search(text, start, end)
    start, end = old.span() if old else (end, end)
    return text[:start] + line + text[end:]


def _with_passage(text: str, old: str, new: str) -> str:
    """The text unchanged where `old` is not exactly one passage of the body."""
    front_matter = FRONT_MATTER.match(text)
    start = front_matter.end() if front_matter else 0
    if not old.strip("."):
        return text.removesuffix("\n") + f"\n\n{new}\n"
    if text.count(old, start) != 1 or len(old) > _MOST_CHARACTERS:
        return text
    return text[:start] + text[start:].replace(old, new)
