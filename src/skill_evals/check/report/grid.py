"""The page's grid: a suite's checks by the arms that they ran on."""

from dataclasses import dataclass

from skill_evals.domain.result import FixtureResult, Outcome, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial, majority
from skill_evals.render.wording import NO_FIGURE, noun

_ARMS = ("With the {}", "Without", "Baseline", "Base, repeated", "Head, repeated")


@dataclass(frozen=True)
class GridCell:
    """One check's passes on one arm. `style` is a class of the page."""

    text: str
    style: str


@dataclass(frozen=True)
class Row:
    """One check, with a cell for each arm."""

    check: str
    outcome: Outcome
    cells: list[GridCell]
    note: str


@dataclass(frozen=True)
class Grid:
    """The arms that have trials, and each fixture's rows."""

    arms: list[str]
    groups: list[tuple[FixtureResult, list[Row]]]


_EMPTY = GridCell(NO_FIGURE, "skip")


def grid_of(skill: SkillResult) -> Grid:
    groups = [(fixture, _rows(fixture, noun(skill))) for fixture in skill.fixtures]
    rows = [row for _, group in groups for row in group]
    used = [index for index in range(len(_ARMS)) if any(row.cells[index] != _EMPTY for row in rows)]
    for row in rows:
        row.cells[:] = [row.cells[index] for index in used]
    return Grid([_ARMS[index].format(noun(skill)) for index in used], groups)


def _rows(fixture: FixtureResult, subject: str) -> list[Row]:
    if not fixture.checks:
        without = _score_of(fixture.without_skill)
        scores = [_score_of(fixture.with_skill), without, Score(), fixture.base_trials, fixture.head_trials]
        note = _note(fixture, subject, unaided=without.passed > 0)
        return [Row("the fixture as a whole", fixture.outcome, list(map(_cell, scores)), note)]
    rows = []
    for check in fixture.checks:
        scores = [check.with_skill, check.without_skill, check.record, check.base, check.head]
        note = _note(fixture, subject, unaided=majority(check.without_skill.passed, check.without_skill.total))
        rows.append(Row(check.name, check.outcome, list(map(_cell, scores)), note))
    return rows


def _score_of(trial: Trial | None) -> Score:
    if trial is None or trial.status not in ("pass", "fail"):
        return Score()
    return Score(int(trial.status == "pass"), 1)


def _cell(score: Score) -> GridCell:
    if not score.total:
        return _EMPTY
    if score.passed == score.total:
        return GridCell(f"✓ {score}", "pass")
    if score.passed == 0:
        return GridCell(f"✗ {score}", "fail")
    return GridCell(str(score), "flaky")


def _note(fixture: FixtureResult, subject: str, *, unaided: bool) -> str:
    if not unaided:
        return ""
    if fixture.twins:
        return f"passes with {', '.join(fixture.twins)} in the {subject}'s place"
    return f"passes without the {subject}"
