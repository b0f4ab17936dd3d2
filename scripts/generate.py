"""Writes the files that follow from the code's tables: the JSON Schemas, and the settings in action.yml and the docs.

Run by `make generated`. A test fails when they are out of date.
"""

import dataclasses
import json
import re
import types
import typing
from collections.abc import Mapping
from pathlib import Path

import yaml

from skill_evals.core.transcript import Sample, Tokens, Transcript, Trial
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.store.report import FORMAT, Detail, Report
from skill_evals.suites.schemas import DIALECT, config_schema, fixtures_schema

ROOT = Path(__file__).parent.parent
_SCALARS = {str: "string", int: "integer", bool: "boolean", type(None): "null"}
_REACH = {"caller": "no", "config": "config", "suite": "config, suite"}
_DEFAULTS = {"min_delta": "`30%`", "routing": "`tools`", "skills_dirs": "see below", "timeout": "see below"}


def _schema(kind):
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
    hints = typing.get_type_hints(kind)
    if kind is Trial:
        # In the file, a trial holds its status, and the keys of its sample and its transcript directly.
        hints = {"status": hints["status"], **typing.get_type_hints(Transcript), **typing.get_type_hints(Sample)}
        del hints["transcript"]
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
        value = getattr(Settings(), name)
        default = _DEFAULTS.get(name) or ("" if value in (None, "", ()) else f"`{str(value).lower()}`")
        choices = setting.type.schema.get("enum", [])
        among = f" {' or '.join(f'`{each}`' for each in choices)}." if len(choices) == 2 else ""
        rows.append(f"| `{setting.flag}` | {default} | {_REACH[setting.reach]} | {setting.help}{among} |")
    return "\n".join(rows) + "\n"


def _between(path, start, end, text):
    pattern = f"({re.escape(start)}.*?\n).*?({re.escape(end)})"
    return re.sub(
        pattern, lambda found: found[1] + text + found[2], (ROOT / path).read_text(), count=1, flags=re.DOTALL
    )


def generated_files():
    schemas = {"fixtures": fixtures_schema(ASSERTION_TYPES), "config": config_schema(), "report": report_schema()}
    inputs = yaml.safe_dump(
        {each.flag: {"description": each.help} for each in SETTINGS.values()}, sort_keys=False, width=120
    )
    return {
        **{f"schemas/{name}.schema.json": json.dumps(schema, indent=2) + "\n" for name, schema in schemas.items()},
        "action.yml": _between("action.yml", "  # The settings.", "\noutputs:", re.sub("(?m)^(?=.)", "  ", inputs)),
        "docs/settings.md": _between("docs/settings.md", "<!-- settings", "<!-- /settings -->", _settings_table()),
    }


if __name__ == "__main__":
    for path, text in generated_files().items():
        (ROOT / path).parent.mkdir(exist_ok=True)
        (ROOT / path).write_text(text)
