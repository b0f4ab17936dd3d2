"""Reads one assertion, as the table of assertion types describes it."""

import json
import re
from typing import Any

from skill_evals.core.checks import AssertionTypes, Key
from skill_evals.core.errors import Problems
from skill_evals.core.patterns import compile_pattern
from skill_evals.core.suite import SCOPES, Assertion
from skill_evals.core.text import one_line, quoted, suggest
from skill_evals.suites.context import workspace_path
from skill_evals.suites.documents import parse_document
from skill_evals.suites.nodes import Node, canonical


def read_assertion(node: Node, types: AssertionTypes, problems: Problems) -> Assertion:
    entries = {canonical(key): value for key, value in node.mapping("an assertion").items()}
    if "type" not in entries:
        fix = "add `type:` with one of " + ", ".join(types)
        if shorthand := next((key for key in entries if key in types), None):
            fix = f"write `type: {shorthand}`, and `value:` on the next line"
        raise node.error("the assertion has no `type`", fix)
    written = entries["type"].text("`type`")
    name = canonical(written)
    if name not in types:
        raise entries["type"].error(f"unknown assertion type {quoted(written)}", suggest(name, types))
    kind = types[name]
    known = ["type", *(spelling for key in kind.keys for spelling in key.spellings), *kind.options]
    fields = node.fields(f"a `{name}` assertion", known, problems)
    values: dict[str, Any] = {}
    for key in kind.keys:
        given = [spelling for spelling in key.spellings if spelling in fields]
        if len(given) > 1:
            raise node.error(f"`{given[0]}` and `{given[1]}` mean the same here", "keep one of them")
        if given:
            typed = fields[given[0]]
            if typed.plain and re.fullmatch("[“‘].*[”’]", str(typed.value)):
                message = "curly quotes are not YAML's quotes, so they are part of this value"
                problems.warn(typed.file, typed.line, message, "use straight quotes")
            values[key.field] = _value(fields[given[0]], key, f"`{given[0]}` of `{name}`")
        elif key.required:
            raise node.error(f"the `{name}` assertion has no `{key.spellings[0]}`", f"add `{key.spellings[0]}:`")
    for option in kind.options:
        if option in fields:
            values[option] = _scope(fields[option]) if option == "scope" else fields[option].boolean(option)
    return Assertion(name, line=node.line, **values)


def _scope(node: Node) -> str:
    scope = canonical(node.text("`scope`"))
    if scope not in SCOPES:
        raise node.error(f"unknown scope {quoted(scope)}", suggest(scope, SCOPES))
    return scope


def _value(node: Node, key: Key, what: str) -> str | int | bool:
    match key.kind:
        case "count":
            return node.count(what)
        case "boolean":
            return node.boolean(what)
        case "pattern":
            return read_pattern(node, what)
        case "schema":
            return _schema(node)
        case "path":
            return workspace_path(node.filled_text(what), node)
        case "text":
            # White space alone is a fair thing to look for, as in "no blank line".
            return (node.text(what) or node.filled_text(what)).replace("\r\n", "\n")


def read_pattern(node: Node, what: str) -> str:
    pattern = node.text(what) or node.filled_text(what)
    if "\b" in pattern:
        raise node.error('"\\b" inside double quotes becomes a control character', 'write "\\\\b"')
    _compile(pattern, node)
    return pattern


def _compile(pattern: str, node: Node) -> None:
    try:
        compile_pattern(pattern)
    except ValueError as error:
        message = f"the pattern {quoted(pattern)} is not a valid regular expression: {error}"
        raise node.error(message, "correct it; a literal `(`, `[` or `*` needs a backslash") from None


def _schema(node: Node) -> str:
    """The schema as canonical JSON, which keeps assertions hashable and comparable."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    schema = node.data()
    if isinstance(schema, str) and schema.lstrip().startswith("{"):
        schema = parse_document("\n" * (node.line - 1) + schema, node.file).data()
    if not isinstance(schema, dict):
        raise node.error("the schema must be a map", "write it inline, such as `{type: object}`")
    if error := best_match(Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema)):
        raise node.error(f"invalid JSON Schema: {one_line(error.message)}", "follow draft 2020-12")
    _check_keywords(schema, node)
    return json.dumps(schema, sort_keys=True, ensure_ascii=False)


def _check_keywords(part: object, node: Node) -> None:
    """Keeps validation offline and its patterns under the time limit."""
    if isinstance(part, dict):
        if isinstance(part.get("$schema"), str):
            del part["$schema"]  # It would swap in a validator that lacks the time limit.
        if isinstance(pattern := part.get("pattern"), str):
            _compile(pattern, node)
        if isinstance(reference := part.get("$ref"), str) and not re.match("#", reference):
            raise node.error(f"`$ref` points outside the schema: {quoted(reference)}", "move it under `$defs`")
        if "patternProperties" in part:
            raise node.error("`patternProperties` is not supported", "use `propertyNames` with a `pattern`")
    for inner in part.values() if isinstance(part, dict) else part if isinstance(part, list) else ():
        _check_keywords(inner, node)
