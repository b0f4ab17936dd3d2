"""Tells what only one task expects from what the subject should teach, so that no edit can paste an answer."""

import re
from collections import Counter
from collections.abc import Sequence

from skill_evals.domain.suite import Assertion, Fixture, Subject

LITERAL_TYPES = ("contains", "starts_with", "ends_with", "equals", "file_contains")
PATTERN_TYPES = ("matches", "file_matches")
# The words of a criterion or a pattern that hold a figure, such as a ticket's number.
_FIGURE = re.compile(r"[\w-]*\d{3}[\w-]*")
_STRETCH = 10
_PLAIN_PATTERN = re.compile(r"\^?((?:[^\\.^$*+?()\[\]{}|]|\\\W)+)\$?")


def _words(text: str) -> list[str]:
    return re.findall(r"\w+", text.casefold())


def quotes(text: str, passage: str) -> bool:
    """Whether the text holds the passage's words in a row, whatever their case and punctuation."""
    words, wanted = (" ".join(_words(each)) for each in (text, passage))
    # Scripts without spaces have no words to keep whole.
    return bool(wanted) and re.search(rf"(?<![a-z0-9]){re.escape(wanted)}(?![a-z0-9])", words) is not None


def stretches(text: str) -> set[tuple[str, ...]]:
    """Each row of words in the text that is too long to turn up elsewhere by chance."""
    words = _words(text)
    return {tuple(words[start : start + _STRETCH]) for start in range(len(words) - _STRETCH + 1)}


def own_stretches(subject: Subject, passages: Sequence[str]) -> set[tuple[str, ...]]:
    """Those that only one passage holds, and the subject does not."""
    holders = Counter(stretch for passage in set(passages) for stretch in stretches(passage))
    return {stretch for stretch, count in holders.items() if count == 1} - stretches(subject.text)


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
