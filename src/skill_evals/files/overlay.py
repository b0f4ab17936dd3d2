"""A tree with some of its files changed in memory."""

from collections.abc import Mapping

from skill_evals.domain import limits
from skill_evals.domain.errors import bad_input
from skill_evals.domain.suite import BundledFile
from skill_evals.files.tree import FileTree, Kind


class OverlayTree:
    """`changed` holds files by their real paths, and None for one that is taken away."""

    def __init__(self, under: FileTree, changed: Mapping[str, BundledFile | None]) -> None:
        self.name = under.name
        self._under = under
        self._present = {path: file for path, file in changed.items() if file}
        self._gone = changed.keys() - self._present.keys()

    def kind(self, path: str) -> Kind | None:
        real = self.resolve(path)
        if real in self._gone:
            return None
        if real in self._present:
            return "file"
        return "folder" if self._names_put_in(real) else self._under.kind(path)

    def names(self, folder: str) -> list[str]:
        return sorted({*self._under.names(folder), *self._names_put_in(self.resolve(folder))})

    def _names_put_in(self, folder: str) -> set[str]:
        prefix = f"{folder}/".lstrip("/")
        return {path.removeprefix(prefix).partition("/")[0] for path in self._present if path.startswith(prefix)}

    def files(self) -> tuple[str, ...]:
        return tuple(sorted({*self._under.files(), *self._present} - self._gone))

    def resolve(self, path: str) -> str:
        return self._under.resolve(path)

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        if self.resolve(path) in self._gone:
            raise bad_input(path, 0, "there is no such file", "check the path")
        file = self._present.get(self.resolve(path))
        return file.read() if file else self._under.read(path, limit)

    def size(self, path: str) -> int:
        file = self._present.get(self.resolve(path))
        return len(file.read()) if file else self._under.size(path)

    def is_executable(self, path: str) -> bool:
        file = self._present.get(self.resolve(path))
        return file.executable if file else self._under.is_executable(path)

    def is_ignored(self, path: str) -> bool:
        return self._under.is_ignored(path)

    def last_change(self, path: str) -> str:
        return self._under.last_change(path)
