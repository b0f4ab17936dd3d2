"""Whether a new report would add anything to the one on disk, or take anything from it."""

from dataclasses import replace

from skill_evals.store.report import Detail, Report
from skill_evals.store.tally import PASS


def has_same_evidence(old: Report | None, new: Report) -> bool:
    """Whether they differ only in their date, their catalog and how many of the answers they keep whole."""
    if old is None or len(old.details) != len(new.details):
        return False
    if replace(old, date=new.date, details=new.details) != new:
        return False
    if not any(detail.tally for detail in old.details):
        # The first release wrote neither of these, and they add nothing to the same answers.
        details = [replace(each, tally={}, fingerprint=replace(each.fingerprint, subject="")) for each in new.details]
        new = replace(new, details=tuple(details))
    return all(map(_has_same_trials, old.details, new.details))


def _has_same_trials(old: Detail, new: Detail) -> bool:
    if old.statuses != new.statuses or old.trials[: len(new.trials)] != new.trials:
        return False
    if len(old.trials) > len(new.trials):
        new = replace(new, trials=old.trials, repeats=old.repeats)
    if new.repeats.statuses:
        # The reason may come from an answer that was not kept.
        new = replace(new, reason=old.reason)
    fingerprint = replace(new.fingerprint, routing=old.fingerprint.routing)
    return old == replace(new, fingerprint=fingerprint, counted=old.counted)


def loses_a_pass(old: Report, new: Report) -> bool:
    """Whether a fixture or a check passes in the old report, and not in the new one."""
    return new.passed < old.passed or not _passing(old) <= _passing(new)


def _passing(report: Report) -> set[tuple[str, str]]:
    """Each check whose last trial passed, by fixture and key. An empty key stands for the whole fixture."""
    passing = {(detail.fixture, "") for detail in report.details if detail.status == "pass"}
    for detail in report.details:
        passing.update((detail.fixture, key) for key, tally in detail.tally.items() if tally.endswith(PASS))
    return passing
