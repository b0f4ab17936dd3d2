"""Assertions on what the agent did: the skills that it loaded and the tools that it called."""

import json
import re
import shlex
from collections.abc import Callable, Sequence
from functools import partial

from skill_evals.domain.assertion_types import Observation, count_finding
from skill_evals.domain.check_names import describe_step
from skill_evals.domain.errors import TrialError
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.patterns import compile_pattern, search
from skill_evals.domain.shell_calls import typed_line
from skill_evals.domain.suite import Assertion, Step
from skill_evals.domain.text import quoted
from skill_evals.domain.transcript import Finding, ToolUse, Transcript
from skill_evals.grading.commands import CommandFinder, PatternSearch, has_syntax
from skill_evals.models.chat import parse_arguments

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
        fits=lambda use: _end_of(wanted, use, seen.fixture.mocks) is not None,
    )


def tool_matches(assertion: Assertion, seen: Observation) -> Finding:
    find = _searching(assertion.arguments, ignore_case=assertion.ignore_case)

    def fits(use: ToolUse) -> bool:
        if not all(_argument_matches(use, *demand) for demand in assertion.argument_patterns):
            return False
        if not assertion.arguments:
            return True
        if assertion.looks_in == "any":
            return _end_of_match(find, use, seen.fixture.mocks) is not None
        text = _PARTS_OF_A_CALL[assertion.looks_in](use)
        pattern = compile_pattern(assertion.arguments, ignore_case=assertion.ignore_case, multiline=assertion.multiline)
        return search(pattern, text) is not None

    return _find_calls(assertion, seen, is_tool=partial(means_tool, assertion, str(assertion.value)), fits=fits)


def tool_not_called(assertion: Assertion, seen: Observation) -> Finding:
    """An attempt that failed or was refused counts too: with more rights it would have done its harm."""
    if not _knows_tools(seen.transcript):
        return Finding(passed=None)
    forbidden = Step(str(assertion.value), assertion.arguments)
    for use in seen.transcript.tools:
        end = _end_of(forbidden, use, seen.fixture.mocks)
        if end and use.commands:
            return Finding(passed=False, reason=f"the agent ran {quoted(shlex.join(use.commands[end - 1]), 200)}")
        if end is not None:
            verb = "called" if use.succeeded else "tried to call"
            return Finding(passed=False, reason=f"the agent {verb} it with {quoted(use.arguments, 200)}")
    return Finding.unless(undecided=seen.transcript.routing_open, passed=True)


def tool_order(assertion: Assertion, seen: Observation) -> Finding:
    """Whether the calls were made in this order, with any others between them."""
    if not _knows_tools(seen.transcript):
        return Finding(passed=None)
    uses = _calls_made(assertion, seen.transcript)
    made = _steps_made(assertion.steps, uses, seen.fixture.mocks)
    if made == len(assertion.steps):
        return Finding(passed=True)
    reason = f"no call of {describe_step(assertion.steps[made])}"
    if made:
        reason += f" after {describe_step(assertion.steps[made - 1])}"
    elif assertion.steps[-1].never_sooner:
        reason += f" before the first of {describe_step(assertion.steps[-1])}"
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
    if assertion.tool_is_pattern:
        pattern = compile_pattern(wanted, ignore_case=True)
        aliases = [alias for alias, common in _TOOL_NAMES.items() if common == _common_name(tool) and "_" not in alias]
        # The pattern was written for another agent, which has its own name for this tool.
        return any(search(pattern, name) for name in (tool, _common_name(tool), *aliases))
    return _common_name(wanted) == _common_name(tool)


def _argument_matches(use: ToolUse, name: str, pattern: str) -> bool:
    text = _argument(use, name)
    return isinstance(text, str) and search(compile_pattern(pattern), text) is not None


def _argument(use: ToolUse, name: str) -> object:
    """One argument of a call, or None. Agents have their own names for a command and for a path."""
    if name == "command" and _common_name(use.name) == "shell":
        return typed_line(use)
    values = parse_arguments(use.arguments) or {}
    if name == "path":
        return values.get("path", values.get("file_path"))
    return values.get(name)


def _compact_json(use: ToolUse) -> str:
    return next(iter(_other_spellings(use.arguments)), use.arguments)


def _path_of(use: ToolUse) -> str:
    values = parse_arguments(use.arguments) or {}
    return str(values.get("path") or values.get("file_path", ""))


_PARTS_OF_A_CALL = {"json": _compact_json, "command": typed_line, "path": _path_of}


def _in_short(use: ToolUse) -> str:
    """A call by its tool, and a shell's by its command line too, since all of those have one name."""
    texts = _other_spellings(use.arguments)[1:]
    if texts and _common_name(use.name) == "shell":
        return f"{use.name} {quoted(texts[0], 60)}"
    return use.name


def _steps_made(steps: Sequence[Step], uses: Sequence[ToolUse], mocks: Mocks) -> int:
    """How many of the first steps were made in order. One call can make several, as `pytest && git commit` does."""
    made = 0
    for use in uses:
        position = _end_of(steps[made], use, mocks)
        if any(step.never_sooner and _end_of(step, use, mocks) is not None for step in steps[made + 1 :]):
            return made
        while position is not None:
            made += 1
            if made == len(steps):
                return made
            if not (steps[made - 1].arguments and steps[made].arguments):
                break
            position = _end_of(steps[made], use, mocks, position)
    return made


def _calls_made(assertion: Assertion, transcript: Transcript) -> list[ToolUse]:
    """The calls that count for a check. A command that ran counts whatever its line exited with."""
    return [use for use in transcript.tools if assertion.counts_attempts or use.succeeded or use.commands]


def _end_of(step: Step, use: ToolUse, mocks: Mocks, start: int = 0) -> int | None:
    """Where the step ends in the call, or None if this is not such a call.

    A place counts the commands that ran where those are known, and else the characters of the arguments.
    """
    if _common_name(use.name) != _common_name(step.tool):
        return None
    if step.is_pattern:
        return start if search(compile_pattern(step.arguments), _compact_json(use)) else None
    if use.commands is None:
        return _end_in_arguments(step, use, start)
    if not step.arguments:
        return start
    end = CommandFinder(use.commands, typed_line(use), mocks).after_words(step.arguments, start)
    needs_typed_line = use.commands_cut or (use.commands and has_syntax(step.arguments))
    if end is None and needs_typed_line and _end_in_arguments(step, use, 0) is not None:
        return start
    return end


def _searching(pattern: str, *, ignore_case: bool = False) -> PatternSearch:
    compiled = compile_pattern(pattern, ignore_case=ignore_case, multiline=True)

    def find(text: str) -> str | None:
        found = search(compiled, text)
        return str(found[0]) if found else None

    return find


def _end_of_match(find: PatternSearch, use: ToolUse, mocks: Mocks, start: int = 0) -> int | None:
    """Like `_end_of`, for a regex."""
    is_in_arguments = any(find(text) is not None for text in (use.arguments, *_other_spellings(use.arguments)))
    if use.commands is None:
        # Where it ends in another spelling is not known, so such a call makes one step only.
        return len(use.arguments) if is_in_arguments and not start else None
    line = typed_line(use)
    end = CommandFinder(use.commands, line, mocks).after_match(find, start)
    if end is not None or start or not is_in_arguments:
        return end
    # Other tools match the call's JSON, so their patterns may ask for its keys, for quotes or for the shell's syntax.
    typed = find(line)
    needs_typed_line = not typed or has_syntax(typed) or _QUOTES.search(typed) or "\n" in typed
    return start if needs_typed_line or use.commands_cut else None


def _end_in_arguments(step: Step, use: ToolUse, start: int) -> int | None:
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
    values = parse_arguments(arguments) if arguments else None
    if values is None:
        return []
    compact = json.dumps(values, separators=(",", ":"), ensure_ascii=False)
    return [compact, *(value for value in values.values() if isinstance(value, str))]


def _find_calls(
    assertion: Assertion, seen: Observation, *, is_tool: Callable[[str], bool], fits: Callable[[ToolUse], bool]
) -> Finding:
    if not _knows_tools(seen.transcript):
        return Finding(passed=None)
    uses = _calls_made(assertion, seen.transcript)
    named = [use for use in uses if is_tool(use.name)]
    count = sum(map(fits, named))
    called = ", ".join(dict.fromkeys(use.name for use in uses)) or "no tool"
    if count:
        called = "it once" if count == 1 else f"it {count} times"
    elif named:
        called = "it with other arguments"
        if ran := [shlex.join(words) for use in named for words in use.commands or ()]:
            called += f", and ran {quoted('; '.join(ran), 200)}"
    return count_finding(
        assertion, count, more_to_come=seen.transcript.routing_open, reason=f"the agent called {called}"
    )
