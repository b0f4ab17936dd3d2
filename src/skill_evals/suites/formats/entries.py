"""Lenient access to the maps of a file whose author chose the keys."""

from collections.abc import Collection
from functools import lru_cache

from skill_evals.core.errors import Problems
from skill_evals.core.text import closest, quoted
from skill_evals.files.nodes import Node, canonical

_standard_spelling = lru_cache(maxsize=4096)(canonical)


def entries(node: Node) -> dict[str, Node]:
    """The entries of a map, with `shouldTrigger` as `should_trigger`. Any other node has none."""
    if not isinstance(node.value, dict):
        return {}
    respelt = {_standard_spelling(key): value for key, value in node.value.items() if key not in ("", " ")}
    return respelt | {key: value for key, value in node.value.items() if key in respelt}


def present(node: Node) -> dict[str, Node]:
    """The entries of a map that are not empty."""
    return {key: value for key, value in entries(node).items() if value.value and not value.is_null}


def first(keys: dict[str, Node], *names: str) -> Node | None:
    return next((keys[name] for name in names if name in keys), None)


def listed(keys: dict[str, Node], *names: str) -> list[Node]:
    """The items under all of these keys, each of which may hold one or a list."""
    return [item for name in names if name in keys for item in keys[name].one_or_many()]


def warn_of_typos(node: Node, known: Collection[str], problems: Problems) -> set[str]:
    """Warn of each key that stands in for a missing one, and return those keys."""
    keys = present(node)
    typos = set()
    for key in sorted(keys.keys() - set(known)):
        if near := _meant(key, tuple(name for name in known if name not in keys)):
            message = f"the key {quoted(key)} is not read"
            problems.warn(node.file, keys[key].key_line, message, f"did you mean `{near}`?")
            typos.add(key)
    return typos


@lru_cache(maxsize=1024)
def _meant(key: str, missing: tuple[str, ...]) -> str | None:
    return closest(key, missing, cutoff=0.88)


def holds_sentences(node: Node) -> bool:
    """Whether there is a text of three words or more in a node, at any depth."""
    if isinstance(node.value, str):
        return len(node.value.split(maxsplit=2)) > 2
    inner = node.value.values() if isinstance(node.value, dict) else node.value
    return any(map(holds_sentences, inner))
