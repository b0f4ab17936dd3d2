"""Takes the trials that a report needs, and turns them into one."""

from collections.abc import Sequence
from dataclasses import replace
from math import ceil

from skill_evals.domain.result import Result
from skill_evals.domain.suite import MODES, WITH, Fixture, Mode
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Trial
from skill_evals.engine.fixture_results import typical
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import Plan, PlannedSuite
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.engine.whole_plan import earlier_tallies
from skill_evals.grading.grade import is_model_judged
from skill_evals.record.repeat_policy import answers_to_keep, next_recording_step, scores
from skill_evals.stats.delta import TRIALS_ON_RECORD, measure
from skill_evals.stats.evidence import Decision, Request
from skill_evals.store.baseline import missed_the_subject
from skill_evals.store.repeats import split_repeats
from skill_evals.store.report import Detail, Fingerprint, Report
from skill_evals.store.tally import TALLY_LENGTH, tallies_of, telling_trials

_MARK_LENGTH = 6


def start_recording(plan: Plan, engine: Engine, modes: tuple[Mode, ...]) -> list[SuiteRun]:
    runs = engine.start(plan)
    for run in runs:
        for seen in run.evidence.values():
            seen.stuck.update(mode for mode in MODES if mode not in modes)
    return runs


def record_suites(
    plan: Plan, engine: Engine, modes: tuple[Mode, ...], *, narrowed: bool
) -> tuple[Result, list[SuiteRun]]:
    runs = start_recording(plan, engine, modes)
    for run in runs:
        # Whoever names a fixture with `--fresh` wants to answer it once more.
        run.answers.resumes_fresh = not narrowed
    engine.drive(runs, recording_step)
    return engine.result(plan, {shown: _scores(shown) for shown in map(_as_shown, runs)}), runs


def _as_shown(run: SuiteRun) -> SuiteRun:
    """The run with each fixture's telling trials first, so that the totals agree with the fixtures' statuses."""
    delta = measure(run.plan.rules, run.evidence)
    if delta is None:
        return run
    shown, rounds = run.restarted(), delta.with_skill.total // delta.fixtures
    for name, seen in run.evidence.items():
        for mode in MODES:
            trials = seen.trials[mode]
            graded = [trial for trial in trials if trial.status != "error"]
            telling = [graded[index] for index in telling_trials(seen.series(mode), rounds)]
            others = [trial for trial in trials if not any(trial is each for each in telling)]
            for trial in telling + others:
                shown.evidence[name].add(mode, trial)
    return shown


def recording_step(run: SuiteRun) -> list[Request]:
    return _still_valid(run) or next_recording_step(run.plan.rules, run.evidence, run.plan.least_rounds)


def _still_valid(run: SuiteRun) -> list[Request]:
    """The first requests: every recorded trial that still holds stays on record, repeats included.

    Under the same catalog they cost nothing, so a mode that was not asked for gets them too, and gives the delta.
    """
    plan = run.plan
    if plan.head.settings.fresh:
        return []
    requests = []
    for fixture in plan.fixtures:
        for mode in MODES:
            if fixture.runs_in(mode) and (total := _trials_to_replay(run, fixture, mode)):
                requests.append(Request(fixture.name, mode, total))
    return requests


def _trials_to_replay(run: SuiteRun, fixture: Fixture, mode: Mode) -> int:
    """Under another catalog the kept answers go first. If they load the same skills, the tallied trials stand too."""
    baseline, head, seen = run.plan.baseline, run.plan.head, run.evidence[fixture.name]
    conditions, done = head.conditions[mode], seen.trials[mode]
    standing = run.on_record(fixture, mode)
    if len(done) >= len(standing):
        return 0
    if baseline.describes(fixture, conditions):
        return 0 if done else len(standing)
    if mode in seen.stuck:
        return 0
    kept = [sample.transcript for sample in standing if not sample.tallied]
    if not done:
        return len(kept)
    if [trial.transcript for trial in done] != kept:
        return 0
    # A fixture on routing has no other evidence than what loads, so each of its trials is checked.
    if fixture.in_delta:
        baseline.confirm(fixture, conditions)
    return len(standing)


def _scores(run: SuiteRun) -> Decision:
    return scores(replace(run.plan.rules, min_delta=run.plan.head.settings.min_delta), run.evidence)


def build_report(run: SuiteRun, mode: Mode, date: str) -> Report:
    settings = run.plan.head.settings
    to_keep = _answers_to_keep(run, mode)
    details = tuple(_detail(run, fixture, mode, to_keep[fixture.name]) for fixture in run.plan.fixtures)
    skill = run.plan.suite.skill.name
    return Report.of(mode, details, date=date, skill=skill, provider=settings.provider, model=settings.model)


def _detail(run: SuiteRun, fixture: Fixture, mode: Mode, to_keep: int) -> Detail:
    trials, conditions = run.evidence[fixture.name].trials[mode], run.plan.head.conditions[mode]
    shown = typical(trials)
    if shown is None:
        why = "it tests routing, which only the skill's presence can pass"
        return Detail(fixture.name, "skip", "one of its checks is not evaluated" if fixture.is_partial else why)
    graded = [trial for trial in trials if trial.sample and not trial.error]
    missed = missed_the_subject(fixture, conditions, [trial.sample for trial in graded if trial.sample])
    judge = run.plan.head.judge_identity if is_model_judged(fixture) else ""
    kept, repeats = split_repeats(fixture, graded, to_keep, judge)
    detail = Detail(
        fixture=fixture.name,
        status=shown.status,
        reason=shown.reason,
        fingerprint=Fingerprint(fixture.digest, conditions.routing, conditions.subject.digest if missed else ""),
        model_judged=is_model_judged(fixture),
        trials=tuple(Trial(trial.status, trial.sample) for trial in kept),
        repeats=repeats,
    )
    return _with_tally(detail, run, fixture, graded) if mode == WITH else detail


def _answers_to_keep(run: SuiteRun, mode: Mode) -> dict[str, int]:
    rules = run.plan.rules
    if mode != WITH:
        return {fixture.name: rules.trials for fixture in run.plan.fixtures}
    return answers_to_keep(rules, run.evidence)


def _with_tally(detail: Detail, run: SuiteRun, fixture: Fixture, trials: Sequence[Trial]) -> Detail:
    """Adds the trials that are new since to the earlier tally. A check that it lacks starts from all of today's."""
    baseline = run.plan.baseline
    earlier, before = earlier_tallies(run.plan.head, baseline, fixture), baseline.detail(fixture)
    counted = before.counted.split() if before and earlier else []
    on_record = len(baseline.routes(fixture)) if baseline.samples(fixture, run.plan.head.conditions[WITH]) else 0
    recorded = [sample.transcript for sample in baseline.recorded(fixture)]
    new = {}
    for slot, trial in enumerate(trials):
        assert trial.sample
        mark = digest(slot, trial.sample.fingerprint, trial.transcript.answer)[:_MARK_LENGTH]
        is_on_record = slot < on_record
        if slot < len(recorded):
            is_on_record = trial.transcript == recorded[slot]
        if trial.origin == "called" or not (is_on_record or mark in counted):
            new[mark] = trial
    added = tallies_of(new.values(), earlier)
    tally = tallies_of(trials) | {key: added[key] for key in earlier}
    return replace(detail, tally=tally, counted=" ".join([*counted, *new][-TALLY_LENGTH:]))


def with_rounds_for_the_delta(plan: Plan) -> Plan:
    """The plan with enough trials for each suite's delta to set a threshold, and to be carried by the gate."""
    return replace(plan, suites=tuple(replace(suite, least_rounds=_least_rounds(suite)) for suite in plan.suites))


def _least_rounds(planned: PlannedSuite) -> int:
    fixtures = sum(case.in_delta for case in planned.rules.cases)
    if not fixtures or planned.rules.deterministic or planned.head.asks_a_person:
        return 1
    return ceil(TRIALS_ON_RECORD / fixtures)
