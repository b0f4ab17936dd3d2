"""Assertions whose own words settle their outcome, whatever the answer is."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from skill_evals.domain import limits
from skill_evals.domain.check_names import describe
from skill_evals.domain.errors import TrialError
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import WITH, Assertion, Fixture
from skill_evals.domain.transcript import Status, Transcript
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.grading.types import ASSERTION_TYPES

_UNLIKE_ANSWERS = ("", "x", "Zq 9!\n\n- é_#", "0", "?" * 5000)
_DEMANDS_TEXT = ("contains", "starts_with", "ends_with", "equals")
_MOST_COMPARED = 100


def settled_checks(fixture: Fixture) -> dict[str, str]:
    """Why no answer can change the outcome of a check, by the key of each such check."""
    causes, open_checks = {}, []
    for assertion in fixture.assertions:
        if _always_passes(assertion):
            causes[assertion.key] = "every answer meets it"
        elif cause := _why_it_never_passes(assertion):
            causes[assertion.key] = cause
        elif not ASSERTION_TYPES[assertion.type].model_judged:
            open_checks.append(assertion)
    for first, second in permutations(open_checks[:_MOST_COMPARED], 2):
        if _contradict(first, second, fixture) or _forbids(second, first):
            causes[first.key] = f"it contradicts {describe(second)}"
            causes[second.key] = f"it contradicts {describe(first)}"
    return causes


def _matches_anything(assertion: Assertion) -> bool:
    pattern = compile_pattern(str(assertion.value), ignore_case=assertion.ignore_case, multiline=assertion.multiline)
    # These can forbid something that none of our samples holds.
    if "(?!" in pattern.pattern or "[^" in pattern.pattern:
        return False
    with suppress(TrialError):
        return all(search(pattern, answer) for answer in _UNLIKE_ANSWERS)
    return False


def _status_alone(assertion: Assertion, fixture: Fixture, answer: str) -> Status:
    alone = replace(fixture, assertions=(replace(assertion, turn=0),), follow_ups=())
    return grade(alone, WITH, "", Transcript(answer), RememberingJudge("", {})).status


def _always_passes(assertion: Assertion) -> bool:
    if assertion.scope == "code_block":
        return False
    match assertion.type:
        case "matches":
            return not assertion.counts and _matches_anything(assertion)
        case "min_length":
            return assertion.value == 0
        case "max_length":
            return int(assertion.value) >= limits.ANSWER_CHARACTERS
    return False


def _why_it_never_passes(assertion: Assertion) -> str:
    text = str(assertion.value)
    if assertion.at_most is not None and assertion.at_least > assertion.at_most:
        return f"its `min` of {assertion.at_least} is above its `max`"
    if assertion.type == "not_matches" and _matches_anything(assertion):
        return "every answer fails it"
    if assertion.type == "starts_with" and text[:1].isspace():
        return "an answer never starts with white space"
    if assertion.type in ("contains", "starts_with") and assertion.scope == "first_line" and "\n" in text:
        return "a first line holds no line break"
    return ""


def _forbids(ban: Assertion, demand: Assertion) -> bool:
    """Whether one check forbids the very call or file that the other demands."""
    if (demand.type, ban.type) == ("tool_called", "tool_not_called"):
        return (demand.value, demand.turn) == (ban.value, ban.turn) and ban.arguments in demand.arguments
    if ban.only_made and not demand.only_made:
        return False
    needs_the_file = demand.type != "file_not_exists" and demand.at_least > 0
    return ban.type == "file_not_exists" and needs_the_file and demand.path == ban.path


def _contradict(first: Assertion, second: Assertion, fixture: Fixture) -> bool:
    """Whether every answer that meets `first` fails `second`."""
    kinds = (first.type, second.type)
    first_turn, second_turn = fixture.turn_of(first), fixture.turn_of(second)
    if kinds == ("triggered", "triggered"):
        # A skill that has loaded stays loaded.
        is_denied = bool(first.value) and not second.value and first_turn <= second_turn
        return is_denied and first.arguments == second.arguments
    if first_turn != second_turn or not _comparable(first, second):
        return False
    one, other = str(first.value), str(second.value)
    if first.ignore_case or second.ignore_case:
        one, other = one.casefold(), other.casefold()
    same_scope = first.scope == second.scope
    if first.type == "equals" and same_scope and "scope" in ASSERTION_TYPES[second.type].options:
        return _status_alone(replace(second, scope="answer"), fixture, str(first.value).strip()) == "fail"
    if kinds == ("min_length", "max_length"):
        return int(first.value) > int(second.value)
    if first.type in _DEMANDS_TEXT and second.type == "max_length":
        return len(one) > int(second.value)
    if kinds == ("starts_with", "starts_with") and same_scope:
        return not (one.startswith(other) or other.startswith(one))
    if kinds == ("matches", "not_matches"):
        return replace(first, type="not_matches") == second
    return first.type in _DEMANDS_TEXT and second.type == "not_contains" and other in one


def _comparable(first: Assertion, second: Assertion) -> bool:
    """Whether `second` sees the text that `first` demands, in a case that is known."""
    if second.scope not in (first.scope, "answer"):
        return False
    minds_case = not second.ignore_case and second.type != "max_length"
    return not (first.ignore_case and minds_case)
