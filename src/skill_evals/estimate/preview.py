"""`--dry-run`: what the first round would call and why, and what the whole run is likely to cost."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skill_evals.domain.facts import Code
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.result import Result
from skill_evals.domain.suite import WITH, WITHOUT
from skill_evals.engine.answers.source import Work
from skill_evals.engine.loop import first_jobs
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.suite_run import SeriesTrial, SuiteRun
from skill_evals.estimate.rehearsal import NextTrials
from skill_evals.estimate.totals import Estimate, estimate
from skill_evals.models.prices import Prices
from skill_evals.settings.values import Settings


@dataclass(frozen=True)
class Need:
    """Trials of one fixture and mode that have no stored answer, with the cause."""

    fixture: str
    mode: str
    cause: Code
    trials: int


@dataclass(frozen=True)
class SuitePreview:
    """Why a suite would run, how many trials of each kind of work it has, and which of them are not stored."""

    name: str
    why: Code
    work: Counter[Work]
    needs: tuple[Need, ...]
    not_evaluated: tuple[NotEvaluated, ...]


@dataclass(frozen=True)
class Preview:
    """A run that was not made. `replayed` names the suites whose red verdict the cache would give again."""

    suites: Sequence[SuitePreview]
    outline: Result
    total: Estimate
    by_suite: Mapping[str, Estimate]
    max_calls: int | None
    max_cost: float | None
    replayed: tuple[str, ...] = ()


def preview_run(
    runs: Sequence[SuiteRun], step: NextTrials, outline: Result, settings: Settings, prices: Prices
) -> Preview:
    suites = [_first_round(run) for run in runs]
    return Preview(suites, outline, *estimate(runs, step, prices), settings.max_calls, settings.max_cost)


def _first_round(run: SuiteRun) -> SuitePreview:
    jobs = first_jobs(run)
    causes = Counter((job.fixture.name, job.series, _cause(run.plan, job)) for job in jobs if job.work != "reuse")
    needs = tuple(Need(fixture, mode, cause, trials) for (fixture, mode, cause), trials in causes.items())
    work = Counter(job.work for job in jobs)
    return SuitePreview(run.plan.suite.name, run.plan.scope.why, work, needs, run.plan.not_evaluated)


def _cause(plan: PlannedSuite, job: SeriesTrial) -> Code:
    if job.work == "missing":
        return Code.NEEDS_KEY
    if job.work == "route":
        return Code.NEEDS_ROUTING
    if plan.head.settings.fresh:
        return Code.NEEDS_FRESH
    recorded = plan.baseline.recorded(job.fixture, WITHOUT if job.series == WITHOUT else WITH)
    return Code.ANSWER_STALE if len(recorded) > job.number else Code.ANSWER_MISSING
