"""The top of every report: the verdict, why it is what it is, and how to repeat it."""

import math
import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence

from skill_evals.blame.text import culprits, unexplained
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import FixtureResult, Result, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.text import literal, plural
from skill_evals.render.findings import breakdowns
from skill_evals.render.judges import worse_judge
from skill_evals.render.obstacles import set_up_faults
from skill_evals.render.sentences import say, threshold
from skill_evals.render.wording import drift_cause, fixture_names, name, names, noun, points

_VERDICT_ORDER = ("fail", "not_evaluated", "pass")
_SUITES_NAMED = 5
_LOST_PASSES = (Code.PASS_OVERWRITTEN, Code.PASS_MISSING, Code.TOTAL_FELL)
_KNOWN_FAILURES = (Code.KNOWN_FAILURE_ADDED, Code.KNOWN_CHECK_ADDED)
_MODEL_MOVES = (Code.MODEL_CHANGED, Code.MODEL_RETIRED, Code.MODELS_DIFFER)
_WHY_UNDECIDED: Mapping[str, str] = {
    Code.RECORDED_UNTRUSTED: "only the author's own answers show that it passes",
    Code.PASTED_UNTRUSTED: "only pasted answers show that it passes",
    Code.PASTED_STALE: "the pasted answers are out of date",
    Code.RECORD_STALE: "this run has no key",
    Code.RECORD_THIN: "this run has no key",
    Code.BASELINE_TOO_THIN: "the base cannot be run here",
    Code.RECORDED_FAILURE_UNEXPLAINED: "this run has no key",
    Code.TRIALS_UNGRADED: "some trials got no result",
    Code.CHECKS_UNGRADED: "some checks got no verdict",
    Code.JUDGE_NEEDS_KEY: "this run has no key",
    Code.JUDGE_UNSCORED: "the judge could not be scored",
    Code.NOTHING_FINISHED: "no trial finished",
    Code.NOTHING_FINISHED_WITHIN: "no trial finished",
    Code.RUN_HALTED: "the run stopped early",
    Code.RESULT_MISSING: "a result is missing",
    Code.SHARD_MISSING: "a shard is missing",
}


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
    if skill.delta_failed or skill.broad_loss or skill.never_loads or skill.judge_got_worse:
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


def _broken_fixtures(skill: SkillResult) -> Iterator[str]:
    subject = name(skill.label)
    if regressed := skill.having("regressed"):
        sentence = f"{subject} regressed on {fixture_names(regressed)}"
        if takers := _takers(regressed):
            sentence += f"; {names(takers)} took the prompt"
        yield " ".join([f"{sentence}.", *breakdowns(regressed, noun(skill))])
    if skill.drift_blocks and (drifted := skill.having("drifted")):
        yield f"{subject} drifted on {fixture_names(drifted)}; {drift_cause(skill)}."


def _repeated_checks(skill: SkillResult) -> str:
    """The evidence of a broad loss, as a further sentence, or ""."""
    checks = [check for fixture in skill.fixtures for check in fixture.checks if check.base.total and check.head.total]
    base = sum((check.base for check in checks), Score())
    head = sum((check.head for check in checks), Score())
    return f" Repeated on both versions, its checks passed {base} before and {head} now." if checks else ""


def _harms(skill: SkillResult, *, names_fixtures: bool = True) -> Iterator[str]:
    subject = name(skill.label)
    yield from worse_judge(skill)
    if names_fixtures:
        yield from _broken_fixtures(skill)
    if skill.broad_loss:
        yield f"{subject} got worse overall, though no single fixture stands out.{_repeated_checks(skill)}"
    if skill.delta_failed and skill.delta:
        least = threshold(skill.min_delta).removesuffix("%")
        sentence = f"{subject} has a delta of {points(skill.delta.value)} points, below the threshold of {least}."
        yield f"{sentence} Its baseline was already below that." if skill.was_below_threshold else sentence


def causes(skill: SkillResult) -> Iterator[str]:
    """Why this suite is red."""
    yield from set_up_faults([skill])
    yield from loading(skill)
    yield from _harms(skill)


def change_of_model(result: Result) -> str:
    """That another model answers than at the base, as the end of a sentence, or ""."""
    for skill in by_importance(result.skills):
        for note in skill.notes:
            if note.code in _MODEL_MOVES:
                old, new = (name(note.values.get(side) or "default") for side in ("old", "new"))
                return f" after the model changed from {old} to {new}"
    return ""


def _failure(result: Result) -> str:
    """What went wrong, in which suites, and why."""
    failed = [skill for skill in by_importance(result.skills) if skill.verdict == "fail"]
    regressed = [fixture for skill in failed for fixture in skill.having("regressed")]
    unconfirmed = sum(len(skill.having("unconfirmed")) for skill in failed)
    kinds = {
        "a worse judge": any(skill.judge_got_worse for skill in failed),
        plural(len(regressed), "regression"): bool(regressed),
        plural(unconfirmed, "more failure"): bool(regressed and unconfirmed),
        "a broad loss": any(skill.broad_loss for skill in failed),
        "model drift": any(skill.drift_blocks and skill.having("drifted") for skill in failed),
        "a delta below the threshold": any(skill.delta_failed for skill in failed),
    }
    what = " and ".join(kind for kind, holds in kinds.items() if holds) or "a failure"
    text = f"{what} in {names([skill.label for skill in failed], 2)}"
    if moved := change_of_model(result):
        return text + moved
    if takers := _takers(regressed):
        return f"{text}, as {names(takers, 2)} loads in its place"
    if all(skill.never_loads or skill.stopped_loading for skill in failed):
        return f"{text}, which the agent does not pick"
    found = culprits(failed)
    if found and not unexplained(failed) and all(culprit.finding != "smallest_set" for culprit in found):
        return f"{text}, caused by {plural(len({hunk for each in found for hunk in each.hunks}), 'edit')}"
    return text


def _why_undecided(result: Result) -> str:
    facts = [*result.gaps, *(skill.unevaluated for skill in result.skills if skill.unevaluated)]
    whys = [_WHY_UNDECIDED[fact.code] for fact in facts if fact.code in _WHY_UNDECIDED][:1]
    if count := sum(len(skill.not_evaluated) for skill in result.skills):
        whys.append(f"{plural(count, 'check')} cannot run here")
    if result.untested:
        whys.append(_untested(result))
    return " and ".join(whys)


def _success(result: Result) -> str:
    """What a green has shown."""
    gated = {note.values.get("gated", "") for skill in result.skills for note in skill.notes}
    if not any(skill.baseline for skill in result.skills) and Code.BASE_TEXT_GATED not in gated:
        for code in (Code.ONLY_DELTA_GATED, Code.NOTHING_GATED):
            if code in gated:
                return f"there is no baseline, so {say(Fact(code))}"
    if drifted := sum(len(skill.having("drifted")) for skill in result.skills):
        return f"{plural(drifted, 'fixture')} drifted, which does not block"
    checks = [check for skill in result.skills for fixture in skill.fixtures for check in fixture.checks]
    if fixed := sum(check.outcome == "fixed" for check in checks):
        return f"{plural(fixed, 'check')} fixed, and none broke"
    return "no check broke"


def title(result: Result) -> str:
    if result.verdict == "fail":
        return f"Skill evals failed: {_failure(result)}"
    if result.problems:
        return f"Skill evals could not start: {plural(len(result.problems), 'problem')} to fix"
    if result.verdict == "not_evaluated":
        return ": ".join(filter(None, ["Skill evals could not evaluate this change", _why_undecided(result)]))
    reservations = " and ".join(_reservations(result))
    if not result.skills:
        return f"Skill evals tested nothing: {reservations}" if reservations else "Skill evals had nothing to test"
    if reservations:
        return f"Skill evals passed{change_of_model(result)}, but {reservations}"
    return f"Skill evals passed: {_success(result)}{change_of_model(result)}"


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


def reasons(result: Result, *, names_fixtures: bool = True) -> list[str]:
    """The sentences under the title, the gravest first. A report that shows each broken fixture need not name it."""
    skills = by_importance(result.skills)
    found = [*set_up_faults(skills), *(sentence for skill in skills for sentence in loading(skill))]
    undecided: dict[str, list[str]] = {}
    for skill in skills:
        if skill.verdict == "fail":
            found += _harms(skill, names_fixtures=names_fixtures)
        if skill.unevaluated:
            undecided.setdefault(say(skill.unevaluated), []).append(skill.label)
    found += unexplained(skills)
    found += map(say, result.gaps)
    label = ": not evaluated." if result.verdict == "fail" else ":"
    found += [f"{names(labels)}{label} {why}" for why, labels in undecided.items()]
    if lacking := [skill.label for skill in skills if skill.not_evaluated]:
        found.append(
            f"Apply each fix, or leave those checks of {names(lacking)} untested: "
            "run `skill-evals run --accept` and commit."
        )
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
    where = f" in {name(label)}" if len(result.skills) > 1 else ""
    return f"These trials rule out a broad loss{where} of more than {size}. A smaller one would need more trials."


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
