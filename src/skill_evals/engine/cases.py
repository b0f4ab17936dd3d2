"""What may be assumed of a fixture and its checks before any trial, given their record."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass

from skill_evals.domain.score import Score
from skill_evals.domain.suite import Assertion, Fixture
from skill_evals.stats.evidence import Case, Check, Relation
from skill_evals.store.tally import CheckRecord


@dataclass(frozen=True)
class BaselineFacts:
    """The facts about one fixture that decide its case."""

    has_key: bool = True
    # There is a base version to run.
    has_base: bool = True
    # Both versions give the agent the same things.
    versions_agree: bool = False
    # The baseline holds answers, and they are the base version's own.
    has_answers: bool = True
    answers_are_current: bool = True
    # The record's status, under the assertions of its own day.
    recorded_as_pass: bool = True
    # The base cannot be run as it was recorded, so its reports are all that is left of it.
    only_the_record_is_left: bool = False
    # The prompt was reworded, and passed as it was.
    passed_before_rewording: bool = False
    # The committed passes still speak for the base version, and nothing else would explain a failure.
    pass_speaks_for_base: bool = True


def case_from(fixture: Fixture, known: BaselineFacts, records: Mapping[str, CheckRecord]) -> Case:
    """`records` holds what the baseline says of each check, by its key."""
    assertions = {assertion.key: assertion for assertion in fixture.assertions}
    checks = tuple(_check(fixture, each, known, records.get(key, CheckRecord())) for key, each in assertions.items())
    return Case(
        name=fixture.name,
        in_delta=fixture.in_delta,
        known_failure=bool(fixture.known_failure),
        committed=all_pass([check.committed for check in checks]),
        base=_relation(known),
        may_drift=known.has_key and known.pass_speaks_for_base and any(check.committed for check in checks),
        checks=checks,
    )


def all_pass(committed: Collection[bool | None]) -> bool | None:
    """Whether a fixture passes, from whether each of its checks does. None where that cannot be said."""
    if False in committed:
        return False
    return None if None in committed else True


def _check(fixture: Fixture, assertion: Assertion, known: BaselineFacts, record: CheckRecord) -> Check:
    committed, recent = record.passes, record.score
    if committed is None and known.has_answers and known.recorded_as_pass and not known.has_key:
        # No judge can weigh the old answer again, and rewording a criterion must not hide a regression.
        committed = True
    if committed is False and known.has_base and known.has_answers and not known.answers_are_current:
        # It may have been mended since, and not by this change.
        committed, recent = None, Score()
    return Check(
        key=assertion.key,
        known_failure=bool(fixture.known_failure or assertion.known_failure),
        record=recent,
        committed=committed,
        demands_load=assertion.type == "triggered" and bool(assertion.value),
    )


def _relation(known: BaselineFacts) -> Relation:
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
