"""Where two versions of a text differ, in pieces no larger than a paragraph."""

import os
import re
from collections.abc import Iterator, Sequence
from itertools import pairwise, product, zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

from skill_evals.domain.markdown import Outline
from skill_evals.domain.suite import FRONT_MATTER
from skill_evals.files.git import Git, GitError

_HUNK_HEADER = re.compile(rb"^@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@", re.MULTILINE)
_KEY = re.compile(r"[\w-]+:")
# Past this size, exact matching takes too long.
_MOST_PAIRS_COMPARED = 400
BYTE_ORDER_MARK = "\ufeff"


class Span(NamedTuple):
    """Lines of the base, and those of the head that took their place. Either may be empty."""

    base: range
    head: range


def changed_spans(base: Sequence[str], head: Sequence[str]) -> Iterator[Span]:
    """In order. The lines keep their ends, and any of the spans can be reverted without the others."""
    if base == head:
        return
    base_starts, head_starts = _paragraph_starts(base), _paragraph_starts(head)
    for changed in _diff(base, head):
        base_from, head_from = changed.base.start, changed.head.start
        old, new = _paragraphs(base, changed.base, base_starts), _paragraphs(head, changed.head, head_starts)
        for removed, added in _paired(old, new):
            span = Span(range(base_from, base_from + len(removed)), range(head_from, head_from + len(added)))
            base_from, head_from = span.base.stop, span.head.stop
            yield span


def _diff(base: Sequence[str], head: Sequence[str]) -> list[Span]:
    """The hunks that git finds between two versions that differ. The user's settings for git play no part."""
    with TemporaryDirectory() as folder:
        for name, lines in (("base", base), ("head", head)):
            # Escaped, since a line may hold a line break or lack one.
            Path(folder, name).write_text("".join(f"{line!a}\n" for line in lines))
        git = Git(Path(folder), {"PATH": os.environ.get("PATH", os.defpath), "GIT_CONFIG_NOSYSTEM": "1"})
        patch, _ = git.start("--git-dir=none", "diff", "--no-index", "--unified=0", "base", "head").communicate()
    if not patch:
        raise GitError("git could not compare two versions of a file")
    return [Span(_lines(*header[:2]), _lines(*header[2:])) for header in _HUNK_HEADER.findall(patch)]


def _lines(first: bytes, count: bytes) -> range:
    """One side of a hunk's header. Git leaves out a count of 1, and names an empty side by the line before it."""
    length = int(count or 1)
    start = int(first) - 1 if length else int(first)
    return range(start, start + length)


def _paragraph_starts(lines: Sequence[str]) -> set[int]:
    """Each key of the front matter is a paragraph. A block of code stays whole, and a heading with what follows."""
    front_matter = FRONT_MATTER.match("".join(lines).removeprefix(BYTE_ORDER_MARK))
    body_starts = front_matter[0].count("\n") if front_matter else 0
    starts = {number for number in range(body_starts) if _KEY.match(lines[number])}
    outline = Outline(lines, body_starts)
    fences = [block for block in outline.blocks if block.kind == "fence"]
    in_code = {number for fence in fences for number in range(fence.start + 1, fence.end)}
    headings = outline.lines_of("heading")
    filled = [number for number in range(body_starts, len(lines)) if lines[number].strip()]
    for previous, number in pairwise([-1, *filled]):
        if not lines[number - 1].strip() and number not in in_code and previous not in headings:
            starts.add(number)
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
