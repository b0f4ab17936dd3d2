"""How paths from a repository's root relate to each other. Nothing here reads a file."""

from collections.abc import Iterable, Iterator


def folders_above(path: str) -> Iterator[str]:
    """The folders that hold a path, from its own up to the root, which is the empty path."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def is_within(path: str, folder: str) -> bool:
    """Whether the path is the folder or lies below it. The root does not count as a folder of other paths."""
    return f"{path}/".startswith(f"{folder}/")


def is_taken(path: str, files: Iterable[str]) -> bool:
    """Whether one of the files lies at the path, above it or below it."""
    return any(is_within(path, file) or is_within(file, path) for file in files)
