"""The top of every report: the verdict, why it is what it is, and how to repeat it."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from skill_evals.blame.text import unexplained
from skill_evals.domain.facts import Code
from skill_evals.domain.result import FixtureResult, Result, SkillResult
from skill_evals.domain.text import literal, plural
from skill_evals.render.findings import breakdowns
from skill_evals.render.obstacles import set_up_faults
from skill_evals.render.sentences import say, threshold
from skill_evals.render.wording import drift_cause, fixture_names, name, names, noun, points

_VERDICT_ORDER = ("fail", "not_evaluated", "pass")
_SUITES_NAMED = 5
_LOST_PASSES = (Code.PASS_OVERWRITTEN, Code.PASS_MISSING, Code.TOTAL_FELL)
_KNOWN_FAILURES = (Code.KNOWN_FAILURE_ADDED, Code.KNOWN_CHECK_ADDED)


def by_importance(skills: Sequence[SkillResult]) -> list[SkillResult]:
    return sorted(skills, key=_rank)


def _rank(skill: SkillResult) -> tuple[object, ...]:
    failed_delta = 0.0
    if skill.delta and skill.delta_failed:
        failed_delta = skill.delta.value
    return (
        _VERDICT_ORDER.index(skill.verdict),
        not (skill.stopped_loading or skill.never_loads),
        -len(skill.having("regressed")),
        not skill.broad_loss,
        not skill.delta_failed,
        failed_delta,
        skill.name,
        skill.profile,
    )


def fails_as_a_whole(skill: SkillResult) -> bool:
    """Whether the suite is red for a reason that belongs to no one fixture."""
    if skill.delta_failed or skill.broad_loss or skill.never_loads:
        return True
    return skill.stopped_loading and skill.verdict == "fail"


def _takers(fixtures: Sequence[FixtureResult]) -> list[str]:
    return list(dict.fromkeys(taker for fixture in fixtures for taker in fixture.taken_by))


def _loaded_instead(skill: SkillResult) -> list[str]:
    takers = _takers(skill.fixtures)
    if takers or not skill.never_loads:
        return takers
    # A new skill has no base to tell a taker from a bystander, so whatever loaded in a failed trial is named.
    for fixture in skill.fixtures:
        if fixture.with_skill and fixture.with_skill.status == "fail":
            takers += fixture.with_skill.transcript.skills_loaded or ()
    return list(dict.fromkeys(takers))


def loading(skill: SkillResult) -> Iterator[str]:
    """That another server answers or the subject does not load, which explains whatever else went wrong."""
    if skill.responder_moved and skill.verdict == "fail":
        yield (
            f"The baseline of {name(skill.label)} came from another server or version of the agent than answers now, "
            "which may be the cause."
        )
    loads = f"loaded in {skill.loads.passed} of {plural(skill.loads.total, 'trial')}"
    if skill.never_loads:
        sentence = f"{name(skill.label)} never loads: it {loads}, so nothing shows that it works."
    elif skill.stopped_loading:
        if skill.base_loads.total:
            loads += f", {skill.base_loads.passed} of {skill.base_loads.total} at the base"
        how = "loads less often" if skill.loads.passed else "stopped loading"
        sentence = f"{name(skill.label)} {how}: it {loads}."
    elif unloaded := [fixture for fixture in skill.fixtures if fixture.stopped_loading and not fixture.taken_by]:
        yield f"{name(skill.label)} stopped loading for {fixture_names(unloaded)}."
        return
    else:
        return
    if others := _loaded_instead(skill):
        sentence += f" {names(others)} loaded in its place."
    yield sentence


def _harms(skill: SkillResult) -> Iterator[str]:
    subject = name(skill.label)
    if regressed := skill.having("regressed"):
        sentence = f"{subject} regressed on {fixture_names(regressed)}"
        if takers := _takers(regressed):
            sentence += f"; {names(takers)} took the prompt"
        yield " ".join([f"{sentence}.", *breakdowns(regressed, noun(skill))])
    if skill.broad_loss:
        yield f"{subject} shows a broad loss: it got worse overall, though no single fixture stands out."
    if skill.drift_blocks and (drifted := skill.having("drifted")):
        yield f"{subject} drifted on {fixture_names(drifted)}; {drift_cause(skill)}."
    if skill.delta_failed and skill.delta:
        least = threshold(skill.min_delta).removesuffix("%")
        sentence = f"{subject} has a delta of {points(skill.delta.value)} points, below the threshold of {least}."
        yield f"{sentence} Its baseline was already below that." if skill.was_below_threshold else sentence


def causes(skill: SkillResult) -> Iterator[str]:
    """Why this suite is red."""
    yield from set_up_faults([skill])
    yield from loading(skill)
    yield from _harms(skill)


def _kinds_of_failure(result: Result) -> Iterator[str]:
    failed = [skill for skill in result.skills if skill.verdict == "fail"]
    if regressions := sum(len(skill.having("regressed")) for skill in result.skills):
        yield plural(regressions, "regression")
    if any(skill.stopped_loading for skill in failed):
        yield "the agent does not pick a skill"
    if any(skill.never_loads for skill in failed):
        yield "a skill never loads"
    if any(skill.broad_loss for skill in failed):
        yield "broad loss"
    if any(skill.delta_failed for skill in failed):
        yield "delta below the threshold"
    if any(skill.drift_blocks and skill.having("drifted") for skill in failed):
        yield "model drift"


def title(result: Result) -> str:
    if result.verdict == "fail":
        return "Skill evals failed: " + ", ".join(_kinds_of_failure(result))
    if result.problems:
        return f"Skill evals could not start: {plural(len(result.problems), 'problem')} to fix"
    reservations = " and ".join(_reservations(result))
    if result.verdict == "not_evaluated":
        opening = "Skill evals could not evaluate this change"
        return f"{opening}: {_untested(result)}" if result.untested else opening
    if not result.skills:
        return f"Skill evals tested nothing: {reservations}" if reservations else "Skill evals had nothing to test"
    return f"Skill evals passed, but {reservations}" if reservations else "Skill evals passed"


def has_reservations(result: Result) -> bool:
    """Whether a green leaves something to the reviewer."""
    return result.verdict == "pass" and any(_reservations(result))


def _reservations(result: Result) -> Iterator[str]:
    if result.untested:
        yield _untested(result)
    if hopeless := [skill.label for skill in result.skills if _passes_nothing(skill)]:
        yield f"no check of {names(hopeless)} passes"
    codes = Counter(fact.code for fact in result.loosened)
    accepted = []
    if lost := sum(codes[code] for code in _LOST_PASSES):
        accepted.append(f"the loss of {lost} committed {'pass' if lost == 1 else 'passes'}")
    if known := sum(codes[code] for code in _KNOWN_FAILURES):
        accepted.append(plural(known, "known failure"))
    if accepted:
        yield f"this change accepts {' and '.join(accepted)}"
    elif result.loosened:
        yield "this change loosens the rules"


def _passes_nothing(skill: SkillResult) -> bool:
    """Such a suite has nothing to lose, so its green says nothing of the change."""
    checks = [check for fixture in skill.fixtures for check in fixture.checks]
    return bool(checks) and not skill.routing_only and not any(check.with_skill.passed for check in checks)


def _untested(result: Result) -> str:
    verb = "has" if len(result.untested) == 1 else "have"
    return f"{names(result.untested, _SUITES_NAMED)} changed and {verb} no suite"


def _how_to_test(result: Result) -> str:
    advice = f"To write a suite, run {literal(f'skill-evals init {shlex.quote(result.untested[0])}')}."
    # The title of a red has graver things to name.
    return f"{_untested(result)}. {advice}" if result.verdict == "fail" else advice


def _not_evaluated(skills: Sequence[SkillResult]) -> Iterator[str]:
    if lacking := [skill for skill in skills if skill.not_evaluated]:
        count = sum(len(skill.not_evaluated) for skill in lacking)
        yield (
            f"This set-up cannot decide {plural(count, 'check')} of {names([skill.label for skill in lacking])}. "
            "Apply the fix that is given with each, or accept them: run `skill-evals run --accept` and commit."
        )


def loading_reasons(result: Result) -> list[str]:
    """The first of `reasons`, which come even before the hunks that are named."""
    skills = by_importance(result.skills)
    return [*set_up_faults(skills), *(sentence for skill in skills for sentence in loading(skill))]


def reasons(result: Result) -> list[str]:
    """The sentences under the title, the gravest first."""
    skills = by_importance(result.skills)
    found = loading_reasons(result)
    undecided: dict[str, list[str]] = {}
    for skill in skills:
        if skill.verdict == "fail":
            found += _harms(skill)
        if skill.unevaluated:
            undecided.setdefault(say(skill.unevaluated), []).append(skill.label)
    found += unexplained(skills)
    found += map(say, result.gaps)
    found += [f"{names(labels)}: not evaluated. {why}" for why, labels in undecided.items()]
    found += _not_evaluated(skills)
    if result.untested:
        found.append(_how_to_test(result))
    if result.verdict == "not_evaluated" and result.starving:
        found.append(say(result.starving))
    if result.verdict == "not_evaluated" and not result.exit_code:
        found.append("This does not fail the check, as `on-unevaluated` is `warn`.")
    if result.verdict == "pass" and not (skills or has_reservations(result)):
        shard = f" in shard {result.shard}" if result.shard else ""
        found.append(f"Nothing that decides a verdict differs from the base{shard}, so no model was called.")
    return found


def missable_loss(result: Result) -> str:
    """How large a loss a green could have missed, in the suite where that is largest."""
    losses = [(skill.missable_loss, skill.label) for skill in result.skills if skill.missable_loss]
    if result.verdict != "pass" or not losses:
        return ""
    loss, label = max(losses)
    size = plural(math.ceil(round(loss * 100, 6)), "point")
    sentence = f"A loss spread over many checks could have gone unseen, up to {size} of their pass rate"
    if len(result.skills) > 1:
        sentence += f" (in {name(label)})"
    return f"{sentence}."


def reproduce(result: Result) -> str:
    failed = [skill for skill in by_importance(result.skills) if skill.verdict == "fail"]
    if not failed:
        return ""
    flags = failed[0].flags
    suites = [skill.name for skill in failed if skill.flags == flags]
    # Without names the gate finds the same suites by itself.
    if len(suites) > _SUITES_NAMED or any(suite.startswith("-") for suite in suites):
        suites = []
    return " ".join(["skill-evals check", *map(shlex.quote, suites), *flags])
