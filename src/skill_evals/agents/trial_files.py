"""Reads and writes in a folder where untrusted commands run, without being led out of it by what they leave there."""

import os
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from io import BufferedReader, BufferedWriter
from pathlib import Path

# Without O_NONBLOCK, opening a named pipe would wait for its other end.
_CAREFULLY = os.O_NOFOLLOW | os.O_NONBLOCK


def open_to_read(top: Path, file: Path) -> BufferedReader:
    """A regular file under `top`. Raises OSError for anything else, and for a link on the way to it."""
    with _folder(top, file.parent, create=False) as folder:
        return os.fdopen(_regular(os.open(file.name, os.O_RDONLY | _CAREFULLY, dir_fd=folder)), "rb")


def open_to_write(top: Path, file: Path) -> BufferedWriter:
    """Like `open_to_read`, but it empties the file, and makes it and its folders where they are missing."""
    flags = os.O_WRONLY | os.O_CREAT | os.O_TRUNC | _CAREFULLY
    with _folder(top, file.parent, create=True) as folder:
        return os.fdopen(_regular(os.open(file.name, flags, 0o666, dir_fd=folder)), "wb")


@contextmanager
def _folder(top: Path, folder: Path, *, create: bool) -> Iterator[int]:
    """A folder's descriptor. It is opened step by step, since a running command can swap any step for a link."""
    descriptor = os.open(top, os.O_RDONLY | os.O_DIRECTORY)
    try:
        for name in folder.relative_to(top).parts:
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=descriptor)
            inner = os.open(name, os.O_RDONLY | os.O_DIRECTORY | _CAREFULLY, dir_fd=descriptor)
            os.close(descriptor)
            descriptor = inner
        yield descriptor
    finally:
        os.close(descriptor)


def _regular(descriptor: int) -> int:
    if not stat.S_ISREG(os.fstat(descriptor).st_mode):
        os.close(descriptor)
        raise OSError("that is not a regular file")
    return descriptor
