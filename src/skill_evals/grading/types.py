"""The table of assertion types. The loader, the grader and the JSON Schema all read it."""

from skill_evals.domain.assertion_types import AssertionKey, AssertionType, AssertionTypes
from skill_evals.grading import behaviour, files, text
from skill_evals.grading.files import script
from skill_evals.grading.json_schema import json_schema
from skill_evals.grading.judge import judge

_TEXT = AssertionKey(("value",), "text")
_COUNT = AssertionKey(("value",), "count")
_PATTERN = AssertionKey(("pattern", "value"), "pattern")
_BOUNDS = (
    AssertionKey(("min",), "count", "at_least", required=False),
    AssertionKey(("max",), "count", "at_most", required=False),
)
_PATH = AssertionKey(("path",), "path", "path")
_ONLY_PATH = AssertionKey(("path", "value"), "path", "path")
_ARGUMENTS = AssertionKey(("arguments",), "text", "arguments", required=False)
_TEXT_OPTIONS = ("scope", "ignore_case")

ASSERTION_TYPES: AssertionTypes = {
    "triggered": AssertionType(behaviour.triggered, (AssertionKey(("value",), "boolean"),)),
    "contains": AssertionType(text.contains, (_TEXT,), _TEXT_OPTIONS),
    "not_contains": AssertionType(text.not_contains, (_TEXT,), _TEXT_OPTIONS),
    "starts_with": AssertionType(text.starts_with, (_TEXT,), _TEXT_OPTIONS),
    "ends_with": AssertionType(text.ends_with, (_TEXT,), _TEXT_OPTIONS),
    "equals": AssertionType(text.equals, (_TEXT,), _TEXT_OPTIONS),
    "matches": AssertionType(text.matches, (_PATTERN, *_BOUNDS), (*_TEXT_OPTIONS, "multiline")),
    "not_matches": AssertionType(text.not_matches, (_PATTERN,), (*_TEXT_OPTIONS, "multiline")),
    "max_length": AssertionType(text.max_length, (_COUNT,), ("scope",)),
    "min_length": AssertionType(text.min_length, (_COUNT,), ("scope",)),
    "json_schema": AssertionType(json_schema, (AssertionKey(("schema", "value"), "schema"),), ("scope",)),
    "file_exists": AssertionType(files.file_exists, (_ONLY_PATH,), at_end=True),
    "file_not_exists": AssertionType(files.file_not_exists, (_ONLY_PATH,), at_end=True),
    "file_contains": AssertionType(files.file_contains, (_PATH, _TEXT), ("ignore_case",), at_end=True),
    "file_matches": AssertionType(files.file_matches, (_PATH, _PATTERN), ("ignore_case", "multiline"), at_end=True),
    "tool_called": AssertionType(behaviour.tool_called, (AssertionKey(("value", "name", "tool"), "text"), _ARGUMENTS)),
    "tool_not_called": AssertionType(behaviour.tool_not_called, (AssertionKey(("value", "tool"), "text"), _ARGUMENTS)),
    "tool_order": AssertionType(behaviour.tool_order, (AssertionKey(("value",), "steps", "steps"),)),
    "tool_matches": AssertionType(
        behaviour.tool_matches,
        (
            AssertionKey(("value", "tool"), "text"),
            AssertionKey(("pattern",), "pattern", "arguments", required=False),
            *_BOUNDS,
        ),
        ("ignore_case",),
    ),
    "script": AssertionType(script, (AssertionKey(("run", "value"), "text"),), at_end=True),
    "judge": AssertionType(judge, (AssertionKey(("criterion", "value"), "text"),), model_judged=True),
}
