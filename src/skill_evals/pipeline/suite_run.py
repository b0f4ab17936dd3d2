"""One suite while it runs: turns the gate's requests into trials, and trials into evidence."""

from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from skill_evals.changes.scope import Reach
from skill_evals.core.suite import WITH, WITHOUT, Fixture
from skill_evals.core.transcript import Trial
from skill_evals.gate.evidence import SERIES, Observed, Request, Series
from skill_evals.pipeline.plan import PlannedSuite
from skill_evals.store.cache import Cache
from skill_evals.trials.arm import Arm
from skill_evals.trials.caller import Caller
from skill_evals.trials.live import BaseAnswers, LiveAnswers
from skill_evals.trials.recorded import RecordedAnswers
from skill_evals.trials.reused import ReusedAnswers
from skill_evals.trials.routing import RoutingAnswers
from skill_evals.trials.runner import JudgeAccess, TrialRunner
from skill_evals.trials.source import AnswerSource, Work


@dataclass(frozen=True)
class Lane:
    """Where the trials of one series come from: an arm, its runner, and the slot at which the series starts."""

    arm: Arm
    runner: TrialRunner
    first_slot: int = 0


@dataclass(frozen=True)
class PlannedTrial:
    """One trial that the gate has asked for. `number` counts from 0 within its series."""

    run: "SuiteRun"
    fixture: Fixture
    series: Series
    number: int
    work: Work
    # A variant that it runs on, in the search for a cause. Such a trial is no evidence for the gate.
    variant: Arm | None = None

    @property
    def is_paid(self) -> bool:
        return self.work in ("route", "call")


class SuiteRun:
    """The trials of one suite so far, and the evidence that the gate sees of them."""

    def __init__(self, plan: PlannedSuite, cache: Cache | None, caller: Caller) -> None:
        self.plan = plan
        self.evidence = {fixture.name: Observed() for fixture in plan.fixtures}
        # How many graded trials had a stored answer, and how many took a call.
        self.reused = self.fresh = 0
        self._fixtures = {fixture.name: fixture for fixture in plan.fixtures}
        self._base_answers = BaseAnswers(caller, plan.head.settings.model)
        self._lanes = _lanes(plan, cache, caller, self._base_answers)

    @property
    def trials(self) -> dict[tuple[str, Series], list[Trial]]:
        """Every trial so far, by fixture and series."""
        return {(name, series): seen.trials[series] for name, seen in self.evidence.items() for series in SERIES}

    @property
    def used_recorded(self) -> bool:
        return any(seen.recorded for seen in self.evidence.values())

    @property
    def base_model_retired(self) -> bool:
        return self._base_answers.model_retired

    def jobs(self, request: Request) -> list[PlannedTrial]:
        fixture, lane = self._narrowed(request.fixture, request.checks), self._lanes[request.series]
        jobs = []
        for number in range(len(self.evidence[fixture.name].series(request.series)), request.total):
            work = lane.runner.source.work(lane.arm, fixture, lane.first_slot + number)
            jobs.append(PlannedTrial(self, fixture, request.series, number, work))
        return jobs

    def job_on(self, variant: Arm, fixture: str, checks: frozenset[str], number: int) -> PlannedTrial:
        """A fresh trial of an earlier version. Like the base, it may be one that the agent refuses to list."""
        return PlannedTrial(self, self._narrowed(fixture, checks), "base", number, "call", variant)

    def _narrowed(self, name: str, checks: frozenset[str]) -> Fixture:
        """The fixture with only these checks, or with all if none is named."""
        fixture = self._fixtures[name]
        if not checks:
            return fixture
        return replace(fixture, assertions=tuple(each for each in fixture.assertions if each.key in checks))

    def perform(self, job: PlannedTrial) -> Trial:
        """Runs the trial, on a worker thread."""
        lane = self._lanes[job.series]
        return lane.runner.run(job.variant or lane.arm, job.fixture, lane.first_slot + job.number)

    def stored(self, job: PlannedTrial) -> Trial:
        """The trial of a job whose answer is stored. The judge is not asked, so a check may stay undecided."""
        lane = self._lanes[job.series]
        runner = replace(lane.runner, judge=JudgeAccess(lane.runner.judge.identity))
        return runner.run(lane.arm, job.fixture, lane.first_slot + job.number)

    def restarted(self) -> "SuiteRun":
        """A copy with no trials, which shares this run's stored answers."""
        again = copy(self)
        again.evidence = {name: Observed(stuck=set(seen.stuck)) for name, seen in self.evidence.items()}
        return again

    def record(self, job: PlannedTrial, trial: Trial) -> None:
        """Adds a trial to the evidence. Jobs are recorded in their order, so the evidence never depends on timing."""
        self.evidence[job.fixture.name].add(job.series, trial)
        if trial.status == "error":
            return
        if trial.origin != "called":
            self.reused += 1
        if job.is_paid:
            self.fresh += 1


def _lanes(plan: PlannedSuite, cache: Cache | None, caller: Caller, base_answers: BaseAnswers) -> dict[Series, Lane]:
    head, base = plan.head, plan.base or plan.head
    stored: AnswerSource
    if plan.authors_reports:
        runner = partial(TrialRunner, judge=JudgeAccess(head.judge_identity), caller=caller)
        prober, stored = None, RecordedAnswers(plan.baseline, plan.authors_reports)
        # The author's repeats follow the trials that made a fixture a suspect. The base cannot be run.
        head_lane = Lane(head.arms[WITH], runner(stored), plan.rules.trials)
        base_lane = Lane(base.arms[WITH], runner(RecordedAnswers.none(head.settings)))
    else:
        judge = JudgeAccess(head.judge_identity, partial(caller.answer, head.judge, judging=head.settings))
        runner = partial(TrialRunner, judge=judge, caller=caller)
        prober = stored = ReusedAnswers(LiveAnswers(caller), plan.baseline, cache)
        # A stored answer in a pair would blame the model's drift on the change.
        head_lane = Lane(head.arms[WITH], runner(LiveAnswers(caller)))
        base_lane = Lane(base.arms[WITH], runner(base_answers))
    if plan.scope.reach is not Reach.WHOLE:
        stored = RoutingAnswers(stored, prober, plan.baseline, plan.scope.borrowers)
    return {
        WITH: Lane(head.arms[WITH], runner(stored)),
        WITHOUT: Lane(head.arms[WITHOUT], runner(stored)),
        "head": head_lane,
        "base": base_lane,
    }
