"""What the baseline says of each fixture, and what the comment should say of the baseline."""

import shlex
from collections.abc import Iterator
from contextlib import suppress

from skill_evals.changes.change import Change
from skill_evals.core.errors import InputError
from skill_evals.core.suite import WITH, Fixture
from skill_evals.core.text import literal, plural
from skill_evals.gate.evidence import Case, Relation
from skill_evals.store.baseline import Baseline
from skill_evals.store.report import Report


def build_case(
    change: Change, baseline: Baseline, fixture: Fixture, edited: set[str], keyless: bool, on_base: bool
) -> Case:
    """`edited` names the skills that the change touches. `on_base` is for a clean checkout of the base itself."""
    head, base, detail = change.head, change.base_side, baseline.detail(fixture)
    committed = baseline.passed(fixture, (base or head).suite.skill.name, head.judge_identity)
    if detail is None and (totals := comparable_totals(change, baseline)):
        listed_failures = sum(each.status == "fail" for each in totals.details)
        unchanged = change.old is None or change.earlier.get(fixture.name) == fixture
        committed = True if listed_failures == totals.failed and unchanged else None
    if committed is None and keyless and detail and detail.trials:
        # No judge can weigh a new criterion against the old answer, and adding one must not hide a regression.
        committed = detail.status == "pass"
    if committed is False and base and detail and detail.trials and not change.is_on_record(fixture):
        # It may have been mended since, and not by this change.
        committed = None
    relation = _relation(change, fixture, edited, keyless, on_base)
    may_drift = bool(committed) and not keyless and _would_be_drift(change, fixture)
    return Case(fixture.name, fixture.in_delta, bool(fixture.known_failure), committed, relation, may_drift)


def _relation(change: Change, fixture: Fixture, edited: set[str], keyless: bool, on_base: bool) -> Relation:
    same, detail = change.is_same_for(fixture, edited), change.baseline.detail(fixture)
    has_answers = bool(detail and detail.trials)
    # Such a break has no better version to run against, only its reports.
    if (on_base or change.unrepeatable) and has_answers and _outdated_here(change, fixture):
        return "none"
    if same or not change.base_side:
        return "same" if same else "none"
    if not keyless:
        return "differs"
    before = change.earlier.get(fixture.name)
    reworded = not detail and before and (old := change.baseline.detail(before)) and old.status == "pass"
    return "unknown" if reworded or (has_answers and not change.is_on_record(fixture)) else "none"


def comparable_totals(change: Change, baseline: Baseline) -> Report | None:
    """A baseline that does not list every fixture, if it counts as many as the suite has."""
    report = filed.report if (filed := baseline.filed()) else None
    return report if report and len(report.details) < report.total == len(change.head.suite.fixtures) else None


def _outdated_here(change: Change, fixture: Fixture) -> bool:
    """Whether this very model made the record, but for other skills than today's."""
    head, filed = change.head, change.baseline.filed()
    same_model = filed and (filed.report.provider, filed.report.model) == (head.settings.provider, head.settings.model)
    return bool(same_model) and not change.baseline.describes(fixture, head.conditions[WITH])


def _would_be_drift(change: Change, fixture: Fixture) -> bool:
    """Whether the committed pass still speaks for the base version, and nothing explains a failure."""
    head, base, baseline = change.head, change.base_side, change.baseline
    filed, detail = baseline.filed(), baseline.detail(fixture)
    if not (base and filed) or filed.report.provider not in ("", head.settings.provider):
        return False
    if detail and detail.trials:
        stale = not baseline.describes(fixture, base.conditions[WITH])
        # Then the failure is one of the committed answers themselves.
        replayed = not head.settings.fresh and baseline.describes(fixture, head.conditions[WITH])
        if stale or (replayed and any(trial.status == "fail" for trial in detail.trials)):
            return False
    if change.changed_reports:
        with suppress(InputError):
            if now := change.committed.detail(fixture):
                return now.status != "fail"
    return True


def _no_baseline(change: Change) -> str:
    suite, settings, folder = change.head.suite, change.head.settings, literal(f"{change.after.folder}/")
    has_delta = settings.min_delta is not None and any(fixture.in_delta for fixture in suite.fixtures)
    gated = "only the delta is gated" if has_delta else "nothing is gated yet"
    if change.after.names:
        return f"No baseline at the base, so {gated}. The reports in {folder} become it once they are committed there."
    command = f"skill-evals run {shlex.quote(suite.name)}" + (
        f" --profile {settings.profile}" if settings.profile else ""
    )
    return f"No baseline, so {gated}. To record one, run {literal(command)} and commit {folder}."


def baseline_notes(change: Change, baseline: Baseline, repaired: str, routing_only: bool) -> Iterator[str]:
    suite, settings = change.head.suite, change.head.settings
    report = filed.report if (filed := baseline.filed()) else None
    if repaired:
        yield f"The baseline `{repaired}` cannot be read at the base, and this change repairs or removes it."
    elif not report:
        if not routing_only:
            yield _no_baseline(change)
    elif report.provider not in ("", settings.provider):
        yield f"The baseline comes from provider `{report.provider}`, so it gives no drift verdict."
    if report and change.unrepeatable:
        yield f"The base cannot be run as it was, since {change.unrepeatable}. Its reports stand in for it."
    if report and not baseline.fits(suite):
        counts = f"{plural(report.total, 'fixture')} and the suite has {len(suite.fixtures)}"
        yield f"Warning: the baseline holds only totals, for {counts}, so they are not compared."
    if suite.unrunnable:
        yield f"Not run: {literal('; '.join(suite.unrunnable))}"
