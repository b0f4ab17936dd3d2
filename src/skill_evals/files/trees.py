"""The two file trees: a folder on disk and a git commit."""

import os
import stat
import subprocess
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Literal, NamedTuple

from skill_evals.domain import limits
from skill_evals.domain.errors import HaltError, InputError, bad_input
from skill_evals.files.git import Git, GitError
from skill_evals.files.tree import FileTree, Kind, join

_EntryKind = Literal["file", "folder", "link"]
_MAX_LINKS = 40
_LINK_MODE = "120000"
_EXECUTABLE_MODE = "100755"
_FOLDER_MODE = "040000"
_LITTER = {"__pycache__", ".DS_Store", "node_modules", ".skill-evals"}


class _Blob(NamedTuple):
    mode: str
    id: str


class _LinkedTree(ABC):
    """The base of both trees, which follows links the same way in each."""

    def __init__(self, name: str) -> None:
        self.name = name
        self._resolved = {"": ""}
        self._files: tuple[str, ...] | None = None

    @abstractmethod
    def _entries(self, folder: str) -> dict[str, _EntryKind]: ...

    @abstractmethod
    def _list_files(self) -> Iterable[str]: ...

    @abstractmethod
    def _link_target(self, path: str) -> str: ...

    @abstractmethod
    def _read(self, path: str, limit: int) -> bytes | None:
        """The file's bytes, or None when it is past the limit."""

    def _entry(self, path: str) -> _EntryKind | None:
        if not path:
            return "folder"
        folder, _, name = path.rpartition("/")
        return self._entries(folder).get(name)

    def resolve(self, path: str) -> str:
        if path not in self._resolved:
            self._resolved[path] = self._one_step(path) or self._follow(path)
        return self._resolved[path]

    def _one_step(self, path: str) -> str | None:
        """The real path of a plain entry in a folder that is resolved already, which most paths are."""
        folder, _, name = path.rpartition("/")
        real = self._resolved.get(folder)
        if real is None or name.lower() == ".git" or self._entries(real).get(name) in (None, "link"):
            return None
        return join(real, name)

    def _follow(self, path: str) -> str:
        done: list[str] = []
        pending = path.split("/")[::-1]
        links = 0
        while pending:
            part = pending.pop()
            if part in ("", "."):
                continue
            if part.lower() == ".git" or (part == ".." and not done):
                raise self._escape(path)
            here = join(*done, part)
            if part == "..":
                done.pop()
            elif self._entry(here) == "link":
                target = self._link_target(here)
                links += 1
                if links > _MAX_LINKS:
                    raise bad_input(path, 0, "these links form a loop", "point the link at a real file")
                if target.startswith("/"):
                    raise self._escape(path)
                pending += target.split("/")[::-1]
            else:
                done.append(part)
        return "/".join(done)

    @staticmethod
    def _escape(path: str) -> InputError:
        fix = "copy the files into the repository, or use a relative link that stays inside it"
        return bad_input(path, 0, "this path leads outside the repository's files", fix)

    def kind(self, path: str) -> Kind | None:
        entry = self._entry(self.resolve(path))
        return None if entry == "link" else entry

    def names(self, folder: str) -> list[str]:
        return sorted(name for name in self._entries(self.resolve(folder)) if name.lower() != ".git")

    def files(self) -> tuple[str, ...]:
        if self._files is None:
            self._files = tuple(sorted(self._list_files()))
        return self._files

    def read(self, path: str, limit: int = limits.FILE_BYTES) -> bytes:
        if self.kind(path) != "file":
            raise bad_input(path, 0, "there is no such file", "check the path")
        data = self._read(self.resolve(path), limit)
        if data is None:
            message = f"the file is larger than the limit of {limit // limits.MIB} MiB"
            raise bad_input(path, 1, message, "split it or make it smaller")
        return data


class FolderTree(_LinkedTree):
    """A folder on disk. With `git`, it knows which files are ignored and when each last changed."""

    def __init__(self, root: Path, git: Git | None = None, name: str = "") -> None:
        super().__init__(name or root.name)
        self._root = root
        self._git = git
        self._listed: dict[str, dict[str, _EntryKind]] = {}

    def _on_disk(self, path: str) -> str:
        # Not a `Path`, which takes longer to build than a small file takes to read.
        return f"{self._root}/{path}"

    def _entries(self, folder: str) -> dict[str, _EntryKind]:
        if folder not in self._listed:
            entries: dict[str, _EntryKind] = {}
            try:
                with os.scandir(self._on_disk(folder)) as found:
                    for entry in found:
                        if entry.is_symlink():
                            entries[entry.name] = "link"
                        elif entry.is_dir():
                            entries[entry.name] = "folder"
                        elif entry.is_file():
                            entries[entry.name] = "file"
            except PermissionError as error:
                raise self._unreadable(folder, error) from error
            except (OSError, ValueError):
                pass  # Not a folder, or not a possible name.
            self._listed[folder] = entries
        return self._listed[folder]

    def _list_files(self) -> Iterable[str]:
        listing = self._git.ask("ls-files", "-z", "--cached", "--others", "--exclude-standard") if self._git else ""
        if not listing:
            return self._walk_files()
        # A file in conflict is listed once for each side, and a repository within this one ends in a slash.
        return dict.fromkeys(listing.replace("/\0", "\0").split("\0")[:-1])

    def _walk_files(self) -> Iterator[str]:
        pending = [""]
        while pending:
            folder = pending.pop()
            # Git, too, passes over a folder that it may not read.
            with suppress(InputError):
                for name, entry in self._entries(folder).items():
                    if name in _LITTER or name.lower() == ".git":
                        continue
                    if entry == "folder":
                        pending.append(join(folder, name))
                    else:
                        yield join(folder, name)

    def _link_target(self, path: str) -> str:
        return (self._root / path).readlink().as_posix()

    def _read(self, path: str, limit: int) -> bytes | None:
        try:
            with open(self._on_disk(path), "rb", buffering=0) as file:  # noqa: PTH123
                return file.read() if os.fstat(file.fileno()).st_size <= limit else None
        except OSError as error:
            raise self._unreadable(path, error) from error

    @staticmethod
    def _unreadable(path: str, error: OSError) -> InputError:
        return bad_input(path, 0, f"cannot read it ({error.strerror})", "check its permissions")

    def _status(self, path: str) -> os.stat_result:
        try:
            return os.stat(self._on_disk(self.resolve(path)))  # noqa: PTH116
        except OSError as error:
            raise self._unreadable(path, error) from error

    def size(self, path: str) -> int:
        return self._status(path).st_size

    def is_executable(self, path: str) -> bool:
        return bool(self._status(path).st_mode & stat.S_IXUSR)

    @cached_property
    def _ignored(self) -> set[str]:
        if not self._git:
            return set()
        listing = self._git.ask("ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory")
        return {path.rstrip("/") for path in listing.split("\0") if path}

    def is_ignored(self, path: str) -> bool:
        if not self._ignored:
            return False
        # A link that git ignores is not followed, since it may lead anywhere.
        folder, _, name = path.rpartition("/")
        if join(self.resolve(folder), name) in self._ignored:
            return True
        try:
            return self.resolve(path) in self._ignored
        except InputError:
            return False  # Whoever opens the path is told what is wrong with it.

    def last_change(self, path: str) -> str:
        return self._git.ask("log", "-1", "--format=%cI", "--", path) if self._git else ""


class CommitTree(_LinkedTree):
    """The files of a git commit. `prefix` is the folder of the commit that counts as the root."""

    def __init__(self, git: Git, commit: str, name: str, prefix: str = "") -> None:
        super().__init__(name)
        self.commit = commit
        self.prefix = prefix.strip("/")
        self._git = git
        self._folders: dict[str, dict[str, _EntryKind]] = {}
        self._blobs: dict[str, _Blob] = {}
        self._read_listing()
        self._lock = threading.Lock()
        self._batch = git.start("cat-file", "--batch")
        self._sizes = git.start("cat-file", "--batch-check")

    def _read_listing(self) -> None:
        arguments = ["ls-tree", "-rtz", "--full-tree", self.commit]
        inside = ""
        if self.prefix:
            arguments.append(self.prefix)
            inside = f"{self.prefix}/"
        for row in self._git.run(*arguments).split("\0"):
            head, _, path = row.partition("\t")
            if not path or not path.startswith(inside):
                continue
            mode, kind, blob = head.split()
            path = path.removeprefix(inside)
            self._blobs[path] = _Blob(mode, blob)
            folder, _, name = path.rpartition("/")
            entries = self._folders.setdefault(folder, {})
            if mode == _LINK_MODE:
                entries[name] = "link"
            elif kind == "blob":
                entries[name] = "file"
            else:
                entries[name] = "folder"

    def _entries(self, folder: str) -> dict[str, _EntryKind]:
        return self._folders.get(folder, {})

    def _list_files(self) -> Iterable[str]:
        return (path for path, blob in self._blobs.items() if blob.mode != _FOLDER_MODE)

    def _link_target(self, path: str) -> str:
        return os.fsdecode(self._read(path, limits.MIB) or b"")

    def _request(self, process: "subprocess.Popen[bytes]", path: str) -> int:
        """Asks `git cat-file` for a file, and returns the size in its reply."""
        assert process.stdin and process.stdout
        process.stdin.write(self._blobs[path].id.encode() + b"\n")
        process.stdin.flush()
        header = process.stdout.readline().split()
        if len(header) != 3:
            raise HaltError(f"git cannot read {path} at the base commit. Fetch that commit in full")
        return int(header[2])

    def size(self, path: str) -> int:
        real = self.resolve(path)
        with self._lock:
            return self._request(self._sizes, real)

    def _read(self, path: str, limit: int) -> bytes | None:
        replies = self._batch.stdout
        assert replies
        with self._lock:
            size = self._request(self._batch, path)
            if size <= limit:
                return replies.read(size + 1)[:-1]
            # The reply must be drained, or it would be taken for the next one.
            for start in range(0, size + 1, limits.MIB):
                replies.read(min(limits.MIB, size + 1 - start))
            return None

    def is_executable(self, path: str) -> bool:
        return self._blobs[self.resolve(path)].mode == _EXECUTABLE_MODE

    def is_ignored(self, path: str) -> bool:
        return False

    def last_change(self, path: str) -> str:
        top = self._git.ask("rev-parse", "--show-cdup")
        return self._git.ask("log", "-1", "--format=%cI", self.commit, "--", top + join(self.prefix, path))

    @cached_property
    def _differing(self) -> frozenset[str] | None:
        try:
            listing = self._git.run("diff", "--name-only", "-z", "--no-renames", "--relative", self.commit, "--")
        except GitError:
            return None
        return frozenset(listing.split("\0"))

    def is_checked_out(self, path: str) -> bool:
        """Whether git knows the file on disk to be as it is in this commit. It spares reading either."""
        return self._differing is not None and path not in self._differing

    def at(self, prefix: str) -> "CommitTree":
        """The same commit from another folder. It is closed on its own."""
        return CommitTree(self._git, self.commit, self.name, prefix)

    def close(self) -> None:
        for process in (self._batch, self._sizes):
            process.kill()
            process.communicate()


def walk(tree: FileTree, top: str, skip: Callable[[str], bool] = lambda path: False) -> Iterator[str]:
    """The files under `top`, as paths from it, without what git ignores or tools leave behind."""
    pending: list[tuple[str, tuple[str, ...]]] = [("", (tree.resolve(top),))]
    seen = 0
    while pending:
        folder, ancestors = pending.pop()
        for name in tree.names(join(top, folder)):
            inner = join(folder, name)
            path = join(top, inner)
            if name in _LITTER or tree.is_ignored(path) or skip(path):
                continue
            seen += 1
            if seen > limits.FOLDER_FILES:
                message = f"the folder holds more than the limit of {limits.FOLDER_FILES:,} files"
                raise bad_input(top or ".", 0, message, "move out what the agent does not need")
            kind = tree.kind(path)
            if kind == "file":
                yield inner
            elif kind == "folder" and tree.resolve(path) not in ancestors:
                pending.append((inner, (*ancestors, tree.resolve(path))))
