"""What a result says, in words that every format shares.

Our own sentences put names and other untrusted text between backticks, which each format then keeps literal.
"""

import shlex
from collections.abc import Iterator, Sequence

from skill_evals.core.result import Delta, FixtureResult, Result, Score, SkillResult
from skill_evals.core.text import literal, one_line, plural
from skill_evals.reports.sentences import say, threshold

VERDICTS = {"pass": "passed", "fail": "failed", "not_evaluated": "could not evaluate"}
RECORDED = "recorded by the author, not re-run"
_NAMES_SHOWN = 3


def name(text: str) -> str:
    return literal(one_line(text, 80))


def names(texts: Sequence[str], most: int = _NAMES_SHOWN) -> str:
    more = f" and {len(texts) - most:,} more" if len(texts) > most else ""
    return ", ".join(map(name, texts[:most])) + more


def _signed(value: float) -> str:
    return f"{round(value, 1):+g}" if round(value, 1) else "0"


def points(value: float) -> str:
    return _signed(value * 100)


def score(value: Score | None) -> str:
    return str(value) if value and value.total else "–"


def delta_text(delta: Delta | None) -> str:
    """The count (+7) and the points, with the interval where the delta needed more trials."""
    if delta is None or not delta.fixtures:
        return "–"
    repeated = delta.with_skill.total > delta.fixtures
    interval = f" ± {delta.margin * 100:.0f}" if repeated and delta.margin else ""
    return f"{_signed(delta.value * delta.fixtures)} ({points(delta.value).removeprefix('+')}{interval} points)"


def with_skill_score(skill: SkillResult) -> Score:
    if skill.delta:
        return skill.delta.with_skill
    graded = [each for each in skill.fixtures if each.with_skill and each.outcome != "not_evaluated"]
    passed = sum(each.outcome in ("passed", "fixed") for each in graded)
    return Score(passed, len(skill.fixtures) if graded else 0)


def with_skill_text(skill: SkillResult) -> str:
    passes = with_skill_score(skill)
    if not (skill.routing_only and passes.total):
        return score(passes)
    return f"{passes} ({'partial run' if skill.borrowed_only else 'routing only'})"


def change_text(skill: SkillResult) -> str:
    if skill.routing_only and skill.verdict == "pass":
        return "no regression"
    if skill.delta is None or skill.base_delta is None:
        return "–"
    change = round(skill.delta.value - skill.base_delta, 3)
    return f"{points(change)} points" if change else "no change"


def by_importance(skills: Sequence[SkillResult]) -> list[SkillResult]:
    def rank(skill: SkillResult) -> tuple[object, ...]:
        verdict = ("fail", "not_evaluated", "pass").index(skill.verdict)
        harm = (-len(skill.having("regressed")), not skill.broad_loss, not skill.delta_failed)
        return (
            verdict,
            *harm,
            skill.delta.value if skill.delta_failed and skill.delta else 0,
            skill.name,
            skill.profile,
        )

    return sorted(skills, key=rank)


def _drift_cause(skill: SkillResult) -> str:
    return "the change of model is the cause" if skill.model_retired else "this edit is not the cause"


def causes(skill: SkillResult) -> Iterator[str]:
    """Why this suite is red."""
    subject = name(skill.label)
    if regressed := skill.having("regressed"):
        takers = list(dict.fromkeys(taker for fixture in regressed for taker in fixture.taken_by))
        taken = f"; {names(takers)} took the prompt" if takers else ""
        yield f"{subject} regressed on {names([fixture.name for fixture in regressed])}{taken}."
    if skill.broad_loss:
        yield f"{subject} shows a broad loss: it got worse overall, though no single fixture stands out."
    if skill.drift_blocks and (drifted := skill.having("drifted")):
        yield f"{subject} drifted on {names([fixture.name for fixture in drifted])}; {_drift_cause(skill)}."
    if skill.delta_failed and skill.delta:
        yield (
            f"{subject} has a delta of {points(skill.delta.value)} points, "
            f"below the threshold of {threshold(skill.min_delta).removesuffix('%')}."
        )


def title(result: Result) -> str:
    if result.verdict == "fail":
        regressions = sum(len(skill.having("regressed")) for skill in result.skills)
        failed = [skill for skill in result.skills if skill.verdict == "fail"]
        parts = [
            plural(regressions, "regression") if regressions else "",
            "broad loss" if any(skill.broad_loss for skill in failed) else "",
            "delta below the threshold" if any(skill.delta_failed for skill in failed) else "",
            "model drift" if any(skill.drift_blocks and skill.having("drifted") for skill in failed) else "",
        ]
        return "Skill evals failed: " + ", ".join(filter(None, parts))
    if result.problems:
        return f"Skill evals could not start: {plural(len(result.problems), 'problem')} to fix"
    if result.verdict == "not_evaluated":
        return "Skill evals could not evaluate this change"
    return "Skill evals passed"


def reasons(result: Result) -> list[str]:
    """The sentences under the title, the gravest first."""
    skills = by_importance(result.skills)
    found = [cause for skill in skills if skill.verdict == "fail" for cause in causes(skill)]
    undecided: dict[str, list[str]] = {}
    for skill in skills:
        if skill.unevaluated:
            undecided.setdefault(say(skill.unevaluated), []).append(skill.label)
    found += map(say, result.gaps)
    found += [f"{names(labels)}: not evaluated. {why}" for why, labels in undecided.items()]
    if result.verdict == "not_evaluated" and result.starving:
        found.append(say(result.starving))
    if result.verdict == "not_evaluated" and not result.exit_code:
        found.append("This does not fail the check, as `on-unevaluated` is `warn`.")
    if result.verdict == "pass" and not skills:
        shard = f" in shard {result.shard}" if result.shard else ""
        found.append(f"Nothing that decides a verdict differs from the base{shard}, so no model was called.")
    return found


def trial_counts(fixture: FixtureResult) -> str:
    sides = (("base", fixture.base_trials), ("head", fixture.head_trials))
    counts = ", ".join(f"{side} passed {trials}" for side, trials in sides if trials.total)
    return f"failed at first, then {counts}" if fixture.outcome == "flaky" and fixture.head_trials.rate == 1 else counts


def free_passes(skill: SkillResult) -> list[str]:
    return [each.name for each in skill.fixtures if each.without_skill and each.without_skill.status == "pass"]


def adoption_line(skill: SkillResult) -> str:
    """A threshold that this suite clears today with room for noise."""
    room = 0.1 if skill.delta and skill.delta.margin else 0
    lower = int((skill.delta.value - room) * 20 + 1e-9) * 5 if skill.delta else 0
    return f"min_delta: {lower}%" if lower > 0 else "min_delta: off"


def advice(skill: SkillResult) -> Iterator[str]:
    """What to do about a red suite."""
    if skill.having("drifted"):
        blocking = "" if skill.drift_blocks else " Not blocking, as `on_drift` is `warn`."
        profile = f" --profile {skill.profile}" if skill.profile else ""
        refresh = literal(f"skill-evals run {shlex.quote(skill.name)} --fresh{profile}")
        yield (
            "Drift: committed as passing, and now failing every time on the base version too. "
            f"{_drift_cause(skill).capitalize()}. To clear it, run {refresh} and commit the reports.{blocking}"
        )
    # After a regression, the way out is to mend the skill.
    if skill.delta_failed and not (skill.broad_loss or skill.having("regressed")):
        own = f"evals/{skill.name}/fixtures.yml"
        file = skill.file if skill.file.startswith(own.removesuffix("yml")) else own
        yield (f"If this delta is what you expect, put `{adoption_line(skill)}` at the top of {literal(file)}.")


def _how_failing(fixture: FixtureResult, skill: SkillResult) -> str:
    if not skill.baseline or skill.broad_loss:
        return "Failing"
    if fixture.base_trials.total or fixture.committed is False:
        return "Failing as at the base, not blocking"
    if fixture.committed:
        return "Failed, not blocking and not re-run; the baseline's pass had other skills, settings or permissions"
    return "Failing, not blocking"


def remarks(skill: SkillResult) -> Iterator[str]:
    """What is worth knowing and does not decide the verdict."""
    if skill.borrowed_only:
        yield "Only the fixtures that load an edited skill were run."
    if skill.recorded:
        yield f"These answers were {RECORDED}."
    if fixed := skill.having("fixed"):
        yield f"Fixed (not re-run to confirm): {names([each.name for each in fixed], 10)}."
    yield from _failures_that_do_not_block(skill)
    if judged := sum(fixture.model_judged for fixture in skill.fixtures):
        yield f"{judged} of {plural(len(skill.fixtures), 'fixture')} model-judged."
    if not skill.routing_only and skill.delta is None and not skill.unevaluated and skill.verdict == "pass":
        yield "No delta: every fixture tests routing alone."
    yield from map(say, skill.notes)


def _failures_that_do_not_block(skill: SkillResult) -> Iterator[str]:
    if flaky := skill.having("flaky"):
        shown = [f"{name(each.name)} ({trial_counts(each)})" for each in flaky[:10]]
        more = f" and {len(flaky) - 10} more" if len(flaky) > 10 else ""
        yield f"Flaky{'' if skill.broad_loss else ', not blocking'}: {', '.join(shown)}{more}."
    failing: dict[str, list[str]] = {}
    for fixture in skill.having("failing"):
        failing.setdefault(_how_failing(fixture, skill), []).append(fixture.name)
    yield from (f"{how}: {names(which, 10)}." for how, which in failing.items())
    if accepted := skill.having("known_failure"):
        yield f"Known failures: {names([each.name for each in accepted], 10)}."


def usage(result: Result) -> str:
    tokens = f"{result.tokens.input:,} tokens in, {result.tokens.output:,} out"
    return f"{plural(result.calls, 'call')} made, {plural(result.reused, 'answer')} reused, {tokens}"


def models(result: Result) -> list[str]:
    """Those that really answered, where the provider says."""
    return list(
        dict.fromkeys(
            f"{skill.provider} {model}".strip()
            for skill in result.skills
            for model in skill.answered_by or [skill.model]
        )
    )


def reproduce(result: Result) -> str:
    failed = [skill for skill in by_importance(result.skills) if skill.verdict == "fail"]
    if not failed:
        return ""
    suites = [shlex.quote(skill.name) for skill in failed if skill.flags == failed[0].flags]
    # Without names the gate finds the same suites by itself.
    named = len(suites) <= 5 and not any(each.lstrip("'").startswith("-") for each in suites)
    return " ".join(["skill-evals check", *(suites if named else []), *failed[0].flags])
