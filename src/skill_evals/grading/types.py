"""The table of assertion types. The loader, the grader and the JSON Schema all read it."""

from skill_evals.domain.assertion_types import AssertionType, AssertionTypes, Key
from skill_evals.grading import behaviour, files, text
from skill_evals.grading.json_schema import json_schema
from skill_evals.grading.judge import judge
from skill_evals.grading.script import script

_TEXT = Key(("value",), "text")
_COUNT = Key(("value",), "count")
_PATTERN = Key(("pattern", "value"), "pattern")
_BOUNDS = (Key(("min",), "count", "at_least", required=False), Key(("max",), "count", "at_most", required=False))
_PATH = Key(("path",), "path", "path")
_ONLY_PATH = Key(("path", "value"), "path", "path")
_ARGUMENTS = Key(("arguments",), "text", "arguments", required=False)
_TEXT_OPTIONS = ("scope", "ignore_case")

ASSERTION_TYPES: AssertionTypes = {
    "triggered": AssertionType(behaviour.triggered, (Key(("value",), "boolean"),)),
    "contains": AssertionType(text.contains, (_TEXT,), _TEXT_OPTIONS),
    "not_contains": AssertionType(text.not_contains, (_TEXT,), _TEXT_OPTIONS),
    "starts_with": AssertionType(text.starts_with, (_TEXT,), _TEXT_OPTIONS),
    "ends_with": AssertionType(text.ends_with, (_TEXT,), _TEXT_OPTIONS),
    "equals": AssertionType(text.equals, (_TEXT,), _TEXT_OPTIONS),
    "matches": AssertionType(text.matches, (_PATTERN, *_BOUNDS), (*_TEXT_OPTIONS, "multiline")),
    "not_matches": AssertionType(text.not_matches, (_PATTERN,), (*_TEXT_OPTIONS, "multiline")),
    "max_length": AssertionType(text.max_length, (_COUNT,), ("scope",)),
    "min_length": AssertionType(text.min_length, (_COUNT,), ("scope",)),
    "json_schema": AssertionType(json_schema, (Key(("schema", "value"), "schema"),), ("scope",)),
    "file_exists": AssertionType(files.file_exists, (_ONLY_PATH,), at_end=True),
    "file_not_exists": AssertionType(files.file_not_exists, (_ONLY_PATH,), at_end=True),
    "file_contains": AssertionType(files.file_contains, (_PATH, _TEXT), ("ignore_case",), at_end=True),
    "file_matches": AssertionType(files.file_matches, (_PATH, _PATTERN), ("ignore_case", "multiline"), at_end=True),
    "tool_called": AssertionType(behaviour.tool_called, (Key(("value", "name", "tool"), "text"), _ARGUMENTS)),
    "tool_not_called": AssertionType(behaviour.tool_not_called, (Key(("value", "tool"), "text"), _ARGUMENTS)),
    "tool_order": AssertionType(behaviour.tool_order, (Key(("value",), "steps", "steps"),)),
    "tool_matches": AssertionType(
        behaviour.tool_matches,
        (Key(("value", "tool"), "text"), Key(("pattern",), "pattern", "arguments", required=False), *_BOUNDS),
        ("ignore_case",),
    ),
    "script": AssertionType(script, (Key(("run", "value"), "text"),), at_end=True),
    "judge": AssertionType(judge, (Key(("criterion", "value"), "text"),), model_judged=True),
}
