"""Answers kept on this machine between runs. Each is appended as it arrives, so a killed run resumes."""

import json
import os
import threading
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, WriteError
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Sample
from skill_evals.files.writing import Writer
from skill_evals.store.report import decode_sample, encode_sample

_SUITE_BYTES = 32 * limits.MIB


@dataclass(frozen=True)
class Entry:
    """A stored answer, with the fingerprint of the catalog that it was routed from.

    `slot` is its number among the fixture's trials, so that no answer can count twice. `replaces` marks the
    report's answers that a person gave this one in place of, until a report holds it.
    """

    slot: int
    routing: str
    sample: Sample
    replaces: str = ""


class Cache:
    """One JSON Lines file for each suite. `warn` is told of the first answer that cannot be written."""

    def __init__(self, folder: Path, writer: Writer, warn: Callable[[str], None]) -> None:
        self._warn: Callable[[str], None] | None = warn
        self.folder = folder
        self.writer = writer
        self._lines: dict[str, dict[bytes, list[bytes]]] = {}
        self._files: dict[str, Path] = {}
        self._lock = threading.Lock()

    def _file(self, suite: str) -> Path:
        return self.folder / f"{digest(suite)}.jsonl"

    def get(self, suite: str, key: str) -> list[Entry]:
        """The entries under a key, oldest first."""
        with self._lock:
            lines = list(self._lines_of(suite).get(key.encode(), ()))
        entries = []
        for line in lines:
            # A kill can tear the last line. It is only a lost answer.
            with suppress(ValueError, TypeError, RecursionError):
                _, slot, routing, data = json.loads(line)
                entries.append(Entry(int(slot), str(routing), decode_sample(data), str(data.get("replaces", ""))))
        return entries

    def retired(self, suite: str, identity: str) -> frozenset[str]:
        """The models that no longer replied when this agent or judge was last called."""
        with self._lock:
            lines = self._lines_of(suite).get(_retired_key(identity).encode(), [])
        for line in reversed(lines):
            with suppress(ValueError, TypeError, RecursionError):
                _, names = json.loads(line)
                return frozenset(map(str, names))
        return frozenset()

    def put_retired(self, suite: str, identity: str, names: frozenset[str]) -> None:
        self._put(suite, _retired_key(identity), [sorted(names)])

    def forget(self, suite: str) -> None:
        """Drops all the suite's answers."""
        with self._lock, suppress(InputError):
            self._lines[suite] = {}
            self._files.pop(suite, None)
            self.writer.remove(self._file(suite))

    def _lines_of(self, suite: str) -> dict[bytes, list[bytes]]:
        """The suite's lines by their key, which is each line's first string. They are parsed only when asked for."""
        if suite not in self._lines:
            self._lines[suite] = {}
            with suppress(OSError):
                for line in self._file(suite).read_bytes().splitlines():
                    key = line[2 : line.find(b'"', 2)]
                    self._lines[suite].setdefault(key, []).append(line)
        return self._lines[suite]

    def put(self, suite: str, key: str, entry: Entry) -> None:
        data = encode_sample(entry.sample)
        if entry.replaces:
            data["replaces"] = entry.replaces
        self._put(suite, key, [entry.slot, entry.routing, data])

    def _put(self, suite: str, key: str, values: list[object]) -> None:
        line = ("\n" + json.dumps([key, *values])).encode()
        with self._lock:
            self._lines_of(suite).setdefault(key.encode(), []).append(line)
        try:
            self._append(suite, line)
        except (OSError, WriteError) as error:
            # The answer is still held in memory, so this run loses nothing.
            with self._lock:
                warn, self._warn = self._warn, None
            if warn:
                warn(f"the cache cannot be written, so the next run pays for these answers again: {error}")

    def _append(self, suite: str, line: bytes) -> None:
        with self._lock:
            if suite not in self._files:
                self._files[suite] = self._prepare(self._file(suite))
        # One appending write, so that workers need not wait for each other.
        descriptor = os.open(self._files[suite], os.O_WRONLY | os.O_APPEND)
        try:
            os.write(descriptor, line)
        finally:
            os.close(descriptor)

    def _prepare(self, file: Path) -> Path:
        self.writer.make_ignored_folder(self.folder)
        if file.is_symlink() or not file.exists():
            self.writer.write(file, "")
        elif file.stat().st_size > _SUITE_BYTES:
            with file.open("rb") as old:
                old.seek(-_SUITE_BYTES // 2, os.SEEK_END)
                newer_half = old.read().decode("ascii", "replace")
            self.writer.write(file, newer_half)
        return file


def _retired_key(identity: str) -> str:
    return digest("retired models", identity)
