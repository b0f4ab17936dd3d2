"""A finished suite as the result that reports show. It adds to the gate's decision, and changes none of it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skill_evals.agents.harness import catalog_line
from skill_evals.changes.scope import Reach
from skill_evals.core.facts import Code, Fact
from skill_evals.core.result import FixtureResult, Outcome, Score, SkillResult
from skill_evals.core.suite import WITH, WITHOUT, Fixture
from skill_evals.core.text import estimate_tokens, one_line
from skill_evals.core.transcript import Status, Trial, majority
from skill_evals.gate.evidence import Case, Decision
from skill_evals.grading.grade import is_model_judged
from skill_evals.grading.static_checks import never_passes
from skill_evals.pipeline.suite_run import SuiteRun

_PLOTTED_REPORTS = 120
_EXPLAINED_FIXTURES = 10
_STATUS_TO_SHOW: dict[Outcome, Status] = {"passed": "pass", "fixed": "pass", "not_evaluated": "error"}


def summarize(run: SuiteRun, decision: Decision, flags: tuple[str, ...]) -> SkillResult:
    plan, suite, settings = run.plan, run.plan.suite, run.plan.head.settings
    baseline = plan.baseline.newest()
    fixtures = tuple(
        _fixture(run, fixture, case, decision.outcomes[fixture.name])
        for fixture, case in zip(plan.fixtures, plan.rules.cases, strict=True)
    )
    return SkillResult(
        name=suite.name,
        verdict=decision.verdict,
        file=suite.file,
        profile=settings.profile,
        provider=settings.provider,
        model=settings.model,
        answered_by=_models(run),
        routing_only=plan.scope.reach is not Reach.WHOLE,
        borrowed_only=plan.scope.reach is Reach.BORROWERS,
        recorded=run.used_recorded,
        fixtures=fixtures,
        broad_loss=decision.broad_loss,
        drift_blocks=plan.rules.drift_blocks,
        model_retired=run.base_model_retired,
        delta=decision.delta,
        min_delta=settings.min_delta,
        base_delta=plan.baseline.delta if plan.baseline.fits(suite) else None,
        baseline=baseline.file if baseline else "",
        notes=(*plan.notes, *_notes(run, decision)),
        unevaluated=_why_undecided(run, decision) if decision.verdict == "not_evaluated" else "",
        catalog_tokens=estimate_tokens(catalog_line(suite.skill)) if suite.skill.listed else 0,
        body_tokens=estimate_tokens(suite.skill.body),
        flags=flags,
        history=tuple(plan.baseline.results.history(_PLOTTED_REPORTS)) if plan.baseline.results else (),
    )


def _models(run: SuiteRun) -> tuple[str, ...]:
    """Those that really answered for the head."""
    models: set[str] = set()
    for (_, series), trials in run.trials.items():
        if series != "base":
            models.update(trial.transcript.model for trial in trials)
    return tuple(sorted(models - {""}))


def _notes(run: SuiteRun, decision: Decision) -> Iterator[Fact]:
    plan, settings = run.plan, run.plan.head.settings
    if plan.base and plan.base.settings.model != settings.model:
        code = Code.MODEL_RETIRED if run.base_model_retired else Code.MODEL_CHANGED
        yield Fact.of(code, old=plan.base.settings.model, new=settings.model)
    failing = [each for each in plan.fixtures if decision.outcomes[each.name] in ("failing", "regressed")]
    for fixture in failing[:_EXPLAINED_FIXTURES]:
        if cause := never_passes(fixture, plan.suite.skill, settings):
            yield Fact.of(Code.CANNOT_PASS, fixture=fixture.name, cause=cause)
    if drafts := sum(fixture.draft for fixture in plan.fixtures):
        yield Fact.of(Code.DRAFTS, count=drafts)


def _why_undecided(run: SuiteRun, decision: Decision) -> Fact:
    plan, settings = run.plan, run.plan.head.settings
    if decision.untrusted:
        return Fact.of(Code.RECORDED_UNTRUSTED)
    if plan.authors_reports is None:
        errors = [trial.error for trials in run.trials.values() for trial in trials if trial.error]
        return Fact.of(Code.TRIALS_UNGRADED, count=len(errors), first=one_line(errors[0], 500))
    next_step = {"provider": settings.provider, "suite": plan.suite.name, "profile": settings.profile}
    if not all(seen.with_skill for seen in run.evidence.values()):
        return Fact.of(Code.RECORD_STALE, **next_step)
    for case in plan.rules.cases:
        if decision.outcomes[case.name] == "not_evaluated" and case.base == "unknown":
            return Fact.of(Code.RECORDED_FAILURE_UNEXPLAINED, fixture=case.name)
    return Fact.of(Code.RECORD_THIN, **next_step)


def typical(trials: Sequence[Trial]) -> Trial | None:
    """The first trial with the majority's status. Errors count only when there is nothing else."""
    graded = [trial for trial in trials if trial.status in ("pass", "fail")]
    if not graded:
        return trials[0] if trials else None
    status = "pass" if majority(sum(trial.status == "pass" for trial in graded), len(graded)) else "fail"
    return next(trial for trial in graded if trial.status == status)


def _commonest(trials: Sequence[Trial], status: Status) -> Trial | None:
    """The first trial with this status that came to it in the most usual way. The very first may be a stray."""
    trials = [trial for trial in trials if trial.status == status]
    ways = [tuple(failure.assertion for failure in trial.failures) for trial in trials]
    return trials[ways.index(max(ways, key=ways.count))] if trials else None


def _fixture(run: SuiteRun, fixture: Fixture, case: Case, outcome: Outcome) -> FixtureResult:
    name, seen, subject = fixture.name, run.evidence[fixture.name], run.plan.suite.skill
    trials = [*run.trials[name, WITH], *run.trials[name, "head"]]
    status = _STATUS_TO_SHOW.get(outcome, "fail")
    return FixtureResult(
        name=name,
        outcome=outcome,
        file=fixture.file,
        line=fixture.line,
        prompt=fixture.prompt,
        known_failure=fixture.known_failure,
        model_judged=is_model_judged(fixture),
        with_skill=_commonest(trials, status) or _commonest(run.trials[name, "base"], status) or typical(trials),
        without_skill=typical(run.trials[name, WITHOUT]),
        before=None if status == "pass" else _before(run, fixture),
        base_trials=Score(sum(seen.base), len(seen.base)),
        head_trials=_head_trials(run, case, outcome),
        taken_by=() if fixture.must_not_fire or subject.is_agent else _takers(trials, subject.name),
        committed=case.committed,
    )


def _head_trials(run: SuiteRun, case: Case, outcome: Outcome) -> Score:
    seen = run.evidence[case.name]
    if seen.head:
        return Score(sum(seen.head), len(seen.head))
    if run.plan.rules.deterministic or (outcome == "flaky" and any(seen.with_skill)):
        return Score(sum(seen.with_skill), len(seen.with_skill))
    return case.reused_score if outcome == "flaky" else Score()


def _before(run: SuiteRun, fixture: Fixture) -> Trial | None:
    """A passing trial of the base version: a fresh one, else the committed one."""
    detail = run.plan.baseline.detail(fixture)
    trials = [*run.trials[fixture.name, "base"], *(detail.trials if detail else ())]
    return next((trial for trial in trials if trial.status == "pass"), None)


def _takers(trials: Sequence[Trial], skill: str) -> tuple[str, ...]:
    """The skills that loaded in this one's place, if that is how it usually fails."""
    loads = [trial.transcript.skills_loaded or () for trial in trials if trial.status == "fail" and trial.sample]
    takers = Counter(name for loaded in loads if skill not in loaded for name in loaded)
    return tuple(name for name, count in takers.most_common() if 2 * count >= len(loads))
