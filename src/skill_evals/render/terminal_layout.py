"""What the terminal text of all commands shares: safe lines, colours and columns."""

from collections.abc import Iterator, Sequence

from click import style, unstyle

from skill_evals.domain.result import FixtureResult
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Trial
from skill_evals.render import conversations
from skill_evals.render.escaping import defuse

COLOURS = {"pass": "green", "fail": "red", "error": "yellow", "not_evaluated": "yellow"}


def plain(text: str, limit: int = 2000) -> str:
    return defuse(one_line(text, limit))


def coloured(text: str, status: str) -> str:
    return style(text, fg=COLOURS[status]) if status in COLOURS else text


def columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - len(unstyle(cell))) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
    return [style(lines[0], dim=True), *lines[1:]]


def indented(text: str, depth: int) -> Iterator[str]:
    for line in defuse(text).split("\n"):
        yield " " * depth + line


def short_answer(fixture: FixtureResult, trial: Trial, label: str = "answer") -> str:
    answer = conversations.answer_to_show(fixture, trial.transcript)
    return style(f"    {label}{conversations.turn_label(fixture)}: {plain(answer, 300) or '(empty)'}", dim=True)
