"""What follows the verdict: what to do about it, and what is worth knowing besides."""

import shlex
from collections.abc import Iterator, Sequence

from skill_evals.domain.not_evaluated import by_cause
from skill_evals.domain.result import CheckResult, FixtureResult, Result, SkillResult
from skill_evals.domain.text import literal, plural
from skill_evals.render.findings import breakdowns
from skill_evals.render.judges import judge_remarks, pending_labels
from skill_evals.render.obstacles import is_hindered
from skill_evals.render.sentences import say
from skill_evals.render.unmatched import unmatched_calls
from skill_evals.render.wording import (
    RECORDED,
    drift_cause,
    fixture_names,
    listed,
    name,
    names,
    noun,
    percent,
    side_counts,
    trial_counts,
    with_skill_score,
)

_SHOWN = 10
THRESHOLD_ADVICE = "If this delta is what you expect, run `skill-evals run --accept` and commit."
LOADING_ADVICE = "An agent picks a skill by its name and description, so make the description say when to use it."


def twins(skill: SkillResult) -> Iterator[str]:
    """That other skills stood in for the subject in the trials without it."""
    if fixtures := [fixture for fixture in skill.fixtures if fixture.twins]:
        others = list(dict.fromkeys(twin for fixture in fixtures for twin in fixture.twins))
        yield (
            f"Without the {noun(skill)}, {names(others)} loaded in its place on {fixture_names(fixtures)}. "
            "There the delta compares one skill with another."
        )


def not_evaluated(skill: SkillResult) -> Iterator[str]:
    """The checks that could not be decided, each with its cause and fix."""
    return map(say, by_cause(skill.not_evaluated))


def of_a_recording(skill: SkillResult) -> Iterator[str]:
    """The remarks that hold where nothing was gated."""
    yield from judge_remarks(skill)
    yield from unmatched_calls(skill)
    yield from twins(skill)


def does_not_load(skill: SkillResult) -> bool:
    if skill.never_loads or skill.stopped_loading:
        return True
    return skill.loads.total > 0 and skill.loads.passed == 0


def advice(skill: SkillResult) -> Iterator[str]:
    """What to do about a red suite, and what a reviewer should know of a changed judge."""
    if skill.replayed:
        yield (
            "This verdict is from an earlier run, as nothing has changed since. "
            "It stays red until something changes, or `--fresh` is given."
        )
    yield from judge_remarks(skill)
    if skill.verdict != "pass":
        yield from pending_labels(skill)
    if skill.having("drifted"):
        yield _drift_advice(skill)
    if skill.responder_moved and skill.verdict == "fail" and not skill.having("regressed"):
        yield "To see whether the edit is the cause, run the check against the server that made the baseline."
    elif does_not_load(skill):
        yield LOADING_ADVICE
    elif skill.delta_failed and not _explains_its_delta(skill):
        yield THRESHOLD_ADVICE
        if skill.delta and skill.delta.carried:
            yield "This is the baseline's delta. To measure it afresh, run `skill-evals run --settle` and commit."
    if skill.delta_failed and not _explains_its_delta(skill):
        yield f"To look for an edit that helps, run {improve_command(skill.name)}."


def improve_command(suite: str) -> str:
    return literal(f"skill-evals improve {shlex.quote(suite)}")


def _explains_its_delta(skill: SkillResult) -> bool:
    """Whether the way out is to mend the skill, the judge or the set-up, and not to accept the delta."""
    return skill.broad_loss or bool(skill.having("regressed")) or skill.judge_got_worse or is_hindered(skill)


def _drift_advice(skill: SkillResult) -> str:
    refresh = f"skill-evals run {shlex.quote(skill.name)} --fresh"
    if skill.profile:
        refresh += f" --profile {skill.profile}"
    text = (
        f"What drifted passed in the baseline and now fails without this change too, so {drift_cause(skill)}. "
        f"To record the new answers, run {literal(refresh)} and commit the reports."
    )
    if not skill.drift_blocks:
        text += " Not blocking, as `on_drift` is `warn`."
    return text


def is_bystander(skill: SkillResult) -> bool:
    """Whether the suite ran only because another skill changed, and came to no harm."""
    return skill.routing_only and skill.verdict == "pass"


def remarks(skill: SkillResult) -> Iterator[str]:
    """What is worth knowing and does not decide the verdict."""
    if skill.recorded:
        yield f"These answers were {RECORDED}."
    yield from fixed(skill)
    yield from _side_remarks(skill)


def _side_remarks(skill: SkillResult) -> Iterator[str]:
    if skill.borrowed_only:
        yield "Only the fixtures that load an edited skill were run."
    if unconfirmed := skill.having("unconfirmed"):
        yield f"Failed too, but not confirmed, as the loss was wide and already red: {fixture_names(unconfirmed)}."
    yield from _flaky(skill)
    yield from _failing(skill)
    yield from _known_failures(skill)
    if skill.accepted_unevaluated:
        yield f"Accepted as not evaluated, and so not tested: {plural(skill.accepted_unevaluated, 'check')}."
    yield from breakdowns([fixture for fixture in skill.fixtures if fixture.outcome != "regressed"], noun(skill))
    yield from unmatched_calls(skill)
    yield from twins(skill)
    if judged := sum(fixture.model_judged for fixture in skill.fixtures):
        yield f"A model judged the answers of {judged} of {plural(len(skill.fixtures), 'fixture')}."
    if not skill.routing_only and skill.delta is None and skill.verdict == "pass":
        yield "No delta: every fixture tests routing alone."
    if skill.verdict == "pass":
        yield from pending_labels(skill)
    yield from map(say, skill.notes)


def brief_remarks(skill: SkillResult) -> Iterator[str]:
    """The remarks for the comment's fold, which says of a bystander only what this run found."""
    if not is_bystander(skill):
        yield from _side_remarks(skill)
        return
    yield from _flaky(skill)
    yield from breakdowns(skill.fixtures, noun(skill))
    yield from map(say, skill.notes)


def _check_of(fixture: FixtureResult, check: CheckResult) -> str:
    return f"{name(check.name)} in {name(fixture.name)}"


def fixed(skill: SkillResult) -> Iterator[str]:
    shown = []
    for fixture in skill.fixtures:
        if fixture.outcome == "fixed":
            shown.append(name(fixture.name))
        else:
            shown += [_check_of(fixture, check) for check in fixture.checks_having("fixed")]
    if shown:
        yield f"Fixed: {listed(shown, _SHOWN)}."


def _flaky(skill: SkillResult) -> Iterator[str]:
    shown = []
    for fixture in skill.having("flaky"):
        counts = trial_counts(fixture)
        if fixture.head_trials.total and not (fixture.head_trials.passed or fixture.base_trials.passed):
            counts = f"its checks pass at times, but never all at once: {counts}"
        if not counts and (checks := fixture.checks_having("flaky")):
            counts = side_counts(checks[0].base, checks[0].head)
        shown.append(f"{name(fixture.name)} ({counts})" if counts else name(fixture.name))
    if shown:
        label = "Flaky" if skill.broad_loss else "Flaky, not blocking"
        yield f"{label}: {listed(shown, _SHOWN)}."


def _failing(skill: SkillResult) -> Iterator[str]:
    groups: dict[str, list[FixtureResult]] = {}
    for fixture in skill.having("failing"):
        groups.setdefault(_how_failing(fixture, skill), []).append(fixture)
    for how, fixtures in groups.items():
        yield f"{how}: {fixture_names(fixtures, _SHOWN)}."


def _how_failing(fixture: FixtureResult, skill: SkillResult) -> str:
    if not skill.baseline or skill.broad_loss:
        return "Failing"
    if fixture.base_trials.total or fixture.committed is False:
        return "Failing as at the base, not blocking"
    if fixture.committed:
        return "Usually passes on record, and not blocking, as nothing ties its failure to this change"
    return "Failing, not blocking"


def _known_failures(skill: SkillResult) -> Iterator[str]:
    shown = []
    for fixture in skill.fixtures:
        checks = fixture.checks_having("known_failure")
        if fixture.outcome == "known_failure" and fixture.known_failure:
            shown.append(name(fixture.name))
        else:
            shown += [_check_of(fixture, check) for check in checks]
    if shown:
        yield f"Known failures: {listed(shown, _SHOWN)}."


def profile_comparisons(skills: Sequence[SkillResult]) -> Iterator[str]:
    """Where a suite scores differently under the profiles that were merged, and whether their judges differ."""
    suites: dict[str, list[SkillResult]] = {}
    for skill in skills:
        if not skill.routing_only and with_skill_score(skill).total:
            suites.setdefault(skill.name, []).append(skill)
    for suite, runs in suites.items():
        runs.sort(key=lambda run: (-with_skill_score(run).rate, run.profile))
        if len({percent(with_skill_score(run)) for run in runs}) > 1:
            rates = [f"{percent(with_skill_score(run))} under {_profile(run)}" for run in runs]
            yield f"The profiles differ on {name(suite)}: it passes {listed(rates, _SHOWN)}."
        judged = [run for run in runs if run.judge]
        if len({run.judge for run in judged}) > 1:
            judges = [f"{name(run.judge)} under {_profile(run)}" for run in judged]
            yield (
                f"The judge of {name(suite)} is not the same: {listed(judges, _SHOWN)}. "
                "Give the profiles one judge to compare their models alone."
            )


def _profile(skill: SkillResult) -> str:
    return name(skill.profile or "default")


def stopped_lines(result: Result) -> Iterator[str]:
    """For the terminal: each with the first of its errors."""
    for stopped in result.stopped:
        yield f"Not run: {name(stopped.name)}. {stopped.problem}"
