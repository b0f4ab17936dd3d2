"""Grades one transcript against a fixture."""

from contextlib import suppress
from dataclasses import replace

from skill_evals.core.breakdowns import BREAKDOWNS
from skill_evals.core.check_names import describe, name_of
from skill_evals.core.checks import Finding, Judge, Observation
from skill_evals.core.errors import TrialError
from skill_evals.core.suite import SCOPES, WITH, Assertion, Fixture, Mode
from skill_evals.core.transcript import Breakdown, Failure, Judgement, Transcript, Trial
from skill_evals.grading.files import binary_hint
from skill_evals.grading.scopes import narrow, starts_with_fence
from skill_evals.grading.turns import fixture_until_turn, until_turn, with_calls_of_turn
from skill_evals.grading.types import ASSERTION_TYPES


def grade(fixture: Fixture, mode: Mode, skill: str, transcript: Transcript, judge: Judge) -> Trial:
    """A trial with a result for every check. A failed one decides the trial, even if another could not be judged.

    A breakdown fails each check that it left undecided.
    """
    checks: dict[str, bool | None] = {}
    failures, errors = [], []
    breakdown = None
    for assertion in fixture.assertions:
        if assertion.type == "triggered" and mode != WITH:
            continue
        checks[assertion.key] = None
        try:
            finding = _recall(assertion, transcript) or _explained(assertion, fixture, skill, transcript, judge)
        except TrialError as error:
            errors.append(f"{describe(assertion)}: {error}")
            continue
        checks[assertion.key] = bool(finding.passed)
        if finding.passed is None:
            breakdown = transcript.cut_by or "token_cap"
            failures.append(Failure(describe(assertion), _undecided(breakdown), assertion.line, check=assertion.key))
        elif not finding.passed:
            reason = finding.reason
            judged = ASSERTION_TYPES[assertion.type].model_judged
            if judged and transcript.binary_files:
                reason += f" ({binary_hint(transcript.binary_files)})"
            failures.append(Failure(describe(assertion), reason, assertion.line, judged, assertion.key))
    if failures:
        return Trial("fail", failures=tuple(failures), checks=checks, breakdown=breakdown)
    if errors:
        return Trial("error", error=errors[0], checks=checks)
    return Trial("pass", checks=checks)


def findings_lost(
    fixture: Fixture, skill: str, written: Transcript, kept: Transcript, judge: Judge
) -> dict[str, Judgement]:
    """The results of the mechanical checks that `written` gives and `kept` does not, by their keys."""
    lost = {}
    for assertion in fixture.assertions:
        if ASSERTION_TYPES[assertion.type].model_judged:
            continue
        with suppress(TrialError):
            before = _check(assertion, _observe(assertion, fixture, skill, written, judge))
            after = _check(assertion, _observe(assertion, fixture, skill, kept, judge))
            if before.passed is not None and before.passed != after.passed:
                lost[assertion.key] = Judgement(before.passed, "" if before.passed else before.reason)
    return lost


def is_model_judged(fixture: Fixture) -> bool:
    return any(ASSERTION_TYPES[assertion.type].model_judged for assertion in fixture.assertions)


def check_name(assertion: Assertion) -> str:
    """What people know a check by: its `name`, else a judge's criterion, else the assertion itself."""
    return name_of(assertion, ASSERTION_TYPES)


def _explained(assertion: Assertion, fixture: Fixture, skill: str, transcript: Transcript, judge: Judge) -> Finding:
    """The assertion's finding. A failure names the scope in which it would pass, if there is one."""
    whole = _observe(assertion, fixture, skill, transcript, judge)
    finding = _check(assertion, whole)
    if finding.passed is False:
        return replace(finding, reason=finding.reason + _scope_hint(assertion, whole))
    return finding


def _observe(assertion: Assertion, fixture: Fixture, skill: str, transcript: Transcript, judge: Judge) -> Observation:
    """What an assertion looks at: the conversation up to its turn."""
    kind = ASSERTION_TYPES[assertion.type]
    if fixture.follow_ups:
        turn = fixture.turn_of(assertion)
        fixture, transcript = fixture_until_turn(fixture, turn), until_turn(transcript, turn)
    # A judge needs the earlier calls to understand the turn.
    if assertion.turn and not kind.model_judged:
        transcript = with_calls_of_turn(transcript, assertion.turn)
    return Observation(transcript.answer, transcript.cut_by is not None, transcript, fixture, skill, judge)


def _undecided(breakdown: Breakdown) -> str:
    name, setting = BREAKDOWNS[breakdown]
    reason = f"the run broke down ({name}) before this was decided"
    if setting:
        reason += f"; raise `{setting}`"
    return reason


def _recall(assertion: Assertion, transcript: Transcript) -> Finding | None:
    found = transcript.findings.get(assertion.key)
    return Finding(found.passed, found.reason) if found else None


def _check(assertion: Assertion, whole: Observation) -> Finding:
    seen = narrow(whole, assertion.scope)
    if seen is None:
        return Finding(None if whole.cut else False, "the answer has no code block")
    return ASSERTION_TYPES[assertion.type].check(assertion, seen)


def _scope_hint(assertion: Assertion, whole: Observation) -> str:
    # Any narrower scope passes a `not_` assertion sooner, which says nothing about the answer.
    if "scope" not in ASSERTION_TYPES[assertion.type].options or assertion.type.startswith("not_"):
        return ""
    for scope in reversed(SCOPES):
        if scope == assertion.scope or (scope == "first_line" and starts_with_fence(whole.text)):
            continue
        try:
            if _check(replace(assertion, scope=scope), whole).passed:
                fenced = "the answer came in a code fence; " if scope == "code_block" else ""
                return f" ({fenced}it would pass with `scope: {scope}`)"
        except TrialError:
            break
    return ""
