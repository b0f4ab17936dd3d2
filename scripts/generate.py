"""Writes the files that follow from the code's tables: the JSON Schemas, and the settings in action.yml and the docs.

Run by `make generated`. A test fails when they are out of date.
"""

import dataclasses
import json
import re
import textwrap
import types
import typing
from collections.abc import Mapping
from pathlib import Path

import yaml

from scripts.schemas import DIALECT, config_schema, fixtures_schema, labels_schema
from skill_evals.domain.transcript import Finding, Sample, Tokens, Transcript, Trial
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.store.report import FORMAT, Detail, Report

ROOT = Path(__file__).parent.parent
_SCALARS = {str: "string", int: "integer", float: "number", bool: "boolean", type(None): "null"}
_REACH = {"caller": "no", "config": "config", "suite": "config, suite"}
_DEFAULTS = {"min_delta": "`30%`", "routing": "`tools`", "skills_dirs": "see below", "timeout": "see below"}


def _schema(kind):
    """The JSON Schema of a type annotation."""
    origin, arguments = typing.get_origin(kind), typing.get_args(kind)
    if kind in _SCALARS:
        return {"type": _SCALARS[kind]}
    if origin is typing.Literal:
        return {"enum": list(arguments)}
    if origin in (types.UnionType, typing.Union):
        return {"anyOf": list(map(_schema, arguments))}
    if origin is tuple:
        return {"type": "array", "items": _schema(arguments[0])}
    if origin is Mapping:
        return {"type": "object", "additionalProperties": _schema(arguments[1])}
    return _dataclass_schema(kind)


def _dataclass_schema(kind):
    hints = typing.get_type_hints(kind)
    if kind is Trial:
        # In the file, a trial holds its status, and the keys of its sample and its transcript directly.
        hints = {"status": hints["status"], **typing.get_type_hints(Transcript), **typing.get_type_hints(Sample)}
        del hints["transcript"], hints["tallied"]
    if kind is Finding:
        # A report holds only findings that were decided, under the keys of their checks.
        properties = {"passed": _schema(bool), "reason": _schema(str)}
        return {"type": "object", "properties": properties, "required": list(properties)}
    hints.pop("_", None)  # The marker KW_ONLY.
    required = [
        field.name
        for field in dataclasses.fields(kind)
        if field.name in hints and field.default is field.default_factory is dataclasses.MISSING
    ]
    return {"type": "object", "properties": {name: _schema(hint) for name, hint in hints.items()}, "required": required}


def report_schema():
    properties = _schema(Report)["properties"] | {
        "format": {"const": FORMAT},
        "answered_by": _schema(tuple[str, ...]),
        "tokens": _schema(Tokens),
        "details": _schema(tuple[Detail, ...]),
    }
    enough = [{"required": keys} for keys in (["details"], ["total", "passed"], ["passed", "failed"])]
    return {**DIALECT, "title": "skill-evals report", "type": "object", "properties": properties, "anyOf": enough}


def _settings_table():
    rows = ["| Setting | Default | In files | Meaning |", "|---|---|---|---|"]
    for name, setting in SETTINGS.items():
        meaning = setting.help
        choices = setting.type.schema.get("enum", [])
        if len(choices) == 2:
            meaning += f" `{choices[0]}` or `{choices[1]}`."
        rows.append(f"| `{setting.flag}` | {_default(name)} | {_REACH[setting.reach]} | {meaning} |")
    return "\n".join(rows) + "\n"


def _default(name):
    if name in _DEFAULTS:
        return _DEFAULTS[name]
    value = getattr(Settings(), name)
    if value in (None, "", ()):
        return ""
    return f"`{str(value).lower()}`"


def _action_inputs():
    inputs = {setting.flag: {"description": setting.help} for setting in SETTINGS.values()}
    return textwrap.indent(yaml.safe_dump(inputs, sort_keys=False, width=120), "  ")


def _between(path, start, end, text):
    """A file's content, with `text` in place of all between the line of `start` and `end`."""
    pattern = f"({re.escape(start)}.*?\n).*?({re.escape(end)})"
    return re.sub(
        pattern, lambda found: found[1] + text + found[2], (ROOT / path).read_text(), count=1, flags=re.DOTALL
    )


def generated_files():
    schemas = {
        "fixtures": fixtures_schema(ASSERTION_TYPES),
        "config": config_schema(),
        "labels": labels_schema(),
        "report": report_schema(),
    }
    files = {f"schemas/{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()}
    files["action.yml"] = _between("action.yml", "  # The settings.", "\noutputs:", _action_inputs())
    files["docs/reference.md"] = _between("docs/reference.md", "<!-- settings", "<!-- /settings -->", _settings_table())
    return files


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(text)
