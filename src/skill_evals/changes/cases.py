"""What the gate may assume of a fixture before any trial, given its record and the change.

`build_case` reads the facts, and `case_from` decides on them alone.
"""

from contextlib import suppress
from dataclasses import dataclass, replace

from skill_evals.changes.change import Change
from skill_evals.core.errors import InputError
from skill_evals.core.result import Score
from skill_evals.core.suite import WITH, Fixture
from skill_evals.gate.evidence import Case, Relation
from skill_evals.store.baseline import Baseline
from skill_evals.store.report import Report


@dataclass(frozen=True)
class Known:
    """The facts about one fixture that decide its case."""

    has_key: bool = True
    # There is a base version to run.
    has_base: bool = True
    # Both versions give the agent the same things.
    versions_agree: bool = False
    # The baseline holds answers, and they are the base version's own.
    has_answers: bool = True
    answers_are_current: bool = True
    # Whether the record passes today's assertions; None when it cannot say.
    record_passes: bool | None = True
    # The record's status, under the assertions of its own day.
    recorded_as_pass: bool = True
    # The base cannot be run as it was recorded, so its reports are all that is left of it.
    only_the_record_is_left: bool = False
    # The prompt was reworded, and passed as it was.
    passed_before_rewording: bool = False
    # The committed pass still speaks for the base version, and nothing else would explain a failure.
    pass_speaks_for_base: bool = True


def case_from(fixture: Fixture, known: Known) -> Case:
    committed = _committed(known)
    return Case(
        name=fixture.name,
        in_delta=fixture.in_delta,
        known_failure=bool(fixture.known_failure),
        committed=committed,
        base=_relation(known),
        may_drift=bool(committed) and known.has_key and known.pass_speaks_for_base,
    )


def _committed(known: Known) -> bool | None:
    """Whether the baseline has the fixture as passing, if it can say."""
    passes = known.record_passes
    if passes is None and known.has_answers and not known.has_key:
        # No judge can weigh a new criterion against the old answer, and adding one must not hide a regression.
        passes = known.recorded_as_pass
    if passes is False and known.has_base and known.has_answers and not known.answers_are_current:
        # It may have been mended since, and not by this change.
        return None
    return passes


def _relation(known: Known) -> Relation:
    """What a failure can be compared with."""
    if known.only_the_record_is_left and known.has_answers:
        return "none"
    if known.versions_agree:
        return "same"
    if not known.has_base:
        return "none"
    if known.has_key:
        return "differs"
    if known.passed_before_rewording or (known.has_answers and not known.answers_are_current):
        return "unknown"
    return "none"


def build_case(
    change: Change, baseline: Baseline, fixture: Fixture, edited: set[str], *, keyless: bool, on_base: bool
) -> Case:
    """`edited` names the skills that the change touches. `on_base` is for a clean checkout of the base itself."""
    detail = baseline.detail(fixture)
    base_is_lost = on_base or change.unrepeatable is not None
    known = Known(
        has_key=not keyless,
        has_base=change.base_side is not None,
        versions_agree=change.is_same_for(fixture, edited),
        has_answers=bool(detail and detail.trials),
        answers_are_current=change.is_on_record(fixture),
        record_passes=_record_passes(change, baseline, fixture),
        recorded_as_pass=detail is not None and detail.status == "pass",
        only_the_record_is_left=base_is_lost and _is_outdated(change, fixture),
        passed_before_rewording=detail is None and _passed_as_it_was(change, fixture),
        pass_speaks_for_base=_pass_speaks_for_base(change, fixture),
    )
    return replace(case_from(fixture, known), reused_score=_reused_score(change, fixture))


def comparable_totals(change: Change, baseline: Baseline) -> Report | None:
    """A baseline that does not list every fixture, if it counts as many as the suite has."""
    report = baseline.report()
    if report and len(report.details) < report.total == len(change.head.suite.fixtures):
        return report
    return None


def _record_passes(change: Change, baseline: Baseline, fixture: Fixture) -> bool | None:
    totals = comparable_totals(change, baseline)
    if totals is None or baseline.detail(fixture):
        subject = (change.base_side or change.head).suite.skill
        return baseline.passed(fixture, subject.name, change.head.judge_identity)
    lists_every_failure = sum(detail.status == "fail" for detail in totals.details) == totals.failed
    unchanged = change.old is None or change.earlier.get(fixture.name) == fixture
    return True if lists_every_failure and unchanged else None


def _passed_as_it_was(change: Change, fixture: Fixture) -> bool:
    before = change.earlier.get(fixture.name)
    detail = change.baseline.detail(before) if before else None
    return detail is not None and detail.status == "pass"


def _is_outdated(change: Change, fixture: Fixture) -> bool:
    """Whether this very model made the record, but for other skills than today's."""
    head, report = change.head, change.baseline.report()
    if report is None or (report.provider, report.model) != (head.settings.provider, head.settings.model):
        return False
    return not change.baseline.describes(fixture, head.conditions[WITH])


def _pass_speaks_for_base(change: Change, fixture: Fixture) -> bool:
    base, report, detail = change.base_side, change.baseline.report(), change.baseline.detail(fixture)
    if base is None or report is None or report.provider not in ("", change.head.settings.provider):
        return False
    if detail and detail.trials:
        if not change.baseline.describes(fixture, base.conditions[WITH]):
            return False
        # Then the failure is one of the committed answers themselves.
        if change.reuses_baseline(fixture) and any(trial.status == "fail" for trial in detail.trials):
            return False
    if change.changed_reports:
        with suppress(InputError):
            if now := change.committed.detail(fixture):
                return now.status != "fail"
    return True


def _reused_score(change: Change, fixture: Fixture) -> Score:
    head = change.head
    if len(change.baseline.recorded(fixture)) < 2 or not change.reuses_baseline(fixture):
        return Score()
    return change.baseline.regrade(fixture, head.suite.skill.name, head.judge_identity) or Score()
