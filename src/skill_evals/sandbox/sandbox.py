"""The sandbox of one run."""

import importlib.util
import itertools
import os
import sys
import tempfile
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from skill_evals.sandbox.cell import Cell
from skill_evals.sandbox.policy import Limits
from skill_evals.sandbox.reach import readable_paths
from skill_evals.sandbox.self_test import first_fault

# Above the ids of people, and within those that a container without root has.
_UIDS = range(40_000, 60_000)
_LIMITS = Limits()
_START = Path(__file__).resolve().with_name("start.py")


class Sandbox:
    """Gives each trial a cell. Trust none before `why_unavailable` has given "".

    `top` is the run's temporary folder. `closed` lists folders that stay unreadable whatever is on the PATH,
    apart from a virtual environment or `node_modules` in them.
    """

    def __init__(self, path_variable: str, top: Path, closed: Iterable[Path] = (), limits: Limits = _LIMITS) -> None:
        self._path_variable = path_variable
        self._top = top.resolve()
        self._closed = [*closed, top]
        self._limits = limits
        self._cells = itertools.count(os.getpid())
        self._lock = threading.RLock()

    def why_unavailable(self) -> str:
        """Why commands cannot be confined here, or "" if every wall holds."""
        with self._lock:
            return self._fault

    @contextmanager
    def cell(self, scratch: Path) -> Iterator[Cell]:
        """The cell whose commands can write `scratch`. None of them outlives the block."""
        with self._lock:
            library, readable = self._library, self._readable
            uid = _UIDS[next(self._cells) % len(_UIDS)] if sys.platform == "linux" and os.geteuid() == 0 else None
        launcher = [str(Path(sys.executable).resolve()), "-I", "-S", str(_START), str(library)]
        with tempfile.TemporaryDirectory(prefix="cell-", dir=self._top, ignore_cleanup_errors=True) as state:
            cell = Cell(scratch.resolve(), Path(state), launcher, readable, uid, self._limits)
            try:
                yield cell
            finally:
                cell.close()

    @cached_property
    def _fault(self) -> str:
        try:
            with tempfile.TemporaryDirectory(dir=self._top) as scratch, self.cell(Path(scratch)) as cell:
                return first_fault(cell, Path(scratch), self._top)
        except (OSError, RuntimeError) as error:  # The second is pyseccomp's, where the system has no libseccomp.
            return f"the sandbox cannot start: {error}"

    @cached_property
    def _readable(self) -> list[Path]:
        return [*readable_paths(self._path_variable, self._closed), self._library, *_launcher_packages().values()]

    @cached_property
    def _library(self) -> Path:
        """A folder of links to all that the launcher imports, so that it starts inside an agent program too."""
        library = Path(tempfile.mkdtemp(prefix="launcher-", dir=self._top))
        (library / "skill_evals").mkdir()
        for name, folder in _launcher_packages().items():
            (library / name).symlink_to(folder)
        return library


def _launcher_packages() -> dict[str, Path]:
    packages = {"skill_evals/sandbox": Path(__file__).resolve().parent}
    landlock = importlib.util.find_spec("py_landlock")
    if landlock and landlock.origin:
        packages["py_landlock"] = Path(landlock.origin).resolve().parent
    return packages
