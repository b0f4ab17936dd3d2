"""Finds the headings and paragraphs of Markdown. What stands in a code fence is neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

_FENCE = re.compile(r"[ \t]*(?:(?:[-*+]|\d+[.)])[ \t]+)?(`{3,}(?=[^`]*$)|~{3,})")
_HEADING = re.compile(r" {0,3}(#{1,6})(?:[ \t]|$)")
_UNDERLINE = re.compile(r" {0,3}(=+|-+)[ \t]*$")
_LIST_ITEM = re.compile(r"(?:[-*+]|\d+[.)])[ \t]")
_NOT_A_TITLE = (" ", "\t", ">", "|", "<", "---", "***")


@dataclass(frozen=True)
class Heading:
    """A heading on the lines from `start` up to `end`, counted from 0."""

    title: str
    level: int
    start: int
    end: int


class Outline:
    """The structure of a text's lines, from the line `first` on."""

    def __init__(self, lines: Sequence[str], first: int = 0) -> None:
        self._lines = lines
        self._first = first
        self._fenced: set[int] = set()
        self._fence_openings: set[int] = set()
        self._find_fences()

    def _find_fences(self) -> None:
        fence = ""
        for number in range(self._first, len(self._lines)):
            line = self._lines[number]
            if fence:
                self._fenced.add(number)
                if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                    fence = ""
            elif opening := _FENCE.match(line):
                fence = opening[1]
                self._fence_openings.add(number)

    def headings(self) -> list[Heading]:
        found = (self._heading_at(number) for number in range(self._first, len(self._lines)))
        return [heading for heading in found if heading]

    def _heading_at(self, number: int) -> Heading | None:
        if number in self._fenced or number in self._fence_openings:
            return None
        line = self._lines[number]
        if marks := _HEADING.match(line):
            return Heading(_without_closing_marks(line[marks.end() :]), len(marks[1]), number, number + 1)
        if number + 1 == len(self._lines) or not self._starts_paragraph(number):
            return None
        underline = _UNDERLINE.match(self._lines[number + 1])
        if not underline or line.startswith(_NOT_A_TITLE) or _LIST_ITEM.match(line):
            return None
        level = 1 if underline[1].startswith("=") else 2
        return Heading(line.strip(), level, number, number + 2)

    def _starts_paragraph(self, number: int) -> bool:
        follows_a_gap = number == self._first or not self._lines[number - 1].strip()
        return follows_a_gap and bool(self._lines[number].strip())

    def starts_block(self, number: int) -> bool:
        """Whether a paragraph or an item of a list starts here. Code and indented text belong to what precedes them."""
        line = self._lines[number]
        if number in self._fenced or number in self._fence_openings or line.startswith((" ", "\t")):
            return False
        return self._starts_paragraph(number) or bool(_LIST_ITEM.match(line))


def _without_closing_marks(title: str) -> str:
    title = title.strip()
    bare = title.rstrip("#")
    if not bare or bare[-1] in " \t":
        return bare.strip()
    return title
