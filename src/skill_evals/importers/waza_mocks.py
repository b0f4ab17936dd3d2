"""waza's `command_mocks` and `mcp_mocks`."""

import json
import re
from collections.abc import Iterator

from skill_evals.domain.mocks import command_text
from skill_evals.files.nodes import Node, text_of
from skill_evals.fixtures.assertions import read_pattern
from skill_evals.importers import reading
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.mocks import as_json, literal, read_respelt, respelt

_COMMAND_KEYS = ("args", "args_regex", "stdout", "stderr", "exit_code", "fixture")
_TOOL_KEYS = ("match", "match_regex", "return", "error")
_IN_A_STRING = r'(?:[^"\\]|\\.)*'


def add_mocks(case: ImportedCase, cases: Cases, suite: dict[str, Node], folder: str) -> None:
    """Give a task its mocks. Its own list replaces the suite's, even if it is empty."""
    keys = suite | case.node.mapping("a task")
    commands = []
    for program in reading.items(keys.get("command_mocks")):
        what = "an entry of `command_mocks`"
        name = reading.required(program, "name", what).text("`name`")
        responses = reading.items(reading.required(program, "responses", what))
        commands += [_command(name, response, cases, folder) for response in responses]
        reading.add_unread_keys(case, reading.entries(program, what), ("name", "responses"))
    tools = [tool for server in reading.items(keys.get("mcp_mocks")) for tool in _tools(server)]
    case.mocks = read_respelt(case.node, commands, tools)


def _command(name: str, node: Node, cases: Cases, folder: str) -> Node:
    response = reading.entries(node, "a response")
    reading.refuse_others(response, _COMMAND_KEYS, "a mocked command")
    words = [item.text("an argument") for item in reading.items(response.get("args"))]
    patterns = [f"(?:{_unanchored(item)})" for item in reading.items(response.get("args_regex"))]
    match = " ".join([literal(command_text([name, *words])), *patterns])
    output = ""
    if "fixture" in response:
        file = reading.existing_file(cases.tree, folder, response["fixture"])
        output = reading.read_text(cases, file)
    elif stdout := response.get("stdout"):
        output = stdout.value if isinstance(stdout.value, str) else as_json(stdout)
    if "stderr" in response:
        output += response["stderr"].text("`stderr`")
    return respelt(node, match=f"^{match}$", output=output, exit_code=response.get("exit_code"))


def _unanchored(node: Node) -> str:
    return re.sub(r"^\^|(?<!\\)\$$", "", read_pattern(node, "the pattern"))


def _tools(server: Node) -> Iterator[Node]:
    what = "an entry of `mcp_mocks`"
    reading.refuse_others(reading.entries(server, what), ("name", "tools"), "a mocked server")
    for name, node in reading.required(server, "tools", what).mapping("`tools`").items():
        tool = reading.entries(node, "a mocked tool")
        yield respelt(
            node,
            name=name,
            server=reading.required(server, "name", what),
            description=tool.get("description"),
            parameters=tool.get("input_schema"),
            results=[_result(item) for item in reading.items(reading.required(node, "responses", "a mocked tool"))],
        )


def _result(node: Node) -> Node:
    response = reading.entries(node, "a response")
    reading.refuse_others(response, _TOOL_KEYS, "a mocked tool")
    demands = [_field_pattern(*pair) for pair in reading.entries(response.get("match_regex"), "`match_regex`").items()]
    if "match" in response:
        demands.append(f"{literal(as_json(response['match']))}$")
    match = "^" + "".join(f"(?={demand})" for demand in demands)
    if "error" in response:
        return respelt(node, match=match, error=response["error"])
    returned = node.mapping("a response").get("return")
    return respelt(node, match=match, result=as_json(returned) if returned else "null")


def _field_pattern(field: str, node: Node) -> str:
    """A pattern for arguments, as JSON, in which a field's value holds the node's pattern."""
    written = text_of(node)
    before = "" if written.startswith("^") else _IN_A_STRING
    after = '(?:"|[,}])' if re.search(r"(?<!\\)\$$", written) else ""
    return f'.*{literal(json.dumps(field, ensure_ascii=False))}: "?{before}(?:{_unanchored(node)}){after}'
