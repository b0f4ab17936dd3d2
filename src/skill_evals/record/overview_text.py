"""The overview in words and bars, for a terminal and for the top of `run`'s page."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from math import floor

from click import style

from skill_evals.domain.result import Delta
from skill_evals.domain.text import plural
from skill_evals.record.diagnosis import Conclusion, gain_interval
from skill_evals.record.overview import SkillStanding
from skill_evals.render import wording
from skill_evals.render.remarks import improve_command
from skill_evals.render.terminal_layout import aligned, plain

# The title, the next step and the terminal's colour of each conclusion, in the order in which to act on them.
_CONCLUSIONS: dict[Conclusion, tuple[str, str, str]] = {
    "mend_body": ("Loads and fails: mend the body", "Start from the failed checks, or try {improve}.", "red"),
    "mend_description": ("Rarely loads: mend the description", "Say when to use the skill, or try {improve}.", "red"),
    "not_needed": ("The model passes without it", "Remove it, or test what only the skill brings.", "yellow"),
    "too_few_trials": ("Too few trials to say", "Add fixtures, or run `skill-evals run --settle`.", "yellow"),
    "untested": ("Untested", "`skill-evals init --all` drafts the missing suites.", "yellow"),
    "keep": ("Keep", "", "green"),
}
_IN_SUM: dict[str, tuple[Conclusion, ...]] = {
    "to keep": ("keep",),
    "to mend": ("mend_body", "mend_description"),
    "not needed": ("not_needed",),
    "undecided": ("too_few_trials",),
    "untested": ("untested",),
}
_CELLS, _CELLS_IF_NARROW, _NARROW = 17, 9, 80


@dataclass(frozen=True, kw_only=True)
class Bar:
    """Places on the axis, from 0 at its left end to 1 at its right."""

    zero: float
    gain: float
    low: float
    high: float


@dataclass(frozen=True, kw_only=True)
class OverviewRow:
    """One skill's figures as they are shown."""

    name: str
    was_run: bool
    gain: str
    bar: Bar | None
    loads: str
    tokens: str
    note: str


@dataclass(frozen=True, kw_only=True)
class Group:
    """The skills with one conclusion."""

    conclusion: Conclusion
    title: str
    step: str
    rows: list[OverviewRow]


@dataclass(frozen=True, kw_only=True)
class Overview:
    """All that the terminal and the page show. The bars' axis runs from `lowest` to +100 points."""

    title: str
    summary: str
    source: str
    lowest: float
    groups: list[Group]


def lay_out(standings: Sequence[SkillStanding]) -> Overview:
    lows = [gain_interval(each.symptoms.delta)[0] for each in standings if each.symptoms.delta]
    lowest = floor(min([0.0, *lows]) * 4) / 4
    groups = []
    for conclusion, (title, step, _) in _CONCLUSIONS.items():
        members = sorted((each for each in standings if each.conclusion == conclusion), key=_by_need)
        if conclusion == "untested" and all(each.has_suite for each in members):
            step = ""
        if members:
            rows = [_row(each, lowest) for each in members]
            step = step.format(improve=improve_command(members[0].name))
            groups.append(Group(conclusion=conclusion, title=title, step=step, rows=rows))
    title, source = _title(standings), _source(standings)
    return Overview(title=title, summary=_summary(groups), source=source, lowest=lowest, groups=groups)


def _by_need(standing: SkillStanding) -> tuple[float, int, str]:
    """The least gain comes first, and among equals the skill that takes the most context."""
    delta = standing.symptoms.delta
    return delta.value if delta else 0.0, -sum(standing.tokens), standing.name


def _title(standings: Sequence[SkillStanding]) -> str:
    skills = {each.subject.file for each in standings if each.subject.is_skill}
    files = {each.subject.file for each in standings} - skills
    counts = [plural(len(found), noun) for found, noun in ((skills, "skill"), (files, "other file")) if found]
    title = "Overview of " + " and ".join(counts)
    if len(standings) > len(skills) + len(files):
        return f"{title}, with a row for each suite"
    return title


def _summary(groups: Sequence[Group]) -> str:
    parts = []
    for words, conclusions in _IN_SUM.items():
        if count := sum(len(group.rows) for group in groups if group.conclusion in conclusions):
            parts.append(f"{count} {words}")
    return ", ".join(parts)


def _source(standings: Sequence[SkillStanding]) -> str:
    """Which model and day the figures are of, and which of them are not of this run."""
    sentences = []
    models = sorted({each.model for each in standings if each.model})
    dates = sorted({each.date for each in standings if each.date})
    if models and dates:
        when = f"on {dates[0]}" if len(dates) == 1 else f"from {dates[0]} to {dates[-1]}"
        sentences.append(f"Measured with {wording.names(models)} {when}.")
    if earlier := sum(each.date != "" and not each.was_run for each in standings):
        sentences.append(f"The figures of {plural(earlier, 'suite')} are from earlier reports.")
    return " ".join(sentences)


def _row(standing: SkillStanding, lowest: float) -> OverviewRow:
    delta, (always, when_loaded) = standing.symptoms.delta, standing.tokens
    return OverviewRow(
        name=standing.name,
        was_run=standing.was_run,
        gain=_gain_text(delta) if delta else wording.NO_FIGURE,
        bar=_bar(delta, lowest) if delta else None,
        loads=wording.percent(standing.symptoms.loads),
        tokens=f"{always:,} + {when_loaded:,}",
        note="; ".join(standing.notes),
    )


def _gain_text(delta: Delta) -> str:
    gain = wording.points(round(delta.value, 2))
    return f"{gain} ± {delta.margin * 100:.0f}" if delta.margin else gain


def _bar(delta: Delta, lowest: float) -> Bar:
    zero, gain, low, high = ((value - lowest) / (1 - lowest) for value in (0, delta.value, *gain_interval(delta)))
    return Bar(zero=zero, gain=gain, low=low, high=high)


def _drawn(bar: Bar | None, cells: int) -> str:
    if bar is None:
        return ""
    zero, gain, low, high = (round(place * (cells - 1)) for place in (bar.zero, bar.gain, bar.low, bar.high))
    marks = ["━" if low <= cell <= high else "·" for cell in range(cells)]
    marks[zero] = "┿" if low < zero < high else "│"
    marks[gain] = "●"
    return "".join(marks)


def overview_lines(overview: Overview, width: int | None) -> Iterator[str]:
    cells = _CELLS_IF_NARROW if width and width < _NARROW else _CELLS
    rows = [row for group in overview.groups for row in group.rows]
    table = [[plain(row.name), row.gain, _drawn(row.bar, cells), row.loads, row.tokens] for row in rows]
    header, *lines = aligned(
        [["skill", "gain", "", "loads", "tokens"], *table], width, indent=2, to_the_right=(1, 3, 4)
    )
    next_line = iter(lines)
    yield style(f"{overview.title}: {overview.summary}.", bold=True)
    if overview.source:
        yield plain(overview.source)
    yield ""
    yield header
    for group in overview.groups:
        yield style(f"{group.title} ({len(group.rows)})", fg=_CONCLUSIONS[group.conclusion][2], bold=True)
        for row in group.rows:
            yield next(next_line)
            if row.note:
                yield style(f"    {plain(row.note)}", dim=True)
        if group.step:
            yield style(f"  → {group.step}", dim=True)
    yield ""
    if any(row.bar for row in rows):
        yield style("Gain: ● the delta in points, ━ its 95% interval, │ zero.", dim=True)
    yield style("Tokens: the context in every request + when loaded.", dim=True)
