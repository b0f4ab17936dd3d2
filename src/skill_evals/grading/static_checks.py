"""Assertions whose outcome is settled before any model answers."""

from contextlib import suppress
from dataclasses import replace
from itertools import permutations

from skill_evals.core import limits
from skill_evals.core.check_names import describe
from skill_evals.core.errors import TrialError
from skill_evals.core.invocation import invocation_of
from skill_evals.core.patterns import compile_pattern, search
from skill_evals.core.suite import WITH, Assertion, Fixture, Skill
from skill_evals.core.transcript import Status, Transcript
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.settings.providers import provider_of
from skill_evals.settings.values import Settings

_UNLIKE_ANSWERS = ("", "x", "Zq 9!\n\n- é_#", "0", "?" * 5000)
_DEMANDS_TEXT = ("contains", "starts_with", "ends_with", "equals")
_PERMISSIONS = {
    "shell": "allow_shell",
    "bash": "allow_shell",
    "write_file": "allow_write",
    "write": "allow_write",
    "create": "allow_write",
    "edit": "allow_write",
}


def _matches_anything(assertion: Assertion) -> bool:
    pattern = compile_pattern(str(assertion.value), ignore_case=assertion.ignore_case, multiline=assertion.multiline)
    # These can forbid something that none of our samples holds.
    if "(?!" in pattern.pattern or "[^" in pattern.pattern:
        return False
    with suppress(TrialError):
        return all(search(pattern, answer) for answer in _UNLIKE_ANSWERS)
    return False


def _may_write(settings: Settings) -> bool:
    return settings.allow_write or settings.allow_shell or provider_of(settings).runs_own_script


def _knows_files(fixture: Fixture, settings: Settings) -> bool:
    """Whether the workspace ends with exactly the fixture's own files."""
    return not fixture.setup and not _may_write(settings)


def _can_load(skill: Skill, fixture: Fixture) -> bool:
    return skill.listed or invocation_of(skill, fixture.prompt) is not None


def _status_alone(assertion: Assertion, fixture: Fixture, answer: str) -> Status:
    alone = replace(fixture, assertions=(replace(assertion, turn=0),), follow_ups=())
    return grade(alone, WITH, "", Transcript(answer), RememberingJudge("", {})).status


def _holds_from_the_start(assertion: Assertion, fixture: Fixture) -> bool:
    return _status_alone(assertion, fixture, "") == "pass"


def always_passes(assertion: Assertion, fixture: Fixture, skill: Skill, settings: Settings) -> bool:
    """Whether every answer meets the assertion."""
    if assertion.scope == "code_block":
        return False
    match assertion.type:
        case "matches":
            return _matches_anything(assertion)
        case "min_length":
            return assertion.value == 0
        case "max_length":
            return int(assertion.value) >= limits.ANSWER_CHARACTERS
        case "triggered":
            return not assertion.value and not _can_load(skill, fixture)
        case "file_exists" | "file_not_exists" | "file_contains" | "file_matches":
            return _knows_files(fixture, settings) and _holds_from_the_start(assertion, fixture)
    return False


def never_passes(fixture: Fixture, skill: Skill, settings: Settings) -> str:
    """Why no answer can pass the fixture, or "" if no cause is found."""
    for assertion in fixture.assertions:
        if cause := _impossible(assertion, fixture, skill, settings):
            return cause
    mechanical = [each for each in fixture.assertions if not ASSERTION_TYPES[each.type].model_judged]
    for first, second in permutations(mechanical[:100], 2):
        if _contradict(first, second, fixture) or _forbids(second, first):
            return f"{describe(first)} contradicts {describe(second)}"
    return ""


def _impossible(assertion: Assertion, fixture: Fixture, skill: Skill, settings: Settings) -> str:
    text = str(assertion.value)
    if assertion.type == "triggered" and assertion.value and not _can_load(skill, fixture):
        return "the skill is not in the catalog"
    if assertion.at_most is not None and assertion.at_least > assertion.at_most:
        return f"its `min` of {assertion.at_least} is above its `max`"
    if assertion.type == "triggered" and not assertion.value and invocation_of(skill, fixture.prompt):
        return "its prompt invokes the skill"
    if assertion.type == "not_matches" and _matches_anything(assertion):
        return f"every answer fails {describe(assertion)}"
    if assertion.type == "starts_with" and text[:1].isspace():
        return "an answer never starts with white space"
    if assertion.type in ("contains", "starts_with") and assertion.scope == "first_line" and "\n" in text:
        return "a first line holds no line break"
    if assertion.path and _knows_files(fixture, settings) and not _holds_from_the_start(assertion, fixture):
        return f"the agent cannot write {assertion.path} unless the run has allow-write"
    if (
        assertion.type in ("tool_called", "tool_matches")
        and assertion.at_least
        and not provider_of(settings).runs_own_script
    ):
        needed = _PERMISSIONS.get(text.casefold(), "")
        is_mocked = needed == "allow_shell" and fixture.mocks.commands
        if needed and not (getattr(settings, needed) or is_mocked):
            return f"the agent has no tool {text} unless the run has {needed.replace('_', '-')}"
    return ""


def _forbids(ban: Assertion, demand: Assertion) -> bool:
    """Whether one check forbids the very call or file that the other demands."""
    if (demand.type, ban.type) == ("tool_called", "tool_not_called"):
        return (demand.value, demand.turn) == (ban.value, ban.turn) and ban.arguments in demand.arguments
    return ban.type == "file_not_exists" and demand.type != ban.type and demand.path == ban.path


def _contradict(first: Assertion, second: Assertion, fixture: Fixture) -> bool:
    """Whether every answer that meets `first` fails `second`."""
    kinds = (first.type, second.type)
    first_turn, second_turn = fixture.turn_of(first), fixture.turn_of(second)
    if kinds == ("triggered", "triggered"):
        # A skill that has loaded stays loaded.
        return bool(first.value) and not second.value and first_turn <= second_turn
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
