"""The folder in which one trial works: a new git repository with the fixture's files."""

import hashlib
import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.agents.instructions import instruction_files
from skill_evals.agents.layout import SKILLS_FOLDER, Layout
from skill_evals.agents.processes import Processes
from skill_evals.agents.scripts import ScriptRunner
from skill_evals.domain import limits
from skill_evals.domain.errors import BreakdownError, HaltError, TrialError
from skill_evals.domain.scripts import Script
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import normalize
from skill_evals.files.encoding import as_text, text_of_output
from skill_evals.files.git import Git, GitError
from skill_evals.files.globs import path_fits
from skill_evals.suites.skill_file import AGENT_SUFFIX, AGENTS_FOLDER

_DIFF_HEADER = re.compile(rb"^(diff --git .*\n(?:(?!@@).*\n)*)", re.MULTILINE)
# Fixed, so that commit ids cannot differ between the modes.
_GIT_IDENTITY = {
    f"GIT_{role}_{key}": value
    for role in ("AUTHOR", "COMMITTER")
    for key, value in (("NAME", "dev"), ("EMAIL", "dev@example.invalid"), ("DATE", "2026-01-01T00:00:00Z"))
}
_AGENT_FOLDERS = (".agents", ".claude", ".github/agents")


class Workspace:
    """One trial's git repository and its empty home.

    `environ` is all that a program started here inherits, unless its adapter adds more.
    `processes` runs the task's scripts, and is needed only where it has any.
    """

    def __init__(self, scratch: Path, task: Task, path_variable: str, processes: Processes | None = None) -> None:
        self.root = scratch / "workspace"
        self.home = scratch / "home"
        for folder in (self.root, self.home, scratch / "tmp"):
            folder.mkdir()
        self.environ = {
            "PATH": path_variable,
            "HOME": str(self.home),
            "TMPDIR": str(scratch / "tmp"),
            "LANG": "C.UTF-8",
        }
        self._git = Git(self.root, {**self.environ, **_GIT_IDENTITY, "GIT_CONFIG_NOSYSTEM": "1"})
        # What was staged for the agent is neither listed to it nor counted as its work.
        self._hidden: set[str] = set()
        self._linked: dict[str, bytes] = {}
        self._task = task
        # Those of the `changes` that are not text.
        self.binary_files: set[str] = set()
        # A digest of each file that the agent starts with.
        self._initial = {path: hashlib.sha256(data).digest() for path, data in {**task.files, **task.staged}.items()}
        # For each path that a check looks at, the files that `setup` left there.
        self.prepared: dict[str, dict[str, str | None]] = {}
        self.scripts: ScriptRunner | None = None
        try:
            self._fill(task)
        except GitError as error:
            raise HaltError(f"cannot set up a workspace ({error}). Check that git is installed") from error
        if task.scripts:
            assert processes is not None
            environ = {**self.environ, **_GIT_IDENTITY}
            self.scripts = ScriptRunner(task.scripts, processes, self.root, scratch / "script-home", environ)
            if task.scripts.setup:
                self._set_up(self.scripts, task.scripts.setup)

    def _set_up(self, scripts: ScriptRunner, setup: Script) -> None:
        """Runs `setup`, and notes what it leaves, since none of that is the agent's work."""
        scripts.set_up(setup)
        try:
            paths = self.paths()
        except BreakdownError as error:
            raise TrialError(f"after `setup`, {error}") from error
        self._initial = {path: self._digest(path) for path in paths}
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

    def _digest(self, path: str) -> bytes:
        with (self.root / path).open("rb") as file:
            return hashlib.file_digest(file, "sha256").digest()

    def given_files(self) -> Mapping[str, bytes]:
        """The fixture's `files`, or all that the workspace holds where `setup` has run."""
        if not self._task.scripts.setup:
            return self._task.files
        return {path: self._read(path, limits.FILE_BYTES) for path in self.paths()}

    def _fill(self, task: Task) -> None:
        # Outside a repository, agents also list the skills of parent folders.
        self._git.run("init", "--quiet", "--template=", "--initial-branch=main")
        # Staged skills must not show in `git status`, which some agents put in their prompt.
        self.put(".git/info/exclude", "".join(f"/{folder}\n" for folder in _AGENT_FOLDERS).encode())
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
        file = self.root / path
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(data)
        if executable:
            file.chmod(0o755)

    def add_skills(
        self, skills: Iterable[Subject], folder: str = SKILLS_FOLDER, *, fills_arguments: bool = True
    ) -> None:
        """Stages skills with the files that they link. `fills_arguments` is off for an agent that does so itself."""
        task = self._task if fills_arguments else replace(self._task, invocation=None)
        layouts = [Layout.of(skill, task, folder, str(self.root)) for skill in skills]
        for layout in layouts:
            self._hidden.add(layout.folder)
            self.put(f"{layout.folder}/SKILL.md", layout.text().encode())
            for place, file in layout.bundled().items():
                self.put(layout.path(place), layout.content(place, file), executable=file.executable)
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
        self.put(path, data, executable=executable)
        with (self.root / ".git/info/exclude").open("a", encoding="utf-8") as excluded:
            excluded.write("/" + re.sub(r"[][*?\\ ]", r"\\\g<0>", path) + "\n")

    def add_agent(self, agent: Subject) -> None:
        path = f"{AGENTS_FOLDER}/{agent.name}{AGENT_SUFFIX}"
        self._hidden.add(path)
        self.put(path, agent.text.encode())

    def locate(self, path: str) -> Path:
        """The file at a path. Raises ValueError for one that leaves the workspace, through a link too."""
        file = Path(os.path.realpath(self.root / path))
        if not file.is_relative_to(self.root) or ".git" in file.relative_to(self.root).as_posix().lower().split("/"):
            raise ValueError("that path is outside the workspace")
        return file

    def paths(self) -> list[str]:
        """The workspace's files, without links, git's own files and the staged skills."""
        found: list[str] = []
        for folder, inner, names in os.walk(self.root):
            here = Path(folder).relative_to(self.root)
            inner[:] = [name for name in inner if name != ".git" and (here / name).as_posix() not in self._hidden]
            files = (Path(folder, name) for name in names)
            found += [(here / file.name).as_posix() for file in files if file.is_file() and not file.is_symlink()]
            if len(found) > limits.FOLDER_FILES:
                raise BreakdownError(
                    "size_limit", f"the workspace holds more than the limit of {limits.FOLDER_FILES:,} files"
                )
        return sorted(path for path in set(found) - self._hidden if not self._is_as_linked(path))

    def _is_as_linked(self, path: str) -> bool:
        """Whether this is a skill's linked file, which becomes the agent's work only once it is changed."""
        return path in self._linked and self._read(path, len(self._linked[path])) == self._linked[path]

    def _read(self, path: str, limit: int) -> bytes:
        with (self.root / path).open("rb") as file:
            return file.read(limit + 1)

    def staged_diff(self) -> str:
        git = self._git.configured(("core.quotePath", "false"))
        diff = git.ask("diff", "--cached", "--no-color", "--no-ext-diff", "--no-textconv")
        # Each file's hunks are in that file's encoding, and the paths between them are in UTF-8.
        parts = _DIFF_HEADER.split(diff.encode("utf-8", "surrogateescape"))
        return "".join(map(as_text, parts))

    def changes(self) -> dict[str, str | None]:
        """The text of each file that the agent wrote; None for one that it deleted."""
        paths = self.paths()
        changed: dict[str, str | None] = dict.fromkeys(self._initial.keys() - set(paths))
        room = limits.ANSWER_CHARACTERS
        for path in paths:
            if path not in self._initial or self._digest(path) != self._initial[path]:
                text = text_of_output(self._read(path, limits.FILE_BYTES))
                if text is None:
                    self.binary_files.add(normalize(path))
                    text = ""
                changed[normalize(path)] = text
                room -= len(text)
                if room < 0:
                    limit = f"{limits.ANSWER_CHARACTERS:,} characters"
                    raise BreakdownError("size_limit", f"the files that the agent wrote are past the limit of {limit}")
        return changed
