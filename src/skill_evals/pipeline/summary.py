"""A finished suite as the result that reports show."""

import shlex
from collections import Counter
from collections.abc import Iterator, Sequence

from skill_evals.agents.harness import catalog_line
from skill_evals.core.result import Answer, FixtureResult, Outcome, Score, SkillResult
from skill_evals.core.suite import WITH, WITHOUT, Fixture
from skill_evals.core.text import estimate_tokens, literal, one_line, plural
from skill_evals.core.transcript import Transcript, Trial, majority
from skill_evals.gate.evidence import Case, Decision
from skill_evals.grading.grade import is_model_judged
from skill_evals.grading.static_checks import never_passes
from skill_evals.pipeline.suite_run import SuiteRun

_PLOTTED_REPORTS = 120
_EXPLAINED_FIXTURES = 10


def summarize(run: SuiteRun, decision: Decision, flags: tuple[str, ...]) -> SkillResult:
    plan, suite, settings = run.plan, run.plan.suite, run.plan.head.settings
    verdict, unevaluated = decision.verdict, ""
    if verdict == "not_evaluated":
        unevaluated = _why_undecided(run, decision)
    elif verdict == "pass" and run.used_recorded and not settings.trust_recorded:
        verdict = "not_evaluated"
        unevaluated = (
            "The author's recorded answers pass, but fingerprints prove only that they are fresh. "
            "A maintainer can start a live run for the reviewed commit, or set the input `trust-recorded`."
        )
    samples = [trial.sample for (_, series), trials in run.trials.items() if series != "base" for trial in trials]
    filed = plan.baseline.filed()
    fixtures = tuple(
        _fixture(run, fixture, case, decision.outcomes[fixture.name])
        for fixture, case in zip(plan.fixtures, plan.rules.cases, strict=True)
    )
    return SkillResult(
        name=suite.name,
        verdict=verdict,
        file=suite.file,
        profile=settings.profile,
        provider=settings.provider,
        model=settings.model,
        answered_by=tuple(sorted({sample.transcript.model for sample in samples if sample} - {""})),
        routing_only=plan.routing_only,
        borrowed_only=plan.borrowed_only,
        recorded=run.used_recorded,
        fixtures=fixtures,
        broad_loss=decision.broad_loss,
        drift_blocks=plan.rules.drift_blocks,
        model_retired=run.base_model_retired,
        delta=decision.delta,
        min_delta=settings.min_delta,
        base_delta=plan.baseline.delta if plan.baseline.fits(suite) else None,
        baseline=filed.file if filed else "",
        notes=(*plan.notes, *_notes(run, decision)),
        unevaluated=unevaluated,
        catalog_tokens=estimate_tokens(catalog_line(suite.skill)) if suite.skill.listed else 0,
        body_tokens=estimate_tokens(suite.skill.body),
        flags=flags,
        history=tuple(plan.baseline.results.history(_PLOTTED_REPORTS)) if plan.baseline.results else (),
    )


def _notes(run: SuiteRun, decision: Decision) -> Iterator[str]:
    plan, settings = run.plan, run.plan.head.settings
    if plan.base and plan.base.settings.model != settings.model:
        old, new = literal(plan.base.settings.model), literal(settings.model)
        if run.base_model_retired:
            yield f"The provider no longer serves the baseline's {old}, so both sides ran {new}."
        else:
            yield f"The model changed: the base side ran the baseline's {old}, and the head {new}."
    failing = [each for each in plan.fixtures if decision.outcomes[each.name] in ("failing", "regressed")]
    for fixture in failing[:_EXPLAINED_FIXTURES]:
        if cause := never_passes(fixture, plan.suite.skill, settings):
            yield f"{literal(fixture.name)} cannot pass: {literal(cause)}."
    if drafts := sum(fixture.draft for fixture in run.plan.fixtures):
        yield f"{plural(drafts, 'fixture')} still marked `draft`: review each, then remove the mark."


def _why_undecided(run: SuiteRun, decision: Decision) -> str:
    plan = run.plan
    if plan.recorded is None:
        errors = [trial.error for trials in run.trials.values() for trial in trials if trial.error]
        return f"{plural(len(errors), 'trial')} could not be graded: {literal(one_line(errors[0], 500))}"
    first_round_complete = all(seen.with_skill for seen in run.evidence.values())
    undecided = [case for case in plan.rules.cases if decision.outcomes[case.name] == "not_evaluated"]
    if first_round_complete and (unknown := next((case for case in undecided if case.base == "unknown"), None)):
        return (
            f"{literal(unknown.name)} fails in the recorded answers, and the baseline has no current answer to compare "
            "with. There is no key to run the base's skill, so mend the fixture or ask a maintainer for a live run."
        )
    state = "are too thin to decide" if first_round_complete else "are missing or stale for these skills"
    profile = f" --profile {plan.head.settings.profile}" if plan.head.settings.profile else ""
    return (
        f"There is no key for provider `{plan.head.settings.provider}` (`api-key` or SKILL_EVALS_API_KEY), "
        f"and the committed reports {state}. With a key, run "
        f"`skill-evals run {shlex.quote(plan.suite.name)} --settle{profile}` and commit the reports, "
        "or ask a maintainer to start a live run."
    )


def _answer(trial: Trial) -> Answer:
    return Answer(trial.status, trial.sample.transcript if trial.sample else Transcript(), trial.failures, trial.error)


def typical(trials: Sequence[Trial]) -> Trial | None:
    """The first trial with the majority's status. Errors count only when there is nothing else."""
    graded = [trial for trial in trials if trial.status in ("pass", "fail")]
    if not graded:
        return trials[0] if trials else None
    status = "pass" if majority(sum(trial.status == "pass" for trial in graded), len(graded)) else "fail"
    return next(trial for trial in graded if trial.status == status)


def _commonest(trials: Sequence[Trial]) -> Trial | None:
    """The first of those that fail in the most usual way. The very first may be a stray."""
    ways = [tuple(failure.assertion for failure in trial.failures) for trial in trials]
    return trials[ways.index(max(ways, key=ways.count))] if trials else None


def _fixture(run: SuiteRun, fixture: Fixture, case: Case, outcome: Outcome) -> FixtureResult:
    name, seen, plan = fixture.name, run.evidence[fixture.name], run.plan
    trials = [*run.trials[name, WITH], *run.trials[name, "head"]]
    wanted = {"passed": "pass", "fixed": "pass", "not_evaluated": "error"}.get(outcome, "fail")
    fitting = [trial for trial in trials if trial.status == wanted]
    shown = _commonest(fitting or [each for each in run.trials[name, "base"] if each.status == wanted]) or typical(
        trials
    )
    if outcome == "fixed" and not fitting:
        # Only its routing was checked.
        outcome = "passed"
    before = None if wanted == "pass" else _before(run, fixture)
    if outcome == "failing" and any(seen.with_skill):
        outcome = "flaky"
    without = typical(run.trials[name, WITHOUT])
    head = seen.head or (seen.with_skill if outcome == "flaky" or plan.rules.deterministic else [])
    head_trials = Score(sum(head), len(head))
    if outcome == "failing" and not head and (recorded := _replayed_passes(run, fixture)):
        outcome, head_trials = "flaky", recorded
    skill = plan.suite.skill
    return FixtureResult(
        name=name,
        outcome=outcome,
        file=fixture.file,
        line=fixture.line,
        prompt=fixture.prompt,
        known_failure=fixture.known_failure,
        model_judged=is_model_judged(fixture),
        with_skill=_answer(shown) if shown else None,
        without_skill=_answer(without) if without else None,
        before=before,
        base_trials=Score(sum(seen.base), len(seen.base)),
        head_trials=head_trials,
        taken_by=() if fixture.must_not_fire or skill.is_agent else _takers(trials, skill.name),
        committed=case.committed,
    )


def _replayed_passes(run: SuiteRun, fixture: Fixture) -> Score | None:
    """Where the failure is one of the committed answers, the others may show that it is chance."""
    head, baseline = run.plan.head, run.plan.baseline
    if head.settings.fresh or not baseline.describes(fixture, head.conditions[WITH]):
        return None
    score = baseline.regrade(fixture, head.suite.skill.name, head.judge_identity)
    return score if score and score.passed else None


def _before(run: SuiteRun, fixture: Fixture) -> Answer | None:
    """A passing answer of the base version: a fresh one, else the committed one."""
    for trial in run.trials[fixture.name, "base"]:
        if trial.status == "pass":
            return _answer(trial)
    detail = run.plan.baseline.detail(fixture)
    passes = [trial for trial in detail.trials if trial.status == "pass"] if detail else []
    return Answer("pass", passes[0].sample.transcript) if passes and passes[0].sample else None


def _takers(trials: Sequence[Trial], skill: str) -> tuple[str, ...]:
    """The skills that loaded in this one's place, if that is how it usually fails."""
    loads = [trial.sample.transcript.skills_loaded or () for trial in trials if trial.status == "fail" and trial.sample]
    takers = Counter(name for loaded in loads if skill not in loaded for name in loaded)
    return tuple(name for name, count in takers.most_common() if 2 * count >= len(loads))
