"""What a reader should know about a suite's baseline."""

from collections.abc import Iterator

from skill_evals.check.changes.change import Change
from skill_evals.domain.facts import Code, Fact
from skill_evals.engine.scope import Reach
from skill_evals.store.baseline import Baseline


def baseline_notes(change: Change, baseline: Baseline, repaired: str, reach: Reach) -> Iterator[Fact]:
    """`repaired` names a report that cannot be read at the base, and that this change mends."""
    suite, report = change.head.suite, baseline.report()
    if repaired:
        yield Fact.of(Code.BASELINE_REPAIRED, file=repaired)
    elif report is None and reach is Reach.WHOLE:
        yield _no_baseline(change)
    if report:
        if report.provider not in ("", change.head.settings.provider):
            yield Fact.of(Code.BASELINE_OF_OTHER_PROVIDER, provider=report.provider)
        if change.unrepeatable:
            yield Fact.of(Code.BASE_UNREPEATABLE, cause=change.unrepeatable)
        if not baseline.fits(suite):
            yield Fact.of(Code.TOTALS_DIFFER, total=report.total, fixtures=len(suite.fixtures))


def _no_baseline(change: Change) -> Fact:
    suite, settings = change.head.suite, change.head.settings
    has_delta = settings.min_delta is not None and any(fixture.in_delta for fixture in suite.fixtures)
    return Fact.of(
        Code.BASELINE_UNCOMMITTED if change.after.names else Code.BASELINE_MISSING,
        gated=Code.ONLY_DELTA_GATED if has_delta else Code.NOTHING_GATED,
        folder=f"{change.after.folder}/",
        suite=suite.name,
        profile=settings.profile,
    )
