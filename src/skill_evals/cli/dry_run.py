"""`--dry-run`: what would be called, and why."""

from collections import Counter
from collections.abc import Iterator, Sequence

from skill_evals.core.result import Result
from skill_evals.core.text import one_line, plural
from skill_evals.gate.delta import MAX_TRIALS_PER_MODE
from skill_evals.gate.regressions import MAX_PAIRS
from skill_evals.pipeline.loop import first_jobs
from skill_evals.pipeline.suite_run import Job, SuiteRun
from skill_evals.reports.escaping import defuse


def _cause(job: Job) -> str:
    plan = job.run.plan
    if plan.recorded:
        return "needs an answer, but there is no key"
    if job.work == "route":
        return "check routing: the catalog changed"
    if plan.head.settings.fresh:
        return "call: fresh"
    detail = plan.baseline.detail(job.fixture, job.mode)
    if detail and len(detail.trials) > job.slot:
        return "call: the skill, model or options changed since its answer"
    return "call: no answer is stored"


def dry_run_lines(runs: Sequence[SuiteRun], outline: Result) -> Iterator[str]:
    totals: Counter[str] = Counter()
    for run in runs:
        jobs = first_jobs(run)
        totals.update(job.work for job in jobs if job.work == "reuse" or not run.plan.recorded)
        reused = sum(job.work == "reuse" for job in jobs)
        yield defuse(f"{run.plan.suite.name}: {run.plan.why}; {reused} of {plural(len(jobs), 'trial')} reused")
        calls = Counter((job.fixture.name, job.mode, _cause(job)) for job in jobs if job.work != "reuse")
        for (fixture, mode, cause), count in calls.items():
            yield defuse(f"  {one_line(fixture)} {mode}{f' ×{count}' if count > 1 else ''}: {cause}")
    for name in outline.left_out:
        yield defuse(f"{name}: left out, as nothing that decides its verdict changed")
    yield (
        f"Would run {plural(totals['call'], 'trial')} and {plural(totals['route'], 'routing check')}, "
        f"and reuse {plural(totals['reuse'], 'answer')}. Nothing was called."
    )
    yield (
        f"A trial takes one call or a few, and a judge one per criterion. A fixture that fails adds up to "
        f"{2 * MAX_PAIRS} trials, and a close delta up to {2 * MAX_TRIALS_PER_MODE}."
    )
