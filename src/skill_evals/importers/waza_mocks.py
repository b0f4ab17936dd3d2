"""waza's `command_mocks` and `mcp_mocks`."""

import json
import re
from collections.abc import Iterator
from dataclasses import replace

from skill_evals.domain.mocks import command_text
from skill_evals.files.nodes import Node, text_of
from skill_evals.importers import checks, reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.mocks import as_json, literal, read_respelt, respelt
from skill_evals.importers.reading import Keys

_IN_A_STRING = r'(?:[^"\\]|\\.)*'


def add_mocks(case: ImportedCase, cases: Cases, suite: Keys, task: Keys, folder: str) -> None:
    """Give a task its mocks. Its own list replaces the suite's, even if it is empty."""
    suite.allow("command_mocks", "mcp_mocks")
    own = task.node.mapping("a task")
    commands = []
    for program in (task if "command_mocks" in own else suite).parts("command_mocks"):
        name = program.require("name").text("`name`")
        responses = program.require("responses").one_or_many()
        commands += [_command(name, Keys(response, "a response"), cases, folder) for response in responses]
    servers = (task if "mcp_mocks" in own else suite).parts("mcp_mocks")
    case.mocks = read_respelt(case.node, commands, [tool for server in servers for tool in _tools(server)])


def _command(name: str, response: Keys, cases: Cases, folder: str) -> Node:
    words = [item.text("an argument") for item in response.items("args")]
    patterns = [f"(?:{_unanchored(item)})" for item in response.items("args_regex")]
    match = " ".join([literal(command_text([name, *words])), *patterns])
    output = ""
    if stdout := response.get("stdout"):
        output = stdout.value if isinstance(stdout.value, str) else as_json(stdout)
    if fixture := response.get("fixture"):
        output = suite_files.read_text(cases, suite_files.existing_file(cases.tree, folder, fixture))
    if stderr := response.get("stderr"):
        output += stderr.text("`stderr`")
    exit_code = response.get("exit_code")
    response.refuse_unread()
    return respelt(response.node, match=f"^{match}$", output=output, exit_code=exit_code)


def _unanchored(node: Node) -> str:
    return checks.read_go_pattern(replace(node, value=re.sub(r"^\^|(?<!\\)\$$", "", node.text("the pattern")) or "()"))


def _tools(server: Keys) -> Iterator[Node]:
    for name, node in server.require("tools").mapping("`tools`").items():
        tool = server.within(node, "a mocked tool")
        yield respelt(
            node,
            name=name,
            server=server.require("name"),
            description=tool.get("description"),
            parameters=tool.get("input_schema"),
            results=[_result(tool.within(item, "a response")) for item in tool.require("responses").one_or_many()],
        )
    server.refuse_unread()


def _result(response: Keys) -> Node:
    demands = [_field_pattern(*pair) for pair in reading.entries(response.get("match_regex"), "`match_regex`").items()]
    if arguments := response.get("match"):
        demands.append(f"{literal(as_json(arguments))}$")
    match = "^" + "".join(f"(?={demand})" for demand in demands)
    response.allow("return")
    if error := response.get("error"):
        return respelt(response.node, match=match, error=error)
    returned = response.node.mapping("a response").get("return")
    return respelt(response.node, match=match, result=as_json(returned) if returned else "null")


def _field_pattern(field: str, node: Node) -> str:
    """A pattern for arguments, as JSON, in which a field's value holds the node's pattern."""
    written = text_of(node)
    before = "" if written.startswith("^") else _IN_A_STRING
    after = '(?:"|[,}])' if re.search(r"(?<!\\)\$$", written) else ""
    return f'.*{literal(json.dumps(field, ensure_ascii=False))}: "?{before}(?:{_unanchored(node)}){after}'
