"""The pull-request comment, which is also the job summary.

It shows what a reviewer must read or decide, and says it once. All else goes into one fold.
"""

from base64 import encodebytes
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from skill_evals.blame import text as causes
from skill_evals.blame.patch import render_patch
from skill_evals.check.report import headline
from skill_evals.check.report.comment_cases import CommentCase, cases_of
from skill_evals.check.report.diffs import excerpt, hunk_diff
from skill_evals.domain.causes import Hunk
from skill_evals.domain.result import Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.text import digest, plural
from skill_evals.domain.transcript import majority
from skill_evals.render import findings, money, remarks, wording
from skill_evals.render.escaping import block, cell, code, prose
from skill_evals.render.sentences import say
from skill_evals.render.templating import load_template

T = TypeVar("T")
MARKER = "<!-- skill-evals -->"
COMMENT_LIMIT = 65_000
_SIGNS = {"pass": "✅", "fail": "❌", "not_evaluated": "⚠️"}
# What stands outside the fold.
_OPEN_CASES, _OPEN_CHECKS, _HUNK_LINES = 2, 3, 5
_NAMES_SHOWN = 10


@dataclass(frozen=True)
class _Room:
    """How much of each kind is shown. Fields are shortened, never the rendered text, which could leave a fence open."""

    answer: int
    cases: int
    rows: int
    lines: int
    culprits: int
    hunks: int
    patch: int


_ROOMS = (
    _Room(answer=2000, cases=30, rows=60, lines=100, culprits=5, hunks=4, patch=50_000),
    _Room(answer=600, cases=20, rows=40, lines=50, culprits=3, hunks=3, patch=50_000),
    _Room(answer=250, cases=10, rows=25, lines=20, culprits=2, hunks=2, patch=50_000),
    _Room(answer=100, cases=3, rows=10, lines=5, culprits=2, hunks=2, patch=10_000),
    _Room(answer=40, cases=1, rows=3, lines=1, culprits=1, hunks=1, patch=0),
)


def marker(result: Result) -> str:
    """Gates on other folders or profiles of one pull request each keep their own comment."""
    if not (result.folder or result.profile):
        return MARKER
    return MARKER.replace(" -->", f" {digest(result.folder, result.profile)} -->")


def _cut(items: Sequence[T], most: int) -> tuple[Sequence[T], int]:
    return items[:most], max(0, len(items) - most)


def _hunk_excerpt(hunk: Hunk) -> str:
    return excerpt(hunk_diff(hunk, _HUNK_LINES), _HUNK_LINES)


def _patch_block(result: Result, limit: int, *, may_encode: bool) -> str:
    """A command that applies `revert.patch`, or "". Git also takes the whole block as a patch, unless it is encoded."""
    patch = render_patch(result)
    if not patch:
        return ""
    # Every line of a patch starts with a sign or a header, so none can end the here-document.
    command = f"git apply <<'PATCH'\n{patch.decode(errors='replace')}PATCH"
    shown = block(command, limit, "diff")
    if patch in shown.encode() and command in shown:
        return shown
    # Markdown would lose a carriage return, a control character or another encoding.
    command = f"base64 --decode <<'PATCH' | git apply\n{encodebytes(patch).decode()}PATCH"
    return block(command, limit, "sh") if may_encode and len(command) <= limit else ""


def _ways_on(result: Result, skills: Sequence[SkillResult], *, has_patch: bool) -> Iterator[tuple[str, str]]:
    """What can be done about regressions: each a verb, and the rest of its sentence."""
    regressed = [fixture for skill in skills for fixture in skill.having("regressed")]
    if not regressed:
        return
    if has_patch:
        yield "revert", f"{causes.what_is_undone(skills)} with the patch below."
    elif undone := causes.what_is_undone(skills):
        yield "revert", f"{undone} with `revert.patch`, which `skill-evals check` writes to the output folder."
    elif headline.change_of_model(result):
        yield "revert", f"the change of model, or adapt the {wording.noun(*skills)} to the new one."
    else:
        yield "revert", "the edit, or mend it."
    yield "update", f"{findings.assertions_of(regressed)}, if the new answer is right."
    if all(map(findings.is_accepted_in_place, regressed)):
        yield "accept", f"the failure: add `{findings.KNOWN_FAILURE}` there."
    else:
        yield "accept", "the failure with the `known_failures` below."


def _known_failures(skills: Sequence[SkillResult]) -> list[tuple[str, str]]:
    """Each file with the entries that accept its regressions, unless all can be accepted on their assertions."""
    red = [(skill, skill.having("regressed")) for skill in skills if skill.having("regressed")]
    if all(findings.is_accepted_in_place(fixture) for _, fixtures in red for fixture in fixtures):
        return []
    return [(findings.own_file(skill), findings.known_failures(fixtures)) for skill, fixtures in red]


def _passed_before(skill: SkillResult) -> str:
    """The baseline's score. Where a fixture was run again on the base, those trials are the better evidence."""
    if skill.routing_only or skill.verdict == "not_evaluated":
        return wording.NO_FIGURE
    passes = []
    for fixture in skill.fixtures:
        if fixture.committed is None:
            continue
        again = fixture.base_trials
        passes.append(majority(again.passed, again.total) if again.total else fixture.committed)
    return wording.score(Score(sum(passes), len(passes)))


def _passed_now(skill: SkillResult) -> str:
    decided = [fixture for fixture in skill.fixtures if fixture.outcome != "not_evaluated"]
    if not decided or skill.routing_only:
        return wording.with_skill_text(skill)
    flaky = skill.having("flaky")
    passed = len(skill.having("passed", "fixed"))
    passed += sum(majority(fixture.head_trials.passed, fixture.head_trials.total) for fixture in flaky)
    score = Score(passed, len(skill.fixtures))
    return f"{score} ({len(flaky)} flaky)" if flaky else str(score)


def _scores(skills: Sequence[SkillResult]) -> list[list[str]]:
    """The table of scores before and after, header first."""
    first = "Suite" if any(skill.is_instructions for skill in skills) else "Skill"
    verdicts_differ = len({skill.verdict for skill in skills}) > 1
    rows = []
    for skill in skills:
        name = f"{_SIGNS[skill.verdict]} {cell(skill.label)}" if verdicts_differ else cell(skill.label)
        rows.append([name, _passed_before(skill), _passed_now(skill), wording.delta_with_threshold(skill)])
    header = (first, "Passed before", "Passed now", f"Gain over no {wording.noun(*skills)}")
    return wording.without_empty_columns(header, rows)


def _context_tokens(skill: SkillResult) -> str:
    """The tokens that the subject adds to every request, and those that it adds when it loads."""
    parts = []
    if skill.catalog_tokens:
        parts.append(f"{skill.catalog_tokens:,} in every request")
    if skill.body_tokens:
        parts.append(f"{skill.body_tokens:,} more when loaded")
    return ", ".join(parts)


def _figures(skill: SkillResult) -> Iterator[str]:
    """What lies behind a suite's row."""
    if delta := skill.delta:
        trials = "Trials on record" if delta.carried else "Trials"
        yield f"{trials}: {delta.with_skill} passed with the {wording.noun(skill)}, {delta.without_skill} without."
    if skill.check_delta:
        yield f"Checks passed: {wording.check_rates_text(skill)}."
    if skill.catalog_tokens or skill.body_tokens:
        yield f"Context tokens, estimated: {_context_tokens(skill)}."


def _grouped(said: Sequence[tuple[SkillResult, str]], *, names_suites: bool) -> list[str]:
    """Each sentence once, after the suites that it is about."""
    said_of: dict[str, list[str]] = {}
    for skill, sentence in said:
        said_of.setdefault(sentence, []).append(skill.label)
    if not names_suites:
        return list(said_of)
    return [f"{wording.names(labels)}: {sentence}" for sentence, labels in said_of.items()]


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


def _models(result: Result) -> list[str]:
    """The models that really answered, where the provider says."""
    found = []
    for skill in result.skills:
        for model in skill.answered_by or [skill.model]:
            found.append(f"{skill.provider} {model}".strip())
    return list(dict.fromkeys(found))


def _footer(result: Result, skills: Sequence[SkillResult]) -> Iterator[str]:
    if skills:
        yield f"{wording.usage(result)}, on {wording.names(_models(result))}."
    if costs := money.by_skill(result):
        yield costs
    if baselines := [skill.baseline for skill in skills if skill.baseline]:
        at = f" at {wording.name(result.base[:7])}" if result.base else ""
        yield f"Baseline: {wording.names(baselines, 2)}{at}."


def _open_cases(cases: Sequence[CommentCase]) -> list[CommentCase]:
    """The cases that stand outside the fold: one example for each check that broke."""
    examples: dict[tuple[str, ...], CommentCase] = {}
    for case in cases:
        if case.fixture.outcome in ("regressed", "drifted"):
            examples.setdefault(tuple(check.name for check in case.checks), case)
    return list(examples.values())[:_OPEN_CASES]


def _also_failing(folded: Sequence[CommentCase]) -> str:
    names = [case.name for case in folded if case.fixture.outcome in ("regressed", "drifted", "unconfirmed")]
    return f"Also failing now: {wording.listed(names, _NAMES_SHOWN)}." if names else ""


def render_comment(result: Result, origin: str = "", reserved: int = 0) -> str:
    """The comment, in the most detail that fits. `origin` says where the result came from, if not from this job.

    It leaves room for `reserved` more characters.
    """
    template = load_template(Path(__file__).with_name("comment.md.j2"), code=code, block=block, prose=prose)
    skills = headline.by_importance(result.skills)
    sign = _SIGNS["not_evaluated" if headline.has_reservations(result) else result.verdict]
    title = f"{sign} {headline.title(result)}"
    if any(skill.recorded for skill in skills):
        title += f" ({wording.RECORDED})"
    tested = [skill for skill in skills if not remarks.is_bystander(skill)]
    advice = [(skill, each) for skill in tested for each in (*remarks.fixed(skill), *remarks.advice(skill))]
    next_steps = [*remarks.profile_comparisons(skills), *_grouped(advice, names_suites=len(tested) > 1)]
    asides = [(skill, each) for skill in skills for each in remarks.brief_remarks(skill)]
    asides += [(skill, figures) for skill in tested if (figures := " ".join(_figures(skill)))]
    notes = _grouped(asides, names_suites=len(skills) > 1)
    for room in _ROOMS:
        cases = cases_of(skills, room.answer)
        open_cases = _open_cases(cases)
        folded = [case for case in cases if case not in open_cases]
        cut_short = [case for case in open_cases if case.is_cut_short(_OPEN_CHECKS)]
        # Nobody could read what an encoded patch from another job would do.
        patch = _patch_block(result, room.patch, may_encode=not origin)
        text = template.render(
            room=room,
            marker=marker(result),
            title=title,
            verdict=result.verdict,
            reasons=_cut(headline.reasons(result, names_fixtures=False), min(room.lines, 5)),
            not_evaluated=_cut(
                [line for skill in skills for line in remarks.not_evaluated(skill)], min(room.lines, 10)
            ),
            problems=_cut(result.problems, room.lines),
            culprits=_cut(causes.culprits(skills), room.culprits),
            place=causes.place,
            hunk_excerpt=_hunk_excerpt,
            open_cases=open_cases,
            checks_shown=_OPEN_CHECKS,
            also_failing=_also_failing(folded) if open_cases else "",
            next_steps=_cut(next_steps, min(room.lines, 10)),
            ways_on=list(_ways_on(result, skills, has_patch=bool(patch))),
            loosened=_cut([say(remark) for remark in result.loosened], room.lines),
            warnings=_cut(result.warnings, min(room.lines, 10)),
            patch=patch,
            known_failures=_cut(_known_failures(skills), room.cases),
            reproduce=headline.reproduce(result),
            folded_cases=_cut([*cut_short, *folded], room.cases),
            scores=_scores(tested),
            notes=_cut(notes, room.lines),
            stopped=_cut(result.stopped, min(room.lines, 10)),
            footer=[*_scope(result, skills), *_footer(result, skills)],
            origin=origin,
        )
        # GitHub counts characters; UTF-16 units are never fewer.
        if len(text.encode("utf-16-le")) // 2 <= COMMENT_LIMIT - reserved:
            break
    return text
