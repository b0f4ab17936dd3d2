"""What the readers of other tools' mocks share. Each respells its mocks as ours, which are then read as usual."""

import json
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from skill_evals.domain.errors import Problems
from skill_evals.domain.mocks import MockedTool, Mocks
from skill_evals.domain.suite import Assertion
from skill_evals.files.nodes import Node
from skill_evals.fixtures.mocks import read_mocks


def respelt(place: Node, **fields: Node | list[Node] | str | None) -> Node:
    """One of our entries, at the place of the other tool's. A field that is None is left out."""
    given = {key: value for key, value in fields.items() if value is not None}
    nodes = {key: each if isinstance(each, Node) else Node(each, place.file, place.line) for key, each in given.items()}
    return Node(nodes, place.file, place.line)


def read_respelt(place: Node, commands: Sequence[Node] = (), tools: Sequence[Node] = ()) -> Mocks:
    """Raises InputError if any entry cannot be read, since the case would be another without it."""
    problems = Problems()
    mocks = read_mocks(respelt(place, commands=list(commands), tools=list(tools)).mapping("mocks"), problems)
    problems.raise_errors()
    return mocks


def as_json(node: Node) -> str:
    return json.dumps(node.data(), ensure_ascii=False, sort_keys=True)


def literal(text: str) -> str:
    """A pattern for just this text."""
    return re.escape(text).replace("\\ ", " ")


def holds_fields(fields: Mapping[str, Node]) -> str:
    """A pattern for arguments, as JSON, that have at least these fields with these values."""
    pairs = [f"{json.dumps(key, ensure_ascii=False)}: {as_json(value)}" for key, value in fields.items()]
    return r"\A" + "".join(f"(?=.*{literal(pair)}[,}}])" for pair in pairs)


def with_plain_tool_names(assertion: Assertion, tools: Collection[MockedTool]) -> Assertion:
    """The check with each mocked tool under its own name, where it is written `mcp__server__tool` or the like."""

    def plain(name: str) -> str:
        for tool in tools:
            if re.fullmatch(rf"(mcp__(plugin_.+_)?)?{re.escape(tool.server)}(__|::|[-/.]){re.escape(tool.name)}", name):
                return tool.name
        return name

    if assertion.type == "tool_order":
        return replace(assertion, steps=tuple(replace(step, tool=plain(step.tool)) for step in assertion.steps))
    if assertion.type.startswith("tool_"):
        return replace(assertion, value=plain(str(assertion.value)))
    return assertion
