"""The scores of `history`, as a table with a bar for each run."""

from collections.abc import Iterator, Sequence

from click import style

from skill_evals.domain.result import HistoryPoint
from skill_evals.domain.text import plural
from skill_evals.render import wording
from skill_evals.render.terminal_layout import columns, plain

_BAR_WIDTH = 20


def history_lines(suite: str, history: Sequence[HistoryPoint]) -> Iterator[str]:
    yield style(plain(suite), bold=True) + f"  {plural(len(history), 'run')}"
    rows = [["date", "model", "with", "without", "delta", "█ without, ▒ gained with the skill"]]
    for point in history:
        high, low = (round(each.rate * _BAR_WIDTH) if each else 0 for each in (point.with_skill, point.without_skill))
        rows.append(
            [
                plain(point.date) or "undated",
                plain(point.model, 40),
                wording.score(point.with_skill),
                wording.score(point.without_skill),
                "–" if point.delta is None else f"{wording.points(point.delta)} points",
                ("█" * low).ljust(high, "▒").ljust(_BAR_WIDTH, "·"),
            ]
        )
    if history:
        yield from (f"  {line}" for line in columns(rows))
