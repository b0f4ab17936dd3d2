"""The pull-request comment, which is also the job summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from skill_evals.blame import text as causes
from skill_evals.check.report import headline
from skill_evals.domain.result import CheckResult, FixtureResult, Result, SkillResult
from skill_evals.domain.text import digest, plural
from skill_evals.render import conversations, money, remarks, wording
from skill_evals.render.diffs import answer_diff, calls_diff, has_same_answer, hunk_diff
from skill_evals.render.escaping import block, cell, code, html_code, prose
from skill_evals.render.findings import Acceptance, acceptance, findings
from skill_evals.render.sentences import say
from skill_evals.render.templating import load_template

T = TypeVar("T")
MARKER = "<!-- skill-evals -->"
COMMENT_LIMIT = 65_000
_SIGNS = {"pass": "✅", "fail": "❌", "not_evaluated": "⚠️"}
_PROFILES_SHOWN = 8
_COLUMNS = ("Without", "Delta", "Checks passed", "Change<br>from base", "Context tokens,<br>estimated")


@dataclass(frozen=True)
class _Room:
    """How much of each kind is shown. Fields are shortened, never the rendered text, which could leave a fence open."""

    answer: int
    cases: int
    rows: int
    lines: int
    culprits: int
    hunks: int
    hunk_lines: int


_ROOMS = (
    _Room(answer=2000, cases=30, rows=60, lines=100, culprits=5, hunks=4, hunk_lines=12),
    _Room(answer=600, cases=20, rows=40, lines=50, culprits=3, hunks=3, hunk_lines=8),
    _Room(answer=250, cases=10, rows=25, lines=20, culprits=2, hunks=2, hunk_lines=6),
    _Room(answer=100, cases=3, rows=10, lines=5, culprits=2, hunks=2, hunk_lines=3),
    _Room(answer=40, cases=1, rows=3, lines=1, culprits=1, hunks=1, hunk_lines=1),
)


@dataclass(frozen=True)
class _Case:
    """A fixture that the comment explains."""

    skill: SkillResult
    fixture: FixtureResult

    @property
    def kind(self) -> str:
        return {"regressed": "Regressed", "drifted": "Drifted"}.get(self.fixture.outcome, "Failed")

    @property
    def findings(self) -> list[CheckResult]:
        return findings(self.fixture)

    @property
    def only_check(self) -> CheckResult | None:
        """The check to name in the heading, if just one went wrong."""
        if len(self.fixture.checks_having("regressed", "drifted")) == 1:
            return self.findings[0]
        return None

    @property
    def extent(self) -> str:
        """The counts for the heading."""
        if self.only_check:
            return wording.side_counts(self.only_check.base, self.only_check.head)
        if checks := self.fixture.checks_having("regressed", "drifted"):
            return f"{len(checks)} of {len(self.fixture.checks)} checks"
        return wording.trial_counts(self.fixture)

    @property
    def acceptance(self) -> Acceptance | None:
        return acceptance(self.skill, self.fixture)

    def diff(self, limit: int) -> str:
        return answer_diff(self.fixture, limit)

    def calls_diff(self, limit: int) -> str:
        return calls_diff(self.fixture, limit)

    @property
    def has_same_answer(self) -> bool:
        return has_same_answer(self.fixture)


def marker(result: Result) -> str:
    """Gates on other folders or profiles of one pull request each keep their own comment."""
    if not (result.folder or result.profile):
        return MARKER
    return MARKER.replace(" -->", f" {digest(result.folder, result.profile)} -->")


def _cut(items: Sequence[T], most: int) -> tuple[Sequence[T], int]:
    return items[:most], max(0, len(items) - most)


def _cases(skills: Sequence[SkillResult]) -> list[_Case]:
    """Every suite's first regression comes before any suite's second."""
    ranked = []
    for order, skill in enumerate(skills):
        fixtures = skill.having("regressed", "drifted")
        if not fixtures and headline.fails_as_a_whole(skill):
            fixtures = skill.having("flaky", "failing")[:5]
        for turn, fixture in enumerate(fixtures):
            ranked.append(((fixture.outcome != "regressed", turn, order), _Case(skill, fixture)))
    return [case for _, case in sorted(ranked, key=lambda entry: entry[0])]


def _delta_cell(skill: SkillResult) -> str:
    delta = wording.delta_text(skill.delta, with_unit=True)
    if skill.delta_failed:
        return f"**{delta}**"
    return delta


def _stacked(figures: str) -> str:
    """Gives each figure of a cell its own line, so that none wraps away from its words."""
    return figures.replace(", ", "<br>")


def _row(skill: SkillResult) -> list[str]:
    return [
        f"{_SIGNS[skill.verdict]} {cell(skill.name)}",
        wording.with_skill_text(skill),
        wording.without_skill_text(skill),
        _delta_cell(skill).replace(" (", "<br>("),
        _stacked(wording.check_rates_text(skill)),
        wording.change_text(skill),
        _stacked(wording.context_text(skill)),
    ]


def _profile_cell(skill: SkillResult) -> str:
    text = f"{_SIGNS[skill.verdict]} {wording.with_skill_text(skill)}"
    if skill.delta:
        text += (
            f" passed with the {wording.noun(skill)}, {wording.without_skill_text(skill)} without: {_delta_cell(skill)}"
        )
    if skill.check_delta:
        text += f". Checks passed: {wording.check_rates_text(skill)}"
    return text


def _table(skills: Sequence[SkillResult]) -> list[list[str]]:
    """The header and the rows. Merged profiles get a column each."""
    profiles = sorted({skill.profile for skill in skills})[:_PROFILES_SHOWN]
    shown = [skill for skill in skills if not remarks.is_bystander(skill)]
    noun = wording.noun(*shown)
    first = "Suite" if any(skill.is_instructions for skill in shown) else "Skill"
    if len(profiles) < 2:
        header = (first, f"Passed with<br>the {noun}", *_COLUMNS)
        return wording.without_empty_columns(header, [_row(skill) for skill in shown])
    cells: dict[str, dict[str, str]] = {}
    for skill in shown:
        cells.setdefault(skill.name, {})[skill.profile] = _profile_cell(skill)
    table = [[first, *(cell(profile or "default") for profile in profiles)]]
    for name, row in cells.items():
        table.append([cell(name), *(row.get(profile, wording.NO_FIGURE) for profile in profiles)])
    return table


def _notes(result: Result, skills: Sequence[SkillResult]) -> Iterator[str]:
    yield from remarks.profile_comparisons(skills)
    for sentences_on in (remarks.advice, remarks.brief_remarks):
        said_of: dict[str, list[str]] = {}
        for skill in skills:
            for sentence in sentences_on(skill):
                said_of.setdefault(sentence, []).append(skill.label)
        for sentence, labels in said_of.items():
            if len(skills) > 1:
                yield f"{wording.names(labels)}: {sentence}"
            else:
                yield sentence


def _scope(result: Result, skills: Sequence[SkillResult]) -> Iterator[str]:
    """What the run could have missed, and the suites that need no row."""
    if missable := headline.missable_loss(result):
        yield missable
    bystanders = [skill for skill in skills if remarks.is_bystander(skill)]
    rerouted = [skill for skill in bystanders if not skill.borrowed_only]
    if routed := [skill.label for skill in rerouted if not wording.whole_answers(skill)]:
        yield f"No regression in {wording.names(routed)}, checked for routing only (which skill each prompt loads)."
    if answered := [skill.label for skill in rerouted if wording.whole_answers(skill)]:
        in_full = plural(sum(map(wording.whole_answers, rerouted)), "fixture")
        yield f"No regression in {wording.names(answered)}, checked for routing, with {in_full} run in full."
    if borrowing := [skill.label for skill in bystanders if skill.borrowed_only]:
        yield f"No regression in {wording.names(borrowing)}, on the fixtures that load an edited skill."
    if deferred := wording.deferred_routing(result):
        yield deferred
    if result.left_out:
        yield f"Left out as unchanged: {wording.names(result.left_out)}."


def _footer(result: Result, skills: Sequence[SkillResult], origin: str) -> Iterator[str]:
    if skills:
        yield f"{wording.usage(result)}, on {wording.names(wording.models(result))}."
    if costs := money.by_skill(result):
        yield costs
    if baselines := [skill.baseline for skill in skills if skill.baseline]:
        at = f" at {wording.name(result.base[:7])}" if result.base else ""
        yield f"Baseline: {wording.names(baselines, 2)}{at}."
    if origin:
        yield origin


def render_comment(result: Result, origin: str = "", reserved: int = 0) -> str:
    """The comment, in the most detail that fits. `origin` says where the result came from, if not from this job.

    It leaves room for `reserved` more characters.
    """
    template = load_template(
        Path(__file__).with_name("comment.md.j2"), code=code, html_code=html_code, block=block, prose=prose, cell=cell
    )
    skills = headline.by_importance(result.skills)
    header, *rows = _table(skills)
    cases, notes = _cases(skills), list(_notes(result, skills))
    culprits = causes.culprits(skills)
    sign = _SIGNS["not_evaluated" if headline.has_reservations(result) else result.verdict]
    title = f"{sign} {headline.title(result)}"
    not_evaluated = [line for skill in skills for line in remarks.not_evaluated(skill)]
    if any(skill.recorded for skill in skills):
        title += f" ({wording.RECORDED})"
    for room in _ROOMS:
        text = template.render(
            marker=marker(result),
            title=title,
            reasons=_cut(headline.reasons(result), min(room.lines, 5)),
            reasons_first=len(headline.loading_reasons(result)),
            culprits=_cut(culprits, room.culprits),
            how_to_revert=causes.how_to_revert(skills),
            place=causes.place,
            hunk_diff=hunk_diff,
            side_counts=wording.side_counts,
            room=room,
            not_evaluated=_cut(not_evaluated, min(room.lines, 10)),
            problems=_cut(result.problems, room.lines),
            stopped=_cut(result.stopped, min(room.lines, 10)),
            header=header,
            rows=_cut(rows, room.rows),
            cases=_cut(cases, room.cases),
            names_suites=len(skills) > 1,
            answer_limit=room.answer,
            conversations=conversations,
            failure_limit=min(room.lines, 12),
            loosened=_cut([say(remark) for remark in result.loosened], room.lines),
            notes=_cut(notes, room.lines),
            warnings=_cut(result.warnings, min(room.lines, 10)),
            reproduce=headline.reproduce(result),
            scope=list(_scope(result, skills)),
            footer=list(_footer(result, skills, origin)),
        )
        # GitHub counts characters; UTF-16 units are never fewer.
        if len(text.encode("utf-16-le")) // 2 <= COMMENT_LIMIT - reserved:
            break
    return text
