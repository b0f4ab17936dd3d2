"""Assertions on what the agent did: skills, tools and files."""

import json
from collections.abc import Callable, Sequence

from skill_evals.core.checks import Finding, Observation
from skill_evals.core.errors import TrialError
from skill_evals.core.patterns import compile_pattern, search
from skill_evals.core.suite import Assertion
from skill_evals.files.encoding import text_of_output

# What the agent programs call the tools of the built-in loop.
_TOOL_NAMES = {
    "bash": "shell",
    "exec_command": "shell",
    "read": "read_file",
    "read_skill_file": "read_file",
    "view": "read_file",
    "write": "write_file",
    "create": "write_file",
}


def triggered(assertion: Assertion, seen: Observation) -> Finding:
    loaded = seen.transcript.skills_loaded
    if loaded is None and seen.transcript.breakdown:
        return Finding(passed=None)
    if loaded is None:
        raise TrialError(
            "`triggered` needs to know which skills loaded, and the command did not say. "
            'Have it print {"answer": "...", "skills_loaded": [...]}'
        )
    must_fire = bool(assertion.value)
    if seen.skill in loaded:
        return Finding(passed=must_fire, reason="the skill was loaded")
    reason = "the skill was not loaded"
    if loaded:
        reason += f"; the agent loaded {', '.join(loaded)}"
    return Finding.unless(undecided=seen.transcript.routing_open, passed=not must_fire, reason=reason)


def tool_called(assertion: Assertion, seen: Observation) -> Finding:
    # Arguments are stored as JSON, where a quote or a line break is escaped.
    spellings = (assertion.arguments, json.dumps(assertion.arguments, ensure_ascii=False)[1:-1])
    return _find_calls(
        assertion,
        seen,
        is_tool=lambda name: name.casefold() == str(assertion.value).casefold(),
        fits=lambda arguments: any(spelling in arguments for spelling in spellings),
    )


def tool_matches(assertion: Assertion, seen: Observation) -> Finding:
    pattern = compile_pattern(assertion.arguments, ignore_case=assertion.ignore_case, multiline=True)
    return _find_calls(
        assertion,
        seen,
        is_tool=lambda name: _common_name(name) == _common_name(str(assertion.value)),
        fits=lambda arguments: any(search(pattern, text) for text in (arguments, *_other_spellings(arguments))),
    )


def _common_name(tool: str) -> str:
    return _TOOL_NAMES.get(tool.casefold(), tool.casefold())


def _other_spellings(arguments: str) -> list[str]:
    """A call's arguments as JavaScript writes them, and each that is text, without JSON's quotes and escapes."""
    try:
        values = json.loads(arguments)
    except (ValueError, RecursionError):
        return []
    if not isinstance(values, dict):
        return []
    compact = json.dumps(values, separators=(",", ":"), ensure_ascii=False)
    return [compact, *(value for value in values.values() if isinstance(value, str))]


def _find_calls(
    assertion: Assertion, seen: Observation, *, is_tool: Callable[[str], bool], fits: Callable[[str], bool]
) -> Finding:
    if seen.transcript.tools_unknown and seen.transcript.breakdown:
        return Finding(passed=None)
    if seen.transcript.tools_unknown:
        raise TrialError('the command did not say which tools it called. Have it print "tools_called": [...] too')
    uses = [use for use in seen.transcript.tools if use.succeeded]
    named = [use for use in uses if is_tool(use.name)]
    count = sum(fits(use.arguments) for use in named)
    called = ", ".join(dict.fromkeys(use.name for use in uses)) or "no tool"
    if count:
        called = "it once" if count == 1 else f"it {count} times"
    elif named:
        called = "it with other arguments"
    return Finding.of_count(
        assertion, count, more_to_come=seen.transcript.routing_open, reason=f"the agent called {called}"
    )


def _final_text(path: str, seen: Observation) -> str | None:
    """A workspace file as the agent left it, or None if there is no such file. A binary file has no text."""
    if path in seen.transcript.files:
        return seen.transcript.files[path]
    given = {**seen.fixture.files, **seen.fixture.staged}
    if path not in given:
        return None
    return text_of_output(given[path]) or ""


def _is_binary(path: str, seen: Observation) -> bool:
    if path in seen.transcript.files:
        return path in seen.transcript.binary_files
    given = {**seen.fixture.files, **seen.fixture.staged}
    return text_of_output(given[path]) is None


def binary_hint(paths: Sequence[str]) -> str:
    """Why a check could not look into these files, and what can."""
    return f"binary content is not graded as text; open {', '.join(paths[:3])} with a `script` check"


def file_exists(assertion: Assertion, seen: Observation) -> Finding:
    exists = _final_text(assertion.path, seen) is not None
    return Finding.unless(undecided=seen.transcript.routing_open, passed=exists, reason="no such file")


def file_contains(assertion: Assertion, seen: Observation) -> Finding:
    text = _final_text(assertion.path, seen)
    if text is None or seen.transcript.routing_open:
        return file_exists(assertion, seen)
    if _is_binary(assertion.path, seen):
        return Finding(passed=False, reason=binary_hint([assertion.path]))
    expected = str(assertion.value)
    if assertion.ignore_case:
        text, expected = text.casefold(), expected.casefold()
    return Finding(passed=expected in text, reason="not found in the file")
