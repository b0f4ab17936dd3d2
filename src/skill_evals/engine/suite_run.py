"""One suite while it runs: turns the gate's requests into trials, and trials into evidence."""

from collections.abc import Callable, Sequence
from copy import copy
from dataclasses import dataclass, replace
from functools import partial

from skill_evals.agents.agent import Task
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Fixture, Mode
from skill_evals.domain.transcript import Sample, Transcript, Trial
from skill_evals.engine.answers.keyless import RecordedAnswers
from skill_evals.engine.answers.live import BaseAnswers, LiveAnswers
from skill_evals.engine.answers.reused import ReusedAnswers
from skill_evals.engine.answers.routing import RoutingAnswers
from skill_evals.engine.answers.source import AnswerSource, Work
from skill_evals.engine.answers.standing import Standing, Succession
from skill_evals.engine.arm import Arm
from skill_evals.engine.caller import Caller
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.engine.scope import Reach
from skill_evals.stats.evidence import SERIES, Observed, Request, Series
from skill_evals.store.cache import Cache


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

    def __init__(
        self, plan: PlannedSuite, cache: Cache | None, caller: Caller, standing: Standing | None = None
    ) -> None:
        self.plan = plan
        self.evidence = {fixture.name: Observed() for fixture in plan.fixtures}
        # How many graded trials had a stored answer, and how many took a call.
        self.reused = self.fresh = 0
        self._fixtures = {fixture.name: fixture for fixture in plan.fixtures}
        self._base_answers = BaseAnswers(caller, plan.head.settings.model)
        self._cache = None if plan.authors_reports else cache
        self.standing = standing or Standing(self._succession(plan.head.identity), self._succession(self._judge_key))
        self.answers = ReusedAnswers(LiveAnswers(caller), plan.baseline, cache, self.standing)
        self._lanes = _lanes(plan, caller, self.answers, self._base_answers, self.standing)

    @property
    def _judge_key(self) -> str:
        return f"judge {self.plan.head.judge_identity}"

    def _succession(self, key: str) -> Succession:
        return Succession(self._cache.retired(self.plan.suite.name, key)) if self._cache else Succession()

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
        self._count(job, trial)

    def _count(self, job: PlannedTrial, trial: Trial) -> None:
        if trial.origin == "called" and job.series != "base":
            self.standing.models.hear(trial.transcript.model)
        if trial.status == "error":
            return
        if trial.origin != "called":
            self.reused += 1
        if job.is_paid:
            self.fresh += 1

    def on_record(self, fixture: Fixture, mode: Mode) -> list[Sample]:
        """The baseline's answers that still stand, and after them its tallied trials that do."""
        entries = self.standing.in_report(self.plan.baseline, self.plan.head.arms[mode], fixture)
        return [entry.sample for entry in entries.values()]

    def outdated_jobs(self) -> list[PlannedTrial]:
        """The trials to take again, since their answer or verdicts came from a model that no longer replies."""
        if not self.review_models():
            return []
        self.answers.forget_outdated()
        return [job for fixture in self.plan.fixtures for mode in MODES for job in self._outdated(fixture, mode)]

    def review_models(self) -> bool:
        """Compares the models of the stored answers and verdicts with the replies'. Returns whether that was news."""
        agents = self._review(self.standing.models, self.plan.head.identity, lambda sample: sample.transcript.model)
        judges = self._review(self.standing.judges, self._judge_key, lambda sample: sample.judge_model)
        return agents or judges

    def _review(self, succession: Succession, key: str, model_of: Callable[[Sample], str]) -> bool:
        used: dict[Mode, set[str]] = {}
        on_record: set[str] = set()
        for mode in MODES:
            trials = [trial for seen in self.evidence.values() for trial in seen.trials[mode]]
            used[mode] = {model_of(trial.sample) for trial in trials if trial.sample} - {""}
            if succession.heard and (report := self.plan.baseline.report(mode)):
                on_record.update(model_of(sample) for detail in report.details for sample in detail.samples)
        changed = succession.review(used[WITH], used[WITHOUT], on_record - {""})
        if changed and succession.heard and self._cache:
            # Or the next run, which may make no call, would go back to the baseline's answers.
            self._cache.put_retired(self.plan.suite.name, key, succession.retired)
        return changed

    def _outdated(self, fixture: Fixture, mode: Mode) -> list[PlannedTrial]:
        seen, lane = self.evidence[fixture.name], self._lanes[mode]
        samples = {slot: trial.sample for slot, trial in enumerate(seen.trials[mode]) if trial.sample}
        slots = {slot for slot, sample in samples.items() if self.standing.is_outdated(sample)}
        if not slots:
            return []
        if mode in seen.stuck and not any(trial.status == "error" for trial in seen.trials[mode]):
            # A mode that was not asked for is shown only while it costs nothing.
            self.reused -= len(seen.trials[mode])
            _set_trials(seen, mode, [])
            return []
        slots.update(slot for slot, sample in samples.items() if sample.tallied)
        work = partial(lane.runner.source.work, lane.arm, fixture)
        return [PlannedTrial(self, fixture, mode, slot, work(slot)) for slot in sorted(slots)]

    def record_again(self, job: PlannedTrial, trial: Trial) -> None:
        """Puts the trial of an outdated job in the place of the earlier one."""
        seen = self.evidence[job.fixture.name]
        trials = list(seen.trials[job.series])
        earlier, trials[job.number] = trials[job.number], trial
        _set_trials(seen, job.series, trials)
        if earlier.origin != "called" and earlier.status != "error":
            self.reused -= 1
        self._count(job, trial)


def _set_trials(seen: Observed, series: Series, trials: Sequence[Trial]) -> None:
    seen.trials[series].clear()
    seen.series(series).clear()
    for trial in trials:
        seen.add(series, trial)


def _lanes(
    plan: PlannedSuite, caller: Caller, answers: ReusedAnswers, base_answers: BaseAnswers, standing: Standing
) -> dict[Series, Lane]:
    head, base = plan.head, plan.base or plan.head

    def ask_judge(task: Task) -> Transcript:
        reply = caller.answer(head.judge, task, judging=head.settings)
        standing.judges.hear(reply.model)
        return reply

    stored: AnswerSource
    if plan.authors_reports:
        runner = partial(TrialRunner, judge=JudgeAccess(head.judge_identity), caller=caller)
        prober, stored = None, RecordedAnswers(plan.baseline, plan.authors_reports, standing)
        # The author's repeats follow the trials that made a fixture a suspect. The base cannot be run.
        head_lane = Lane(head.arms[WITH], runner(stored), plan.rules.trials)
        base_lane = Lane(base.arms[WITH], runner(RecordedAnswers.none(head.settings)))
    else:
        judge = JudgeAccess(head.judge_identity, ask_judge)
        runner = partial(TrialRunner, judge=judge, caller=caller)
        prober = stored = answers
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
