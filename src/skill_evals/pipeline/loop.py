"""The one loop: ask the gate for its next step, run those trials, and ask again."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from skill_evals.core.facts import Code, Fact
from skill_evals.core.result import Result
from skill_evals.core.suite import MODES
from skill_evals.core.transcript import Trial
from skill_evals.gate.decide import first_round, next_step
from skill_evals.gate.evidence import Decision, Request
from skill_evals.pipeline.machine import Listener
from skill_evals.pipeline.plan import Plan
from skill_evals.pipeline.suite_run import PlannedTrial, SuiteRun
from skill_evals.pipeline.summary import summarize
from skill_evals.store.cache import Cache
from skill_evals.trials.caller import Caller
from skill_evals.trials.workers import run_all


@dataclass(frozen=True)
class Engine:
    """Runs the trials that suites ask for, several at a time."""

    caller: Caller
    cache: Cache | None
    concurrency: int
    progress: Listener

    def start(self, plan: Plan) -> list[SuiteRun]:
        return [SuiteRun(suite, self.cache, self.caller) for suite in plan.suites]

    def drive(self, runs: Sequence[SuiteRun], step: Callable[[SuiteRun], list[Request]]) -> None:
        """Runs what `step` asks for until it asks for nothing.

        All suites advance together, so that small rounds still fill the workers.
        """
        while runs:
            asked = {run: requests for run in runs if (requests := step(run))}
            jobs = [job for run, requests in asked.items() for request in requests for job in run.jobs(request)]
            for job, trial in zip(jobs, self._perform(jobs), strict=True):
                job.run.record(job, trial)
            runs = list(asked)

    def _perform(self, jobs: Sequence[PlannedTrial]) -> list[Trial]:
        paid = sum(job.is_paid for job in jobs)
        self.progress.expect(paid)
        # Grading stored answers gains nothing from threads, unless a judge must be asked.
        waits = paid > 0 or any(job.run.plan.head.judge_identity for job in jobs)
        trials: dict[int, Trial] = {}
        for index, trial in run_all(lambda job: job.run.perform(job), jobs, self.concurrency if waits else 1):
            trials[index] = trial
            if jobs[index].is_paid and not self.caller.meter.halt:
                self.progress.advance(_label(jobs[index]), trial.status)
        return [trials[index] for index in range(len(jobs))]

    def result(self, plan: Plan, decisions: dict[SuiteRun, Decision]) -> Result:
        meter = self.caller.meter
        return replace(
            plan.outline,
            skills=tuple(summarize(run, decision, plan.flags) for run, decision in decisions.items()),
            calls=meter.calls,
            reused=sum(run.reused for run in decisions),
            tokens=meter.tokens,
        )


def _label(job: PlannedTrial) -> Fact:
    code = Code.CONFIRMING_TRIAL
    if job.series in MODES:
        code = Code.REPEATED_TRIAL if job.number else Code.TRIAL
    return Fact.of(
        code, suite=job.run.plan.suite.name, fixture=job.fixture.name, series=job.series, number=job.number + 1
    )


def run_check(plan: Plan, engine: Engine) -> tuple[Result, list[SuiteRun]]:
    runs = engine.start(plan)
    decisions: dict[SuiteRun, Decision] = {}

    def step(run: SuiteRun) -> list[Request]:
        answer = next_step(run.plan.rules, run.evidence)
        if isinstance(answer, Decision):
            decisions[run] = answer
            return []
        return answer

    engine.drive(runs, step)
    return engine.result(plan, {run: decisions[run] for run in runs}), runs


def first_jobs(run: SuiteRun) -> list[PlannedTrial]:
    return [job for request in first_round(run.plan.rules, run.evidence) for job in run.jobs(request)]
