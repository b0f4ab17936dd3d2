"""A read-only view of a repository, on disk or at a commit."""

from collections.abc import Hashable, Iterable, Iterator
from typing import Literal, Protocol

from skill_evals.domain import limits

Kind = Literal["file", "folder"]


class FileTree(Hashable, Protocol):
    """Paths are relative to the root, with `/`. Links are followed, but never out of the tree."""

    @property
    def name(self) -> str: ...

    def kind(self, path: str) -> Kind | None: ...

    def names(self, folder: str) -> list[str]:
        """The sorted entries of a folder, or none if it is missing."""

    def files(self) -> tuple[str, ...]:
        """Every path that git lists, sorted: what is tracked, and what is neither tracked nor ignored.

        Links and submodules are listed and not entered. A tracked file may be gone from the disk, so ask `kind`.
        """

    def resolve(self, path: str) -> str:
        """The path with every link followed."""

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes: ...

    def size(self, path: str) -> int:
        """The bytes of a file."""

    def is_executable(self, path: str) -> bool: ...

    def is_ignored(self, path: str) -> bool: ...

    def last_change(self, path: str) -> str:
        """The ISO time of the last commit that touched the path, or "" if there is none."""


def join(*parts: str) -> str:
    return "/".join(filter(None, parts))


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
