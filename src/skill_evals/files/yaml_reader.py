"""YAML text to nodes, with messages that name the cause of a mistake."""

import re
from dataclasses import dataclass
from typing import Any

import yaml

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, bad_input
from skill_evals.domain.text import normalize, quoted
from skill_evals.files.nodes import Node, put_entry, too_deep, too_many

_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
# What YAML makes of regular-expression escapes such as "\b" inside double quotes.
_ESCAPES = {"\b": "b", "\a": "a", "\f": "f", "\v": "v", "\0": "0", "\x85": "N", "\u2028": "L", "\u2029": "P"}
REFUSED_IN_QUOTES = re.compile(f"[{''.join(_ESCAPES)}]")
_GLUED_COMMENT = re.compile(r" {1,2}(#[^\s#].*)")
_QUOTES_FIX = "use single quotes, in which a backslash is just a backslash"


def pasted_diff(file: str, line: int) -> InputError:
    return bad_input(file, line, "this text was pasted from a diff", "remove the `+` before each line")


def parse_yaml(text: str, file: str, first_line: int = 1) -> Node:
    """The root node of a YAML text, which begins on `first_line` of its file."""
    loader = _LOADER(text)
    try:
        return _YamlReader(loader, text, file, first_line).document()
    except yaml.YAMLError as error:
        raise _explain(error, text, file, first_line) from None
    except UnicodeError:
        raise bad_input(file, first_line, "an escape or tag is not valid Unicode", _QUOTES_FIX) from None
    finally:
        loader.dispose()


@dataclass(frozen=True)
class _Anchor:
    """An anchored node, and the size that each alias of it would add."""

    node: Node
    nodes: int
    characters: int
    height: int


class _YamlReader:
    """Builds nodes from parser events, counting what aliases would expand to instead of expanding them."""

    def __init__(self, loader: Any, text: str, file: str, first_line: int) -> None:
        self._next = loader.get_event
        self._lines = text.split("\n") if _GLUED_COMMENT.search(text) else []
        self._file = file
        self._first_line = first_line
        self._anchors: dict[str, _Anchor] = {}
        self._nodes = self._characters = self._deepest = 0

    def document(self) -> Node:
        root = Node("", self._file, self._first_line, plain=True)
        while not isinstance(event := self._next(), yaml.StreamEndEvent):
            if not isinstance(event, yaml.NodeEvent):
                continue
            node = self._node(event, 0)
            if node.is_null:
                continue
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
            raise too_deep(self._file, line)
        if event.tag and not event.tag.startswith("tag:yaml.org,2002:"):
            message = f"YAML reads {quoted(event.tag)} as a tag"
            raise bad_input(self._file, line, message, "put the text in single quotes")
        if self._nodes > limits.YAML_NODES:
            raise too_many(self._file, line)
        nodes_before, characters_before, deepest_before = self._nodes, self._characters, self._deepest
        self._nodes += 1
        self._deepest = depth
        if kind is yaml.ScalarEvent:
            node = self._scalar(event, line)
        elif kind is yaml.SequenceStartEvent:
            node = Node(self._items(depth + 1), self._file, line)
        else:
            node = Node(self._entries(depth + 1), self._file, line)
        if event.anchor:
            self._anchors[event.anchor] = _Anchor(
                node,
                nodes=self._nodes - nodes_before,
                characters=self._characters - characters_before,
                height=self._deepest - depth,
            )
        self._deepest = max(self._deepest, deepest_before)
        return node

    def _scalar(self, event: Any, line: int) -> Node:
        text = event.value
        self._characters += len(text)
        if not event.style:
            return Node(text, self._file, line, plain=True, dropped=self._glued_comment(event))
        if event.style != '"':
            return Node(text, self._file, line)
        if escaped := REFUSED_IN_QUOTES.search(text):
            message = f'"\\{_ESCAPES[escaped[0]]}" inside double quotes becomes a control character'
            raise bad_input(self._file, line, message, _QUOTES_FIX)
        if not text.isascii():
            text = normalize(text)
        return Node(text, self._file, line)

    def _glued_comment(self, event: Any) -> str:
        """The comment right after a plain scalar, if it reads like more of the scalar."""
        end = event.end_mark
        if not event.value or end.line >= len(self._lines):
            return ""
        comment = _GLUED_COMMENT.match(self._lines[end.line], end.column)
        return comment[1] if comment else ""

    def _items(self, depth: int) -> list[Node]:
        items = []
        while type(event := self._next()) is not yaml.SequenceEndEvent:
            items.append(self._node(event, depth))
        return items

    def _entries(self, depth: int) -> dict[str, Node]:
        entries: dict[str, Node] = {}
        merged: dict[str, Node] = {}
        while type(event := self._next()) is not yaml.MappingEndEvent:
            key = self._node(event, depth)
            value = self._node(self._next(), depth)
            if key.plain and key.text("a key").startswith("+ "):
                raise pasted_diff(self._file, key.line)
            if key.plain and key.value == "<<":
                for source in value.one_or_many():
                    merged = source.mapping("the value of `<<`") | merged
            else:
                put_entry(entries, key, value)
        return merged | entries

    def _alias(self, name: str, line: int, depth: int) -> Node:
        if not (anchor := self._anchors.get(name)):
            message = f"YAML reads *{name} as an alias, and no anchor before it has that name"
            raise bad_input(self._file, line, message, "put the text in single quotes, or define the anchor")
        self._nodes += anchor.nodes
        self._characters += anchor.characters
        self._deepest = max(self._deepest, depth + anchor.height)
        if self._nodes > limits.YAML_NODES or self._characters > limits.YAML_CHARACTERS:
            raise too_many(self._file, line)
        if self._deepest > limits.NESTING:
            raise too_deep(self._file, line)
        return anchor.node


def _explain(error: yaml.YAMLError, text: str, file: str, first_line: int) -> InputError:
    """The parser's error as the mistake that most likely caused it."""
    lines = text.split("\n")
    if isinstance(error, yaml.reader.ReaderError):
        control = yaml.reader.Reader.NON_PRINTABLE.search(text)
        index = text.count("\n", 0, control.start()) if control else 0
        return bad_input(file, index + first_line, "the line holds a control character", "delete it")
    # The parser's errors have no codes, so its wording is all that tells them apart.
    problem = str(getattr(error, "problem", None) or "it cannot be parsed")
    mark = getattr(error, "problem_mark", None)
    context = getattr(error, "context_mark", None)
    index = min(mark.line, len(lines) - 1) if mark else 0
    opened = min(context.line, index) if context else index
    for near in (index, opened, max(index - 1, 0)):
        if mistake := _mistake_at_start(lines[near], file, near + first_line):
            return mistake
    if "nesting depth" in problem:
        return too_deep(file, index + first_line)
    if "escape" in problem or "hex" in problem:
        escape = lines[index][max(mark.column - 1, 0) :] if mark else ""
        found = re.search(r"\\.", escape)
        shown = found[0] if found else "\\"
        message = f'"{shown}" is not a valid escape inside double quotes'
        return bad_input(file, index + first_line, message, _QUOTES_FIX)
    if "mapping values are not allowed" in problem:
        fix = "quote text that holds `: `, and line the key up with its neighbours"
        return bad_input(file, index + first_line, "invalid YAML: a `: ` where no key can start", fix)
    if special := re.match(r"[ -]*(?:value|pattern|prompt|criterion): +([][*@`%&!|>{])", lines[index]):
        message = f"invalid YAML: an unquoted value cannot begin with {quoted(special[1])}"
        return bad_input(file, index + first_line, message, "put the text in single quotes")
    if "end of stream" in problem or "expected ':'" in problem:
        index = opened
    fix = "check the indentation, and that quotes and brackets are closed"
    return bad_input(file, index + first_line, f"invalid YAML: {problem}", fix)


def _mistake_at_start(text: str, file: str, line: int) -> InputError | None:
    """What pasting or an editor left at the start of a line, if anything."""
    if re.match(r" *\t", text):
        return bad_input(file, line, "the line is indented with a tab", "indent with spaces")
    if text.startswith("+"):
        return pasted_diff(file, line)
    if re.match(r"[ -]*(\w+:)?\xa0", text):
        message = "the line has a non-breaking space where YAML needs a plain one"
        return bad_input(file, line, message, "type the spaces again")
    return None
