"""Tells what only one task expects from what the subject should teach, so that no edit can paste an answer."""

import re
from collections import Counter
from collections.abc import Sequence

from skill_evals.domain.suite import Assertion, Fixture, Subject

LITERAL_TYPES = ("contains", "starts_with", "ends_with", "equals", "file_contains")
PATTERN_TYPES = ("matches", "file_matches")
# The words of a criterion or a pattern that hold a figure, such as a ticket's number.
_FIGURE = re.compile(r"[\w-]*\d{3}[\w-]*")
_PLAIN_PATTERN = re.compile(r"\^?((?:[^\\.^$*+?()\[\]{}|]|\\\W)+)\$?")


def quotes(text: str, passage: str) -> bool:
    """Whether the text holds the passage's words in a row, whatever their case and punctuation."""
    words, wanted = (" ".join(re.findall(r"\w+", each.casefold())) for each in (text, passage))
    # Scripts without spaces have no words to keep whole.
    return bool(wanted) and re.search(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])", words) is not None


def values_of(check: Assertion) -> list[str]:
    """The passages that a check expects an answer to hold."""
    value = str(check.value)
    if check.type in LITERAL_TYPES:
        return [value]
    if check.type in PATTERN_TYPES and (plain := _PLAIN_PATTERN.fullmatch(re.sub(r"\\b", "", value))):
        return [plain[1].replace("\\", "")]
    if check.type in (*PATTERN_TYPES, "judge"):
        return [*_FIGURE.findall(value), *filter(None, [check.expected])]
    return []


def expected_values(subject: Subject, fixtures: Sequence[Fixture]) -> list[str]:
    """The values that belong to a task: its prompt gives them, or no other fixture expects them.

    One that several fixtures expect unprompted is a convention, and so is one that the subject already states.
    """
    askers, prompted = Counter[str](), set()
    for fixture in {each.digest: each for each in fixtures}.values():
        for value in dict.fromkeys(value for check in fixture.assertions for value in values_of(check)):
            askers[value] += 1
            if quotes(" ".join(fixture.turns), value):
                prompted.add(value)
    own = [value for value, count in askers.items() if count == 1 or value in prompted]
    return [value for value in own if not quotes(subject.text, value)]
