"""One trial's place in the sandbox."""

import marshal
import os
import sys
import tempfile
import time
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from skill_evals.sandbox.policy import Limits, Policy
from skill_evals.sandbox.syscalls import compiled_filter

_SHARED_FOLDERS = {"/tmp": "tmp", "/var/tmp": "tmp", "/dev/shm": "shm"}
_DEVICES = ("/dev/null", "/dev/zero", "/dev/full")
# What a program needs besides: its own entries in /proc, the name servers, and terminals for its commands.
_PROGRAM_READS = ("/proc", "/sys", "/etc/resolv.conf")
_PROGRAM_WRITES = ("/dev/ptmx", "/dev/pts", "/dev/tty")
_ENDING_SECONDS, _POLL_SECONDS = 5.0, 0.005


class Cell:
    """Makes the command lines of one trial. `state` is an empty folder for its policies and its own /tmp.

    A command inherits the variables that it is started with, and can rewrite everything in `scratch`.
    So give it no key, and keep elsewhere whatever runs outside the walls.
    """

    def __init__(
        self, scratch: Path, state: Path, launcher: list[str], readable: Sequence[Path], uid: int | None, limits: Limits
    ) -> None:
        self._state = state
        self._launcher = launcher
        self._readable = [*map(str, readable), str(state)]
        self._uid = uid
        self._limits = limits
        self._owned = [str(scratch), str(state / "tmp"), str(state / "shm")]
        self._redirects = {shared: str(state / own) for shared, own in _SHARED_FOLDERS.items()}
        for name in ("tmp", "shm"):
            (state / name).mkdir()
        if uid is not None:
            # Git, `whoami` and many libraries need the user to have a name. Codex starts the shell that is named here.
            self._add_entry("/etc/passwd", f"dev:x:{uid}:{uid}:dev:{scratch}:/bin/bash")
            self._add_entry("/etc/group", f"dev:x:{uid}:")
        self._lifeline = state / "lifeline"
        os.mkfifo(self._lifeline)
        self._held = os.open(self._lifeline, os.O_RDWR)

    def command(self, argv: Sequence[str], readable: Iterable[Path] = ()) -> list[str]:
        """The command line that runs `argv` inside all the walls. Words that are added to it go to `argv`."""
        return self._launch(argv, self._outside(readable), [], files_only=False)

    def program(self, argv: Sequence[str], readable: Iterable[Path] = (), writable: Iterable[Path] = ()) -> list[str]:
        """The command line that runs an agent program inside the walls around files. It can run a `command`."""
        if sys.platform != "linux":
            # macOS allows no sandbox inside another, and the one around the shell matters more.
            return list(argv)
        reads = self._outside([*readable, *_PROGRAM_READS])
        writes = self._outside([*writable, *_PROGRAM_WRITES])
        return self._launch(argv, reads, writes, files_only=True)

    def close(self) -> None:
        """Ends every command that is still running, and waits for that."""
        os.close(self._held)
        deadline = time.monotonic() + _ENDING_SECONDS
        # Opening the pipe fails as soon as no launcher reads it.
        with suppress(OSError):
            while time.monotonic() < deadline:
                os.close(os.open(self._lifeline, os.O_WRONLY | os.O_NONBLOCK))
                time.sleep(_POLL_SECONDS)

    def _outside(self, paths: Iterable[Path | str]) -> list[str]:
        """The real paths of those that are not the trial's own, which a command could have turned into links."""
        return [os.path.realpath(path) for path in paths if not any(map(Path(path).is_relative_to, self._owned))]

    def _add_entry(self, database: str, line: str) -> None:
        own = self._state / Path(database).name
        own.write_bytes(os.fsencode(f"{line}\n") + Path(database).read_bytes())
        self._redirects[database] = str(own)

    def _launch(self, argv: Sequence[str], readable: list[str], writable: list[str], *, files_only: bool) -> list[str]:
        readable = [*self._readable, *readable]
        policy = Policy(
            readable=readable,
            writable=[*self._owned, *_DEVICES, *writable],
            files_only=files_only,
            uid=self._uid,
            owned=self._owned,
            redirects=self._redirects,
            not_redirected=self._keep_in_view([*self._owned, *readable]),
            lifeline=str(self._lifeline),
            seccomp_filter=compiled_filter() if sys.platform == "linux" else b"",
            limits=self._limits,
        )
        with tempfile.NamedTemporaryFile(dir=self._state, prefix="policy-", delete=False) as file:
            file.write(marshal.dumps((*policy[:-1], tuple(policy.limits))))
        return [*self._launcher, file.name, *argv]

    def _keep_in_view(self, paths: Sequence[str]) -> list[str]:
        """The entries of the real /tmp that lead to these paths. The trial's own /tmp gets a link to each."""
        entries: set[str] = set()
        for shared, own in _SHARED_FOLDERS.items():
            names = {Path(path).relative_to(shared).parts[0] for path in paths if path.startswith(f"{shared}/")}
            for name in names:
                entries.add(f"{shared}/{name}")
                # For programs that go down a path one folder at a time, as `mkdir -p` does.
                with suppress(OSError):
                    (self._state / own / name).symlink_to(f"{shared}/{name}")
        return sorted(entries)
