"""The commands and tools that a fixture answers itself, so that the agent's use of them has no side effect."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skill_evals.domain.patterns import compile_pattern, search

UNMATCHED_EXIT_CODE = 127


@dataclass(frozen=True)
class MockedCommand:
    """The answer to every command that the pattern `match` is found in."""

    match: str
    output: str = ""
    exit_code: int = 0
    line: int = field(default=0, compare=False)

    @property
    def stdout(self) -> str:
        """What the command prints: its `output`, with the last line ended."""
        if self.output and not self.output.endswith("\n"):
            return self.output + "\n"
        return self.output


@dataclass(frozen=True)
class MockedResult:
    """A tool's answer to calls whose arguments, as JSON, hold the pattern `match`. An empty one answers every call."""

    text: str = ""
    match: str = ""
    is_error: bool = False


@dataclass(frozen=True)
class MockedTool:
    """A tool that exists only for one fixture. `parameters` is its JSON Schema, as JSON."""

    name: str
    results: tuple[MockedResult, ...]
    server: str = ""
    description: str = ""
    parameters: str = '{"type": "object"}'
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Mocks:
    """All that a fixture mocks. Of the entries that match a call, the first answers, and commands take turns."""

    commands: tuple[MockedCommand, ...] = ()
    tools: tuple[MockedTool, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.commands or self.tools)

    @property
    def content(self) -> list[object]:
        """What a fingerprint covers: all but the lines in the file."""
        commands = [(each.match, each.output, each.exit_code) for each in self.commands]
        tools: list[object] = []
        for tool in self.tools:
            results = [(each.match, each.text, each.is_error) for each in tool.results]
            tools.append((tool.name, tool.server, tool.description, tool.parameters, results))
        return [commands, tools]


def command_text(words: Sequence[str]) -> str:
    """What `match` searches: the program without its folder, then its arguments, unquoted and on one line."""
    program, *arguments = words
    return " ".join(" ".join([program.rpartition("/")[2], *arguments]).split())


def arguments_text(arguments: Mapping[str, object]) -> str:
    """What a tool's `match` searches: its arguments as JSON, with sorted keys, as in `{"id": 7, "state": "open"}`."""
    return json.dumps(arguments, ensure_ascii=False, sort_keys=True)


def answer_to_command(
    commands: Sequence[MockedCommand], words: Sequence[str], turns: Counter[str]
) -> MockedCommand | None:
    """The first entry that matches. Raises TrialError for a pattern that runs past the time limit.

    Entries with the same `match` answer in turn, and the last repeats. `turns` counts the answers of each `match`.
    """
    text = command_text(words)
    first = next((command for command in commands if _holds(text, command.match)), None)
    if first is None:
        return None
    alike = [command for command in commands if command.match == first.match]
    turns[first.match] += 1
    return alike[min(turns[first.match], len(alike)) - 1]


def answer_to_tool(tool: MockedTool, arguments: Mapping[str, object]) -> MockedResult | None:
    """The first result that matches. Raises TrialError for a pattern that runs past the time limit."""
    text = arguments_text(arguments)
    return next((result for result in tool.results if _holds(text, result.match)), None)


def _holds(text: str, pattern: str) -> bool:
    return search(compile_pattern(pattern), text) is not None
