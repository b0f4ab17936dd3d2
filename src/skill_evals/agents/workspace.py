"""The folder in which one trial works: a new git repository with the fixture's files."""

import hashlib
import os
import re
import shutil
import stat
import sys
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.agents.instructions import instruction_files
from skill_evals.agents.layout import SKILLS_FOLDER, Layout
from skill_evals.agents.obstacles import with_obstacles
from skill_evals.agents.processes import Finished, Installed, Processes, write_wrapper
from skill_evals.agents.scripts import ScriptRunner
from skill_evals.agents.tracing import Trace
from skill_evals.agents.trial_files import open_to_read, open_to_write
from skill_evals.domain import limits
from skill_evals.domain.errors import BreakdownError, HaltError, TrialError
from skill_evals.domain.scripts import Script
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import normalize
from skill_evals.domain.transcript import Transcript
from skill_evals.files.encoding import as_text, text_of_output
from skill_evals.files.git import Git, GitError
from skill_evals.files.globs import path_fits
from skill_evals.sandbox.cell import Cell
from skill_evals.suites.skill_file import AGENT_SUFFIX, AGENTS_FOLDER

_DIFF_HEADER = re.compile(rb"^(diff --git .*\n(?:(?!@@).*\n)*)", re.MULTILINE)
# Fixed, so that commit ids cannot differ between the modes.
_GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "dev"), ("EMAIL", "dev@example.invalid"), ("DATE", "2026-01-01T00:00:00Z"))
}
_AGENT_FOLDERS = (".agents", ".claude", ".github/agents")
_EXCLUDED = ".git/info/exclude"
_DIFF = ("-c", "core.quotePath=false", "diff", "--cached", "--no-color", "--no-ext-diff", "--no-textconv")


@contextmanager
def open_workspace(task: Task, path_variable: str, processes: Processes) -> Iterator["Workspace"]:
    """A workspace that lasts as long as the block. Nothing that ran confined in it outlives it."""
    with processes.scratch() as scratch:
        workspace = Workspace(scratch, task, path_variable, processes)
        try:
            yield workspace
        finally:
            workspace.dismiss_agent()


class Workspace:
    """One trial's git repository and its empty home.

    `environ` is all that a program started here inherits, unless its adapter adds more.
    The agent can write in `folder`, which holds both. It can only read `provided`, which holds its shell and shims.
    """

    def __init__(self, scratch: Path, task: Task, path_variable: str, processes: Processes) -> None:
        self.folder = scratch / "trial"
        self.provided = scratch / "provided"
        self.root = self.folder / "workspace"
        self.home = self.folder / "home"
        self.shims = self.provided / "shims"
        for folder in (self.root, self.home, self.folder / "tmp", self.shims):
            folder.mkdir(parents=True)
        # What a confined command needs beyond the system. The shims run on our own interpreter.
        self.readable = [self.provided, Path(sys.base_prefix).resolve()]
        self._startup = self.provided / "startup.bash"
        self.trace = Trace(self.folder)
        self.add_to_startup(self.trace.startup)
        self._processes = processes
        self._cell: Cell | None = None
        self._cell_exit = ExitStack()
        self.environ = {
            "PATH": path_variable,
            "HOME": str(self.home),
            "TMPDIR": str(self.folder / "tmp"),
            "LANG": "C.UTF-8",
        }
        if processes.installed:
            self._take_in(processes.installed)
        self.search_path = self.environ["PATH"]
        self._git = Git(self.root, {**self.environ, **_GIT_IDENTITY, "GIT_CONFIG_NOSYSTEM": "1"})
        # What was staged for the agent is neither listed to it nor counted as its work.
        self._hidden: set[str] = set()
        self._linked: dict[str, bytes] = {}
        self._task = task
        # Those of the `changes` that are not text.
        self.binary_files: set[str] = set()
        # A digest of each file that the agent starts with.
        self._initial = {path: hashlib.sha256(data).digest() for path, data in {**task.files, **task.staged}.items()}
        self._bytes_read = 0
        # For each path that a check looks at, the files that `setup` left there.
        self.prepared: dict[str, dict[str, str | None]] = {}
        self.scripts: ScriptRunner | None = None
        try:
            self._fill(task)
        except GitError as error:
            raise HaltError(f"cannot set up a workspace ({error}). Check that git is installed") from error
        if task.scripts:
            environ = {**self.environ, **_GIT_IDENTITY}
            self.scripts = ScriptRunner(task, processes, self.root, scratch, environ)
            if task.scripts.setup:
                self._set_up(self.scripts, task.scripts.setup)

    def _take_in(self, installed: Installed) -> None:
        self.environ |= installed.variables(self.environ["PATH"])
        self.readable += installed.folders
        # Node looks for packages in each folder above a script.
        for above, packages in zip((self.folder, self.folder.parent), installed.packages, strict=False):
            (above / "node_modules").symlink_to(packages)
        # uv writes to its cache, so each trial gets a copy. Only a script with inline dependencies needs one.
        if any(installed.uv_cache.glob("environments-*")):
            own_cache = self.folder / "uv-cache"
            shutil.copytree(
                installed.uv_cache, own_cache, symlinks=True, ignore=shutil.ignore_patterns("environments-*")
            )
            self.environ["UV_CACHE_DIR"] = str(own_cache)

    def enter_cell(self) -> Cell:
        """The agent's part of the sandbox, whatever its rights. Raises HaltError where that cannot start."""
        if self._cell is None:
            self._cell = self._cell_exit.enter_context(self._processes.cell(self.folder, self.search_path))
        return self._cell

    def dismiss_agent(self) -> None:
        """Ends all that the agent left running in the sandbox."""
        self._cell_exit.close()
        self._cell = None

    def with_obstacles(self, transcript: Transcript) -> Transcript:
        """The transcript with what the machine lacked and the sandbox refused."""
        return with_obstacles(transcript, self._task, self.folder.parent.parent)

    @cached_property
    def shell(self) -> Path:
        """An executable named `bash`, alone in its folder, that runs the real one with this trial's rights."""
        bash = shutil.which("bash", path=self.search_path) or shutil.which("bash", path=os.defpath)
        if not bash:
            raise HaltError("the agent's shell needs bash, which is not on the PATH. Install it")
        variables = {
            **self.environ,
            **_GIT_IDENTITY,
            "PATH": os.pathsep.join([str(self.shims), self.search_path]),
            "BASH_ENV": str(self._startup),
        }
        command = [*(f"{name}={value}" for name, value in variables.items()), bash]
        if self._task.rights.shell == "open":
            argv = ["/usr/bin/env", *command]
        else:
            # An agent program that starts this holds a key, so no variable of its own may enter the sandbox.
            confined = self.enter_cell().command(["/usr/bin/env", *command], self.readable)
            argv = ["/usr/bin/env", "-i", *confined]
        file = self.provided / "bin" / "bash"
        file.parent.mkdir()
        write_wrapper(file, argv)
        return file

    def run(self, argv: Sequence[str], environ: Mapping[str, str], seconds: float, errors: str = "replace") -> Finished:
        """Runs a program in the workspace. Raises ValueError if a command has removed that."""
        if not (self.root.is_dir() and os.access(self.root, os.X_OK)):
            raise ValueError("the workspace's folder is gone")
        return self._processes.run(argv, self.root, environ, seconds, errors=errors)

    def add_to_startup(self, code: str) -> None:
        """Adds bash code that each `shell`, and each bash below it, runs first."""
        with self._startup.open("a", encoding="utf-8") as startup:
            startup.write(f"{code}\n")

    def _set_up(self, scripts: ScriptRunner, setup: Script) -> None:
        """Runs `setup`, and notes what it leaves, since none of that is the agent's work."""
        scripts.set_up(setup)
        if not self._is_safe_to_fill():
            raise TrialError(
                "`setup` left a link beside the workspace, or a file in the agent's home; remove that step"
            )
        try:
            paths = self.paths()
            self._initial = {path: self._digest(path) for path in paths}
        except BreakdownError as error:
            raise TrialError(f"after `setup`, {error}") from error
        room = limits.ANSWER_CHARACTERS
        for wanted in self._task.scripts.watched:
            self.prepared[wanted] = {}
            for path in paths:
                if path_fits(normalize(path), wanted):
                    text = text_of_output(self._read(path, limits.FILE_BYTES))
                    self.prepared[wanted][normalize(path)] = text
                    room -= len(text or "")
                if room < 0:
                    limit = f"{limits.ANSWER_CHARACTERS:,} characters"
                    raise TrialError(
                        f"what `setup` left at {wanted} is past the limit of {limit}; use a `script` check"
                    )

    def _is_safe_to_fill(self) -> bool:
        """Whether the files of an agent program can be written beside the workspace, and land nowhere else."""
        # The link to Node's packages is ours, and nothing is written through it.
        modes = [entry.lstat().st_mode for entry in self.folder.iterdir() if entry.name != "node_modules"]
        if not all(stat.S_ISDIR(mode) or stat.S_ISREG(mode) for mode in modes):
            return False
        return self.home.is_dir() and not any(self.home.iterdir())

    def _digest(self, path: str) -> bytes:
        """Empty for a file that cannot be read."""
        try:
            with open_to_read(self.folder, self.root / path) as file:
                self._count(os.fstat(file.fileno()).st_size)
                return hashlib.file_digest(file, "sha256").digest()
        except OSError:
            return b""

    def _count(self, size: int) -> None:
        self._bytes_read += size
        if self._bytes_read > limits.WORKSPACE_BYTES:
            limit = f"{limits.WORKSPACE_BYTES // limits.MIB:,} MiB"
            raise BreakdownError("size_limit", f"the workspace holds more than the limit of {limit}")

    def given_files(self) -> Mapping[str, bytes]:
        """The fixture's `files`, or all that the workspace holds where `setup` has run."""
        if not self._task.scripts.setup:
            return self._task.files
        return {path: self._read(path, limits.FILE_BYTES) for path in self.paths()}

    def _fill(self, task: Task) -> None:
        # Outside a repository, agents also list the skills of parent folders.
        self._git.run("init", "--quiet", "--template=", "--initial-branch=main")
        # Staged skills must not show in `git status`, which some agents put in their prompt.
        self.put(_EXCLUDED, "".join(f"/{folder}\n" for folder in _AGENT_FOLDERS).encode())
        if task.files:
            self._stage(task.files)
            self._git.run("commit", "--quiet", "--message=Initial commit")
        if task.staged:
            self._stage(task.staged)
        for path, data in instruction_files(task).items():
            self._lend(path, data)

    def _stage(self, files: Mapping[str, bytes]) -> None:
        for path, data in files.items():
            self.put(path, data, executable=data.startswith(b"#!"))
        self._git.run("add", "--all", "--force")

    def put(self, path: str, data: bytes, *, executable: bool = False) -> None:
        with open_to_write(self.folder, self.root / path) as file:
            file.write(data)
            if executable:
                os.fchmod(file.fileno(), 0o755)

    def _provide(self, path: str, data: bytes, *, executable: bool = False) -> None:
        """Puts a file that the agent starts with. Only `setup` can have left something in its way."""
        try:
            self.put(path, data, executable=executable)
        except OSError as error:
            raise TrialError(f"cannot write {path} in the workspace ({error}); check what `setup` leaves") from error

    def add_skills(
        self, skills: Iterable[Subject], folder: str = SKILLS_FOLDER, *, fills_arguments: bool = True
    ) -> None:
        """Stages skills with the files that they link. `fills_arguments` is off for an agent that does so itself."""
        task = self._task if fills_arguments else replace(self._task, invocation=None)
        layouts = [Layout.of(skill, task, folder, str(self.root)) for skill in skills]
        for layout in layouts:
            self._hidden.add(layout.folder)
            self._provide(f"{layout.folder}/SKILL.md", layout.text().encode())
            for place, file in layout.bundled().items():
                self._provide(layout.path(place), layout.content(place, file), executable=file.executable)
        # The subject goes first, so that it keeps a path at which two skills link different files.
        subject = task.subject.name if task.subject else ""
        for layout in sorted(layouts, key=lambda each: each.skill.name != subject):
            self._add_linked(layout)

    def _add_linked(self, layout: Layout) -> None:
        for place, file in layout.files().items():
            path = layout.path(place)
            if (self.root / path).exists():
                continue
            self._lend(path, layout.content(place, file), executable=file.executable)

    def _lend(self, path: str, data: bytes, *, executable: bool = False) -> None:
        """Adds a file that git does not show, and that counts as the agent's work only once it is changed."""
        self._linked[path] = data
        self._provide(path, data, executable=executable)
        pattern = "/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) + "\n"
        self._provide(_EXCLUDED, self._read(_EXCLUDED, limits.FILE_BYTES) + pattern.encode())

    def add_agent(self, agent: Subject) -> None:
        path = f"{AGENTS_FOLDER}/{agent.name}{AGENT_SUFFIX}"
        self._hidden.add(path)
        self._provide(path, agent.text.encode())

    def locate(self, path: str) -> Path:
        """The file at a path. Raises ValueError for one that leaves the workspace, through a link too."""
        file = Path(os.path.realpath(self.root / path))
        if not file.is_relative_to(self.root) or ".git" in file.relative_to(self.root).as_posix().lower().split("/"):
            raise ValueError("that path is outside the workspace")
        return file

    def paths(self) -> list[str]:
        """The workspace's files, without links, git's own files and the staged skills."""
        found: list[str] = []
        folders = 0
        # Unlike `os.walk`, this follows no link that takes a folder's place, not even the workspace's own.
        for folder, inner, names, descriptor in os.fwalk(self.folder):
            if folder == str(self.folder):
                inner[:] = [name for name in inner if name == self.root.name]
                continue
            here = Path(folder).relative_to(self.root)
            inner[:] = [name for name in inner if name != ".git" and (here / name).as_posix() not in self._hidden]
            found += [(here / name).as_posix() for name in names if _is_regular(name, descriptor)]
            folders += 1
            if max(len(found), folders) > limits.FOLDER_FILES:
                raise BreakdownError(
                    "size_limit", f"the workspace holds more than the limit of {limits.FOLDER_FILES:,} files"
                )
            if len(here.parts) > limits.NESTING:
                raise BreakdownError("size_limit", f"the workspace's folders are more than {limits.NESTING} deep")
        return sorted(path for path in set(found) - self._hidden if not self._is_as_linked(path))

    def _is_as_linked(self, path: str) -> bool:
        """Whether this is a skill's linked file, which becomes the agent's work only once it is changed."""
        return path in self._linked and self._read(path, len(self._linked[path])) == self._linked[path]

    def read(self, file: Path, limit: int) -> bytes:
        """The start of a file in the trial's folder. Raises OSError for a link, a pipe or the like."""
        with open_to_read(self.folder, file) as opened:
            return opened.read(limit)

    def _read(self, path: str, limit: int) -> bytes:
        """One byte more than the limit, and nothing of a file that cannot be read."""
        try:
            return self.read(self.root / path, limit + 1)
        except OSError:
            return b""

    def staged_diff(self) -> str:
        argv = ["git", "-c", "core.fsmonitor=false", *_DIFF]
        rights = self._task.rights
        # Git runs what the repository's configuration names, and confined code may have written that.
        if rights.shell == "confined" or (self._task.scripts.setup and rights.scripts == "confined"):
            argv = self.enter_cell().command(["/usr/bin/env", *argv])
        done = self.run(argv, self._git.environ, limits.SCRIPT_SECONDS, errors="surrogateescape")
        diff = "" if done.code else done.stdout.rstrip("\n")
        # Each file's hunks are in that file's encoding, and the paths between them are in UTF-8.
        parts = _DIFF_HEADER.split(diff.encode("utf-8", "surrogateescape"))
        return "".join(map(as_text, parts))

    def changes(self) -> dict[str, str | None]:
        """The text of each file that the agent wrote; None for one that it deleted."""
        paths = self.paths()
        self._bytes_read = 0
        changed: dict[str, str | None] = dict.fromkeys(self._initial.keys() - set(paths))
        room = limits.ANSWER_CHARACTERS
        for path in paths:
            if path not in self._initial or self._digest(path) != self._initial[path]:
                data = self._read(path, limits.FILE_BYTES)
                self._count(len(data))
                text = text_of_output(data)
                if text is None:
                    self.binary_files.add(normalize(path))
                    text = ""
                changed[normalize(path)] = text
                room -= len(text)
                if room < 0:
                    limit = f"{limits.ANSWER_CHARACTERS:,} characters"
                    raise BreakdownError("size_limit", f"the files that the agent wrote are past the limit of {limit}")
        return changed


def _is_regular(name: str, folder: int) -> bool:
    try:
        return stat.S_ISREG(os.lstat(name, dir_fd=folder).st_mode)
    except OSError:
        return False
