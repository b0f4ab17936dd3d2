"""Keeps a report within the size that can be read back."""

from dataclasses import replace

from skill_evals.domain import limits
from skill_evals.domain.errors import Problem, WriteError
from skill_evals.store.repeats import Repeats
from skill_evals.store.report import Detail, Report, dump_report


def dump_within_limit(report: Report, file: str) -> str:
    """The text of a report, with fewer trials of each fixture if it must. Raises WriteError if one is too many."""
    kept = max((len(detail.trials) for detail in report.details), default=0)
    text = dump_report(report)
    while (size := len(text.encode("utf-8", "replace"))) > limits.REPORT_BYTES:
        if kept <= 1:
            message = (
                f"the report would be past the limit of {limits.REPORT_BYTES // limits.MIB} MiB "
                "even with one trial of each fixture, so it was not written"
            )
            raise WriteError(Problem(file, 0, message, "split the suite into several with `skill: NAME`"))
        kept = max(1, kept * limits.REPORT_BYTES // size)
        text = dump_report(replace(report, details=tuple(_shortened(detail, kept) for detail in report.details)))
    return text


def _shortened(detail: Detail, kept: int) -> Detail:
    """The first trials. If none of them shows the fixture's status, the first that does takes the last place."""
    if len(detail.trials) <= kept:
        return detail
    trials = detail.trials[:kept]
    agreeing = [trial for trial in detail.trials if trial.status == detail.status]
    if agreeing and agreeing[0] not in trials:
        trials = (*trials[:-1], agreeing[0])
    return replace(detail, trials=trials, repeats=Repeats())
