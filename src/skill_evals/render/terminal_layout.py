"""What the terminal text of all commands shares: safe lines, colours, columns and wrapping."""

import re
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate

from click import style, unstyle

from skill_evals.domain.result import FixtureResult
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Trial
from skill_evals.render import conversations
from skill_evals.render.escaping import defuse

COLOURS = {"pass": "green", "fail": "red", "error": "yellow", "not_evaluated": "yellow"}
_GAP = "  "
# A word with the spaces before it. A command between backticks is one word, and so is a path with a space in it.
_WORD = re.compile(r"\s*(?:(?<!`)`[^`\s][^`]*`|/(?:[\w-]+ ){1,3}(?=[\w-]+/[\w.-]*[A-Za-z])|\S)+")


def plain(text: str, limit: int = 2000) -> str:
    return defuse(one_line(text, limit))


def coloured(text: str, status: str) -> str:
    return style(text, fg=COLOURS[status]) if status in COLOURS else text


class Unbroken(str):
    """A line that the user will copy, and that is therefore never wrapped."""


def _cells(text: str) -> int:
    """How many columns of a terminal the text takes."""
    text = unstyle(text)
    if text.isascii():
        return len(text)
    from rich.cells import cell_len

    return cell_len(text)


def wrapped(text: str, width: int | None) -> str:
    """The text with each long line broken at spaces. A word that is longer than a line stays whole."""
    if width is None:
        return text
    return "\n".join(part for line in text.split("\n") for part in _parts(line, width))


def _parts(line: str, width: int) -> Iterator[str]:
    if _cells(line) <= width:
        yield line
        return
    bare = unstyle(line)
    indent = " " * (len(bare) - len(bare.lstrip()) + 2)
    part = ""
    for word in _WORD.findall(line):
        if unstyle(part).strip() and _cells(part + word) > width:
            yield part
            part = indent + word.lstrip()
        else:
            part += word
    yield part


def aligned(
    rows: Sequence[Sequence[str]], width: int | None, *, indent: int = 0, to_the_right: Collection[int] = ()
) -> list[str]:
    """The text of each row of a table, header first. A name that leaves its figures no room gets a line of its own."""
    widths = _widths(rows)
    if width:
        room = width - indent - sum(len(_GAP) + column for column in widths[1:])
        widths[0] = max(min(widths[0], room), _cells(rows[0][0]))
    lines = []
    for name, *figures in rows:
        line = " " * indent + name
        if _cells(name) > widths[0]:
            line += "\n" + " " * (indent + widths[0])
        else:
            line += " " * (widths[0] - _cells(name))
        for index, figure in enumerate(figures, 1):
            padding = " " * (widths[index] - _cells(figure))
            line += _GAP + (padding + figure if index in to_the_right else figure + padding)
        lines.append(line.rstrip())
    return [style(lines[0], dim=True), *lines[1:]]


def _widths(rows: Sequence[Sequence[str]]) -> list[int]:
    return [max(map(_cells, column)) for column in zip(*rows, strict=True)]


def columns(rows: Sequence[Sequence[str]], width: int | None, *, indent: int = 0) -> list[str]:
    """A table, header first. The columns that do not fit go on in another table below, under the same names."""
    if width is None:
        return aligned(rows, width, indent=indent)
    name_width, *widths = _widths(rows)
    room = width - indent - min(name_width, width // 2)
    ends = accumulate(len(_GAP) + column for column in widths)
    kept = 1 + max(sum(end <= room for end in ends), 1)
    lines = aligned([row[:kept] for row in rows], width, indent=indent)
    if kept <= len(widths):
        lines += columns([[row[0], *row[kept:]] for row in rows], width, indent=indent)
    return lines


def indented(text: str, depth: int) -> Iterator[str]:
    for line in defuse(text).split("\n"):
        yield " " * depth + line


def short_answer(fixture: FixtureResult, trial: Trial, label: str = "answer") -> str:
    answer = conversations.answer_to_show(fixture, trial.transcript)
    return style(f"    {label}{conversations.turn_label(fixture)}: {plain(answer, 300) or '(empty)'}", dim=True)
