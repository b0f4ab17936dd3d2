"""The files that the shell's command lines read and write."""

import posixpath
from collections.abc import Callable
from dataclasses import dataclass, field

from skill_evals.agents.shell.syntax import ShellError
from skill_evals.domain import limits

# The workspace's path as the shell shows it, which is the same in every trial.
ROOT = "/workspace"
_NOWHERE = "/dev/null"


@dataclass
class Files:
    """The workspace, through the agent's own tools, and files outside it, which exist only in memory.

    The callables take paths within the workspace, and `read` and `write` raise ValueError with the cause.
    """

    paths: Callable[[], list[str]]
    read: Callable[[str], str]
    write: Callable[[str, str], object]
    _outside: dict[str, str] = field(default_factory=dict)

    def text(self, path: str) -> str:
        if path.startswith(f"{ROOT}/"):
            return self.read(posixpath.relpath(path, ROOT))
        if path == _NOWHERE:
            return ""
        if path not in self._outside:
            raise ValueError("there is no such file")
        return self._outside[path]

    def put(self, path: str, text: str) -> None:
        if path.startswith(f"{ROOT}/"):
            self.write(posixpath.relpath(path, ROOT), text)
        elif path != _NOWHERE:
            if len(text) + sum(map(len, self._outside.values())) > limits.FILE_BYTES:
                raise ShellError("there is no space left")
            self._outside[path] = text

    def is_file(self, path: str) -> bool:
        return path in self._all()

    def names_in(self, folder: str) -> list[str]:
        prefix = folder.rstrip("/") + "/"
        inside = [path.removeprefix(prefix) for path in self._all() if path.startswith(prefix)]
        return sorted({path.partition("/")[0] for path in inside})

    def _all(self) -> list[str]:
        return [*(f"{ROOT}/{path}" for path in self.paths()), *self._outside]
