"""Takes the trials that a report needs, and turns them into one."""

from dataclasses import replace

from skill_evals.core.result import Result
from skill_evals.core.suite import MODES, Fixture, Mode
from skill_evals.core.transcript import Trial
from skill_evals.gate.evidence import Decision, Request, wanted
from skill_evals.gate.recording import next_recording_step, scores
from skill_evals.grading.grade import is_model_judged
from skill_evals.pipeline.loop import Engine
from skill_evals.pipeline.plan import Plan
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.pipeline.summary import typical
from skill_evals.store.report import Detail, Fingerprint, Report


def start_recording(plan: Plan, engine: Engine, modes: tuple[Mode, ...]) -> list[SuiteRun]:
    runs = engine.start(plan)
    for run in runs:
        for seen in run.evidence.values():
            seen.stuck.update(mode for mode in MODES if mode not in modes)
    return runs


def record_suites(plan: Plan, engine: Engine, modes: tuple[Mode, ...]) -> tuple[Result, list[SuiteRun]]:
    runs = start_recording(plan, engine, modes)
    engine.drive(runs, lambda run: _still_valid(run) or next_recording_step(run.plan.rules, run.evidence))
    return engine.result(plan, {run: _scores(run) for run in runs}), runs


def _still_valid(run: SuiteRun) -> list[Request]:
    """The first requests: every recorded trial that still holds stays on record, repeats included."""
    plan = run.plan
    if plan.head.settings.fresh:
        return []
    requests = []
    for fixture in plan.fixtures:
        for mode, conditions in plan.head.conditions.items():
            if fixture.runs_in(mode) and not run.evidence[fixture.name].series(mode):
                total = plan.rules.trials
                if plan.baseline.describes(fixture, conditions):
                    total = max(total, len(plan.baseline.recorded(fixture, mode)))
                requests += wanted(run.evidence, fixture.name, (mode,), total)
    return requests


def _scores(run: SuiteRun) -> Decision:
    complete = not any(trial.error for trials in run.trials.values() for trial in trials)
    return scores(replace(run.plan.rules, min_delta=run.plan.head.settings.min_delta), run.evidence, complete=complete)


def build_report(run: SuiteRun, mode: Mode, date: str) -> Report:
    settings = run.plan.head.settings
    details = tuple(_detail(run, fixture, mode) for fixture in run.plan.fixtures)
    skill = run.plan.suite.skill.name
    return Report.of(mode, details, date=date, skill=skill, provider=settings.provider, model=settings.model)


def _detail(run: SuiteRun, fixture: Fixture, mode: Mode) -> Detail:
    trials = run.trials[fixture.name, mode]
    if not (shown := typical(trials)):
        return Detail(fixture.name, "skip", "it tests routing, which only the skill's presence can pass")
    return Detail(
        fixture=fixture.name,
        status=shown.status,
        reason=shown.reason,
        fingerprint=Fingerprint(fixture.digest, run.plan.head.conditions[mode].routing),
        model_judged=is_model_judged(fixture),
        trials=tuple(Trial(each.status, each.sample) for each in trials if each.sample and not each.error),
    )
