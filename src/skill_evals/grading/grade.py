"""Grades one transcript against a fixture."""

import re
from dataclasses import replace

from skill_evals.core.checks import Finding, Judge, Observation
from skill_evals.core.errors import TrialError
from skill_evals.core.suite import SCOPES, WITH, Assertion, Fixture, Mode, Scope
from skill_evals.core.text import quoted
from skill_evals.core.transcript import Failure, Transcript, Trial
from skill_evals.grading.types import ASSERTION_TYPES

_OPENING_FENCE = re.compile(r"^([ \t]*(?:(?:[-*+]|\d{1,3}[.)]) +)?)(?:(`{3,})[^`\n]*|(~{3,})[^~^\n]*)$", re.MULTILINE)


def grade(fixture: Fixture, mode: Mode, skill: str, transcript: Transcript, judge: Judge) -> Trial:
    """A failed assertion decides the trial, even if another could not be judged."""
    whole = Observation(transcript.answer, transcript.truncated, transcript, fixture, skill, judge)
    failures, errors = [], []
    for assertion in fixture.assertions:
        if assertion.type == "triggered" and mode != WITH:
            continue
        try:
            finding = _check(assertion, whole)
        except TrialError as error:
            errors.append(f"{describe(assertion)}: {error}")
            continue
        if finding.passed is None:
            errors.append(f"the token cap cut the answer before {describe(assertion)} was decided; raise `max_tokens`")
        elif not finding.passed:
            reason = finding.reason + _scope_hint(assertion, whole)
            judged = ASSERTION_TYPES[assertion.type].model_judged
            failures.append(Failure(describe(assertion), reason, assertion.line, judged))
    if failures:
        return Trial("fail", failures=tuple(failures))
    return Trial("error", error=errors[0]) if errors else Trial("pass")


def is_model_judged(fixture: Fixture) -> bool:
    return any(ASSERTION_TYPES[assertion.type].model_judged for assertion in fixture.assertions)


def describe(assertion: Assertion) -> str:
    value = assertion.value
    shown = "" if value == "" else quoted(value, 200) if isinstance(value, str) else str(value).lower()
    scope = "" if assertion.scope == "answer" else f"in {assertion.scope}"
    arguments = f"with {quoted(assertion.arguments)}" if assertion.arguments else ""
    return " ".join(filter(None, [assertion.type, assertion.path, shown, arguments, scope]))


def _check(assertion: Assertion, whole: Observation) -> Finding:
    seen = whole if assertion.scope == "answer" else _narrow(whole, assertion.scope)
    if seen is None:
        return Finding(None if whole.cut else False, "the answer has no code block")
    return ASSERTION_TYPES[assertion.type].check(assertion, seen)


def _narrow(whole: Observation, scope: Scope) -> Observation | None:
    if scope == "first_line":
        line, ended, _ = whole.text.partition("\n")
        return replace(whole, text=line.rstrip(), cut=whole.cut and not ended)
    if not (opening := _OPENING_FENCE.search(whole.text)):
        return None
    # In a list, the whole block is indented as far as its fence.
    fence, rest = (
        opening[2] or opening[3],
        re.sub(rf"(?m)^[ \t]{{0,{len(opening[1])}}}", "", whole.text[opening.end() :]),
    )
    closing = re.search(rf"^ {{0,3}}{fence[0]}{{{len(fence)},}}[ \t]*$", rest, re.MULTILINE)
    return replace(whole, text=rest[: closing.start() if closing else None].strip(), cut=whole.cut and not closing)


def _scope_hint(assertion: Assertion, whole: Observation) -> str:
    # Any narrower scope passes a `not_` assertion sooner, which says nothing about the answer.
    if "scope" not in ASSERTION_TYPES[assertion.type].options or assertion.type.startswith("not_"):
        return ""
    for scope in reversed(SCOPES):
        if scope == assertion.scope or (scope == "first_line" and _OPENING_FENCE.match(whole.text)):
            continue
        try:
            if _check(replace(assertion, scope=scope), whole).passed:
                fenced = "the answer came in a code fence; " if scope == "code_block" else ""
                return f" ({fenced}it would pass with `scope: {scope}`)"
        except TrialError:
            break
    return ""
