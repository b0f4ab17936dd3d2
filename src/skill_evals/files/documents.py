"""Reads a file as JSON or YAML, after ruling out what pasting and merging leave in it."""

import json
import re
from contextlib import suppress
from functools import lru_cache

from skill_evals.domain.errors import InputError, Problems, bad_input
from skill_evals.domain.text import line_at
from skill_evals.files.encoding import decode_text
from skill_evals.files.json_reader import JsonReader
from skill_evals.files.nodes import Node
from skill_evals.files.tree import FileTree
from skill_evals.files.yaml_reader import parse_yaml, pasted_diff

_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


def read_document(tree: FileTree, file: str, problems: Problems | None = None) -> Node:
    """The root node of a JSON or YAML file. A warning about the file's encoding goes to `problems`."""
    return parse_document(decode_text(tree.read(file), file, problems), file)


@lru_cache(maxsize=8)
def parse_document(text: str, file: str) -> Node:
    """The root node of a text in JSON or YAML, whatever the file's name says."""
    refuse_conflict(text, file)
    _refuse_pasted_diff(text, file)
    if text.lstrip().startswith("```"):
        raise bad_input(file, 1, "the text was pasted with its Markdown fence", "remove the ``` lines")
    if file.endswith(".json"):
        return _parse_json(text, file)
    return parse_yaml(text, file)


def refuse_conflict(text: str, file: str) -> None:
    """Raise InputError at the first marker of a merge conflict, if the text has one."""
    if conflict := _CONFLICT.search(text):
        line = line_at(text, conflict.start())
        raise bad_input(file, line, "the file holds merge-conflict markers", "keep one side of the conflict")


def _parse_json(text: str, file: str) -> Node:
    if comment := re.match(r"\s*/[/*]", text):
        raise bad_input(file, line_at(text, comment.end()), "JSON has no comments", "remove it")
    if not text.lstrip().startswith(("{", "[")):
        return parse_yaml(text, file)
    try:
        return JsonReader(text, file).document()
    except json.JSONDecodeError as error:
        # Trailing commas, single quotes and bare keys are all YAML.
        with suppress(InputError):
            return parse_yaml(text, file)
        fix = "check the commas, quotes, backslashes and brackets, and remove any comment"
        raise bad_input(file, error.lineno, f"invalid JSON: {error.msg}", fix) from None


def _refuse_pasted_diff(text: str, file: str) -> None:
    if not text.startswith("+") and "\n+" not in text:
        return
    lines = text.split("\n")
    added = [number for number, line in enumerate(lines, 1) if line.startswith("+")]
    filled = [line for line in lines if line.strip()]
    if len(added) > len(filled) / 2:
        raise pasted_diff(file, added[0])
