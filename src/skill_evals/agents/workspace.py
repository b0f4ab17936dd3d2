"""The folder in which one trial works: a new git repository with the fixture's files."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.core import limits
from skill_evals.core.errors import BreakdownError, HaltError
from skill_evals.core.suite import Skill
from skill_evals.core.text import normalize
from skill_evals.files.encoding import readable
from skill_evals.files.git import Git, GitError
from skill_evals.suites.skill_file import AGENT_SUFFIX, AGENTS_FOLDER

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
    """

    def __init__(self, scratch: Path, task: Task, path_variable: str) -> None:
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
        self._initial = {**task.files, **task.staged}
        try:
            self._fill(task)
        except GitError as error:
            raise HaltError(f"cannot set up a workspace ({error}). Check that git is installed") from error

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

    def add_skills(self, skills: Iterable[Skill], folder: str = ".agents/skills") -> None:
        for skill in skills:
            self._hidden.add(f"{folder}/{skill.name}")
            self.put(f"{folder}/{skill.name}/SKILL.md", skill.text.encode())
            for path, file in skill.files.items():
                self.put(f"{folder}/{skill.name}/{path}", file.read(), executable=file.executable)

    def add_agent(self, agent: Skill) -> None:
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
        return sorted(set(found) - self._hidden)

    def staged_diff(self) -> str:
        return self._git.configured(("core.quotePath", "false")).ask(
            "diff", "--cached", "--no-color", "--no-ext-diff", "--no-textconv"
        )

    def changes(self) -> dict[str, str | None]:
        """The text of each file that the agent wrote; None for one that it deleted."""
        paths = self.paths()
        changed: dict[str, str | None] = dict.fromkeys(self._initial.keys() - set(paths))
        room = limits.ANSWER_CHARACTERS
        for path in paths:
            with (self.root / path).open("rb") as file:
                data = file.read(limits.FILE_BYTES + 1)
            if data != self._initial.get(path):
                text = readable(data) or ""
                changed[normalize(path)] = text
                room -= len(text)
                if room < 0:
                    limit = f"{limits.ANSWER_CHARACTERS:,} characters"
                    raise BreakdownError("size_limit", f"the files that the agent wrote are past the limit of {limit}")
        return changed
