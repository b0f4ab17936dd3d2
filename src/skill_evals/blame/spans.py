"""Where two versions of a text differ, in pieces no larger than a paragraph."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import pairwise, product, zip_longest
from typing import NamedTuple

from skill_evals.domain.suite import FRONT_MATTER

_FENCE = re.compile(r"[ \t]*(`{3,}|~{3,})")
_KEY = re.compile(r"[\w-]+:")
# Past these sizes, exact matching takes too long.
_MOST_LINES_MATCHED_EXACTLY = 2000
_MOST_PAIRS_COMPARED = 400
BYTE_ORDER_MARK = "\ufeff"


class Span(NamedTuple):
    """Lines of the base, and those of the head that took their place. Either may be empty."""

    base: range
    head: range


def changed_spans(base: Sequence[str], head: Sequence[str]) -> Iterator[Span]:
    """In order. The lines keep their ends, and any of the spans can be reverted without the others."""
    is_long = max(len(base), len(head)) > _MOST_LINES_MATCHED_EXACTLY
    base_starts, head_starts = _paragraph_starts(base), _paragraph_starts(head)
    for tag, base_from, base_to, head_from, head_to in SequenceMatcher(None, base, head, is_long).get_opcodes():
        if tag == "equal":
            continue
        old = _paragraphs(base, range(base_from, base_to), base_starts)
        new = _paragraphs(head, range(head_from, head_to), head_starts)
        for removed, added in _paired(old, new):
            span = Span(range(base_from, base_from + len(removed)), range(head_from, head_from + len(added)))
            base_from, head_from = span.base.stop, span.head.stop
            yield span


def _paragraph_starts(lines: Sequence[str]) -> set[int]:
    """Each key of the front matter is a paragraph. A block of code stays whole, and a heading with what follows."""
    front_matter = FRONT_MATTER.match("".join(lines).removeprefix(BYTE_ORDER_MARK))
    body_starts = front_matter[0].count("\n") if front_matter else 0
    starts = {number for number in range(body_starts) if _KEY.match(lines[number])}
    fence, last_text = "", ""
    for number, line in enumerate(lines[body_starts:], body_starts):
        if not line.strip():
            continue
        if not fence and not lines[number - 1].strip() and not last_text.startswith("#"):
            starts.add(number)
        if (mark := _FENCE.match(line)) and mark[1].startswith(fence):
            fence = "" if fence else mark[1]
        last_text = line
    return starts


Paragraph = Sequence[str]


def _paragraphs(lines: Sequence[str], changed: range, starts: set[int]) -> list[Paragraph]:
    if not changed:
        return []
    first_text = next((number for number in changed if lines[number].strip()), changed.stop)
    cuts = [changed.start, *(number for number in changed if number in starts and number > first_text), changed.stop]
    return [lines[start:stop] for start, stop in pairwise(cuts)]


def _paired(old: list[Paragraph], new: list[Paragraph]) -> list[tuple[Paragraph, Paragraph]]:
    """Each paragraph beside the one that it replaced, or beside nothing."""
    if not old or not new:
        return list(zip_longest(old, new, fillvalue=()))
    left, right = _surest_pair(old, new)
    before, after = _paired(old[:left], new[:right]), _paired(old[left + 1 :], new[right + 1 :])
    return [*before, (old[left], new[right]), *after]


def _surest_pair(old: list[Paragraph], new: list[Paragraph]) -> tuple[int, int]:
    # A line with a byte-order mark has to stay the first, and one with no end the last.
    if old[0][0].startswith(BYTE_ORDER_MARK):
        return 0, 0
    if not (old[-1][-1].endswith("\n") and new[-1][-1].endswith("\n")):
        return len(old) - 1, len(new) - 1
    if len(old) * len(new) > _MOST_PAIRS_COMPARED:
        return len(old) // 2, len(new) // 2
    return max(product(range(len(old)), range(len(new))), key=lambda pair: _likeness(old[pair[0]], new[pair[1]]))


def _likeness(one: Paragraph, other: Paragraph) -> float:
    words, other_words = set("".join(one).split()), set("".join(other).split())
    return len(words & other_words) / max(len(words | other_words), 1)
