"""The use case `history`: the scores of a suite's committed reports over time."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict

from click import style

from skill_evals.domain.errors import Problems
from skill_evals.domain.result import HistoryPoint
from skill_evals.domain.text import plural
from skill_evals.engine.project import Project
from skill_evals.engine.ready.validation import check_repository
from skill_evals.render import wording
from skill_evals.render.escaping import json_for_a_log
from skill_evals.render.terminal_layout import columns, plain
from skill_evals.store.results import Results

_CELLS, _CELLS_IF_NARROW, _NARROW = 20, 10, 80


def histories(project: Project, skills: tuple[str, ...]) -> Iterator[tuple[str, list[HistoryPoint]]]:
    """Each suite's name with its history. After the last, it raises for the reports that could not be read."""
    problems = Problems()
    check_repository(project.head, problems)
    problems.raise_errors()
    for suite in project.head.select(skills):
        results = Results(project.tree, suite, project.settings.profile)
        results.check(problems)
        yield suite.name, results.history()
    problems.raise_errors()


def dump_history(histories: Iterable[tuple[str, Sequence[HistoryPoint]]]) -> str:
    """Each suite's name with its runs."""
    skills = [{"name": name, "runs": [asdict(point) for point in points]} for name, points in histories]
    return json_for_a_log({"skills": skills})


def history_lines(suite: str, history: Sequence[HistoryPoint], width: int | None) -> Iterator[str]:
    yield style(plain(suite), bold=True) + f"  {plural(len(history), 'run')}"
    cells = _CELLS_IF_NARROW if width and width < _NARROW else _CELLS
    rows = [["date and model", "with", "without", "delta", ""]]
    for point in history:
        high, low = (round(each.rate * cells) if each else 0 for each in (point.with_skill, point.without_skill))
        rows.append(
            [
                f"{plain(point.date) or 'undated':10}  {plain(point.model, 40)}",
                wording.score(point.with_skill),
                wording.score(point.without_skill),
                wording.NO_FIGURE if point.delta is None else f"{wording.points(point.delta)} points",
                ("█" * low).ljust(high, "▒").ljust(cells, "·"),
            ]
        )
    if history:
        yield from columns(rows, width, indent=2)
        yield style("  █ without, ▒ gained with the skill", dim=True)
