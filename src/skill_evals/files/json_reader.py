"""JSON text to nodes."""

import json
import re

from skill_evals.domain import limits
from skill_evals.domain.text import normalize
from skill_evals.files.nodes import Node, put_entry, too_deep, too_many


class JsonReader:
    """Reads a JSON text into nodes.

    The standard decoder reads each scalar. This walks the containers, to keep lines and to see duplicate keys.
    """

    _SPACE = re.compile(r"\s*")
    _DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=str)

    def __init__(self, text: str, file: str, first_line: int = 1) -> None:
        self._text, self._file = text, file
        self._position = self._nodes = 0
        self._line = first_line

    def document(self) -> Node:
        root = self._node(0)
        if self._peek():
            raise self._unexpected("Extra data")
        return root

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _peek(self) -> str:
        sign = self._text[self._position : self._position + 1]
        if not sign.isspace():
            return sign
        if space := self._SPACE.match(self._text, self._position):
            self._move(space.end())
        return self._text[self._position : self._position + 1]

    def _take(self, sign: str) -> bool:
        if self._peek() != sign:
            return False
        self._position += 1
        return True

    def _unexpected(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._text, self._position)

    def _more(self, closing: str, *, started: bool) -> bool:
        """Whether the container has another item. A comma before the closing bracket is allowed."""
        if self._take(closing):
            return False
        if started and not self._take(","):
            raise self._unexpected(f"Expecting ',' or '{closing}'")
        return not self._take(closing)

    def _node(self, depth: int) -> Node:
        first, line = self._peek(), self._line
        self._nodes += 1
        if depth > limits.NESTING:
            raise too_deep(self._file, line)
        if self._nodes > limits.YAML_NODES:
            raise too_many(self._file, line)
        if self._take("["):
            return Node(self._items(depth + 1), self._file, line)
        if self._take("{"):
            return Node(self._entries(depth + 1), self._file, line)
        value, end = self._DECODER.raw_decode(self._text, self._position)
        as_typed = self._text[self._position : end]
        self._move(end)
        if first == '"':
            return Node(normalize(value), self._file, line)
        return Node(as_typed, self._file, line, plain=True)

    def _items(self, depth: int) -> list[Node]:
        items: list[Node] = []
        while self._more("]", started=bool(items)):
            items.append(self._node(depth))
        return items

    def _entries(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        while self._more("}", started=bool(entries)):
            key = self._node(depth)
            if not self._take(":"):
                raise self._unexpected("Expecting ':'")
            put_entry(entries, key, self._node(depth))
        return entries
