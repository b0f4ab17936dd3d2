"""A parsed YAML or JSON value that knows its line. Scalars stay the text that was typed."""

import math
import re
from collections.abc import Collection
from dataclasses import dataclass

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, Problems, bad_input
from skill_evals.domain.patterns import compile_pattern
from skill_evals.domain.text import closest, quoted, suggest

_NULLS = ("", "~", "null", "Null", "NULL")
_BOOLEANS = {"true": True, "yes": True, "on": True, "false": False, "no": False, "off": False}
_DROPPED_FIX = "put the text in quotes, or a space after a comment's `#`"
_NUMBER = re.compile(r"-?(0|[1-9][0-9]{0,17})(?P<fraction>\.[0-9]+)?(?P<exponent>[eE][-+]?[0-9]{1,2})?")


def canonical(word: str) -> str:
    """The standard spelling of a key: `Not-Contains`, `not contains` and `notContains` are all `not_contains`."""
    if word.islower() and word.isidentifier():
        return word
    return re.sub(r"[-\s]+|(?<=[a-z])(?=[A-Z])", "_", word.strip()).lower()


def parse_boolean(text: str) -> bool | None:
    """What a word such as `yes` or `off` means, or None for any other text."""
    return _BOOLEANS.get(text.strip().lower())


@dataclass(frozen=True, slots=True)
class Node:
    """A scalar, list or map of a file, with its line.

    `plain` marks a scalar written without quotes, and `key_line` is the line of its key in a map.
    `dropped` is a comment right after it that reads like more of it, as in `closes #12`.
    """

    value: "str | list[Node] | dict[str, Node]"
    file: str
    line: int
    plain: bool = False
    key_line: int = 0
    dropped: str = ""

    def error(self, message: str, fix: str) -> InputError:
        return bad_input(self.file, self.line, message, fix)

    @property
    def is_null(self) -> bool:
        return self.plain and self.value in _NULLS

    def text(self, what: str) -> str:
        if not isinstance(self.value, str):
            shape = "a list" if isinstance(self.value, list) else "a map"
            raise self.error(f"{what} must be text, not {shape}", "put the text in single quotes")
        return self.value

    def filled_text(self, what: str) -> str:
        if not self.text(what).strip():
            raise self.error(f"{what} is empty", "write a value; quote it if it begins with `#`")
        return self.text(what)

    def require_whole(self) -> None:
        """Raise InputError if YAML took the end of this value for a comment."""
        if self.dropped:
            raise self.error(self._dropped_message, _DROPPED_FIX)

    def check_whole(self, problems: Problems, *, only_warn: bool = False) -> None:
        """Report the end of this value if YAML took it for a comment."""
        if not self.dropped:
            return
        # No comment begins with a number.
        if self.dropped[1].isdigit() and not only_warn:
            problems.error(self.file, self.line, self._dropped_message, _DROPPED_FIX)
        else:
            problems.warn(self.file, self.line, self._dropped_message, _DROPPED_FIX)

    @property
    def _dropped_message(self) -> str:
        return f"YAML drops the text from ` #` on, as a comment: {quoted(self.dropped, 40)}"

    def check_pattern(self, pattern: str) -> None:
        try:
            compile_pattern(pattern)
        except ValueError as error:
            message = f"the pattern {quoted(pattern)} is not a valid regular expression: {error}"
            raise self.error(message, "correct it; a literal `(`, `[` or `*` needs a backslash") from None

    def boolean(self, what: str) -> bool:
        value = parse_boolean(self.text(what))
        if value is None:
            raise self.error(f"{what} is {quoted(self.text(what))}", "write `true` or `false`")
        return value

    def count(self, what: str) -> int:
        match = re.fullmatch(r"\s*([0-9]{1,12})(\.0+)?\s*", self.text(what))
        if not match:
            raise self.error(f"{what} is {quoted(self.text(what))}", "write a whole number, such as 72")
        return int(match[1])

    def items(self, what: str) -> "list[Node]":
        if self.is_null:
            return []
        if not isinstance(self.value, list):
            raise self.error(f"{what} must be a list", "begin each item with `- `")
        return self.value

    def one_or_many(self) -> "list[Node]":
        """The items of a list, or else this node alone."""
        return self.value if isinstance(self.value, list) else [self]

    def mapping(self, what: str) -> "dict[str, Node]":
        if self.is_null:
            return {}
        if not isinstance(self.value, dict):
            raise self.error(f"{what} must be a map of keys to values", "write each as `key: value`")
        return self.value

    def fields(
        self, what: str, known: Collection[str], problems: Problems, *, settings: Collection[str] = ()
    ) -> "dict[str, Node]":
        """The known keys in their canonical spelling. Every other one is reported.

        `settings` says which known keys are settings, so that the problem of a misspelt one can name it.
        """
        found: dict[str, Node] = {}
        for written, node in self.mapping(what).items():
            key = canonical(written)
            if key not in known:
                message = f"unknown key {quoted(written)} in {what}"
                meant = closest(key, known) or ""
                setting = meant if meant in settings else ""
                problems.error(self.file, node.key_line, message, suggest(key, known), setting=setting)
            elif key in found:
                problems.error(self.file, node.key_line, f"duplicate key `{key}` in {what}", "keep one of them")
            else:
                found[key] = node
        return found

    def require_keys(self, what: str, fields: Collection[str], required: Collection[str]) -> None:
        """Raise InputError unless the `fields` of this map hold each required key."""
        if missing := [f"`{key}`" for key in required if key not in fields]:
            raise self.error(f"{what} has no {' and no '.join(missing)}", f"add {' and '.join(missing)}")

    def data(self) -> object:
        """Plain Python values, typed as JSON would type them."""
        if isinstance(self.value, dict):
            return {key: node.data() for key, node in self.value.items()}
        if isinstance(self.value, list):
            return [node.data() for node in self.value]
        if self.is_null:
            return None
        if self.plain:
            return _plain_value(self.value)
        return self.value


def _plain_value(text: str) -> bool | int | float | str:
    if text.lower() in ("true", "false"):
        return text.lower() == "true"
    number = _NUMBER.fullmatch(text)
    if not number or not math.isfinite(float(text)):
        return text
    if number["fraction"] or number["exponent"]:
        return float(text)
    return int(text)


def text_of(node: Node | None) -> str:
    """A node's text, or "" if it is missing or is not text. This is for files that are not ours to refuse."""
    if node is None or node.is_null or not isinstance(node.value, str):
        return ""
    return node.value.strip()


def entries_of(node: Node | None) -> dict[str, Node]:
    """A node's entries as they are written, or none if it is missing or is not a map."""
    if node is None or not isinstance(node.value, dict):
        return {}
    return node.value


def too_deep(file: str, line: int) -> InputError:
    return bad_input(file, line, f"nesting is deeper than the limit of {limits.NESTING} levels", "flatten it")


def too_many(file: str, line: int) -> InputError:
    message = (
        f"the file is past the limit of {limits.YAML_NODES:,} values or "
        f"{limits.YAML_CHARACTERS // limits.MIB} MiB of text, with its aliases expanded"
    )
    return bad_input(file, line, message, "split the file, or use fewer aliases")


def put_entry(entries: dict[str, Node], key: Node, value: Node) -> None:
    """Add an entry to a map that is being read. Raises InputError for a duplicate key."""
    name = key.text("a key")
    if name in entries:
        message = f"duplicate key {quoted(name)}, first used on line {entries[name].key_line}"
        raise key.error(message, "keep one of them; if this starts a new item, put `- ` before it")
    entries[name] = Node(value.value, value.file, value.line, value.plain, key.line, value.dropped)
