"""Takes the trials that a report needs, and turns them into one."""

from collections.abc import Sequence
from dataclasses import replace

from skill_evals.core.result import Result
from skill_evals.core.suite import MODES, WITH, Fixture, Mode
from skill_evals.core.transcript import Trial
from skill_evals.gate.evidence import Decision, Request
from skill_evals.gate.recording import next_recording_step, scores
from skill_evals.grading.grade import is_model_judged
from skill_evals.pipeline.fixture_results import typical
from skill_evals.pipeline.loop import Engine
from skill_evals.pipeline.plan import Plan
from skill_evals.pipeline.recording_plan import earlier_tallies
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.store.baseline import missed_the_subject
from skill_evals.store.record import tallies_of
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
    """The first requests: every recorded trial that still holds stays on record, repeats included.

    They cost nothing, so a mode that was not asked for gets them too, and gives the delta.
    """
    plan = run.plan
    if plan.head.settings.fresh or any(run.trials.values()):
        return []
    requests = []
    for fixture in plan.fixtures:
        for mode, conditions in plan.head.conditions.items():
            if fixture.runs_in(mode) and plan.baseline.describes(fixture, conditions):
                requests.append(Request(fixture.name, mode, len(plan.baseline.recorded(fixture, mode))))
    return requests


def _scores(run: SuiteRun) -> Decision:
    return scores(replace(run.plan.rules, min_delta=run.plan.head.settings.min_delta), run.evidence)


def build_report(run: SuiteRun, mode: Mode, date: str) -> Report:
    settings = run.plan.head.settings
    details = tuple(_detail(run, fixture, mode) for fixture in run.plan.fixtures)
    skill = run.plan.suite.skill.name
    return Report.of(mode, details, date=date, skill=skill, provider=settings.provider, model=settings.model)


def _detail(run: SuiteRun, fixture: Fixture, mode: Mode) -> Detail:
    trials, conditions = run.evidence[fixture.name].trials[mode], run.plan.head.conditions[mode]
    shown = typical(trials)
    if shown is None:
        return Detail(fixture.name, "skip", "it tests routing, which only the skill's presence can pass")
    graded = [trial for trial in trials if trial.sample and not trial.error]
    missed = missed_the_subject(fixture, conditions, [trial.sample for trial in graded if trial.sample])
    return Detail(
        fixture=fixture.name,
        status=shown.status,
        reason=shown.reason,
        fingerprint=Fingerprint(fixture.digest, conditions.routing, conditions.subject.digest if missed else ""),
        model_judged=is_model_judged(fixture),
        trials=tuple(Trial(trial.status, trial.sample) for trial in graded),
        tally=_tally(run, fixture, graded) if mode == WITH else {},
    )


def _tally(run: SuiteRun, fixture: Fixture, trials: Sequence[Trial]) -> dict[str, str]:
    """The earlier tally with the trials that are new since. A check that it lacks starts from all of today's."""
    earlier = earlier_tallies(run.plan.head, run.plan.baseline, fixture)
    recorded = [sample.transcript for sample in run.plan.baseline.recorded(fixture)]
    new = [trial for trial in trials if not any(trial.transcript is transcript for transcript in recorded)]
    added = tallies_of(new, earlier)
    return tallies_of(trials) | {key: added[key] for key in earlier}
