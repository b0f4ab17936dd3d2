"""Names and figures, in words that every format shares.

Our own sentences put names and other untrusted text between backticks, which each format then keeps literal.
"""

from collections.abc import Sequence
from math import floor, log10

from skill_evals.domain.result import Delta, FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.text import literal, one_line, plural

VERDICTS = {"pass": "passed", "fail": "failed", "not_evaluated": "could not evaluate"}
RECORDED = "recorded by the author, not re-run"
NO_FIGURE = "–"
_NAMES_SHOWN = 3
_CLEAR_GAIN = 0.3


def name(text: str) -> str:
    return literal(one_line(text, 80))


def listed(parts: Sequence[str], most: int) -> str:
    """The first parts, and a count of the rest."""
    text = ", ".join(parts[:most])
    if len(parts) > most:
        text += f" and {len(parts) - most:,} more"
    return text


def names(texts: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    return listed([name(text) for text in texts], most)


def fixture_names(fixtures: Sequence[FixtureResult], most: int = _NAMES_SHOWN) -> str:
    return names([fixture.name for fixture in fixtures], most)


def _signed(value: float) -> str:
    rounded = round(value, 1)
    if not rounded:
        return "0"
    return f"{rounded:+g}"


def points(value: float) -> str:
    return _signed(value * 100)


def score(value: Score | None) -> str:
    if value is None or not value.total:
        return NO_FIGURE
    return str(value)


def percent(value: Score) -> str:
    """A rate, which reads 0% or 100% only when it is exactly that."""
    if not value.total:
        return NO_FIGURE
    rounded = round(value.rate * 100)
    if 0 < value.passed < value.total:
        rounded = min(max(rounded, 1), 99)
    return f"{rounded}%"


def _is_repeated(delta: Delta) -> bool:
    return delta.with_skill.total > delta.fixtures


def _delta_points(delta: Delta) -> str:
    margin = f" ± {delta.margin * 100:.0f}" if _is_repeated(delta) and delta.margin else ""
    source = " on record" if delta.carried else ""
    return f"{_signed(round(delta.value * 100))}{margin} points{source}"


def delta_text(delta: Delta | None, *, with_unit: bool = False) -> str:
    """The points with their interval. Where each fixture ran once, the count of fixtures (+7) comes first."""
    if delta is None or not delta.fixtures:
        return NO_FIGURE
    if _is_repeated(delta) or delta.carried:
        return _delta_points(delta)
    count = _signed(delta.value * delta.fixtures)
    if with_unit:
        count += " fixture" if count in ("+1", "-1") else " fixtures"
    return f"{count} ({points(delta.value).removeprefix('+')} points)"


def delta_with_threshold(skill: SkillResult) -> str:
    """The delta in points, with the threshold wherever a reader would wonder at the verdict."""
    if skill.delta is None or not skill.delta.fixtures:
        return NO_FIGURE
    text = _delta_points(skill.delta)
    if skill.delta.value >= _CLEAR_GAIN and not skill.delta_failed:
        return text
    return f"{text} (threshold {'off' if skill.min_delta is None else points(skill.min_delta)})"


def noun(*skills: SkillResult) -> str:
    """What to call the subject of these suites."""
    files = [skill.is_instructions for skill in skills]
    if not any(files):
        return "skill"
    return "file" if all(files) else "skill or file"


def with_skill_score(skill: SkillResult) -> Score:
    if skill.delta:
        return skill.delta.with_skill
    graded = [each for each in skill.fixtures if each.with_skill and each.outcome != "not_evaluated"]
    if not graded:
        return Score()
    passed = sum(each.outcome in ("passed", "fixed") for each in graded)
    return Score(passed, len(skill.fixtures))


def with_skill_text(skill: SkillResult) -> str:
    """The passes with the skill. A suite that was not run whole has no such score, and says so."""
    passes = with_skill_score(skill)
    if not (skill.routing_only and passes.total):
        return score(passes)
    if skill.borrowed_only:
        return f"only {plural(passes.total, 'fixture')} run"
    if answered := whole_answers(skill):
        return f"checked for routing, {plural(answered, 'fixture')} run in full"
    return "checked for routing only"


def whole_answers(skill: SkillResult) -> int:
    """How many fixtures this run had answered to the end. A check of routing alone stops before there is an answer."""
    trials = [fixture.with_skill for fixture in skill.fixtures if fixture.with_skill]
    called = [trial for trial in trials if trial.origin == "called"]
    return sum(trial.status in ("pass", "fail") or bool(trial.transcript.answer) for trial in called)


def without_skill_text(skill: SkillResult) -> str:
    if skill.delta is None:
        return NO_FIGURE
    return score(skill.delta.without_skill)


def check_rates_text(skill: SkillResult) -> str:
    """The share of checks that pass in each mode."""
    if skill.check_delta is None:
        return NO_FIGURE
    return f"{percent(skill.check_delta.with_skill)} with, {percent(skill.check_delta.without_skill)} without"


def side_counts(base: Score, head: Score) -> str:
    sides = (("base", base), ("head", head))
    return ", ".join(f"{side} passed {trials}" for side, trials in sides if trials.total)


def trial_counts(fixture: FixtureResult) -> str:
    counts = side_counts(fixture.base_trials, fixture.head_trials)
    if fixture.outcome == "flaky" and fixture.head_trials.rate == 1:
        return f"failed at first, then {counts}"
    return counts


def without_empty_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> list[list[str]]:
    """A table, header first, less the columns in which no row has a figure."""
    kept = [index for index in range(len(header)) if any(row[index] != NO_FIGURE for row in rows)]
    return [[row[index] for index in kept] for row in (header, *rows)]


def dollars(amount: float) -> str:
    """In cents, or with two significant digits where cents would say too little."""
    places = 2
    if 0 < amount < 0.1:
        places = 1 - floor(log10(amount))
    return f"${amount:,.{places}f}"


def usage(result: Result) -> str:
    tokens = f"{result.tokens.input:,} tokens in, {result.tokens.output:,} out"
    text = f"{plural(result.calls, 'call')} made, {plural(result.reused, 'answer')} reused, {tokens}"
    if result.calls and result.cost is not None:
        text += f", {dollars(result.cost)} at list price"
    return text


def deferred_routing(result: Result) -> str:
    """How many routing checks the bound left out, or "" if none."""
    if not result.routing_deferred:
        return ""
    prompts = plural(result.routing_deferred, "less likely prompt")
    return f"The routing of {prompts} was left to the scheduled run; `--routing-checks all` checks it now."


def drift_cause(skill: SkillResult) -> str:
    if skill.model_retired:
        return "the change of model is the cause"
    return "this edit is not the cause"
