"""Assertions on the answer's text. Each says what it can still decide when the text was cut."""

import re

from skill_evals.core.checks import Finding, Observation
from skill_evals.core.patterns import compile_pattern, search
from skill_evals.core.suite import Assertion
from skill_evals.core.text import quoted

_LOOKS_AHEAD = re.compile(r"\(\?[=!]")
_MINDS_THE_END = re.compile(r"\$|\\[ZzbBM]")


def _pair(assertion: Assertion, text: str) -> tuple[str, str]:
    expected = str(assertion.value)
    return (text.casefold(), expected.casefold()) if assertion.ignore_case else (text, expected)


def _negate(finding: Finding, reason: str) -> Finding:
    return Finding(None if finding.passed is None else not finding.passed, reason)


def contains(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _pair(assertion, seen.text)
    return Finding(expected in text or (None if seen.cut else False), "not found")


def not_contains(assertion: Assertion, seen: Observation) -> Finding:
    return _negate(contains(assertion, seen), "found")


def starts_with(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _pair(assertion, seen.text)
    undecided = seen.cut and expected.startswith(text)
    return Finding(text.startswith(expected) or (None if undecided else False), f"starts {quoted(seen.text, 40)}")


def ends_with(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _pair(assertion, seen.text)
    return Finding(None if seen.cut else text.endswith(expected.rstrip()), f"ends {quoted(seen.text[-40:])}")


def equals(assertion: Assertion, seen: Observation) -> Finding:
    text, expected = _pair(assertion, seen.text)
    undecided = seen.cut and expected.strip().startswith(text)
    return Finding(None if undecided else text == expected.strip(), f"is {quoted(seen.text, 40)}")


def max_length(assertion: Assertion, seen: Observation) -> Finding:
    fits = len(seen.text) <= int(assertion.value)
    return Finding(None if fits and seen.cut else fits, f"has {len(seen.text)} characters")


def min_length(assertion: Assertion, seen: Observation) -> Finding:
    reached = len(seen.text) >= int(assertion.value)
    return Finding(reached or (None if seen.cut else False), f"has {len(seen.text)} characters")


def matches(assertion: Assertion, seen: Observation) -> Finding:
    source = str(assertion.value)
    pattern = compile_pattern(source, ignore_case=assertion.ignore_case, multiline=assertion.multiline)
    match = search(pattern, seen.text)
    if not seen.cut:
        return Finding(match is not None, "no match")
    if match:
        at_the_cut = match.end() == len(seen.text) and _MINDS_THE_END.search(source)
        return Finding(None if at_the_cut or _LOOKS_AHEAD.search(source) else True)
    # Only a pattern tied to the answer's start can be ruled out before the end.
    anchored = source.startswith("\\A") or (source.startswith("^") and not pattern.flags & re.MULTILINE)
    could_still = not anchored or _has_top_level_choice(source) or _LOOKS_AHEAD.search(source)
    partial = search(pattern, seen.text, partial=True)
    return Finding(None if could_still or (partial and partial.start() == 0) else False, "no match")


def _has_top_level_choice(pattern: str) -> bool:
    depth = 0
    for token in re.findall(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|[()|]", pattern, re.DOTALL):
        depth += {"(": 1, ")": -1}.get(token, 0)
        if token == "|" and depth == 0:
            return True
    return False


def not_matches(assertion: Assertion, seen: Observation) -> Finding:
    return _negate(matches(assertion, seen), "has a match")
