"""What the gate may assume of a fixture and its checks before any trial, given their record and the change.

`build_case` reads the facts, and `case_from` decides on them alone.
"""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace

from skill_evals.check.changes.change import Change
from skill_evals.domain.errors import InputError
from skill_evals.domain.suite import WITH, Fixture
from skill_evals.engine.cases import BaselineFacts, case_from
from skill_evals.stats.evidence import Case
from skill_evals.store.baseline import Baseline
from skill_evals.store.report import Report
from skill_evals.store.tally import CheckRecord

_THOROUGH_TRIALS = 3
# A fixture on routing alone is cheap, and an edited description often harms it only in part.
_ROUTING_TRIALS = 4


def first_look(case: Case, trials: int, *, thorough: bool, catalog_changed: bool) -> Case:
    """The case with more first trials and a lower bar, where smaller losses are worth looking for."""
    if case.base != "differs":
        return case
    if catalog_changed and not case.in_delta:
        least_trials = _ROUTING_TRIALS * (_THOROUGH_TRIALS if thorough else 1)
        return replace(case, least_trials=least_trials, watched=True, thorough=thorough)
    if thorough:
        return replace(case, least_trials=_THOROUGH_TRIALS * trials, thorough=True)
    return case


def build_case(
    change: Change, baseline: Baseline, fixture: Fixture, edited: set[str], *, keyless: bool, on_base: bool
) -> Case:
    """`edited` names the skills that the change touches. `on_base` is for a clean checkout of the base itself."""
    detail = baseline.detail(fixture)
    base_is_lost = on_base or change.unrepeatable is not None
    known = BaselineFacts(
        has_key=not keyless,
        has_base=change.base_side is not None,
        versions_agree=change.is_same_for(fixture, edited),
        has_answers=bool(detail and detail.trials),
        answers_are_current=change.is_on_record(fixture),
        recorded_as_pass=detail is not None and detail.status == "pass",
        only_the_record_is_left=(base_is_lost and _is_outdated(change, fixture)) or _moves_provider(change),
        passed_before_rewording=detail is None and _passed_as_it_was(change, fixture),
        pass_speaks_for_base=_pass_speaks_for_base(change, fixture),
    )
    case = case_from(fixture, known, _records(change, baseline, fixture))
    return _without_explained_passes(change, fixture, case)


def comparable_totals(change: Change, baseline: Baseline) -> Report | None:
    """A baseline that does not list every fixture, if it counts as many as the suite has."""
    report = baseline.report()
    if report is None or report.total != len(change.head.suite.fixtures):
        return None
    return report if len(report.details) < report.total else None


def _records(change: Change, baseline: Baseline, fixture: Fixture) -> Mapping[str, CheckRecord]:
    totals = comparable_totals(change, baseline)
    if totals is None or baseline.detail(fixture):
        subject = (change.base_side or change.head).suite.skill
        return baseline.records(fixture, subject.name, change.head.judge_identity)
    lists_every_failure = sum(detail.status == "fail" for detail in totals.details) == totals.failed
    unchanged = change.old is None or change.earlier.get(fixture.name) == fixture
    if lists_every_failure and unchanged:
        return {assertion.key: CheckRecord.by_hand(passes=True) for assertion in fixture.assertions}
    return {}


def _passed_as_it_was(change: Change, fixture: Fixture) -> bool:
    """Whether any of its checks passed under the earlier prompt."""
    before = change.earlier.get(fixture.name)
    if before is None:
        return False
    records = change.baseline.records(before, change.head.suite.skill.name, change.head.judge_identity)
    return any(record.passes for record in records.values())


def _is_outdated(change: Change, fixture: Fixture) -> bool:
    """Whether this very model made the record, but for other skills than today's or at another address."""
    head, report = change.head, change.baseline.report()
    if report is None or (report.provider, report.model) != (head.settings.provider, head.settings.model):
        return False
    return head.moved or not change.baseline.describes(fixture, head.conditions[WITH])


def _moves_provider(change: Change) -> bool:
    """Whether the change leaves the provider that made the record. The base cannot be run on that one."""
    report, then = change.baseline.report(), change.old.settings.provider if change.old else ""
    return report is not None and report.provider == then and then not in ("", change.head.settings.provider)


def _pass_speaks_for_base(change: Change, fixture: Fixture) -> bool:
    base, report, detail = change.base_side, change.baseline.report(), change.baseline.detail(fixture)
    if base is None or report is None or report.provider not in ("", change.head.settings.provider):
        return False
    if not (detail and detail.trials):
        return True
    # Where the head reuses the committed answers, a failure is one of those themselves.
    if change.reuses_baseline(fixture) and "fail" in detail.statuses:
        return False
    return change.baseline.describes(fixture, base.conditions[WITH])


def _without_explained_passes(change: Change, fixture: Fixture, case: Case) -> Case:
    """A check that the change itself records as failing is no drift any more: that is how drift is cleared."""
    if not (case.may_drift and change.changed_reports):
        return case
    now: Mapping[str, CheckRecord] = {}
    with suppress(InputError):
        now = change.committed.records(fixture, change.head.suite.skill.name, change.head.judge_identity)
    failing = {key for key, record in now.items() if record.passes is False}
    checks = [
        replace(check, committed=None) if check.committed and check.key in failing else check for check in case.checks
    ]
    return replace(case, checks=tuple(checks))
