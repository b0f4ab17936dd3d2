"""JSON Schemas for editors, built from the tables that the loaders read."""

from collections.abc import Iterable

from skill_evals.core import limits
from skill_evals.core.checks import AssertionType, AssertionTypes
from skill_evals.core.suite import SCOPES
from skill_evals.settings.prices import RATE, RATES, REQUIRED_RATES
from skill_evals.settings.table import CONFIG_SETTINGS, SETTINGS, SUITE_SETTINGS
from skill_evals.suites.assertions import CHECK_KEYS
from skill_evals.suites.fixtures import FIXTURE_KEYS, SUITE_KEYS
from skill_evals.suites.mocks import HIGHEST_EXIT_CODE, TOOL_NAME

Schema = dict[str, object]
DIALECT = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
# The loader keeps `72` and `no` as the text that was typed, where an editor sees a number and a boolean.
_TEXT: Schema = {"type": ["string", "number", "boolean"], "minLength": 1}
_KINDS: dict[str, Schema] = {
    "text": _TEXT,
    "pattern": _TEXT,
    "path": _TEXT,
    "count": {"type": ["integer", "string"], "minimum": 0, "pattern": "^[0-9]+$"},
    "boolean": {"type": "boolean"},
    "schema": {"type": ["object", "string"]},
    "steps": {
        "type": "array",
        "minItems": 2,
        "items": {
            "type": ["string", "object"],
            "properties": {"tool": _TEXT, "arguments": _TEXT},
            "required": ["tool"],
            "additionalProperties": False,
        },
    },
}
_FILES: Schema = {
    "type": ["object", "string"],
    "additionalProperties": {"type": ["string", "number", "boolean", "null"]},
}
_KEYS: dict[str, Schema] = {
    "fixtures": {"$ref": "#/$defs/fixtures"},
    "skill": {**_TEXT, "description": "The skill under test, if the suite's folder has another name."},
    "agent": {**_TEXT, "description": "The custom agent under test."},
    "instructions": {**_TEXT, "description": "The instruction file under test, such as AGENTS.md."},
    "description": {**_TEXT, "description": "A note for readers."},
    "name": _TEXT,
    "prompt": _TEXT,
    "turns": {
        "type": "array",
        "minItems": 1,
        "maxItems": limits.USER_TURNS,
        "items": _TEXT,
        "description": "The user's messages in a conversation, in place of `prompt`.",
    },
    "turn": {"type": "integer", "minimum": 1, "maximum": limits.USER_TURNS, "description": "The turn to check."},
    "assertions": {"type": "array", "minItems": 1, "items": {"$ref": "#/$defs/assertion"}},
    "known_failure": {"type": "string", "minLength": 1, "description": "Why a failure here is accepted."},
    "known_failures": {
        "type": "array",
        "description": "Accepted failures, for cases that live in another tool's files.",
        "items": {
            "type": "object",
            "properties": {"fixture": _TEXT, "check": _TEXT, "why": {"type": "string", "minLength": 1}},
            "required": ["fixture", "why"],
            "additionalProperties": False,
        },
    },
    "files": {**_FILES, "description": "Files of the workspace: path to text, or a folder beside the suite."},
    "staged": {**_FILES, "description": "Like `files`, and staged in git."},
    "commands": {"type": "array", "maxItems": limits.MOCKS, "items": {"$ref": "#/$defs/command"}},
    "tools": {"type": "array", "maxItems": limits.MOCKED_TOOLS, "items": {"$ref": "#/$defs/tool"}},
    "setup": {**_TEXT, "description": "A command line that prepares the workspace. It needs `allow-scripts`."},
    "draft": {"type": "boolean", "description": "Written by `init` and not yet reviewed."},
}


def _closed(properties: dict[str, Schema], *required: str) -> Schema:
    return {"type": "object", "properties": properties, "required": list(required), "additionalProperties": False}


def _settings(names: Iterable[str]) -> dict[str, Schema]:
    return {name: {**SETTINGS[name].type.schema, "description": SETTINGS[name].help} for name in names}


def _assertion(name: str, kind: AssertionType) -> Schema:
    keys = {spelling: _KINDS[key.kind] for key in kind.keys for spelling in key.spellings}
    options: dict[str, Schema] = {
        option: {"enum": list(SCOPES)} if option == "scope" else _KINDS["boolean"] for option in kind.options
    }
    if not kind.at_end:
        options["turn"] = _KEYS["turn"]
    labels = {key: _KEYS[key] for key in CHECK_KEYS}
    needed = [{"oneOf": [{"required": [each]} for each in key.spellings]} for key in kind.keys if key.required]
    return {
        "if": {"properties": {"type": {"const": name}}, "required": ["type"]},
        "then": {**_closed({"type": {}, **keys, **options, **labels}), "allOf": needed},
    }


def _mocks() -> dict[str, Schema]:
    answer: Schema = {"description": "Text, or a list or map that is given as JSON."}
    name: Schema = {"type": "string", "pattern": TOOL_NAME}
    exit_code: Schema = {**_KINDS["count"], "maximum": HIGHEST_EXIT_CODE}
    answers = {"result": answer, "error": answer}
    one_answer = [{"required": [key]} for key in answers]
    result = {**_closed({"match": _TEXT, **answers}), "oneOf": one_answer}
    results: Schema = {"type": "array", "minItems": 1, "maxItems": limits.MOCKS, "items": result}
    tool = {"name": name, "server": name, "description": _TEXT, "parameters": _KINDS["schema"], "results": results}
    return {
        "command": _closed({"match": _TEXT, "output": answer, "exit_code": exit_code}, "match"),
        "tool": {**_closed(tool | answers, "name"), "oneOf": [*one_answer, {"required": ["results"]}]},
    }


def fixtures_schema(types: AssertionTypes) -> Schema:
    """The schema of `fixtures.yml`."""
    fixture = _closed({key: _KEYS[key] for key in FIXTURE_KEYS}, "name", "assertions")
    fixture["oneOf"] = [{"required": ["prompt"]}, {"required": ["turns"]}]
    suite = _closed({key: _KEYS[key] for key in SUITE_KEYS} | _settings(SUITE_SETTINGS))
    assertion = {
        "type": "object",
        "properties": {"type": {"enum": list(types)}},
        "required": ["type"],
        "allOf": [_assertion(name, kind) for name, kind in types.items()],
    }
    return {
        **DIALECT,
        "title": "skill-evals fixtures",
        "if": {"type": "array"},
        "then": _KEYS["fixtures"],
        "else": suite,
        "$defs": {"fixtures": {"type": "array", "items": fixture}, "assertion": assertion, **_mocks()},
    }


def config_schema() -> Schema:
    """The schema of `evals/config.yml`."""
    profiles: Schema = {"type": "object", "additionalProperties": _closed(_settings(SUITE_SETTINGS))}
    price = {**_closed({rate: dict(RATE.schema) for rate in RATES}), "required": list(REQUIRED_RATES)}
    prices: Schema = {
        "type": "object",
        "description": "US dollars per million tokens, by model.",
        "additionalProperties": price,
    }
    keys = _settings(CONFIG_SETTINGS) | {"profiles": profiles, "prices": prices}
    return {**DIALECT, "title": "skill-evals config", **_closed(keys)}
