"""Reads the schema of a `json_schema` assertion."""

import json
from collections.abc import Collection, Iterable, Iterator
from typing import Any
from urllib.parse import unquote

from skill_evals.core.errors import Problems
from skill_evals.core.text import closest, one_line, quoted
from skill_evals.files.documents import parse_document
from skill_evals.files.nodes import Node

_HOLD_ONE = (
    *("items", "contains", "additionalProperties", "propertyNames", "unevaluatedItems", "unevaluatedProperties"),
    *("not", "if", "then", "else"),
)
_HOLD_A_LIST = ("allOf", "anyOf", "oneOf", "prefixItems")
_HOLD_A_MAP = ("properties", "dependentSchemas", "$defs", "definitions")
_HOLD_DATA = ("const", "enum")
_HARMLESS = (
    *("title", "description", "default", "examples", "deprecated", "readOnly", "writeOnly"),
    *("minContains", "maxContains", "$schema", "$id", "$anchor", "$dynamicAnchor", "$comment"),
)
_INSTEAD = {
    "format": "use `pattern`",
    "dependencies": "use `dependentRequired` or `dependentSchemas`",
    "additionalItems": "use `prefixItems` with `items`",
}


def read_schema(node: Node, problems: Problems, *, validates: bool = True) -> str:
    """The schema as canonical JSON, which keeps it hashable. `validates` is off for one that is only shown."""
    from jsonschema import Draft202012Validator
    from jsonschema.exceptions import best_match

    schema = node.data()
    if isinstance(schema, str) and schema.lstrip().startswith("{"):
        # The blank lines make an error's line the file's own.
        schema = parse_document("\n" * (node.line - 1) + schema, node.file).data()
    if not isinstance(schema, dict):
        raise node.error("the schema must be a map", "write it inline, such as `{type: object}`")
    errors = Draft202012Validator(Draft202012Validator.META_SCHEMA).iter_errors(schema)
    if error := best_match(errors):
        raise node.error(f"invalid JSON Schema: {one_line(error.message)}", "follow draft 2020-12")
    if validates:
        _keep_in_bounds(schema, node, sparing=set(_HOLD_DATA) - set(_steps_of_references(schema)))
        _check_keywords(schema, Draft202012Validator.VALIDATORS, node, problems)
    return json.dumps(schema, sort_keys=True, ensure_ascii=False)


def _check_keywords(schema: object, validated: Iterable[str], node: Node, problems: Problems) -> None:
    known = {*validated, *_HOLD_ONE, *_HOLD_A_MAP, *_HARMLESS} - _INSTEAD.keys()
    for keyword in _keywords(schema):
        if keyword in known:
            continue
        message = f"the schema's keyword {quoted(keyword)} checks nothing"
        if keyword in _INSTEAD:
            raise node.error(message, f"{_INSTEAD[keyword]}, or remove it")
        if near := closest(keyword, known, cutoff=0.8):
            raise node.error(message, f"did you mean `{near}`?")
        problems.warn(node.file, node.line, message, "follow draft 2020-12")


def _keywords(schema: object) -> Iterator[str]:
    """The keywords of a schema and of every schema inside it."""
    if not isinstance(schema, dict):
        return
    for keyword, value in schema.items():
        yield keyword
        for inner in _schemas_under(keyword, value):
            yield from _keywords(inner)


def _schemas_under(keyword: str, value: Any) -> list[object]:
    if keyword in _HOLD_ONE:
        return [value]
    if keyword in _HOLD_A_LIST:
        return list(value)
    if keyword in _HOLD_A_MAP:
        return list(value.values())
    return []


def _steps_of_references(part: object) -> Iterator[str]:
    """Every key that a reference passes through."""
    if isinstance(part, dict):
        for key, inner in part.items():
            if key in ("$ref", "$dynamicRef") and isinstance(inner, str):
                yield from unquote(inner).split("/")
            yield from _steps_of_references(inner)
    elif isinstance(part, list):
        for inner in part:
            yield from _steps_of_references(inner)


def _keep_in_bounds(part: object, node: Node, *, sparing: Collection[str], holds_names: bool = False) -> None:
    """Keeps validation offline and its patterns under the time limit.

    A `$ref` can make a schema of any part, so all are read but the data under the keywords in `sparing`.
    """
    if isinstance(part, dict):
        _bound_keywords(part, node)
        for key, inner in part.items():
            if holds_names:
                _keep_in_bounds(inner, node, sparing=sparing)
            elif key not in sparing:
                _keep_in_bounds(inner, node, sparing=sparing, holds_names=key in _HOLD_A_MAP)
    elif isinstance(part, list):
        for inner in part:
            _keep_in_bounds(inner, node, sparing=sparing)


def _bound_keywords(part: dict[str, Any], node: Node) -> None:
    if isinstance(part.get("$schema"), str):
        del part["$schema"]  # It would swap in a validator that lacks the time limit.
    if isinstance(pattern := part.get("pattern"), str):
        node.check_pattern(pattern)
    if isinstance(reference := part.get("$ref"), str) and not reference.startswith("#"):
        raise node.error(f"`$ref` points outside the schema: {quoted(reference)}", "move it under `$defs`")
    if "patternProperties" in part:
        raise node.error("`patternProperties` is not supported", "use `propertyNames` with a `pattern`")
