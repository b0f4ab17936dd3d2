"""Lenient access to the maps of a file whose author chose the keys."""

from collections.abc import Collection
from functools import lru_cache

from skill_evals.domain.text import closest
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


def misspelt(node: Node, known: Collection[str]) -> dict[str, str]:
    """Each key that stands in for a missing one, with the key that is meant."""
    keys = present(node)
    missing = tuple(name for name in known if name not in keys)
    return {key: meant for key in keys if key not in known and (meant := _meant(key, missing))}


@lru_cache(maxsize=1024)
def _meant(key: str, missing: tuple[str, ...]) -> str | None:
    return closest(key, missing, cutoff=0.88)


def holds_sentences(node: Node) -> bool:
    """Whether there is a text of three words or more in a node, at any depth."""
    if isinstance(node.value, str):
        return len(node.value.split(maxsplit=2)) > 2
    inner = node.value.values() if isinstance(node.value, dict) else node.value
    return any(map(holds_sentences, inner))
