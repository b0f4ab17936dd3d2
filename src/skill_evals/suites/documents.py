"""YAML and JSON text to nodes, with messages that name the cause of a mistake."""

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import yaml

from skill_evals.core import limits
from skill_evals.core.errors import InputError, bad_input
from skill_evals.core.text import normalize, quoted
from skill_evals.core.tree import FileTree
from skill_evals.suites.encoding import decode_text
from skill_evals.suites.nodes import Node

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_CONFLICT = re.compile(r"^(<{7}|>{7})( |$)", re.MULTILINE)
# What YAML makes of regular-expression escapes such as "\b" inside double quotes.
_ESCAPES = {"\b": "b", "\a": "a", "\f": "f", "\v": "v", "\0": "0", "\x85": "N", "\u2028": "L", "\u2029": "P"}
_ESCAPED = re.compile(f"[{''.join(_ESCAPES)}]")
_QUOTES_FIX = "use single quotes, in which a backslash is just a backslash"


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
    if file.endswith(".json") and text.lstrip().startswith(("{", "[", "//")):
        try:
            return _JsonReader(text, file).document()
        except json.JSONDecodeError as error:
            try:
                # Trailing commas, single quotes and bare keys are all YAML.
                return parse_yaml(text, file)
            except InputError:
                fix = "check the commas, quotes, backslashes and brackets, and remove any comment"
                raise bad_input(file, error.lineno, f"invalid JSON: {error.msg}", fix) from None
    root = parse_yaml(text, file)
    _refuse_lost_numbers(text, root)
    return root


def _refuse_lost_numbers(text: str, root: Node) -> None:
    """In `prompt: closes #12`, YAML takes the number for a comment, and nothing would show it."""
    lines = text.split("\n") if re.search(r" #\d", text) else []
    pending = [root] if lines else []
    while pending:
        node = pending.pop()
        if not isinstance(node.value, str):
            pending += node.value.values() if isinstance(node.value, dict) else node.value
        elif (
            node.plain
            and node.value
            and re.search(re.escape(node.value) + r" #\d", "".join(lines[node.line - 1 : node.line]))
        ):
            raise node.error("YAML drops the text from ` #` on, as a comment", "put the text in quotes")


def _refuse_pasted_diff(text: str, file: str) -> None:
    if not text.startswith("+") and "\n+" not in text:
        return
    lines = text.split("\n")
    added = [number for number, line in enumerate(lines, 1) if line.startswith("+")]
    if 2 * len(added) > sum(1 for line in lines if line.strip()):
        raise _pasted_diff(file, added[0])


def _pasted_diff(file: str, line: int) -> InputError:
    return bad_input(file, line, "this text was pasted from a diff", "remove the `+` before each line")


def _too_deep(file: str, line: int) -> InputError:
    return bad_input(file, line, f"nesting is deeper than the limit of {limits.NESTING} levels", "flatten it")


def _too_many(file: str, line: int) -> InputError:
    message = (
        f"the file is past the limit of {limits.YAML_NODES:,} values or "
        f"{limits.YAML_CHARACTERS // limits.MIB} MiB of text, with its aliases expanded"
    )
    return bad_input(file, line, message, "split the file, or use fewer aliases")


def _put(entries: dict[str, Node], key: Node, value: Node) -> None:
    name = key.text("a key")
    if name in entries:
        message = f"duplicate key {quoted(name)}, first used on line {entries[name].key_line}"
        raise key.error(message, "keep one of them; if this starts a new item, put `- ` before it")
    entries[name] = Node(value.value, value.file, value.line, value.plain, key.line)


def parse_yaml(text: str, file: str, first_line: int = 1) -> Node:
    loader = _LOADER(text)
    try:
        return _YamlReader(loader, file, first_line).document()
    except yaml.YAMLError as error:
        raise _explain(error, text, file, first_line) from None
    except UnicodeError:
        raise bad_input(file, first_line, "an escape or tag is not valid Unicode", _QUOTES_FIX) from None
    finally:
        loader.dispose()


@dataclass(frozen=True)
class _Anchor:
    node: Node
    nodes: int
    characters: int
    height: int


class _YamlReader:
    """Builds nodes from parser events, counting what aliases would expand to instead of expanding them."""

    def __init__(self, loader: Any, file: str, first_line: int) -> None:
        self._next = loader.get_event
        self._file = file
        self._first_line = first_line
        self._anchors: dict[str, _Anchor] = {}
        self._nodes = self._characters = self._deepest = 0

    def document(self) -> Node:
        root = Node("", self._file, self._first_line, plain=True)
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if isinstance(event, yaml.NodeEvent) and not (node := self._node(event, 0)).is_null:
                if not root.is_null:
                    raise node.error("a second YAML document starts here", "remove the `---` line above it")
                root = node
        return root

    def _node(self, event: Any, depth: int) -> Node:
        line = event.start_mark.line + self._first_line
        kind = type(event)
        if kind is yaml.AliasEvent:
            return self._alias(event.anchor, line, depth)
        if depth > limits.NESTING:
            raise _too_deep(self._file, line)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            message = f"YAML reads {quoted(event.tag)} as a tag"
            raise bad_input(self._file, line, message, "put the text in single quotes")
        nodes, characters, deepest = self._nodes, self._characters, self._deepest
        self._nodes, self._deepest = nodes + 1, depth
        if nodes > limits.YAML_NODES:
            raise _too_many(self._file, line)
        if kind is yaml.ScalarEvent:
            node = self._scalar(event, line)
        elif kind is yaml.SequenceStartEvent:
            items = []
            while type(item := self._next()) is not yaml.SequenceEndEvent:
                items.append(self._node(item, depth + 1))
            node = Node(items, self._file, line)
        else:
            node = Node(self._entries(depth + 1), self._file, line)
        if event.anchor:
            size = (self._nodes - nodes, self._characters - characters, self._deepest - depth)
            self._anchors[event.anchor] = _Anchor(node, *size)
        if deepest > self._deepest:
            self._deepest = deepest
        return node

    def _scalar(self, event: Any, line: int) -> Node:
        text = event.value
        self._characters += len(text)
        if event.style != '"':
            return Node(text, self._file, line, not event.style)
        if escaped := _ESCAPED.search(text):
            message = f'"\\{_ESCAPES[escaped[0]]}" inside double quotes becomes a control character'
            raise bad_input(self._file, line, message, _QUOTES_FIX)
        return Node(text if text.isascii() else normalize(text), self._file, line)

    def _entries(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key, value = self._node(event, depth), self._node(self._next(), depth)
            if key.plain and key.text("a key").startswith("+ "):
                raise _pasted_diff(self._file, key.line)
            if key.plain and key.value == "<<":
                for source in value.value if isinstance(value.value, list) else [value]:
                    merged = source.mapping("the value of `<<`") | merged
            else:
                _put(entries, key, value)
        return merged | entries if merged else entries

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if not (anchor := self._anchors.get(name)):
            message = f"YAML reads *{name} as an alias, and no anchor before it has that name"
            raise bad_input(self._file, line, message, "put the text in single quotes, or define the anchor")
        self._nodes += anchor.nodes
        self._characters += anchor.characters
        self._deepest = max(self._deepest, depth + anchor.height)
        if self._nodes > limits.YAML_NODES or self._characters > limits.YAML_CHARACTERS:
            raise _too_many(self._file, line)
        if self._deepest > limits.NESTING:
            raise _too_deep(self._file, line)
        return anchor.node


def _explain(error: yaml.YAMLError, text: str, file: str, first_line: int) -> InputError:
    lines = text.split("\n")
    if isinstance(error, yaml.reader.ReaderError):
        index = next((i for i, line in enumerate(lines) if yaml.reader.Reader.NON_PRINTABLE.search(line)), 0)
        return bad_input(file, index + first_line, "the line holds a control character", "delete it")
    problem = str(getattr(error, "problem", None) or "it cannot be parsed")
    mark, context = getattr(error, "problem_mark", None), getattr(error, "context_mark", None)
    index = min(mark.line if mark else 0, len(lines) - 1)
    opened = min(context.line, index) if context else index
    for near in (index, opened, max(index - 1, 0)):
        if re.match(r" *\t", lines[near]):
            return bad_input(file, near + first_line, "the line is indented with a tab", "indent with spaces")
        if lines[near].startswith("+"):
            return _pasted_diff(file, near + first_line)
        if re.match(r"[ -]*(\w+:)?\xa0", lines[near]):
            message = "the line has a non-breaking space where YAML needs a plain one"
            return bad_input(file, near + first_line, message, "type the spaces again")
    if "nesting depth" in problem:
        return _too_deep(file, index + first_line)
    if "escape" in problem or "hex" in problem:
        escape = lines[index][max(mark.column - 1, 0) :] if mark else ""
        shown = found[0] if (found := re.search(r"\\.", escape)) else "\\"
        message = f'"{shown}" is not a valid escape inside double quotes'
        return bad_input(file, index + first_line, message, _QUOTES_FIX)
    if "mapping values are not allowed" in problem:
        fix = "quote text that holds `: `, and line the key up with its neighbours"
        return bad_input(file, index + first_line, "invalid YAML: a `: ` where no key can start", fix)
    if "end of stream" in problem or "expected ':'" in problem:
        index = opened
    fix = "check the indentation, and that quotes and brackets are closed"
    return bad_input(file, index + first_line, f"invalid YAML: {problem}", fix)


class _JsonReader:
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
            raise _too_deep(self._file, line)
        if self._nodes > limits.YAML_NODES:
            raise _too_many(self._file, line)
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
                _put(entries, key, self._node(depth + 1))
            return Node(entries, self._file, line)
        value, end = self._DECODER.raw_decode(self._text, self._position)
        typed = normalize(value) if first == '"' else self._text[self._position : end]
        self._move(end)
        return Node(typed, self._file, line, plain=first != '"')
