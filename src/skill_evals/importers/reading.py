"""Reads the keys of another tool's suite, so that whatever is not understood is named."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace

from skill_evals.domain.errors import InputError, bad_input
from skill_evals.domain.text import closest, quoted
from skill_evals.files.nodes import Node
from skill_evals.importers.cases import ImportedCase

SIMULATED_USER = "a model that plays the user"
_LIMITS = ("max_tokens", "max_turns", "max_iterations", "max_duration_ms", "max_response_time_ms")
_OTHER_TOOL = "keep running it with its own tool, and accept it here with `skill-evals run --accept`"


def unsupported(node: Node, what: str) -> InputError:
    """The error for something that is right in its own format, and that we cannot run."""
    return node.error(f"{what} is not supported", _OTHER_TOOL)


def entries(node: Node | None, what: str) -> dict[str, Node]:
    """The entries of a map that hold something. A missing map has none."""
    if node is None:
        return {}
    return {key: value for key, value in node.mapping(what).items() if value.value and not value.is_null}


def items(node: Node | None) -> list[Node]:
    """The items of a list. A single value is a list of one, and a missing one is empty."""
    if node is None or node.is_null:
        return []
    return node.one_or_many()


class Keys:
    """A map of another tool's file, which notes the keys that its reader asks for, so that the others can be named.

    `harmless` are the keys that change nothing here, such as the tool's own model, weights and time limits.
    """

    def __init__(self, node: Node, what: str, harmless: Iterable[str] = ()) -> None:
        self.node = node
        self.what = what
        self._entries = {} if node.is_null else entries(node, what)
        self._known = set(harmless)
        self._parts: list[Keys] = []

    def get(self, key: str) -> Node | None:
        self._known.add(key)
        return self._entries.get(key)

    def require(self, key: str) -> Node:
        if node := self.get(key):
            return node
        raise self.node.error(f"{self.what} has no `{key}`", f"add `{key}`")

    def text(self, key: str) -> str:
        """The text under a key, which is empty if the key is missing."""
        node = self.get(key)
        return node.text(f"`{key}`").strip() if node else ""

    def flag(self, key: str, *, default: bool = False) -> bool:
        node = self.get(key)
        return node.boolean(f"`{key}`") if node else default

    def items(self, key: str) -> list[Node]:
        return items(self.get(key))

    def allow(self, *harmless: str) -> None:
        self._known.update(harmless)

    def part(self, key: str, harmless: Iterable[str] = ()) -> "Keys":
        """The map under a key, which may be missing. Its unread keys count as this map's."""
        return self.within(self.get(key) or replace(self.node, value={}), f"`{key}`", harmless)

    def parts(self, key: str, harmless: Collection[str] = ()) -> list["Keys"]:
        """Like `part`, for a list of maps."""
        return [self.within(item, f"an entry of `{key}`", harmless) for item in self.items(key)]

    def within(self, node: Node, what: str, harmless: Iterable[str] = ()) -> "Keys":
        """Like `part`, for any map that belongs to this one."""
        self._parts.append(Keys(node, what, harmless))
        return self._parts[-1]

    def refuse(self, needs: Mapping[str, str]) -> None:
        """Raise InputError if a key is there without which the case would be another case."""
        for key, need in needs.items():
            if key in self._entries:
                raise needs_more(self._entries[key], f"`{key}`", need)

    def unread(self) -> Iterator[tuple[str, InputError]]:
        """Each key that nothing has asked for, here or in a part, with its error."""
        for key, node in self._entries.items():
            if key not in self._known:
                yield key, _unread(key, node, self._known)
        for part in self._parts:
            yield from part.unread()

    def refuse_unread(self) -> None:
        """Raise InputError for the first unread key."""
        for _key, error in self.unread():
            raise error

    def add_unread(self, case: ImportedCase) -> None:
        """Add each unread key as a check that is not evaluated. Call it last, on the keys of a case."""
        for key, error in self.unread():
            case.add_unread(key, error)

    def add_limits(self, case: ImportedCase) -> None:
        """Add each limit on tokens, turns or duration as not evaluated, since it was measured on another agent."""
        for key in _LIMITS:
            if node := self.get(key):
                case.add_unread(key, unsupported(node, f"the limit `{key}`"))


@contextmanager
def all_keys(case: ImportedCase, node: Node, what: str, harmless: Iterable[str] = ()) -> Iterator[Keys]:
    """Read a grader inside `case.check(node)`. An unread key may change its meaning, so it takes back its checks."""
    keys = Keys(node, what, harmless)
    start = len(case.assertions)
    yield keys
    for _key, error in keys.unread():
        del case.assertions[start:]
        raise error


def required(node: Node, key: str, what: str) -> Node:
    """An entry of a map that its format demands."""
    keys = entries(node, what)
    if key not in keys:
        raise node.error(f"{what} has no `{key}`", f"add `{key}`")
    return keys[key]


def unknown_type(node: Node, kind: str, known: Collection[str]) -> InputError:
    """The error for a grader whose type we cannot run, which may only be misspelt."""
    error = unsupported(node, f"a grader of type {quoted(kind)}")
    if near := closest(kind, known, cutoff=0.9):
        return node.error(error.problems[0].message, f"did you mean `{near}`?")
    return error


def needs_more(node: Node, what: str, need: str) -> InputError:
    return node.error(f"it needs {need}, for {what}", _OTHER_TOOL)


def _unread(key: str, node: Node, known: Collection[str]) -> InputError:
    fix = "check its spelling, or accept it with `skill-evals run --accept`"
    if near := closest(key.lower(), known, cutoff=0.8):
        fix = f"did you mean `{near}`?"
    return bad_input(node.file, node.key_line or node.line, f"the key {quoted(key)} is not read", fix)


def add_unread_keys(case: ImportedCase, keys: Mapping[str, Node], known: Collection[str]) -> None:
    """Add each other key as a check that is not evaluated."""
    for key, node in keys.items():
        if key not in known:
            case.add_unread(key, _unread(key, node, known))
