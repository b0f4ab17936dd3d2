"""One finished fixture as reports show it: its checks with their counts, and the trials that stand for it."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace

from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.result import BreakdownCount, CheckResult, FixtureResult, Outcome, Side
from skill_evals.domain.score import Score
from skill_evals.domain.suite import WITH, WITHOUT, Fixture
from skill_evals.domain.transcript import Finding, Transcript, Trial, majority
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.grading.grade import check_name, is_model_judged
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.stats.comparison import is_graded
from skill_evals.stats.evidence import Case, Decision, Observed

_GOOD: tuple[Outcome, ...] = ("passed", "fixed")


def fixture_result(run: SuiteRun, fixture: Fixture, case: Case, decision: Decision) -> FixtureResult:
    seen, subject = run.evidence[fixture.name], run.plan.suite.skill
    outcome, outcomes = decision.outcomes[fixture.name], decision.checks.get(fixture.name, {})
    # The checks that gave the fixture its outcome.
    deciding = {key for key, of_check in outcomes.items() if of_check == outcome}
    head = seen.on_head
    shown = _trial_to_show(seen, outcome, deciding)
    return FixtureResult(
        name=fixture.name,
        outcome=outcome,
        file=fixture.file,
        line=fixture.line,
        prompt=fixture.prompt,
        follow_ups=fixture.follow_ups,
        known_failure=fixture.known_failure,
        model_judged=is_model_judged(fixture),
        with_skill=shown,
        without_skill=typical(seen.trials[WITHOUT]),
        before=None if outcome in _GOOD else _before(run, fixture, deciding),
        base_trials=_score(seen.trials["base"], deciding),
        head_trials=_head_trials(run, fixture, case, outcome, deciding),
        taken_by=() if fixture.must_not_fire or not subject.is_skill else _takers(run, fixture, head),
        committed=case.committed,
        checks=tuple(_checks(fixture, case, seen, decision, [shown, *head] if shown else head)),
        breakdowns=tuple(_breakdowns(seen)),
        twins=_twins(seen),
        stopped_loading=outcome == "regressed" and _stopped_loading(run, fixture),
    )


def with_unevaluated(fixtures: Sequence[FixtureResult], checks: Sequence[NotEvaluated]) -> tuple[FixtureResult, ...]:
    """The results, with each check that could not be decided in its fixture. Such a fixture has not passed."""
    by_name = {fixture.name: fixture for fixture in fixtures}
    for check in checks:
        fixture = by_name.get(check.fixture, FixtureResult(check.fixture, "not_evaluated", check.file, check.line))
        added = CheckResult(check.check or "the whole case", "not_evaluated", line=check.line, reason=check.cause)
        outcome = fixture.outcome if fixture.outcome in ("regressed", "drifted") else "not_evaluated"
        by_name[fixture.name] = replace(fixture, outcome=outcome, checks=(*fixture.checks, added))
    return tuple(by_name.values())


def load_score(transcripts: Iterable[Transcript], skill: str) -> Score:
    """The runs that loaded a skill. One that was cut short before it had done so says nothing either way."""
    loads = []
    for transcript in transcripts:
        if transcript.skills_loaded is None:
            continue
        loaded = skill in transcript.skills_loaded
        if loaded or not transcript.routing_open:
            loads.append(loaded)
    return Score(sum(loads), len(loads))


def _stopped_loading(run: SuiteRun, fixture: Fixture) -> bool:
    plan, seen = run.plan, run.evidence[fixture.name]
    if fixture.must_not_fire or plan.base is None:
        return False
    base = load_score((trial.transcript for trial in seen.trials["base"]), plan.base.suite.skill.name)
    head = load_score((trial.transcript for trial in seen.on_head), plan.suite.skill.name)
    return majority(base.passed, base.total) and majority(head.total - head.passed, head.total)


def _checks(
    fixture: Fixture, case: Case, seen: Observed, decision: Decision, head: Sequence[Trial]
) -> Iterator[CheckResult]:
    if all(trial.status == "skip" for trial in head) and not seen.trials[WITHOUT]:
        return
    assertions = {assertion.key: assertion for assertion in fixture.assertions}
    failures = {failure.check: failure for trial in reversed(head) for failure in trial.failures}
    for check in case.checks:
        assertion, failure = assertions[check.key], failures.get(check.key, Finding())
        yield CheckResult(
            name=check_name(assertion),
            outcome=decision.checks.get(fixture.name, {}).get(check.key, "not_evaluated"),
            key=check.key,
            line=assertion.line,
            turn=assertion.turn,
            model_judged=ASSERTION_TYPES[assertion.type].model_judged and not failure.labelled,
            known_failure=assertion.known_failure or fixture.known_failure,
            with_skill=seen.score(WITH, check.key),
            without_skill=seen.score(WITHOUT, check.key),
            record=check.record,
            base=seen.score("base", check.key),
            # A deterministic model's first answer is the head's only one.
            head=seen.score("head" if seen.trials["head"] or not seen.trials["base"] else WITH, check.key),
            reason=failure.reason,
        )


def typical(trials: Sequence[Trial]) -> Trial | None:
    """The first trial with the majority's status. Errors count only when there is nothing else."""
    graded = [trial for trial in trials if is_graded(trial)]
    if not graded:
        return trials[0] if trials else None
    status = "pass" if majority(sum(trial.status == "pass" for trial in graded), len(graded)) else "fail"
    return next(trial for trial in graded if trial.status == status)


def _failed(trial: Trial, checks: Collection[str]) -> int:
    return sum(trial.checks.get(key) is False for key in checks)


def _trial_to_show(seen: Observed, outcome: Outcome, deciding: Collection[str]) -> Trial | None:
    first, head = seen.trials[WITH], seen.on_head
    if outcome in _GOOD:
        return next((trial for trial in first if trial.status == "pass"), typical(first))
    if outcome == "not_evaluated":
        errors = [trial for trial in (*head, *seen.trials["base"]) if trial.status == "error"]
        return errors[0] if errors else typical(head)
    # The one that fails most of these checks, in the most usual way. The very first may be a stray.
    ways = Counter(trial.transcript.skills_loaded for trial in head if _failed(trial, deciding))
    return max(head, key=lambda trial: (_failed(trial, deciding), ways[trial.transcript.skills_loaded]), default=None)


def _before(run: SuiteRun, fixture: Fixture, deciding: Collection[str]) -> Trial | None:
    """A trial of the base version that passes these checks, or most of them: a fresh one, else a committed one."""
    trials = list(run.evidence[fixture.name].trials["base"])
    trials += run.plan.regraded(fixture)

    def passed(trial: Trial) -> int:
        return sum(trial.checks.get(key) is True for key in deciding)

    with_answers = [trial for trial in trials if not (trial.sample and trial.sample.tallied)]
    return max(filter(passed, with_answers), key=passed, default=None)


def _score(trials: Sequence[Trial], checks: Collection[str]) -> Score:
    """Of the trials that graded any of these checks, those that failed none of them."""
    graded = [trial for trial in trials if any(trial.checks.get(key) is not None for key in checks)]
    return Score(sum(not _failed(trial, checks) for trial in graded), len(graded))


def _head_trials(run: SuiteRun, fixture: Fixture, case: Case, outcome: Outcome, deciding: Collection[str]) -> Score:
    seen = run.evidence[fixture.name]
    if seen.head:
        return _score(seen.trials["head"], deciding)
    first = _score(seen.trials[WITH], deciding)
    if run.plan.rules.deterministic or (outcome == "flaky" and first.passed):
        return first
    if outcome == "flaky" and case.base == "same":
        return _score(run.plan.regraded(fixture), deciding)
    return Score()


def _takers(run: SuiteRun, fixture: Fixture, trials: Sequence[Trial]) -> tuple[str, ...]:
    """The skills that loaded in the subject's place, if that is how it usually fails and they did not at the base."""
    subject = run.plan.suite.skill.name
    loads = [trial.transcript.skills_loaded or () for trial in trials if trial.status == "fail" and trial.sample]
    takers = Counter(name for loaded in loads if subject not in loaded for name in loaded)
    at_base = [trial.transcript.skills_loaded or () for trial in run.evidence[fixture.name].trials["base"]]
    usual = {name for name in takers if majority(sum(name in loaded for loaded in at_base), len(at_base))}
    return tuple(name for name, count in takers.most_common() if 2 * count >= len(loads) and name not in usual)


def _twins(seen: Observed) -> tuple[str, ...]:
    """The skills that load in most trials without the subject, and in none with it."""
    beside = {name for trial in seen.trials[WITH] for name in trial.transcript.skills_loaded or ()}
    instead = Counter(name for trial in seen.trials[WITHOUT] for name in trial.transcript.skills_loaded or ())
    trials = len(seen.trials[WITHOUT])
    return tuple(name for name, count in instead.most_common() if name not in beside and 2 * count >= trials)


def _breakdowns(seen: Observed) -> Iterator[BreakdownCount]:
    sides: dict[Side, list[Trial]] = {
        "head": seen.on_head,
        "base": seen.trials["base"],
        "without_skill": seen.trials[WITHOUT],
    }
    for side, trials in sides.items():
        for kind, count in Counter(trial.breakdown for trial in trials if trial.breakdown).items():
            yield BreakdownCount(side, kind, count, len(trials))
