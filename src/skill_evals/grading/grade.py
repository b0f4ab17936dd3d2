"""Grades one transcript against a fixture."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace

from skill_evals.domain.assertion_types import Judge, Observation
from skill_evals.domain.check_names import describe, name_of
from skill_evals.domain.errors import TrialError
from skill_evals.domain.suite import SCOPES, WITH, Assertion, Fixture, Mode
from skill_evals.domain.transcript import BREAKDOWNS, Breakdown, Finding, Sample, Transcript, Trial
from skill_evals.grading.files import binary_hint
from skill_evals.grading.judge import EvidenceLostError, NoVerdictError, RememberingJudge
from skill_evals.grading.scopes import narrow, starts_with_fence
from skill_evals.grading.turns import fixture_until_turn, until_turn, with_calls_of_turn
from skill_evals.grading.types import ASSERTION_TYPES

_BY_A_SECRET = "it failed on text that is shown as `***`"


def grade(fixture: Fixture, mode: Mode, skill: str, transcript: Transcript, judge: Judge) -> Trial:
    """A trial with a result for every check. A failed one decides the trial, even if another could not be judged.

    A breakdown fails each check that it left undecided.
    """
    checks: dict[str, bool | None] = {}
    failures, passes, errors = [], [], []
    breakdown = None
    for assertion in fixture.assertions:
        if assertion.type == "triggered" and mode != WITH:
            continue
        checks[assertion.key] = None
        try:
            finding = _finding(assertion, fixture, skill, transcript, judge)
        except TrialError as error:
            errors.append(f"{describe(assertion)}: {error}")
            continue
        checks[assertion.key] = bool(finding.passed)
        if finding.passed is None:
            breakdown = transcript.cut_by or "token_cap"
            failure = _listed(assertion, Finding(passed=False, reason=_undecided(breakdown)))
            failures.append(replace(failure, model_judged=False))
        elif not finding.passed:
            failure = _listed(assertion, finding)
            if failure.model_judged and transcript.binary_files:
                failure = replace(failure, reason=f"{failure.reason} ({binary_hint(transcript.binary_files)})")
            failures.append(failure)
        # A tallied trial has its result in the transcript, and no reason.
        elif ASSERTION_TYPES[assertion.type].model_judged and assertion.key not in transcript.findings:
            passes.append(_listed(assertion, finding))
    trial = Trial("pass", checks=checks, judged_passes=tuple(passes))
    if failures:
        return replace(trial, status="fail", failures=tuple(failures), breakdown=breakdown)
    if errors:
        return replace(trial, status="error", error=errors[0])
    return trial


def _listed(assertion: Assertion, finding: Finding) -> Finding:
    judged = ASSERTION_TYPES[assertion.type].model_judged and not finding.labelled
    return replace(
        finding, assertion=describe(assertion), check=assertion.key, line=assertion.line, model_judged=judged
    )


def judges_verdicts(fixture: Fixture, sample: Sample, judge: str) -> dict[str, bool]:
    """What one judge is on record as saying of an answer, whatever the labels say, by the checks' keys."""
    unlabelled = replace(fixture, labels={})
    trial = grade(unlabelled, WITH, "", sample.transcript, RememberingJudge(judge, sample.judgements))
    return {each.check: bool(each.passed) for each in (*trial.failures, *trial.judged_passes) if each.model_judged}


def overruled_checks(fixture: Fixture, samples: Iterable[Sample], judge: str) -> set[str]:
    """The keys of the checks on which a label contradicts the judge's verdict on one of these answers."""
    overruled = set()
    for sample in samples if fixture.labels else ():
        final = grade(fixture, WITH, "", sample.transcript, RememberingJudge(judge, sample.judgements)).checks
        overruled |= {key for key, passed in judges_verdicts(fixture, sample, judge).items() if final[key] != passed}
    return overruled


def mechanical_findings(fixture: Fixture, written: Transcript, redacted: Transcript) -> dict[str, Finding]:
    """The result of each check that reads the text of `written`, by its key. Reasons quote only `redacted`."""
    findings = {}
    judge = RememberingJudge("", {})
    for assertion in filter(_reads_text, fixture.assertions):
        with suppress(TrialError):
            passed = _check(assertion, _observe(assertion, fixture, "", written, judge)).passed
            shown = _explained(assertion, fixture, "", redacted, judge)
            if passed:
                findings[assertion.key] = Finding(passed, "")
            elif passed is False:
                findings[assertion.key] = Finding(passed, shown.reason if shown.passed is False else _BY_A_SECRET)
    return findings


def can_be_graded(fixture: Fixture, sample: Sample, judge: str) -> bool:
    """Whether a stored answer still holds, for each check, its result or all that the check would look at."""
    transcript = sample.transcript
    if not (transcript.redacted or transcript.has_cut_calls):
        return True
    return not any(isinstance(error, EvidenceLostError) for error in _errors(fixture, sample, judge))


def has_every_verdict(fixture: Fixture, sample: Sample, judge: str) -> bool:
    """Whether the judge has answered each question about a stored answer as it would be asked today."""
    if not is_model_judged(fixture):
        return True
    return not any(isinstance(error, NoVerdictError) for error in _errors(fixture, sample, judge))


def _errors(fixture: Fixture, sample: Sample, identity: str) -> Iterator[TrialError]:
    judge = RememberingJudge(identity, sample.judgements)
    for assertion in fixture.assertions:
        try:
            _finding(assertion, fixture, "", sample.transcript, judge)
        except TrialError as error:
            yield error


def _finding(assertion: Assertion, fixture: Fixture, skill: str, transcript: Transcript, judge: Judge) -> Finding:
    if found := transcript.findings.get(assertion.key):
        return found
    finding = _explained(assertion, fixture, skill, transcript, judge)
    reads_arguments = bool(assertion.arguments) or any(step.arguments for step in assertion.steps)
    lacks_arguments = reads_arguments and any(use.has_cut_arguments for use in transcript.tools)
    is_lost = lacks_arguments or (transcript.redacted and _reads_text(assertion))
    if is_lost and finding.passed is not None:
        raise EvidenceLostError
    return finding


def _reads_text(assertion: Assertion) -> bool:
    """Whether it is decided here and now, from what the agent wrote."""
    return assertion.type not in ("triggered", "script") and not ASSERTION_TYPES[assertion.type].model_judged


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
