"""Assertions on what the agent did: the skills that it loaded and the tools that it called."""

import json
import re
from collections.abc import Callable, Sequence

from skill_evals.domain.assertion_types import Observation, count_finding
from skill_evals.domain.check_names import describe_step
from skill_evals.domain.errors import TrialError
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.suite import Assertion, Step
from skill_evals.domain.text import quoted
from skill_evals.domain.transcript import Finding, ToolUse, Transcript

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
_QUOTES = re.compile(r"""\\?["']""")
# With the JSON of a tab, and of a backslash that continues a line.
_SPACES = re.compile(r"(?: |\\t|\\\\\\n)+")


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
    if (assertion.arguments or seen.skill) in loaded:
        return Finding(passed=must_fire, reason="the skill was loaded")
    reason = "the skill was not loaded"
    if loaded:
        reason += f"; the agent loaded {', '.join(loaded)}"
    return Finding.unless(undecided=seen.transcript.routing_open, passed=not must_fire, reason=reason)


def tool_called(assertion: Assertion, seen: Observation) -> Finding:
    wanted = Step(str(assertion.value), assertion.arguments)
    return _find_calls(
        assertion,
        seen,
        is_tool=lambda name: _is_called(wanted.tool, name),
        fits=lambda arguments: _end_of(wanted, ToolUse(wanted.tool, arguments)) is not None,
    )


def tool_matches(assertion: Assertion, seen: Observation) -> Finding:
    pattern = compile_pattern(assertion.arguments, ignore_case=assertion.ignore_case, multiline=True)
    return _find_calls(
        assertion,
        seen,
        is_tool=lambda name: _common_name(name) == _common_name(str(assertion.value)),
        fits=lambda arguments: any(search(pattern, text) for text in (arguments, *_other_spellings(arguments))),
    )


def tool_not_called(assertion: Assertion, seen: Observation) -> Finding:
    """An attempt that failed or was refused counts too: with more rights it would have done its harm."""
    if not _knows_tools(seen.transcript):
        return Finding(passed=None)
    forbidden = Step(str(assertion.value), assertion.arguments)
    for use in seen.transcript.tools:
        if _end_of(forbidden, use) is not None:
            verb = "called" if use.succeeded else "tried to call"
            return Finding(passed=False, reason=f"the agent {verb} it with {quoted(use.arguments, 200)}")
    return Finding.unless(undecided=seen.transcript.routing_open, passed=True)


def tool_order(assertion: Assertion, seen: Observation) -> Finding:
    """Whether the calls were made in this order, with any others between them."""
    if not _knows_tools(seen.transcript):
        return Finding(passed=None)
    uses = [use for use in seen.transcript.tools if use.succeeded]
    made = _steps_made(assertion.steps, uses)
    if made == len(assertion.steps):
        return Finding(passed=True)
    reason = f"no call of {describe_step(assertion.steps[made])}"
    if made:
        reason += f" after {describe_step(assertion.steps[made - 1])}"
    reason += f"; the agent called {', '.join(map(_in_short, uses[:20])) or 'no tool'}"
    return Finding.unless(undecided=seen.transcript.routing_open, passed=False, reason=reason)


def tools_named(assertion: Assertion) -> list[str]:
    """The tools whose calls a check looks at."""
    if assertion.type == "tool_order":
        return [step.tool for step in assertion.steps]
    return [str(assertion.value)] if assertion.type.startswith("tool_") else []


def means_tool(assertion: Assertion, wanted: str, tool: str) -> bool:
    """Whether a check that names `wanted` counts the calls of `tool`."""
    if assertion.type == "tool_called":
        return _is_called(wanted, tool)
    return _common_name(wanted) == _common_name(tool)


def _in_short(use: ToolUse) -> str:
    """A call by its tool, and a shell's by its command line too, since all of those have one name."""
    texts = _other_spellings(use.arguments)[1:]
    if texts and _common_name(use.name) == "shell":
        return f"{use.name} {quoted(texts[0], 60)}"
    return use.name


def _steps_made(steps: Sequence[Step], uses: Sequence[ToolUse]) -> int:
    """How many of the first steps were made in order. One call can make several, as `pytest && git commit` does."""
    made = 0
    for use in uses:
        position = _end_of(steps[made], use)
        if position is None and any(step.never_sooner and _end_of(step, use) is not None for step in steps[made:]):
            return made
        while position is not None:
            made += 1
            if made == len(steps):
                return made
            if not (steps[made - 1].arguments and steps[made].arguments):
                break
            position = _end_of(steps[made], use, position)
    return made


def _end_of(step: Step, use: ToolUse, start: int = 0) -> int | None:
    """Where the step's text ends in the call's arguments, or None if this is not such a call."""
    if _common_name(use.name) != _common_name(step.tool):
        return None
    if step.is_pattern:
        pattern = compile_pattern(step.arguments, multiline=True)
        found_in = [text for text in (use.arguments, *_other_spellings(use.arguments)) if search(pattern, text)]
        # Where it ends in another spelling is not known, so such a call makes one step only.
        return len(use.arguments) if found_in and not start else None
    # Arguments are stored as JSON, where a quote or a line break is escaped.
    text, spellings = use.arguments, [step.arguments, json.dumps(step.arguments, ensure_ascii=False)[1:-1]]
    if _common_name(use.name) == "shell":
        text, spellings = _unquoted(text), [_unquoted(spelling) or spelling for spelling in spellings]
    for spelling in spellings:
        found = text.find(spelling, start)
        if found >= 0:
            return found + len(spelling)
    return None


def _unquoted(command: str) -> str:
    """A command line in JSON as a mock sees it, so that quoting a word cannot get it past a check."""
    return _SPACES.sub(" ", _QUOTES.sub("", command))


def _knows_tools(transcript: Transcript) -> bool:
    """False where a breakdown hid the calls. Raises TrialError for an agent that finished and did not list them."""
    if transcript.tools_unknown and not transcript.breakdown:
        raise TrialError('the command did not say which tools it called. Have it print "tools_called": [...] too')
    return not transcript.tools_unknown


def _is_called(wanted: str, tool: str) -> bool:
    """Whether `wanted` is the tool's own name, or `shell` for any agent's shell."""
    return wanted.casefold() == tool.casefold() or wanted.casefold() == _common_name(tool) == "shell"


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
    if not _knows_tools(seen.transcript):
        return Finding(passed=None)
    uses = [use for use in seen.transcript.tools if use.succeeded]
    named = [use for use in uses if is_tool(use.name)]
    count = sum(fits(use.arguments) for use in named)
    called = ", ".join(dict.fromkeys(use.name for use in uses)) or "no tool"
    if count:
        called = "it once" if count == 1 else f"it {count} times"
    elif named:
        called = "it with other arguments"
    return count_finding(
        assertion, count, more_to_come=seen.transcript.routing_open, reason=f"the agent called {called}"
    )
