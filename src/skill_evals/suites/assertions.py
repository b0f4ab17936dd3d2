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
_CURLY_QUOTED = re.compile(r"""[“”„‘’‚«»](?P<text>.*)[“”‘’«»"']""", re.DOTALL)
# A pattern as JavaScript writes it. A slash inside that is not escaped makes it a path, unless it has an anchor.
_SLASHED = re.compile(r"/(?P<body>\^.*|.*\$|(?:\\.|\[[^\]]*\]|[^/\\\[])+)/(?P<flags>[gimsux]{0,4})")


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
            _refuse_mistyped(typed, key, name)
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


def _refuse_mistyped(node: Node, key: Key, check_type: str) -> None:
    """Raise InputError for a value that is not what its author sees. The check would look for something else."""
    if key.kind in ("text", "pattern", "path"):
        node.require_whole()
        refuse_curly_quotes(node)
    if key.kind == "pattern":
        _refuse_slashes(node, check_type)
    elif key.kind == "text" and node.plain and re.fullmatch("/[^/]+/i", str(node.value)):
        fix = "use `matches` or `not_matches` for a pattern, or put the text in single quotes"
        raise node.error(f"`{check_type}` looks for text, and {quoted(str(node.value))} looks like a pattern", fix)


def refuse_curly_quotes(node: Node) -> None:
    """Raise InputError for a value between typographic quotes, which YAML keeps as part of it."""
    if node.plain and (match := _CURLY_QUOTED.fullmatch(str(node.value))):
        fix = f"write {_in_yaml(match['text'].strip())}, or {_in_yaml(match[0])} to look for the curly quotes too"
        raise node.error("curly quotes are not YAML's quotes, so they would be part of this value", fix)


def _refuse_slashes(node: Node, check_type: str) -> None:
    match = _SLASHED.fullmatch(str(node.value))
    if match is None:
        return
    body, flags = match["body"], match["flags"]
    # `/tmp/` may be a path. Where it must be found, a wrong reading fails and so shows itself.
    if not flags and "not" not in check_type and not body.startswith("^") and not body.endswith("$"):
        return
    inline = "".join(sorted(set(flags) & set("imsx")))
    meant = f"(?{inline}){body}" if inline else body
    fix = f"write {_in_yaml(meant)}, or {_in_yaml('[/]' + match[0][1:])} to look for the slashes too"
    raise node.error("the slashes around this pattern would be part of it", fix)


def _in_yaml(text: str) -> str:
    return "`'" + one_line(text).replace("'", "''") + "'`"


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
    fields["arguments"].require_whole()
    refuse_curly_quotes(fields["arguments"])
    return Step(tool, text_to_find(fields["arguments"], "`arguments`"))


def text_to_find(node: Node, what: str) -> str:
    """A text that is not empty. White space alone is a fair thing to look for, as in "no blank line"."""
    return node.text(what) or node.filled_text(what)


def read_typed_pattern(node: Node, what: str, check_type: str) -> str:
    """The pattern of a file that no tool defines, in which quotes or slashes around it are a mistake."""
    refuse_curly_quotes(node)
    _refuse_slashes(node, check_type)
    return read_pattern(node, what)


def read_pattern(node: Node, what: str) -> str:
    """A regular expression that is known to compile."""
    pattern = text_to_find(node, what)
    if "\b" in pattern:
        raise node.error('"\\b" inside double quotes becomes a control character', 'write "\\\\b"')
    node.check_pattern(pattern)
    return pattern
