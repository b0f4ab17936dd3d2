"""The gate's result, as lines for a terminal or a log."""

from collections.abc import Iterator, Sequence

from click import style

from skill_evals.blame import text as causes
from skill_evals.check.report import headline
from skill_evals.check.report.diffs import answer_diff, calls_diff, has_same_answer, hunk_diff
from skill_evals.domain.result import FixtureResult, Result, SkillResult
from skill_evals.render import conversations, money, remarks, wording
from skill_evals.render.escaping import defuse
from skill_evals.render.findings import acceptance, finding_lines
from skill_evals.render.obstacles import set_up_faults
from skill_evals.render.remarks import stopped_lines
from skill_evals.render.sentences import say
from skill_evals.render.terminal_layout import COLOURS, Unbroken, coloured, columns, indented, plain, short_answer

_DIFF_CHARACTERS = 1200
_HUNKS_SHOWN, _HUNK_LINES = 4, 12
_DIFF_COLOURS = {"-": "fail", "+": "pass"}


def _findings(skill: SkillResult, fixture: FixtureResult) -> Iterator[str]:
    heading = f"  {fixture.outcome.replace('_', ' ')}: {plain(fixture.name)}"
    if counts := wording.trial_counts(fixture):
        heading += f" ({counts})"
    yield heading
    for line in finding_lines(fixture):
        yield f"    {plain(line, 700)}"
    if diff := answer_diff(fixture, _DIFF_CHARACTERS):
        if fixture.follow_ups:
            yield f"    answer{conversations.turn_label(fixture)}:"
        yield from indented(diff, 4)
    elif fixture.with_skill and has_same_answer(fixture):
        if calls := calls_diff(fixture, _DIFF_CHARACTERS):
            yield "    tool calls:"
            yield from indented(calls, 4)
        yield short_answer(fixture, fixture.with_skill, "unchanged answer")
    else:
        if fixture.before and fixture.outcome == "regressed":
            yield short_answer(fixture, fixture.before, "before")
        if fixture.with_skill:
            yield short_answer(fixture, fixture.with_skill)
    if accepting := acceptance(skill, fixture):
        yield f"    {plain(accepting.where)}"
        yield from map(Unbroken, indented(accepting.yaml, 6))


def _change_from_base(skill: SkillResult) -> str:
    if skill.delta is None or skill.base_delta is None:
        return wording.NO_FIGURE
    change = round(skill.delta.value - skill.base_delta, 3)
    if not change:
        return wording.NO_FIGURE
    return f"{wording.points(change)} points"


def _verdict_table(result: Result, skills: Sequence[SkillResult], width: int | None) -> list[str]:
    header = ["suite", "verdict", "with", "without", "delta", "checks passed", "change from base", money.column(result)]
    rows = [
        [
            plain(skill.label, 60),
            coloured(skill.verdict.replace("_", " "), skill.verdict),
            wording.with_skill_text(skill),
            wording.without_skill_text(skill),
            wording.delta_text(skill.delta),
            wording.check_rates_text(skill),
            _change_from_base(skill),
            money.skill_cost(result, skill),
        ]
        for skill in skills
    ]
    return columns(wording.without_empty_columns(header, rows), width)


def _suite_lines(skill: SkillResult) -> Iterator[str]:
    heading = style(plain(skill.label), bold=True)
    if skill.baseline:
        heading += f"  baseline {plain(skill.baseline)}"
    yield heading
    shown = skill.having("regressed", "drifted")
    if not shown and skill.verdict == "fail":
        shown = skill.having("flaky", "failing")
    for fixture in shown:
        yield from _findings(skill, fixture)
    yield from (f"  {plain(line, 2000)}" for line in remarks.not_evaluated(skill))
    yield from (f"  {plain(line)}" for line in (*remarks.advice(skill), *remarks.remarks(skill)))


def _culprit_lines(culprit: causes.Culprit, width: int | None, *, names_suites: bool) -> Iterator[str]:
    yield f"{style(plain(culprit.title), bold=True)} {plain(culprit.evidence)}"
    for hunk in culprit.hunks[:_HUNKS_SHOWN]:
        if len(culprit.hunks) > 1:
            yield f"  {plain(causes.place(hunk))}:"
        for line in defuse(hunk_diff(hunk, _HUNK_LINES)).splitlines():
            yield "    " + coloured(line, _DIFF_COLOURS.get(line[:1], ""))
    header, rows = culprit.table(names_suites=names_suites)
    table = [[heading.lower() for heading in header], *([plain(cell, 60) for cell in row] for row in rows)]
    yield from columns(table, width, indent=2)


def _cause_lines(skills: Sequence[SkillResult], width: int | None) -> Iterator[str]:
    for culprit in causes.culprits(skills):
        yield ""
        yield from _culprit_lines(culprit, width, names_suites=len(skills) > 1)
    if undoing := causes.how_to_revert(skills):
        yield plain(undoing)


def check_lines(result: Result, width: int | None = None) -> Iterator[str]:
    skills = headline.by_importance(result.skills)
    faults = set_up_faults(skills)
    yield from (plain(fault, 1000) for fault in faults)
    if skills:
        yield from _verdict_table(result, skills, width)
    yield from map(plain, remarks.profile_comparisons(skills))
    for skill in skills:
        yield ""
        yield from _suite_lines(skill)
    yield ""
    yield from (f"Loosened: {plain(say(line))}" for line in result.loosened)
    if deferred := wording.deferred_routing(result):
        yield deferred
    if result.left_out:
        yield plain(f"Left out, as unchanged from the base: {wording.names(result.left_out, 10)}.")
    yield from (plain(line, 1000) for line in stopped_lines(result))
    if result.base:
        yield plain(f"Compared with commit {result.base[:12]}; --base chooses another.")
    yield wording.usage(result) + "."
    yield style(plain(headline.title(result), 1000), fg=COLOURS[result.verdict], bold=True)
    yield from (plain(reason) for reason in headline.reasons(result) if reason not in faults)
    yield from _cause_lines(skills, width)
