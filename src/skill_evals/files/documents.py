"""Reads a file as JSON or YAML, after ruling out what pasting and merging leave in it."""

import json
import re
from functools import lru_cache

from skill_evals.core.errors import InputError, bad_input
from skill_evals.files.encoding import decode_text
from skill_evals.files.json_reader import JsonReader
from skill_evals.files.nodes import Node
from skill_evals.files.tree import FileTree
from skill_evals.files.yaml_reader import parse_yaml, pasted_diff

_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)


def read_document(tree: FileTree, file: str) -> Node:
    return parse_document(decode_text(tree.read(file), file), file)


@lru_cache(maxsize=8)
def parse_document(text: str, file: str) -> Node:
    """JSON or YAML, whatever the file's name says."""
    if conflict := _CONFLICT.search(text):
        line = text.count("\n", 0, conflict.start()) + 1
        raise bad_input(file, line, "the file holds merge-conflict markers", "keep one side of the conflict")
    _refuse_pasted_diff(text, file)
    if text.lstrip().startswith("```"):
        raise bad_input(file, 1, "the text was pasted with its Markdown fence", "remove the ``` lines")
    if file.endswith(".json") and (comment := re.match(r"\s*/[/*]", text)):
        raise bad_input(file, comment[0].count("\n") + 1, "JSON has no comments", "remove it")
    if file.endswith(".json") and text.lstrip().startswith(("{", "[")):
        try:
            return JsonReader(text, file).document()
        except json.JSONDecodeError as error:
            try:
                # Trailing commas, single quotes and bare keys are all YAML.
                return parse_yaml(text, file)
            except InputError:
                fix = "check the commas, quotes, backslashes and brackets, and remove any comment"
                raise bad_input(file, error.lineno, f"invalid JSON: {error.msg}", fix) from None
    return parse_yaml(text, file)


def _refuse_pasted_diff(text: str, file: str) -> None:
    if not text.startswith("+") and "\n+" not in text:
        return
    lines = text.split("\n")
    added = [number for number, line in enumerate(lines, 1) if line.startswith("+")]
    if 2 * len(added) > sum(1 for line in lines if line.strip()):
        raise pasted_diff(file, added[0])
