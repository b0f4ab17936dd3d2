"""Assertions on the answer's text. Each says what it can still decide when the text was cut."""

import re

from skill_evals.domain.assertion_types import Observation, count_finding
from skill_evals.domain.patterns import compile_pattern, count_matches, search
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.domain.transcript import Finding

_LOOKS_AHEAD = re.compile(r"\(\?[=!]")
_MINDS_THE_END = re.compile(r"\$|\\[ZzbBM]")


def _comparable(assertion: Assertion, text: str) -> tuple[str, str]:
    """The text and the expected value, in one case if the assertion ignores case."""
    expected = str(assertion.value)
    if assertion.ignore_case:
        return text.casefold(), expected.casefold()
    return text, expected


def _negate(finding: Finding, reason: str) -> Finding:
    return Finding.unless(undecided=finding.passed is None, passed=not finding.passed, reason=reason)


def contains(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _comparable(assertion, seen.text)
    found = expected in text
    return Finding.unless(undecided=seen.cut and not found, passed=found, reason="not found")


def not_contains(assertion: Assertion, seen: Observation) -> Finding:
    return _negate(contains(assertion, seen), "found")


def starts_with(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _comparable(assertion, seen.text)
    starts = text.startswith(expected)
    could_still = seen.cut and not starts and expected.startswith(text)
    return Finding.unless(undecided=could_still, passed=starts, reason=f"starts {quoted(seen.text, 40)}")


def ends_with(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _comparable(assertion, seen.text)
    ends = text.endswith(expected.rstrip())
    return Finding.unless(undecided=seen.cut, passed=ends, reason=f"ends {quoted(seen.text[-40:])}")


def equals(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _comparable(assertion, seen.text)
    expected = expected.strip()
    could_still = seen.cut and expected.startswith(text)
    return Finding.unless(undecided=could_still, passed=text == expected, reason=f"is {quoted(seen.text, 40)}")


def max_length(assertion: Assertion, seen: Observation) -> Finding:
    fits = len(seen.text) <= int(assertion.value)
    return Finding.unless(undecided=seen.cut and fits, passed=fits, reason=f"has {len(seen.text)} characters")


def min_length(assertion: Assertion, seen: Observation) -> Finding:
    reached = len(seen.text) >= int(assertion.value)
    return Finding.unless(undecided=seen.cut and not reached, passed=reached, reason=f"has {len(seen.text)} characters")


def matches(assertion: Assertion, seen: Observation) -> Finding:
    source = str(assertion.value)
    pattern = compile_pattern(source, ignore_case=assertion.ignore_case, multiline=assertion.multiline)
    if assertion.counts:
        count = count_matches(pattern, seen.text)
        return count_finding(assertion, count, more_to_come=seen.cut, reason=f"the number of matches is {count}")
    match = search(pattern, seen.text)
    if not seen.cut:
        return Finding(passed=match is not None, reason="no match")
    looks_ahead = bool(_LOOKS_AHEAD.search(source))
    if match:
        relies_on_the_cut = match.end() == len(seen.text) and bool(_MINDS_THE_END.search(source))
        return Finding.unless(undecided=relies_on_the_cut or looks_ahead, passed=True)
    # Only a pattern tied to the answer's start can be ruled out before the end.
    anchored = source.startswith("\\A") or (source.startswith("^") and not pattern.flags & re.MULTILINE)
    tied_to_the_start = anchored and not looks_ahead and not _has_top_level_choice(source)
    partial = search(pattern, seen.text, partial=True)
    begins_to_match = partial is not None and partial.start() == 0
    return Finding.unless(undecided=begins_to_match or not tied_to_the_start, passed=False, reason="no match")


def _has_top_level_choice(pattern: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()|]", pattern, re.DOTALL):
        if token == "(":
            depth += 1
        elif token == ")":
            depth -= 1
        elif token == "|" and depth == 0:
            return True
    return False


def not_matches(assertion: Assertion, seen: Observation) -> Finding:
    return _negate(matches(assertion, seen), "has a match")
