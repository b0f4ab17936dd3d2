"""What went wrong in a fixture: its checks, its breakdowns, and the lines that would accept the failure."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath

from skill_evals.domain.result import CheckResult, FixtureResult, SkillResult
from skill_evals.domain.text import literal, plural
from skill_evals.domain.transcript import BREAKDOWNS, Breakdown
from skill_evals.render.wording import fixture_names, listed, side_counts

_SIDES = {"head": "with the {}", "base": "at the base", "without_skill": "without the {}"}
_WHY = '"why this is acceptable"'
KNOWN_FAILURE = f"known_failure: {_WHY}"
_LINES_NAMED, _FILES_NAMED = 12, 3


@dataclass(frozen=True)
class Acceptance:
    """The YAML that accepts a regression, and a sentence on where it goes."""

    where: str
    yaml: str


def findings(fixture: FixtureResult) -> list[CheckResult]:
    """The checks that regressed or drifted. Where none is singled out, those that failed in the trial shown."""
    if checks := fixture.checks_having("regressed") + fixture.checks_having("drifted"):
        return [replace(check, model_judged=check.model_judged and not _broke_down(fixture)) for check in checks]
    if fixture.with_skill is None:
        return []
    return [
        CheckResult(each.assertion, fixture.outcome, line=each.line, model_judged=each.model_judged, reason=each.reason)
        for each in fixture.with_skill.failures
    ]


def finding_lines(fixture: FixtureResult) -> Iterator[str]:
    """Each of `findings` as plain text, with its counts on base and head where it was repeated."""
    for check in findings(fixture):
        text = check.name
        if check.model_judged:
            text += " (model-judged)"
        if counts := side_counts(check.base, check.head):
            text += f" ({counts})"
        yield f"{text}: {check.reason}"


def _broke_down(fixture: FixtureResult) -> bool:
    """Whether the trial shown ended early, so that no judge saw it."""
    return fixture.with_skill is not None and bool(fixture.with_skill.breakdown)


def explanation(fixture: FixtureResult, noun: str) -> str:
    """Why a fixture did not pass, as plain text with a line for each check."""
    lines = list(finding_lines(fixture))
    lines += [f"{check.name}: {check.reason}" for check in fixture.checks_having("not_evaluated") if not check.key]
    if fixture.with_skill and fixture.with_skill.error:
        lines.append(fixture.with_skill.error)
    return "\n".join([*lines, *breakdowns([fixture], noun)])


def breakdown_text(kind: Breakdown) -> str:
    """A breakdown's name, and the setting that would lift it."""
    plain_name, setting = BREAKDOWNS[kind]
    if setting:
        return f"{plain_name}. If the task really needs more, raise `{setting}`."
    return f"{plain_name}. No setting lifts it."


def breakdowns(fixtures: Sequence[FixtureResult], noun: str) -> Iterator[str]:
    """A sentence for each way in which trials of these fixtures broke down, on each side."""
    for side, where in _SIDES.items():
        for kind in BREAKDOWNS:
            affected = []
            count = trials = 0
            for fixture in fixtures:
                for each in fixture.breakdowns:
                    if (each.side, each.kind) == (side, kind):
                        affected.append(fixture)
                        count += each.count
                        trials += each.trials
            if affected:
                share = f"{count} of {plural(trials, 'trial')} of {fixture_names(affected)}"
                yield f"{where.format(noun).capitalize()}, {share} broke down: {breakdown_text(kind)}"


def _is_ours(file: str) -> bool:
    return PurePosixPath(file).stem == "fixtures"


def own_file(skill: SkillResult) -> str:
    """The file for the suite's own settings, which may not exist yet."""
    if _is_ours(skill.file):
        return skill.file
    return f"evals/{skill.name}/fixtures.yml"


def acceptance(skill: SkillResult, fixture: FixtureResult) -> Acceptance | None:
    """What to add, and where, for the gate to let this fixture's regression through."""
    if fixture.outcome != "regressed":
        return None
    if is_accepted_in_place(fixture):
        return Acceptance(f"To accept this, add to {assertions_of([fixture])}:", KNOWN_FAILURE)
    where = f"To accept this, add to {literal(own_file(skill))} (under its `known_failures`, if it has them):"
    return Acceptance(where, known_failures([fixture]))


def is_accepted_in_place(fixture: FixtureResult) -> bool:
    """Whether `known_failure` can be written on the assertions that regressed."""
    return _is_ours(fixture.file) and all(check.line for check in fixture.checks_having("regressed"))


def assertions_of(fixtures: Sequence[FixtureResult]) -> str:
    """Where the assertions that regressed are written."""
    lines: dict[str, set[int]] = {}
    for fixture in fixtures:
        lines.setdefault(fixture.file, set()).update(check.line for check in fixture.checks_having("regressed"))
    return listed([_assertions_at(file, sorted(numbers - {0})) for file, numbers in lines.items()], _FILES_NAMED)


def _assertions_at(file: str, lines: Sequence[int]) -> str:
    if not lines:
        return f"the assertion in {literal(file)}"
    if len(lines) == 1:
        return f"the assertion at line {lines[0]} of {literal(file)}"
    return f"the assertions at lines {listed(list(map(str, lines)), _LINES_NAMED)} of {literal(file)}"


def known_failures(fixtures: Sequence[FixtureResult]) -> str:
    """The YAML that accepts the regressions of these fixtures."""
    lines = ["known_failures:"]
    for fixture in fixtures:
        for check in fixture.checks_having("regressed"):
            lines.append(f"  - {{fixture: {_yaml_text(fixture.name)}, check: {_yaml_text(check.name)}, why: {_WHY}}}")
    return "\n".join(lines)


def _yaml_text(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
