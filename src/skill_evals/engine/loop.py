"""The one loop: ask the gate for its next step, run those trials, and ask again."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager
from dataclasses import dataclass, replace

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result, SkillResult
from skill_evals.domain.transcript import Trial
from skill_evals.engine.caller import Caller
from skill_evals.engine.machine import Listener
from skill_evals.engine.plan import Plan
from skill_evals.engine.planned_trial import Lane, PlannedTrial
from skill_evals.engine.scope import Reach
from skill_evals.engine.suite_result import summarize
from skill_evals.engine.suite_run import SeriesTrial, SuiteRun
from skill_evals.stats.decide import first_round
from skill_evals.stats.evidence import Decision, Request
from skill_evals.store.cache import Cache

# Its multiples spread evenly, so the weeks' fresh runs reach every suite soon, however few fit under the cap.
_GOLDEN_RATIO = 1.618034


@dataclass(frozen=True)
class Engine:
    """Runs the trials that suites ask for, several at a time."""

    caller: Caller
    cache: Cache | None
    concurrency: int
    progress: Listener
    week: int = 0
    # Reds that were kept elsewhere than in the cache.
    kept_reds: Sequence[SkillResult] = ()

    def start(self, plan: Plan) -> list[SuiteRun]:
        return [SuiteRun(suite, self.cache, self.caller) for suite in plan.suites]

    def drive(self, runs: Sequence[SuiteRun], step: Callable[[SuiteRun], list[Request]]) -> None:
        """Runs what `step` asks for until it asks for nothing.

        All suites advance together, so that small rounds still fill the workers. Under a cap, those that matter most
        are finished before the others spend anything.
        """
        for group in by_priority(runs, self.week) if self.caller.meter.is_capped else [runs]:
            self._drive_together(group, step)

    def _drive_together(self, runs: Sequence[SuiteRun], step: Callable[[SuiteRun], list[Request]]) -> None:
        while runs:
            asked = {run: requests for run in runs if (requests := step(run))}
            jobs = [(run, job) for run, requests in asked.items() for each in requests for job in run.jobs(each)]
            for (run, job), trial in zip(jobs, self.perform([job for _, job in jobs]), strict=True):
                run.record(job, trial)
            runs = list(asked)
            while jobs := [(run, job) for run in runs for job in run.outdated_jobs()]:
                for (run, job), trial in zip(jobs, self.perform([job for _, job in jobs]), strict=True):
                    run.record_again(job, trial)

    def perform(self, jobs: Sequence[PlannedTrial]) -> list[Trial]:
        """The trials of one round, in the order of their jobs."""
        if any(job.lane.runner.asks_a_person for job in jobs):
            return self._perform_in_turn(jobs)
        labels = {index: job.label for index, job in enumerate(jobs) if job.is_paid and job.label}
        self.progress.expect(len(labels))
        # Grading stored answers gains nothing from threads, unless a judge must be asked.
        waits = any(job.is_paid or job.lane.runner.judge.identity for job in jobs)
        trials: dict[int, Trial] = {}
        for index, trial in _run_all(jobs, self.concurrency if waits else 1):
            trials[index] = trial
            if index in labels and not self.caller.meter.stopped:
                self.progress.advance(labels[index])
        return [trials[index] for index in range(len(jobs))]

    def _perform_in_turn(self, jobs: Sequence[PlannedTrial]) -> list[Trial]:
        """For a person, on the thread that an interrupt reaches, and in the order that switches a skill least often."""
        order = sorted(range(len(jobs)), key=lambda index: _turn(jobs[index].lane))
        paid = [index for index in order if jobs[index].is_paid]
        trials = {}
        for index in order:
            trial = trials[index] = jobs[index].perform()
            if index in paid and trial.status != "error" and (label := jobs[index].label):
                place = {"number": paid.index(index) + 1, "total": len(paid)}
                code = Code.PASTED_AND_FAILED if trial.failures else Code.PASTED_AND_PASSED
                self.progress.tell(Fact.of(code, reason=trial.reason, **{**label.values, **place}))
        return [trials[index] for index in range(len(jobs))]

    def result(self, plan: Plan, decisions: dict[SuiteRun, Decision]) -> Result:
        skills = [summarize(run, decision, plan.flags) for run, decision in decisions.items()]
        return self.result_of(plan, skills, list(decisions))

    def result_of(self, plan: Plan, skills: Sequence[SkillResult], runs: Sequence[SuiteRun]) -> Result:
        """The plan's outline with these suites' results, and what the run has spent."""
        meter = self.caller.meter
        reused = sum(run.reused for run in runs)
        profiles = {skill.name: skill.profile for skill in skills}
        spending = tuple(replace(spend, profile=profiles.get(spend.suite, "")) for spend in meter.spending())
        return replace(
            plan.outline, skills=tuple(skills), calls=meter.calls, reused=reused, tokens=meter.tokens, spending=spending
        )


def _turn(lane: Lane) -> tuple[str, bool, str]:
    """Suite by suite: the base, then the head with the skill, then without it."""
    return lane.account.suite, lane.account.role != "base", lane.arm.mode


def first_jobs(run: SuiteRun) -> list[SeriesTrial]:
    return [job for request in first_round(run.plan.rules, run.evidence) for job in run.jobs(request)]


def by_priority(runs: Sequence[SuiteRun], week: int) -> list[list[SuiteRun]]:
    """The suites in groups, in the order in which a budget is spent on them."""
    groups: dict[int, list[SuiteRun]] = {}
    for run in runs:
        if run.plan.scope.why is not Code.FRESH_RUN:
            groups.setdefault(_priority(run), []).append(run)
    unedited = [run for run in runs if run.plan.scope.why is Code.FRESH_RUN]
    # Each is finished before the next begins, or a cap could run out before any drift is confirmed.
    first = int(week * _GOLDEN_RATIO % 1 * len(unedited))
    in_turn = [[run] for run in (*unedited[first:], *unedited[:first])]
    return [*(groups[priority] for priority in sorted(groups)), *in_turn]


def _priority(run: SuiteRun) -> int:
    """First the edited suites, then those that need new answers, then those whose routing alone is checked."""
    scope = run.plan.scope
    if scope.is_edited:
        return 0
    if scope.borrowers:
        return 1
    if scope.reach is Reach.WHOLE and any(job.work == "call" for job in first_jobs(run)):
        return 1
    return 2


def _run_all(jobs: Sequence[PlannedTrial], concurrency: int) -> Iterator[tuple[int, Trial]]:
    """Yields each job's index and trial as it finishes."""
    with workers(concurrency) as pool:
        indexes = {pool.submit(job.perform): index for index, job in enumerate(jobs)}
        for future in as_completed(indexes):
            yield indexes[future], future.result()


@contextmanager
def workers(concurrency: int) -> Iterator[ThreadPoolExecutor]:
    """A pool of threads that is left without waiting for the requests in flight, so that an interrupt acts at once."""
    pool = ThreadPoolExecutor(concurrency)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
