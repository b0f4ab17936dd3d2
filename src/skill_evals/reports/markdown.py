"""The pull-request comment, which is also the job summary."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import TypeVar

from skill_evals.core.result import FixtureResult, Result, SkillResult
from skill_evals.core.text import digest, plural
from skill_evals.reports import wording
from skill_evals.reports.escaping import block, cell, code, html_code, prose
from skill_evals.reports.sentences import say
from skill_evals.reports.templating import TEMPLATES, load_template

T = TypeVar("T")
MARKER = "<!-- skill-evals -->"
COMMENT_LIMIT = 65_000
_SIGNS = {"pass": "✅", "fail": "❌", "not_evaluated": "⚠️"}
_PROFILES_SHOWN = 8


@dataclass(frozen=True)
class _Room:
    """How much of each kind is shown. Fields are shortened, never the rendered text, which could leave a fence open."""

    answer: int
    cases: int
    rows: int
    lines: int


_ROOMS = (
    _Room(answer=2000, cases=30, rows=60, lines=100),
    _Room(answer=600, cases=20, rows=40, lines=50),
    _Room(answer=250, cases=10, rows=25, lines=20),
    _Room(answer=100, cases=3, rows=10, lines=5),
    _Room(answer=40, cases=1, rows=3, lines=1),
)


@dataclass(frozen=True)
class _Case:
    skill: SkillResult
    fixture: FixtureResult

    @property
    def kind(self) -> str:
        return {"regressed": "Regressed", "drifted": "Drifted"}.get(self.fixture.outcome, "Failed")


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
        if not fixtures and (skill.broad_loss or skill.delta_failed):
            fixtures = skill.having("flaky", "failing")[:5]
        for turn, fixture in enumerate(fixtures):
            ranked.append(((fixture.outcome != "regressed", turn, order), _Case(skill, fixture)))
    return [case for _, case in sorted(ranked, key=lambda entry: entry[0])]


def _row(skill: SkillResult) -> list[str]:
    label = f"{_SIGNS[skill.verdict]} {cell(skill.name)}"
    context = f"{skill.catalog_tokens:,} + {skill.body_tokens:,}"
    without = wording.score(skill.delta.without_skill if skill.delta else None)
    delta = wording.delta_text(skill.delta)
    scores = [wording.with_skill_text(skill), without, f"**{delta}**" if skill.delta_failed else delta]
    return [label, *scores, wording.change_text(skill), context]


def _table(skills: Sequence[SkillResult]) -> tuple[list[str], list[list[str]]]:
    profiles = sorted({skill.profile for skill in skills})[:_PROFILES_SHOWN]
    if len(profiles) < 2:
        header = ["Skill", "With", "Without", "Delta", "Change from base", "Context tokens¹"]
        return header, [_row(skill) for skill in skills]
    cells: dict[str, dict[str, str]] = {}
    for skill in skills:
        _, with_skill, without, delta, *_ = _row(skill)
        scores = f"{with_skill} against {without}, {delta}" if skill.delta else with_skill
        cells.setdefault(skill.name, {})[skill.profile] = f"{_SIGNS[skill.verdict]} {scores}"
    header = ["Skill", *(cell(profile or "default") for profile in profiles)]
    return header, [[cell(name), *(row.get(profile, "–") for profile in profiles)] for name, row in cells.items()]


def _notes(result: Result, skills: Sequence[SkillResult]) -> Iterator[str]:
    for sentences_on in (wording.advice, wording.remarks):
        said_of: dict[str, list[str]] = {}
        for skill in skills:
            for sentence in sentences_on(skill):
                said_of.setdefault(sentence, []).append(skill.label)
        for sentence, labels in said_of.items():
            yield f"{wording.names(labels)}: {sentence}" if len(skills) > 1 else sentence
    if result.untested:
        yield f"No suite tests {wording.names(result.untested, 10)}. `skill-evals init NAME` writes one."


def _footer(result: Result, skills: Sequence[SkillResult], *, has_context: bool) -> Iterator[str]:
    if skills:
        yield f"{wording.usage(result)}, on {wording.names(wording.models(result))}."
    if baselines := [skill.baseline for skill in skills if skill.baseline]:
        at = f" at {wording.name(result.base[:7])}" if result.base else ""
        yield f"Baseline: {wording.names(baselines, 2)}{at}."
    if result.left_out:
        yield f"Left out as unchanged: {wording.names(result.left_out)}."
    if has_context:
        yield "¹ Estimated: in every request + once loaded."


def render_comment(result: Result, origin: str = "") -> str:
    """`origin` is a sentence on where the result came from, if not from this job."""
    template = load_template(TEMPLATES / "comment.md.j2", code=code, html_code=html_code, block=block, prose=prose)
    skills = wording.by_importance(result.skills)
    header, rows = _table(skills)
    cases, notes = _cases(skills), list(_notes(result, skills))
    recorded = f" ({wording.RECORDED})" if any(skill.recorded for skill in skills) else ""
    for room in _ROOMS:
        text = template.render(
            marker=marker(result),
            title=f"{_SIGNS[result.verdict]} {wording.title(result)}{recorded}",
            reasons=_cut(wording.reasons(result), min(room.lines, 5)),
            problems=_cut(result.problems, room.lines),
            header=header,
            rows=_cut(rows, room.rows),
            cases=_cut(cases, room.cases),
            answer_limit=room.answer,
            failure_limit=min(room.lines, 12),
            loosened=_cut([say(remark) for remark in result.loosened], room.lines),
            notes=_cut(notes, room.lines),
            warnings=_cut(result.warnings, min(room.lines, 10)),
            reproduce=wording.reproduce(result),
            footer=[*_footer(result, skills, has_context=bool(rows) and "¹" in header[-1]), *filter(None, [origin])],
            counts=wording.trial_counts,
        )
        # GitHub counts characters; UTF-16 units are never fewer.
        if len(text.encode("utf-16-le")) // 2 <= COMMENT_LIMIT:
            break
    return text


def render_readme_block(skill: SkillResult, date: str) -> str:
    label = f"{code(skill.provider)} {code(skill.model)}" if skill.model else code(skill.provider)
    _, with_skill, without, delta, *_ = _row(skill)
    judged = sum(fixture.model_judged for fixture in skill.fixtures)
    return (
        "| Date | Model | With the skill | Without | Delta |\n|---|---|--:|--:|--:|\n"
        f"| {date} | {label.replace('|', '/')} | {with_skill} | {without} | {delta} |\n"
        + (f"\n{plural(judged, 'fixture')} model-judged.\n" if judged else "")
    )
