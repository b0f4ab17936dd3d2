"""Writing files so that an interrupted run damages none."""

import os
import stat
import sys
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from skill_evals.domain.errors import Problem, WriteError, bad_input


class Writer:
    """Makes every file and folder that we leave behind.

    A container action runs as root, so what it makes is handed to the owner of the repository's root.
    """

    def __init__(self, root: Path) -> None:
        self.root = root.resolve()
        status = self.root.stat()
        as_root = hasattr(os, "geteuid") and os.geteuid() == 0
        self._owner: tuple[int, int] | None = None
        if as_root and status.st_uid != 0:
            self._owner = (status.st_uid, status.st_gid)

    def write(self, path: Path, text: str | bytes) -> None:
        """Write a file atomically, so that it holds its old text or its new one. It keeps its mode and owner."""
        self.make_folder(path.parent)
        temporary = path.with_name(f".{os.urandom(6).hex()}.tmp")
        try:
            with temporary.open("xb") as opened:
                # Before the text, which may be private.
                self.hand_over(temporary)
                _copy_permissions(path, temporary)
                opened.write(text if isinstance(text, bytes) else text.encode("utf-8", "replace"))
            temporary.replace(path)
        except OSError as error:
            raise self._refusal(path, error) from error
        finally:
            with suppress(OSError):
                temporary.unlink()

    def require_writable(self, folder: Path) -> None:
        """Raise the error that writing a file in this folder would, and leave nothing behind."""
        self._refuse_leading_out(folder)
        nearest = next(step for step in (folder, *folder.parents) if os.path.lexists(step))
        try:
            tempfile.TemporaryFile(dir=nearest).close()
        except OSError as error:
            raise self._refusal(nearest, error) from error

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Make other runs in this repository wait, while a file is read and written again."""
        if sys.platform == "win32":
            yield
            return
        import fcntl

        descriptor = os.open(self.root, os.O_RDONLY)
        try:
            # Some network file systems cannot lock a folder.
            with suppress(OSError):
                fcntl.flock(descriptor, fcntl.LOCK_EX)
            yield
        finally:
            os.close(descriptor)

    def remove(self, path: Path) -> None:
        """Remove a file, if it is there."""
        self._refuse_leading_out(path.parent)
        try:
            path.unlink()
        except (FileNotFoundError, NotADirectoryError):
            return
        except OSError as error:
            raise self._refusal(path, error) from error

    def _refuse_leading_out(self, folder: Path) -> None:
        # A pull request can commit a link where we write, to aim the write elsewhere.
        inside = folder.is_relative_to(self.root) and ".." not in folder.parts
        target = Path(os.path.realpath(folder))
        leads_out = not target.is_relative_to(self.root) or target.is_relative_to(self.root / ".git")
        if inside and leads_out:
            name = str(folder.relative_to(self.root))
            raise bad_input(name, 0, "this folder leads out of the repository's files", "make it a plain folder")

    def make_folder(self, folder: Path) -> None:
        self._refuse_leading_out(folder)
        try:
            for step in (*reversed(folder.parents), folder):
                if not step.is_dir():
                    step.mkdir(exist_ok=True)
                    self.hand_over(step)
        except OSError as error:
            raise self._refusal(folder, error) from error

    def make_ignored_folder(self, folder: Path) -> None:
        """Make a folder that keeps itself out of git, unless it already holds someone else's files."""
        self.make_folder(folder)
        try:
            is_empty = not any(folder.iterdir())
        except OSError as error:
            raise self._refusal(folder, error) from error
        if is_empty:
            self.write(folder / ".gitignore", "*\n")

    def hand_over(self, path: Path) -> None:
        if self._owner:
            os.chown(path, *self._owner, follow_symlinks=False)

    @staticmethod
    def _refusal(path: Path, error: OSError) -> WriteError:
        return WriteError(Problem(str(path), 0, f"cannot write here ({error.strerror})", "choose a writable folder"))


def _copy_permissions(old: Path, new: Path) -> None:
    if old.is_symlink() or not old.is_file():
        return
    status = old.stat()
    # Only root can give a file away, and some file systems have neither owners nor modes.
    if sys.platform != "win32":
        with suppress(OSError):
            os.chown(new, status.st_uid, status.st_gid)
    with suppress(OSError):
        new.chmod(stat.S_IMODE(status.st_mode))
