"""The one rule by which a call finds its mock, on the built-in loop and in every agent program."""

import json
from collections.abc import Iterable, Mapping, Sequence

from skill_evals.domain.mocks import MockedCommand, MockedResult, MockedTool
from skill_evals.domain.patterns import compile_pattern, search

UNMATCHED_EXIT_CODE = 127


def command_text(words: Sequence[str]) -> str:
    """What `match` searches: the program without its folder, then its arguments, unquoted and on one line."""
    program, *arguments = words
    return " ".join(" ".join([program.rpartition("/")[2], *arguments]).split())


def arguments_text(arguments: Mapping[str, object]) -> str:
    """What a tool's `match` searches: its arguments as JSON, with sorted keys, as in `{"id": 7, "state": "open"}`."""
    return json.dumps(arguments, ensure_ascii=False, sort_keys=True)


def answer_to_command(commands: Iterable[MockedCommand], words: Sequence[str]) -> MockedCommand | None:
    """The first entry that matches. Raises TrialError for a pattern that runs past the time limit."""
    text = command_text(words)
    return next((command for command in commands if _holds(text, command.match)), None)


def answer_to_tool(tool: MockedTool, arguments: Mapping[str, object]) -> MockedResult | None:
    """The first result that matches. Raises TrialError for a pattern that runs past the time limit."""
    text = arguments_text(arguments)
    return next((result for result in tool.results if _holds(text, result.match)), None)


def _holds(text: str, pattern: str) -> bool:
    return search(compile_pattern(pattern), text) is not None
