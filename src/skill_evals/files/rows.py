"""CSV and JSON Lines as a list of nodes, one for each row."""

import csv
import io
import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Literal

from skill_evals.domain import limits
from skill_evals.domain.errors import bad_input
from skill_evals.domain.text import quoted
from skill_evals.files.documents import refuse_conflict
from skill_evals.files.json_reader import JsonReader
from skill_evals.files.nodes import Node, canonical, put_entry

CellKind = Literal["text", "flag", "list", "lines"]

_DELIMITERS = ",;\t|"
# A title and blank rows may stand above the header.
_HEADER_LINES = 20
# A spreadsheet saves a truth value in the language of its user.
_TRUE = "1 1.0 y wahr vrai verdadero verdadeiro vero waar sant sand sann tosi prawda pravda igaz doğru истина істина"
_FALSE = "0 0.0 n falsch faux falso onwaar falskt falsk usann epätosi fałsz nepravda hamis yanliş ложь хибність"
_FLAGS = dict.fromkeys(_TRUE.split(), "true") | dict.fromkeys(_FALSE.split(), "false")


@dataclass(frozen=True)
class Columns:
    """How to read the columns of a CSV file.

    Attributes:
        header_has: The header is the first row with one of these columns.
        read_as: What the cells of a column hold. `lines` are split at line breaks, and a `list` at `|` too.
    """

    header_has: tuple[str, ...]
    read_as: Callable[[str], CellKind]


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
def parse_csv(text: str, file: str, known: Columns) -> Node:
    """A list with a map for each row. Without a header, the list is empty."""
    refuse_conflict(text, file)
    lines = text.split("\n")
    for index, written in enumerate(lines[:_HEADER_LINES]):
        for delimiter in _DELIMITERS:
            columns = [canonical(cell.strip(' "')) for cell in written.split(delimiter)]
            if len(columns) > 1 and set(columns) & set(known.header_has):
                rows = _rows("\n".join(lines[index + 1 :]), file, delimiter, index + 2)
                return Node([_row(cells, columns, known) for cells in rows if not _is_header(cells, columns)], file, 1)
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


def _row(cells: list[Node], columns: list[str], known: Columns) -> Node:
    file, line = cells[0].file, cells[0].line
    for extra in cells[len(columns) :]:
        if extra.value:
            message = f"the row has more cells than the header, from {quoted(str(extra.value))} on"
            raise extra.error(message, "put double quotes around a cell that holds the separator")
    entries: dict[str, Node] = {}
    for column, cell in zip(columns, cells, strict=False):
        if column:
            put_entry(entries, Node(column, file, line), _typed(cell, known.read_as(column)))
    return Node(entries, file, line)


def _typed(cell: Node, kind: CellKind) -> Node:
    text = str(cell.value)
    if kind == "text":
        return cell
    if kind == "flag":
        return Node(_FLAGS.get(text.lower(), text), cell.file, cell.line)
    items = re.split(r"[|\n]", text) if kind == "list" else text.split("\n")
    return Node([Node(item.strip(), cell.file, cell.line) for item in items if item.strip()], cell.file, cell.line)
