"""Reads one assertion, as the table of assertion types describes it."""

import re
from typing import Any

from skill_evals.core.checks import AssertionTypes, Key
from skill_evals.core.errors import Problems
from skill_evals.core.suite import SCOPES, Assertion, Step
from skill_evals.core.text import one_line, quoted, suggest
from skill_evals.files.nodes import Node, canonical
from skill_evals.suites.answer_schema import read_schema
from skill_evals.suites.context import workspace_path
from skill_evals.suites.known_failures import read_reason
from skill_evals.suites.turns import read_turn_number

# The keys that an assertion of any type may have.
CHECK_KEYS = ("name", "known_failure")


def read_assertion(node: Node, types: AssertionTypes, problems: Problems) -> Assertion:
    """One item of a fixture's `assertions`."""
    name = _type_name(node, types)
    kind = types[name]
    known = ["type", *(spelling for key in kind.keys for spelling in key.spellings), *kind.options, *CHECK_KEYS]
    fields = node.fields(f"a `{name}` assertion", [*known, "turn"], problems)
    values: dict[str, Any] = {}
    for key in kind.keys:
        given = [spelling for spelling in key.spellings if spelling in fields]
        if len(given) > 1:
            raise node.error(f"`{given[0]}` and `{given[1]}` mean the same here", "keep one of them")
        if given:
            typed = fields[given[0]]
            _warn_of_typing(typed, key, problems)
            values[key.field] = _value(typed, key, f"`{given[0]}` of `{name}`", problems)
        elif key.required:
            raise node.error(f"the `{name}` assertion has no `{key.spellings[0]}`", f"add `{key.spellings[0]}:`")
    for option in kind.options:
        if option not in fields:
            continue
        if option == "scope":
            values[option] = _scope(fields[option])
        else:
            values[option] = fields[option].boolean(option)
    if "turn" in fields and kind.at_end:
        raise fields["turn"].error(f"`{name}` sees only the workspace that the last turn leaves", "remove `turn`")
    if "turn" in fields:
        values["turn"] = read_turn_number(fields["turn"])
    values |= _name_and_reason(fields, problems)
    return Assertion(name, line=node.line, **values)


def _name_and_reason(fields: dict[str, Node], problems: Problems) -> dict[str, str]:
    for key in CHECK_KEYS:
        if key in fields:
            fields[key].check_whole(problems)
    values = {"known_failure": read_reason(fields.get("known_failure"), problems)}
    if "name" in fields:
        values["name"] = one_line(fields["name"].filled_text("`name`"))
    return values


def _type_name(node: Node, types: AssertionTypes) -> str:
    entries = {canonical(key): value for key, value in node.mapping("an assertion").items()}
    if "type" not in entries:
        fix = "add `type:` with one of " + ", ".join(types)
        if shorthands := [key for key in entries if key in types]:
            fix = f"write `type: {shorthands[0]}`, and `value:` on the next line"
        raise node.error("the assertion has no `type`", fix)
    written = entries["type"].text("`type`")
    name = canonical(written)
    if name not in types:
        raise entries["type"].error(f"unknown assertion type {quoted(written)}", suggest(name, types))
    return name


def _warn_of_typing(node: Node, key: Key, problems: Problems) -> None:
    if key.kind in ("text", "pattern", "path"):
        node.check_whole(problems)
    if node.plain and re.fullmatch("[“‘].*[”’]", str(node.value)):
        message = "curly quotes are not YAML's quotes, so they are part of this value"
        problems.warn(node.file, node.line, message, "use straight quotes")
    if key.kind == "pattern" and re.fullmatch(r"/(\^.*/[gimsu]*|.*\$/[gimsu]*|[^/]+/[gimsu]{1,3})", str(node.value)):
        message = "the slashes around this pattern are part of it"
        problems.warn(node.file, node.line, message, "remove them; `ignore_case` and `multiline` are keys of their own")


def _scope(node: Node) -> str:
    scope = canonical(node.text("`scope`"))
    if scope not in SCOPES:
        raise node.error(f"unknown scope {quoted(scope)}", suggest(scope, SCOPES))
    return scope


def _value(node: Node, key: Key, what: str, problems: Problems) -> str | int | bool | tuple[Step, ...]:
    match key.kind:
        case "count":
            return node.count(what)
        case "boolean":
            return node.boolean(what)
        case "pattern":
            return read_pattern(node, what)
        case "schema":
            return read_schema(node, problems)
        case "path":
            return workspace_path(node.filled_text(what), node)
        case "steps":
            return _steps(node, what, problems)
        case "text":
            return text_to_find(node, what).replace("\r\n", "\n")


def _steps(node: Node, what: str, problems: Problems) -> tuple[Step, ...]:
    if not isinstance(node.value, list) or len(node.value) < 2:
        raise node.error(f"{what} is not a list of two tools or more", "write `[first_tool, second_tool]`")
    return tuple(_step(item, problems) for item in node.items(what))


def _step(node: Node, problems: Problems) -> Step:
    if not isinstance(node.value, dict):
        return Step(node.filled_text("a tool of `tool_order`").strip())
    fields = node.fields("a call of `tool_order`", ("tool", "arguments"), problems)
    if "tool" not in fields:
        raise node.error("this call of `tool_order` has no `tool`", "write `{tool: shell, arguments: pytest}`")
    tool = fields["tool"].filled_text("`tool`").strip()
    if "arguments" not in fields:
        return Step(tool)
    fields["arguments"].check_whole(problems)
    return Step(tool, text_to_find(fields["arguments"], "`arguments`"))


def text_to_find(node: Node, what: str) -> str:
    """A text that is not empty. White space alone is a fair thing to look for, as in "no blank line"."""
    return node.text(what) or node.filled_text(what)


def read_pattern(node: Node, what: str) -> str:
    """A regular expression that is known to compile."""
    pattern = text_to_find(node, what)
    if "\b" in pattern:
        raise node.error('"\\b" inside double quotes becomes a control character', 'write "\\\\b"')
    node.check_pattern(pattern)
    return pattern
