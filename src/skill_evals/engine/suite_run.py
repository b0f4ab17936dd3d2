"""One suite while it runs: turns the gate's requests into trials, and trials into evidence."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, replace

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.spending import Account, Role
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Fixture, Mode
from skill_evals.domain.transcript import Sample, Trial
from skill_evals.engine.answers.keyless import RecordedAnswers
from skill_evals.engine.answers.live import BaseAnswers, LiveAnswers
from skill_evals.engine.answers.reused import ReusedAnswers
from skill_evals.engine.answers.routing import RoutingAnswers
from skill_evals.engine.answers.source import AnswerSource
from skill_evals.engine.arm import Arm
from skill_evals.engine.caller import Caller
from skill_evals.engine.model_watch import ModelWatch
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.planned_trial import Lane, PlannedTrial, narrowed
from skill_evals.engine.runner import JudgeAccess, TrialRunner
from skill_evals.engine.scope import Reach
from skill_evals.stats.evidence import SERIES, Observed, Request, Rules, Series
from skill_evals.store.cache import Cache


@dataclass(frozen=True)
class SeriesTrial(PlannedTrial):
    """A planned trial that the gate has asked for. `number` counts from 0 within its series."""

    series: Series
    number: int


class SuiteRun:
    """The trials of one suite so far, and the evidence that the gate sees of them."""

    def __init__(self, plan: PlannedSuite, cache: Cache | None, caller: Caller) -> None:
        self.plan = plan
        self.evidence = {fixture.name: Observed() for fixture in plan.fixtures}
        # How many graded trials had a stored answer, and how many took a call.
        self.reused = self.fresh = 0
        self.fixtures = {fixture.name: fixture for fixture in plan.fixtures}
        self._base_answers = BaseAnswers(caller, plan.head.settings.model)
        self._watch = ModelWatch(plan.head, plan.baseline, None if plan.authors_reports else cache, caller)
        self.answers = ReusedAnswers(LiveAnswers(caller), plan.baseline, cache, self._watch.standing)
        self.lanes = _lanes(plan, caller, self.answers, self._base_answers, self._watch)

    @property
    def rules(self) -> Rules:
        """The plan's rules, less the recorded delta once this run has shown that the record is out of date."""
        rules = self.plan.rules
        if rules.recorded_delta and any(map(self._has_outrun_record, self.plan.fixtures)):
            return replace(rules, recorded_delta=None)
        return rules

    def _has_outrun_record(self, fixture: Fixture) -> bool:
        """Whether another model replies today, or other skills load in the subject's absence."""
        recorded = {mode: self.plan.baseline.recorded(fixture, mode) for mode in MODES}
        if any(self._watch.standing.is_outdated(sample) for mode in MODES for sample in recorded[mode]):
            return True
        unaided = zip(self.evidence[fixture.name].trials[WITHOUT], recorded[WITHOUT], strict=False)
        return any(trial.sample and trial.transcript != sample.transcript for trial, sample in unaided)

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

    def jobs(self, request: Request) -> list[SeriesTrial]:
        fixture = narrowed(self.fixtures[request.fixture], request.checks)
        done = len(self.evidence[fixture.name].series(request.series))
        return [self._job(fixture, request.series, number) for number in range(done, request.total)]

    def _job(self, fixture: Fixture, series: Series, number: int) -> SeriesTrial:
        lane, slot, code = self.lanes[series], number, Code.CONFIRMING_TRIAL
        if series in MODES:
            code = Code.REPEATED_TRIAL if number else Code.TRIAL
        if series == "head" and self.plan.authors_reports:
            # The author's repeats follow the trials that made a fixture a suspect.
            slot += self.plan.rules.trials
        label = Fact.of(code, suite=self.plan.suite.name, fixture=fixture.name, series=series, number=number + 1)
        return SeriesTrial(lane, fixture, slot, lane.work(fixture, slot), label, series, number)

    def restarted(self) -> "SuiteRun":
        """A copy with no trials, which shares this run's stored answers."""
        again = copy(self)
        again.evidence = {name: Observed(stuck=set(seen.stuck)) for name, seen in self.evidence.items()}
        return again

    def record(self, job: SeriesTrial, trial: Trial) -> None:
        """Adds a trial to the evidence. Jobs are recorded in their order, so the evidence never depends on timing."""
        self.evidence[job.fixture.name].add(job.series, trial)
        self._count(job, trial)

    def _count(self, job: SeriesTrial, trial: Trial) -> None:
        if job.series != "base":
            self._watch.hear(trial)
        if trial.status == "error":
            return
        if trial.origin != "called":
            self.reused += 1
        if job.is_paid:
            self.fresh += 1

    def on_record(self, fixture: Fixture, mode: Mode) -> list[Sample]:
        """The baseline's answers that still stand, and after them its tallied trials that do."""
        entries = self._watch.standing.in_report(self.plan.baseline, self.plan.head.arms[mode], fixture)
        return [entry.sample for entry in entries.values()]

    def outdated_jobs(self) -> list[SeriesTrial]:
        """The trials to take again, since their answer or verdicts came from a model that no longer replies."""
        trials = {mode: [trial for seen in self.evidence.values() for trial in seen.trials[mode]] for mode in MODES}
        if not self._watch.review(trials):
            return []
        self.answers.forget_outdated()
        return [job for fixture in self.plan.fixtures for mode in MODES for job in self._outdated(fixture, mode)]

    def _outdated(self, fixture: Fixture, mode: Mode) -> list[SeriesTrial]:
        seen = self.evidence[fixture.name]
        samples = {slot: trial.sample for slot, trial in enumerate(seen.trials[mode]) if trial.sample}
        slots = {slot for slot, sample in samples.items() if self._watch.standing.is_outdated(sample)}
        if not slots:
            return []
        if mode in seen.stuck and not any(trial.status == "error" for trial in seen.trials[mode]):
            # A mode that was not asked for is shown only while it costs nothing.
            self.reused -= len(seen.trials[mode])
            _set_trials(seen, mode, [])
            return []
        slots.update(slot for slot, sample in samples.items() if sample.tallied)
        return [self._job(fixture, mode, slot) for slot in sorted(slots)]

    def record_again(self, job: SeriesTrial, trial: Trial) -> None:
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
    plan: PlannedSuite, caller: Caller, answers: ReusedAnswers, base_answers: BaseAnswers, watch: ModelWatch
) -> dict[Series, Lane]:
    head, base = plan.head, plan.base or plan.head
    stored: AnswerSource
    on_head: AnswerSource
    on_base: AnswerSource
    if plan.authors_reports:
        judge, prober = JudgeAccess(head.judge_identity), None
        stored = on_head = RecordedAnswers(plan.baseline, plan.authors_reports, watch.standing)
        on_base = RecordedAnswers.none(head.settings)
    else:
        judge = JudgeAccess(head.judge_identity, watch.ask_judge)
        prober = stored = answers
        # A stored answer in a pair would blame the model's drift on the change.
        on_head, on_base = LiveAnswers(caller), base_answers
    if plan.scope.reach is not Reach.WHOLE:
        stored = RoutingAnswers(stored, prober, plan.baseline, plan.scope.borrowers)

    def lane(arm: Arm, source: AnswerSource, role: Role = "answer") -> Lane:
        return Lane(arm, TrialRunner(source, judge, caller, head.asks_a_person), Account(plan.suite.name, role))

    return {
        WITH: lane(head.arms[WITH], stored),
        WITHOUT: lane(head.arms[WITHOUT], stored),
        "head": lane(head.arms[WITH], on_head),
        "base": lane(base.arms[WITH], on_base, "base"),
    }
