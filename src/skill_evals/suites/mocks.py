"""Reads a fixture's `commands` and `tools`."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace

from skill_evals.core import limits
from skill_evals.core.errors import Problems
from skill_evals.core.mocks import MockedCommand, MockedResult, MockedTool, Mocks
from skill_evals.core.text import quoted
from skill_evals.files.nodes import Node
from skill_evals.suites.answer_schema import read_schema
from skill_evals.suites.assertions import read_pattern

COMMAND_KEYS = ("match", "output", "exit_code")
TOOL_KEYS = ("name", "server", "description", "parameters", "result", "error", "results")
RESULT_KEYS = ("match", "result", "error")
# What all three wire formats accept as a tool's name.
TOOL_NAME = "^[A-Za-z0-9_-]{1,64}$"
HIGHEST_EXIT_CODE = 255
BUILTIN_TOOLS = ("skill", "read_skill_file", "list_files", "read_file", "staged_diff", "write_file", "shell")


def read_mocks(fields: Mapping[str, Node], problems: Problems) -> Mocks:
    """The mocks among a fixture's keys. An entry that cannot be read is reported in `problems` and left out."""
    commands: list[MockedCommand] = []
    for node in _entries(fields, "commands", limits.MOCKS):
        with problems.collect():
            commands.append(_read_command(node, problems))
    tools: dict[str, MockedTool] = {}
    for node in _entries(fields, "tools", limits.MOCKED_TOOLS):
        with problems.collect():
            tool = _read_tool(node, problems)
            if tool.name in tools:
                message = f"duplicate tool name {quoted(tool.name)}, first used on line {tools[tool.name].line}"
                raise node.error(message, "give one tool several answers with `results`")
            tools[tool.name] = tool
    return Mocks(tuple(commands), tuple(tools.values()))


def _entries(fields: Mapping[str, Node], key: str, limit: int) -> list[Node]:
    nodes = fields[key].items(f"`{key}`") if key in fields else []
    if len(nodes) > limit:
        message = f"`{key}` has more than the limit of {limit:,} entries"
        raise nodes[limit].error(message, "keep those that this fixture needs")
    return nodes


def _read_command(node: Node, problems: Problems) -> MockedCommand:
    fields = node.fields("a mocked command", COMMAND_KEYS, problems)
    if "match" not in fields:
        raise node.error("the mocked command has no `match`", "add a pattern, such as `match: '^gh pr create'`")
    exit_code = fields["exit_code"].count("`exit_code`") if "exit_code" in fields else 0
    if exit_code > HIGHEST_EXIT_CODE:
        raise fields["exit_code"].error(f"`exit_code` is {exit_code}", f"write a number from 0 to {HIGHEST_EXIT_CODE}")
    output = _answer(fields["output"], "`output`", problems) if "output" in fields else ""
    return MockedCommand(_pattern(fields["match"], problems), output, exit_code, node.line)


def _read_tool(node: Node, problems: Problems) -> MockedTool:
    if isinstance(node.value, str):
        raise node.error("`tools` lists mocked tools, not names", "write each as `{name: create_ticket, result: T-42}`")
    fields = node.fields("a mocked tool", TOOL_KEYS, problems)
    if "name" not in fields:
        raise node.error("the mocked tool has no `name`", "add `name`")
    name = _name(fields["name"], "`name`")
    if name in BUILTIN_TOOLS:
        fix = "mock commands with `commands`" if name == "shell" else "give the mocked tool another name"
        raise fields["name"].error(f"{quoted(name)} is one of the agent's own tools", fix)
    tool = MockedTool(name, _read_results(node, fields, problems), line=node.line)
    if "server" in fields:
        tool = replace(tool, server=_name(fields["server"], "`server`"))
    if "description" in fields:
        tool = replace(tool, description=_answer(fields["description"], "`description`", problems).strip())
    if "parameters" in fields:
        tool = replace(tool, parameters=_parameters(fields["parameters"], problems))
    return tool


def _read_results(node: Node, fields: Mapping[str, Node], problems: Problems) -> tuple[MockedResult, ...]:
    _require_one(node, fields, "the mocked tool", ("result", "error", "results"))
    if "results" not in fields:
        return (_read_result(fields, problems),)
    results = []
    for item in _entries(fields, "results", limits.MOCKS):
        entry = item.fields("an entry of `results`", RESULT_KEYS, problems)
        _require_one(item, entry, "the entry", ("result", "error"))
        results.append(_read_result(entry, problems))
    if not results:
        raise fields["results"].error("`results` is empty", "add an entry, such as `- {result: done}`")
    return tuple(results)


def _require_one(node: Node, fields: Mapping[str, Node], what: str, keys: tuple[str, ...]) -> None:
    given = [f"`{key}`" for key in keys if key in fields]
    if not given:
        raise node.error(f"{what} has no answer", "add " + " or ".join(f"`{key}`" for key in keys))
    if len(given) > 1:
        raise node.error(f"{what} has {' and '.join(given)}", "keep one of them")


def _read_result(fields: Mapping[str, Node], problems: Problems) -> MockedResult:
    key = "error" if "error" in fields else "result"
    match = _pattern(fields["match"], problems) if "match" in fields else ""
    return MockedResult(_answer(fields[key], f"`{key}`", problems), match, is_error=key == "error")


def _pattern(node: Node, problems: Problems) -> str:
    with problems.collect():
        node.require_whole()
    # A block scalar ends in a line break, which no matched text holds.
    return read_pattern(node, "`match`").rstrip("\r\n")


def _name(node: Node, what: str) -> str:
    name = node.filled_text(what).strip()
    if not re.fullmatch(TOOL_NAME, name):
        raise node.error(f"{what} is {quoted(name)}", "use up to 64 ASCII letters, digits, `_` and `-`")
    return name


def _answer(node: Node, what: str, problems: Problems) -> str:
    """A text as it was typed. A list or a map is given as JSON."""
    with problems.collect():
        node.require_whole()
    text = node.value if isinstance(node.value, str) else json.dumps(node.data(), ensure_ascii=False)
    if len(text) > limits.TOOL_RESULT_CHARACTERS:
        message = f"{what} is longer than the limit of {limits.TOOL_RESULT_CHARACTERS:,} characters"
        raise node.error(message, "keep the part that the agent needs")
    return text


def _parameters(node: Node, problems: Problems) -> str:
    schema = json.loads(read_schema(node, problems, validates=False))
    if schema.get("type") != "object":
        fix = "write it as `{type: object, properties: {title: {type: string}}}`"
        raise node.error("`parameters` must be a JSON Schema with `type: object`", fix)
    return json.dumps(schema, ensure_ascii=False)
