"""A finished suite as the result that reports show. It adds to the gate's decision, and changes none of it."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skill_evals.agents.agent import Task
from skill_evals.agents.harness import catalog_line
from skill_evals.agents.instructions import persona_text
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.result import Delta, SkillResult
from skill_evals.domain.score import Score
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Fixture, Subject
from skill_evals.domain.text import estimate_tokens, one_line
from skill_evals.domain.transcript import BREAKDOWNS, Transcript
from skill_evals.engine.answers.standing import has_other_responder
from skill_evals.engine.fixture_results import fixture_result, load_score, with_unevaluated
from skill_evals.engine.flips import count_flips
from skill_evals.engine.scope import Reach
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.stats.evidence import Decision, Observed
from skill_evals.suites.scoping import holds_everywhere

_PLOTTED_REPORTS = 120
_EXPLAINED_FIXTURES = 10
_CLEAR_FALL_IN_LOADS = 0.25


def summarize(run: SuiteRun, decision: Decision, flags: tuple[str, ...]) -> SkillResult:
    plan, suite, settings = run.plan, run.plan.suite, run.plan.head.settings
    baseline = plan.baseline.newest()
    not_evaluated = _reached_unevaluated(run)
    fixtures = tuple(
        fixture_result(run, fixture, case, decision)
        for fixture, case in zip(plan.fixtures, plan.rules.cases, strict=True)
    )
    responder_moved = has_other_responder(plan.baseline, plan.head.arms[WITH])
    loads, base_loads = _loads(run, on_record=not responder_moved)
    loads_less = bool(loads.total) and base_loads.rate - loads.rate >= _CLEAR_FALL_IN_LOADS
    compares_delta = plan.baseline.fits(suite) and _differs_from_base(run, decision)
    judge = plan.head.judge
    always_tokens, loaded_tokens = context_tokens(suite.skill)
    return SkillResult(
        name=suite.name,
        verdict="not_evaluated" if not_evaluated and decision.verdict == "pass" else decision.verdict,
        file=suite.file,
        profile=settings.profile,
        provider=settings.provider,
        model=settings.model,
        answered_by=_models(run),
        routing_only=plan.scope.reach is not Reach.WHOLE,
        borrowed_only=plan.scope.reach is Reach.BORROWERS,
        recorded=run.used_recorded,
        fixtures=with_unevaluated(fixtures, not_evaluated),
        broad_loss=decision.broad_loss,
        drift_blocks=plan.rules.drift_blocks,
        model_retired=run.base_model_retired,
        delta=decision.delta,
        min_delta=settings.min_delta,
        base_delta=plan.baseline.delta if compares_delta else None,
        was_below_threshold=_was_below_threshold(run, decision.delta),
        baseline=baseline.file if baseline else "",
        notes=(*plan.notes, *_notes(run, decision)),
        unevaluated=_why_undecided(run, decision) if decision.verdict == "not_evaluated" else None,
        catalog_tokens=always_tokens,
        body_tokens=loaded_tokens,
        is_instructions=suite.skill.kind == "instructions",
        flags=flags,
        history=tuple(plan.baseline.results.history(_PLOTTED_REPORTS)) if plan.baseline.results else (),
        check_delta=_check_delta(run, decision.delta),
        loads=loads,
        base_loads=base_loads,
        stopped_loading=decision.verdict == "fail" and loads_less,
        never_loads=decision.never_loads,
        not_evaluated=not_evaluated,
        accepted_unevaluated=len(suite.not_evaluated) - len(suite.unaccepted),
        responder_moved=responder_moved,
        missable_loss=decision.missable_loss,
        flips=count_flips(run),
        pending_labels=plan.pending_labels,
        judge=f"{judge.provider} {judge.model}".strip() if plan.head.judge_identity else "",
    )


def _was_below_threshold(run: SuiteRun, delta: Delta | None) -> bool:
    if delta and delta.carried:
        return delta.state == "below"
    baseline, threshold = run.plan.baseline, run.plan.head.settings.min_delta
    if threshold is None or not baseline.fits(run.plan.suite):
        return False
    return baseline.delta is not None and round(baseline.delta - threshold, 9) < 0


def _reached_unevaluated(run: SuiteRun) -> tuple[NotEvaluated, ...]:
    """The checks that could not be decided, but for those of a fixture whose routing alone was in doubt, and held."""
    spared = {name for name, seen in run.evidence.items() if all(each.status == "skip" for each in seen.trials[WITH])}
    return tuple(check for check in run.plan.not_evaluated if check.fixture not in spared)


def context_tokens(subject: Subject) -> tuple[int, int]:
    """What the subject adds to every request, and what it adds once it is loaded."""
    if subject.kind == "instructions":
        tokens = estimate_tokens(persona_text(subject, Task("", persona=subject)))
        return (tokens, 0) if holds_everywhere(subject) else (0, tokens)
    listing = estimate_tokens(catalog_line(subject)) if subject.listed else 0
    return listing, estimate_tokens(subject.body)


def _models(run: SuiteRun) -> tuple[str, ...]:
    """Those that really answered for the head."""
    trials = [trial for seen in run.evidence.values() for trial in (*seen.on_head, *seen.trials[WITHOUT])]
    return tuple(_named_in([trial.transcript for trial in trials]))


def _differing_models(run: SuiteRun) -> Iterator[Fact]:
    """Warns where other models answered for the base (in the pairs, else on record) than for the head."""
    plan = run.plan
    pairs = [pair for seen in run.evidence.values() for pair in seen.pairs]
    base = [trial.transcript for trial, _ in pairs]
    head = [trial.transcript for _, trial in pairs]
    if not pairs:
        base = [sample.transcript for fixture in plan.fixtures for sample in plan.baseline.routes(fixture)]
        head = [trial.transcript for seen in run.evidence.values() for trial in seen.trials[WITH]]
    old, new = _named_in(base), _named_in(head)
    if old and new and old != new:
        yield Fact.of(Code.MODELS_DIFFER, old=", ".join(old), new=", ".join(new))


def _named_in(transcripts: Sequence[Transcript]) -> list[str]:
    return sorted({transcript.model for transcript in transcripts if transcript.model})


def _notes(run: SuiteRun, decision: Decision) -> Iterator[Fact]:
    plan, settings = run.plan, run.plan.head.settings
    if plan.base and plan.base.settings.model != settings.model:
        code = Code.MODEL_RETIRED if run.base_model_retired else Code.MODEL_CHANGED
        yield Fact.of(code, old=plan.base.settings.model, new=settings.model)
    else:
        yield from _differing_models(run)
    if decision.thin_records:
        names = ", ".join(decision.thin_records[:_EXPLAINED_FIXTURES])
        yield Fact.of(Code.RECORD_TOO_THIN, fixtures=names, suite=plan.suite.name, profile=settings.profile)
    if drafts := sum(fixture.draft for fixture in plan.fixtures):
        yield Fact.of(Code.DRAFTS, count=drafts)


def _why_undecided(run: SuiteRun, decision: Decision) -> Fact:
    plan, settings = run.plan, run.plan.head.settings
    if decision.untrusted:
        return Fact.of(Code.PASTED_UNTRUSTED if plan.head.asks_a_person else Code.RECORDED_UNTRUSTED)
    trials = [trial for series in run.trials.values() for trial in series]
    if decision.nothing_finished:
        ((kind, _),) = Counter(trial.breakdown for trial in trials if trial.breakdown).most_common(1)
        setting = BREAKDOWNS[kind].setting
        code = Code.NOTHING_FINISHED_WITHIN if setting else Code.NOTHING_FINISHED
        return Fact.of(code, breakdown=BREAKDOWNS[kind].name, setting=setting)
    errors = [trial.error for trial in trials if trial.error]
    if errors and plan.authors_reports is None:
        return Fact.of(Code.TRIALS_UNGRADED, count=len(errors), first=one_line(errors[0], 500))
    # A trial that failed one check has no error, even if the judge left another open.
    unjudged = [trial for trial in trials if None in trial.checks.values()]
    if unjudged and plan.authors_reports is None:
        return Fact.of(Code.CHECKS_UNGRADED, count=len(unjudged))
    if decision.thin_records:
        return Fact.of(Code.BASELINE_TOO_THIN, fixture=decision.thin_records[0], suite=plan.suite.name)
    next_step = {"provider": settings.provider, "suite": plan.suite.name, "profile": settings.profile}
    if plan.head.asks_a_person and errors:
        return Fact.of(Code.PASTED_STALE, **next_step)
    if not all(seen.with_skill for seen in run.evidence.values()):
        return Fact.of(Code.RECORD_STALE, **next_step)
    for case in plan.rules.cases:
        if decision.outcomes[case.name] == "not_evaluated" and case.base == "unknown":
            return Fact.of(Code.RECORDED_FAILURE_UNEXPLAINED, fixture=case.name)
    return Fact.of(Code.RECORD_THIN, **next_step)


def _on_record(run: SuiteRun, fixture: Fixture) -> Observed:
    """The baseline's trials of a fixture, in both modes."""
    seen = Observed()
    for mode in MODES:
        for trial in run.plan.regraded(fixture, mode):
            seen.add(mode, trial)
    return seen


def _check_delta(run: SuiteRun, delta: Delta | None) -> Delta | None:
    """The delta counted in checks, over the same trials and the checks that are graded in both modes."""
    if delta is None:
        return None
    rounds = delta.with_skill.total // delta.fixtures
    with_skill = without_skill = Score()
    for fixture, case in zip(run.plan.fixtures, run.plan.rules.cases, strict=True):
        seen = _on_record(run, fixture) if delta.carried else run.evidence[case.name]
        for check in case.checks:
            unaided = seen.score(WITHOUT, check.key, rounds)
            if unaided.total:
                with_skill += seen.score(WITH, check.key, rounds)
                without_skill += unaided
    return Delta(with_skill, without_skill, delta.fixtures)


def _loads(run: SuiteRun, *, on_record: bool) -> tuple[Score, Score]:
    """How often the subject loaded where it should: on the head, and at the base (on record, else in the pairs)."""
    plan = run.plan
    if not plan.suite.skill.is_skill:
        return Score(), Score()
    head: list[Transcript] = []
    recorded: list[Transcript] = []
    paired: list[Transcript] = []
    for fixture in plan.fixtures:
        if not fixture.must_not_fire:
            trials = run.evidence[fixture.name].trials
            head += [trial.transcript for trial in trials[WITH]]
            paired += [trial.transcript for trial in trials["base"]]
            if on_record and plan.base and plan.baseline.describes(fixture, plan.base.conditions[WITH]):
                recorded += [sample.transcript for sample in plan.baseline.routes(fixture)]
    name_at_base = (plan.base or plan.head).suite.skill.name
    return load_score(head, plan.suite.skill.name), load_score(recorded or paired, name_at_base)


def _differs_from_base(run: SuiteRun, decision: Decision) -> bool:
    """Whether the gate has shown that the head differs. Without that, a change in the delta is noise."""
    shown = {outcome for checks in decision.checks.values() for outcome in checks.values()} & {"regressed", "fixed"}
    return bool(shown or decision.broad_loss or run.plan.rules.deterministic)
