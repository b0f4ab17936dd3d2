"""CSV and JSON Lines as a list of nodes, one for each row."""

import csv
import io
import json
import re
from collections.abc import Collection, Iterator
from functools import lru_cache

from skill_evals.core import limits
from skill_evals.core.errors import bad_input
from skill_evals.core.text import quoted
from skill_evals.files.documents import refuse_conflict
from skill_evals.files.json_reader import JsonReader
from skill_evals.files.nodes import Node, canonical, put_entry

_DELIMITERS = ",;\t|"
# A title and blank rows may stand above the header.
_HEADER_LINES = 20
_ITEM_SEPARATOR = re.compile(r"[|\n]")
_FLAGS = {"1": "true", "y": "true", "0": "false", "n": "false"}


@lru_cache(maxsize=8)
def parse_json_lines(text: str, file: str) -> Node:
    """A list with the value of each line that is not blank."""
    rows = []
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            rows.append(JsonReader(line, file, number).document())
        except json.JSONDecodeError as error:
            fix = "write one whole case on each line, with no comment, Markdown fence or `[ ]` around them"
            raise bad_input(file, number, f"invalid JSON: {error.msg}", fix) from None
    return Node(rows, file, 1)


@lru_cache(maxsize=8)
def parse_csv(text: str, file: str, header_has: tuple[str, ...], lists: tuple[str, ...]) -> Node:
    """A list with a map for each row.

    The header is the first row with one of the columns `header_has`, and without one the list is empty.
    The columns `lists` are split at `|`.
    """
    refuse_conflict(text, file)
    lines = text.split("\n")
    for index, written in enumerate(lines[:_HEADER_LINES]):
        for delimiter in _DELIMITERS:
            columns = [canonical(cell.strip(' "')) for cell in written.split(delimiter)]
            if len(columns) > 1 and set(columns) & set(header_has):
                rows = _rows("\n".join(lines[index + 1 :]), file, delimiter, index + 2)
                return Node([_row(cells, columns, lists) for cells in rows if not _is_header(cells, columns)], file, 1)
    return Node([], file, 1)


def _rows(text: str, file: str, delimiter: str, first_line: int) -> Iterator[list[Node]]:
    csv.field_size_limit(limits.FILE_BYTES)
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = first_line
    try:
        for row in reader:
            if any(cell.strip() for cell in row):
                yield [Node(cell.strip(), file, line) for cell in row]
            line = first_line + reader.line_num
    except csv.Error as error:
        fix = 'close each quoted cell, and write a quote inside one as ""'
        raise bad_input(file, line, f"invalid CSV: {error}", fix) from None


def _is_header(cells: list[Node], columns: list[str]) -> bool:
    """Whether a row repeats the header, as where two files were joined."""
    return all(canonical(str(cell.value)) == column for cell, column in zip(cells, columns, strict=False))


def _row(cells: list[Node], columns: list[str], lists: Collection[str]) -> Node:
    file, line = cells[0].file, cells[0].line
    for extra in cells[len(columns) :]:
        if extra.value:
            message = f"the row has more cells than the header, from {quoted(str(extra.value))} on"
            raise extra.error(message, "put double quotes around a cell that holds the separator")
    entries: dict[str, Node] = {}
    for column, cell in zip(columns, cells, strict=False):
        if column:
            put_entry(entries, Node(column, file, line), _typed(column, cell, lists))
    return Node(entries, file, line)


def _typed(column: str, cell: Node, lists: Collection[str]) -> Node:
    text = str(cell.value)
    if column in lists:
        items = [Node(item.strip(), cell.file, cell.line) for item in _ITEM_SEPARATOR.split(text) if item.strip()]
        return Node(items, cell.file, cell.line)
    if column.startswith("should_"):
        return Node(_FLAGS.get(text.lower(), text), cell.file, cell.line)
    return cell
