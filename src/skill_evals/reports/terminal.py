"""Results as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from click import style, unstyle

from skill_evals.core.result import FixtureResult, HistoryPoint, Result, SkillResult
from skill_evals.core.text import one_line, plural
from skill_evals.core.transcript import Trial
from skill_evals.pipeline.record import Recording
from skill_evals.reports import wording
from skill_evals.reports.escaping import defuse
from skill_evals.reports.sentences import say, threshold

_COLOURS = {"pass": "green", "fail": "red", "error": "yellow", "not_evaluated": "yellow"}
_BAR_WIDTH = 20


def _plain(text: str, limit: int = 2000) -> str:
    return defuse(one_line(text, limit))


def _coloured(text: str, status: str) -> str:
    return style(text, fg=_COLOURS[status]) if status in _COLOURS else text


def _columns(rows: Sequence[Sequence[str]]) -> list[str]:
    widths = [max(len(unstyle(cell)) for cell in column) for column in zip(*rows, strict=True)]
    lines = [
        "  ".join(cell + " " * (width - len(unstyle(cell))) for cell, width in zip(row, widths, strict=True)).rstrip()
        for row in rows
    ]
    return [style(lines[0], dim=True), *lines[1:]]


def _status(answer: Trial | None) -> str:
    return _coloured(answer.status, answer.status) if answer else "skip"


def _explain(answer: Trial, mode: str = "") -> Iterator[str]:
    for reason in [answer.error] if answer.error else map(str, answer.failures):
        yield f"    {mode}{_plain(reason, 700)}"
    if answer.status == "fail":
        yield style(f"    answer: {_plain(answer.transcript.answer, 300) or '(empty)'}", dim=True)


def run_lines(result: Result, modes: Sequence[str], *, narrowed: bool) -> Iterator[str]:
    for skill in result.skills:
        yield style(_plain(skill.label), bold=True) + f"  {_plain(skill.provider)} {_plain(skill.model)}"
        rows = [["fixture", *(mode.replace("_", " ") for mode in modes), ""]]
        for fixture in skill.fixtures:
            judged = "model-judged" if fixture.model_judged else ""
            rows.append([_plain(fixture.name, 60), *(_status(getattr(fixture, mode)) for mode in modes), judged])
        header, *lines = _columns(rows)
        yield f"  {header}"
        for fixture, line in zip(skill.fixtures, lines, strict=True):
            yield f"  {line}"
            first = getattr(fixture, modes[0])
            if first and first.status != "pass":
                yield from _explain(first)
            other = fixture.without_skill
            if other and other is not first and other.error and other.error != (first and first.error):
                yield from _explain(other, "without the skill: ")
        yield from _run_totals(skill, both_modes=len(modes) == 2, narrowed=narrowed)
        yield ""
    yield wording.usage(result) + "."


def _run_totals(skill: SkillResult, *, both_modes: bool, narrowed: bool) -> Iterator[str]:
    if delta := skill.delta:
        yield (
            f"  With the skill {delta.with_skill}, without {delta.without_skill}: "
            f"delta {style(wording.delta_text(delta), bold=True)}, threshold {threshold(skill.min_delta)}."
        )
        if not narrowed and skill.min_delta is not None and delta.value < skill.min_delta:
            line = wording.adoption_line(skill)
            yield f"  That is below the threshold. Improve the skill, or put `{line}` in the suite's fixtures.yml."
    elif both_modes and not (narrowed or skill.unevaluated):
        yield "  No delta: every fixture tests routing alone."
    if lost := [each.name for each in skill.having("failing", "flaky") if each.before]:
        yield "  These passed in the last report, and now fail: " + _plain(wording.names(lost, 10))
    if free := wording.free_passes(skill):
        yield "  These pass without the skill, so they prove nothing about it: " + _plain(wording.names(free, 10))


def unsaved_lines(recording: Recording) -> Iterator[str]:
    """Why `run` wrote no report of some suites."""
    if recording.halt:
        yield f"Could not evaluate: {recording.halt}. No report of an unfinished suite was written."
        return
    for skill in recording.result.skills:
        if skill.unevaluated:
            yield f"{skill.name}: no report was written. {say(skill.unevaluated)}"
    if recording.selection.fixtures:
        yield "No report was written, as --fixture narrowed the run."


def _findings(fixture: FixtureResult) -> Iterator[str]:
    counts = wording.trial_counts(fixture)
    yield f"  {fixture.outcome.replace('_', ' ')}: {_plain(fixture.name)}" + (f" ({counts})" if counts else "")
    if fixture.before and fixture.outcome == "regressed":
        yield style(f"    before: {_plain(fixture.before.transcript.answer, 300)}", dim=True)
    if fixture.with_skill:
        yield from _explain(fixture.with_skill)


def check_lines(result: Result) -> Iterator[str]:
    skills = wording.by_importance(result.skills)
    if skills:
        rows = [["suite", "verdict", "with", "without", "delta", "change from base"]]
        for skill in skills:
            rows.append(
                [
                    _plain(skill.label, 60),
                    _coloured(skill.verdict.replace("_", " "), skill.verdict),
                    wording.with_skill_text(skill),
                    wording.score(skill.delta.without_skill if skill.delta else None),
                    wording.delta_text(skill.delta),
                    wording.change_text(skill),
                ]
            )
        yield from _columns(rows)
    for skill in skills:
        yield ""
        baseline = f"  baseline {_plain(skill.baseline)}" if skill.baseline else ""
        yield style(_plain(skill.label), bold=True) + baseline
        shown = skill.having("regressed", "drifted") or (
            skill.having("flaky", "failing") if skill.verdict == "fail" else []
        )
        for fixture in shown:
            yield from _findings(fixture)
        yield from (f"  {_plain(line)}" for line in (*wording.advice(skill), *wording.remarks(skill)))
    yield ""
    yield from (f"Loosened: {_plain(say(line))}" for line in result.loosened)
    if result.left_out:
        yield _plain(f"Left out, as unchanged from the base: {wording.names(result.left_out, 10)}.")
    if result.untested:
        yield _plain(f"No suite tests {wording.names(result.untested, 10)}.")
    if result.base:
        yield _plain(f"Compared with commit {result.base[:12]}; --base chooses another.")
    yield wording.usage(result) + "."
    yield style(wording.title(result), fg=_COLOURS[result.verdict], bold=True)
    yield from (_plain(reason) for reason in wording.reasons(result))


def history_lines(suite: str, history: Sequence[HistoryPoint]) -> Iterator[str]:
    yield style(_plain(suite), bold=True) + f"  {plural(len(history), 'run')}"
    rows = [["date", "model", "with", "without", "delta", "█ without, ▒ gained with the skill"]]
    for point in history:
        high, low = (round(each.rate * _BAR_WIDTH) if each else 0 for each in (point.with_skill, point.without_skill))
        rows.append(
            [
                _plain(point.date) or "undated",
                _plain(point.model, 40),
                wording.score(point.with_skill),
                wording.score(point.without_skill),
                "–" if point.delta is None else f"{wording.points(point.delta)} points",
                ("█" * low).ljust(high, "▒").ljust(_BAR_WIDTH, "·"),
            ]
        )
    if history:
        yield from (f"  {line}" for line in _columns(rows))
