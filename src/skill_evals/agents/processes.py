"""Child processes and scratch folders, which never outlive their trial or the run."""

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from skill_evals.domain import limits
from skill_evals.domain.errors import BreakdownError, HaltError
from skill_evals.domain.transcript import Breakdown
from skill_evals.sandbox.cell import Cell
from skill_evals.sandbox.sandbox import Sandbox

_POLL_SECONDS = 0.2


@dataclass(frozen=True)
class Finished:
    """The exit code and the output of a program that has ended."""

    code: int
    stdout: str
    stderr: str
    # The limit at which we stopped it, if we did.
    stopped_by: Breakdown | None = None


class StoppedError(BreakdownError):
    """A program ran past its time or wrote too much. `done` holds its output so far."""

    def __init__(self, cause: BreakdownError, stdout: str, stderr: str) -> None:
        super().__init__(cause.breakdown, str(cause))
        self.done = Finished(-signal.SIGKILL, stdout, stderr, cause.breakdown)


@dataclass(frozen=True)
class Installed:
    """Where `prepare` put what does not go to the system: the packages of a user, and the checkout's own for Node."""

    prefix: Path
    node_modules: Path

    def variables(self, path_variable: str) -> dict[str, str]:
        """Those with which a program finds it all, whatever its home."""
        path = [str(self.prefix / "bin"), path_variable]
        if self.node_modules in self.packages:
            path.append(str(self.node_modules / ".bin"))
        return {"PATH": os.pathsep.join(path), "PYTHONUSERBASE": str(self.prefix)}

    @property
    def packages(self) -> list[Path]:
        """The folders with Node's packages. A link is left out, since a pull request could point it anywhere."""
        folders = (self.node_modules, self.prefix / "lib" / "node_modules")
        return [folder for folder in folders if folder.is_dir() and not folder.is_symlink()]

    @property
    def uv_cache(self) -> Path:
        return self.prefix / "uv-cache"

    @property
    def folders(self) -> list[Path]:
        return [self.prefix, *self.packages]


class Processes:
    """The owner of a run's child processes and scratch folders. Closing it kills and removes them all."""

    def __init__(self) -> None:
        # The folders that no confined command may read.
        self._kept_out: list[Path] = []
        self.installed: Installed | None = None
        self._sandboxes: dict[str, Sandbox] = {}
        self._groups: set[int] = set()
        self._top: Path | None = None
        self._closed = False
        self._lock = threading.Lock()

    def shared_folder(self) -> Path:
        """A temporary folder that lasts as long as the run."""
        with self._lock:
            self._check_open()
            if self._top is None:
                self._top = Path(tempfile.mkdtemp(prefix="trials-")).resolve()
            return self._top

    def keep_out(self, folder: Path) -> None:
        """Closes a folder to the sandbox, even where it holds an interpreter."""
        self._kept_out.append(folder)

    def add_installed(self, installed: Installed) -> None:
        with self._lock:
            self.installed = installed
            # A sandbox has noted what may be read, and now there is more.
            self._sandboxes.clear()

    def sandbox(self, path_variable: str) -> Sandbox:
        top = self.shared_folder()
        with self._lock:
            if path_variable not in self._sandboxes:
                self._sandboxes[path_variable] = Sandbox(path_variable, top, tuple(self._kept_out))
            return self._sandboxes[path_variable]

    def cell(self, folder: Path, path_variable: str) -> AbstractContextManager[Cell]:
        """The sandbox around one trial's folder. Raises HaltError where its self-test fails."""
        sandbox = self.sandbox(path_variable)
        if reason := sandbox.why_unavailable():
            raise HaltError(f"commands cannot be confined here: {reason}")
        return sandbox.cell(folder)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        """A temporary folder that lasts as long as the block."""
        folder = tempfile.mkdtemp(dir=self.shared_folder())
        # A confined command may run as another user, who must be able to pass through.
        Path(folder).chmod(0o711)
        try:
            yield Path(folder)
        finally:
            _remove(Path(folder))

    def run(
        self,
        argv: Sequence[str],
        cwd: Path,
        environ: Mapping[str, str],
        timeout: float,
        stdin: str = "",
        errors: str = "replace",
    ) -> Finished:
        """Run a program to its end, and then kill whatever it started. `errors` is for decoding its output."""
        # Files, not pipes: a grandchild that keeps a pipe open would make us wait for it.
        with tempfile.TemporaryFile() as given, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
            given.write(stdin.encode())
            given.seek(0)
            with self._lock:
                self._check_open()
                try:
                    child = subprocess.Popen(
                        argv, cwd=cwd, env=environ, stdin=given, stdout=out, stderr=err, start_new_session=True
                    )
                except OSError as error:
                    raise HaltError(f"cannot start {argv[0]}: {error.strerror}") from error
                self._groups.add(child.pid)
            try:
                code = _wait(child, timeout, (out, err))
            except BreakdownError as error:
                # First, since the program shares our position in these files.
                _kill(child.pid)
                raise StoppedError(error, _text(out), _text(err)) from None
            finally:
                _kill(child.pid)
                child.wait()
                with self._lock:
                    self._groups.discard(child.pid)
            return Finished(code, _text(out, errors), _text(err))

    def _check_open(self) -> None:
        if self._closed:
            raise HaltError("the run has ended")

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for group in self._groups:
                _kill(group)
        if self._top:
            _remove(self._top)


def _remove(folder: Path) -> None:
    # A command can nest folders deeper than Python recurses.
    with suppress(RecursionError):
        shutil.rmtree(folder, ignore_errors=True)


def _wait(child: "subprocess.Popen[bytes]", timeout: float, outputs: Sequence[IO[bytes]]) -> int:
    deadline = time.monotonic() + timeout
    while True:
        with suppress(subprocess.TimeoutExpired):
            child.wait(max(0.0, min(_POLL_SECONDS, deadline - time.monotonic())))
        if any(os.fstat(output.fileno()).st_size > limits.RESPONSE_BYTES for output in outputs):
            raise BreakdownError(
                "size_limit", f"the output is past the limit of {limits.RESPONSE_BYTES // limits.MIB} MiB"
            )
        if child.returncode is not None:
            return child.returncode
        if time.monotonic() >= deadline:
            raise BreakdownError("time_limit", f"no answer within {timeout:g} s")


def _kill(group: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(group, signal.SIGKILL)


def _text(output: IO[bytes], errors: str = "replace") -> str:
    output.seek(0)
    return output.read(limits.RESPONSE_BYTES).decode("utf-8", errors)


def file_named(word: str, root: Path) -> Path | None:
    """The file that a word of a command line names, if it does."""
    try:
        return root / word if (root / word).is_file() else None
    except OSError:  # Too long for a name, as an inline script is.
        return None


def write_wrapper(file: Path, argv: Sequence[str]) -> None:
    """Writes an executable that runs `argv` with its own arguments added."""
    file.write_text(f'#!/bin/sh\nexec {shlex.join(argv)} "$@"\n', encoding="utf-8")
    file.chmod(0o755)
