"""JSON text to nodes."""

import json
import re

from skill_evals.core import limits
from skill_evals.core.text import normalize
from skill_evals.files.nodes import Node, put_entry, too_deep, too_many


class JsonReader:
    """The standard decoder reads each scalar; this walks the containers to keep lines and see duplicates."""

    _SPACE = re.compile(r"\s*")
    _DECODER = json.JSONDecoder(strict=False, parse_int=str, parse_float=str, parse_constant=str)

    def __init__(self, text: str, file: str) -> None:
        self._text, self._file = text, file
        self._position = self._nodes = 0
        self._line = 1

    def document(self) -> Node:
        root = self._node(0)
        if self._peek():
            raise self._unexpected("Extra data")
        return root

    def _move(self, position: int) -> None:
        self._line += self._text.count("\n", self._position, position)
        self._position = position

    def _peek(self) -> str:
        if space := self._SPACE.match(self._text, self._position):
            self._move(space.end())
        return self._text[self._position : self._position + 1]

    def _take(self, sign: str) -> bool:
        found = self._peek() == sign
        self._position += found
        return found

    def _unexpected(self, message: str) -> json.JSONDecodeError:
        return json.JSONDecodeError(message, self._text, self._position)

    def _more(self, closing: str, started: bool) -> bool:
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
            items: list[Node] = []
            while self._more("]", bool(items)):
                items.append(self._node(depth + 1))
            return Node(items, self._file, line)
        if self._take("{"):
            entries: dict[str, Node] = {}
            while self._more("}", bool(entries)):
                key = self._node(depth + 1)
                if not self._take(":"):
                    raise self._unexpected("Expecting ':'")
                put_entry(entries, key, self._node(depth + 1))
            return Node(entries, self._file, line)
        value, end = self._DECODER.raw_decode(self._text, self._position)
        typed = normalize(value) if first == '"' else self._text[self._position : end]
        self._move(end)
        return Node(typed, self._file, line, plain=first != '"')
