"""The walls around an agent program, which holds the key while the model's commands must not.

The program needs the network, so it gets only the walls around files. Its shell is `Workspace.shell`, inside all of
them. Whatever the program obeys, such as its settings, lies where that shell cannot write.
"""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.agents.mocking.servers import channel_of, server_files
from skill_evals.agents.processes import Processes, write_wrapper
from skill_evals.agents.workspace import Workspace
from skill_evals.sandbox.cell import Cell

_GIT_FOLDER = "git"
# A read-only trial's files belong to another user than its commands do.
_TRUSTING_GIT = {"GIT_CONFIG_COUNT": "1", "GIT_CONFIG_KEY_0": "safe.directory", "GIT_CONFIG_VALUE_0": "*"}


@dataclass(frozen=True)
class Confinement:
    """The walls of one trial. There is no `cell` where the shell is not confined, or the sandbox cannot start."""

    task: Task
    workspace: Workspace
    cell: Cell | None

    @property
    def distrusts_workspace(self) -> bool:
        """Whether confined code can leave files there that the program would obey."""
        return self.cell is not None and (self.task.rights.acts or bool(self.task.scripts.setup))

    def confine_git(self) -> None:
        """Programs run git by themselves, and git runs what the repository's configuration names."""
        git = self.command([shutil.which("git", path=self.workspace.search_path) or "git"])
        file = self.workspace.provided / _GIT_FOLDER / "git"
        file.parent.mkdir()
        write_wrapper(file, git)

    def command(self, argv: Sequence[str]) -> list[str]:
        """The command line that runs `argv` inside all the walls, with none of the program's variables."""
        assert self.cell is not None
        workspace = self.workspace
        variables = {**workspace.environ, **_TRUSTING_GIT, "PATH": workspace.search_path}
        if not self.task.rights.acts:
            variables["TMPDIR"] = "/tmp"
        inner = ["/usr/bin/env", *(f"{name}={value}" for name, value in variables.items()), *argv]
        return ["/usr/bin/env", "-i", *self.cell.command(inner, [workspace.folder, *workspace.readable])]

    def program(self, argv: Sequence[str], given: Mapping[str, str], writable: Sequence[Path]) -> Sequence[str]:
        """The command line that starts the program. It can read the files that the variables in `given` name."""
        if self.cell is None:
            return argv
        workspace = self.workspace
        readable = [workspace.folder, *workspace.readable, installation(argv[0]), *files_named(given)]
        readable += server_files(self.task.mocks)
        return self.cell.program(argv, readable, [program_home(workspace), channel_of(workspace), *writable])


@contextmanager
def confining(task: Task, workspace: Workspace, processes: Processes) -> Iterator[Confinement]:
    """The walls for as long as the block lasts."""
    (program_home(workspace) / "tmp").mkdir(parents=True)
    sandbox = processes.sandbox(workspace.search_path)
    needs_sandbox = task.rights.confines_agent
    if task.rights.shell == "open" or (sandbox.why_unavailable() and not needs_sandbox):
        yield Confinement(task, workspace, None)
    elif task.rights.acts:
        yield Confinement(task, workspace, workspace.enter_cell())
    else:
        # The cell of an empty folder, so that the workspace can only be read.
        with processes.scratch() as empty, sandbox.cell(empty) as cell:
            yield Confinement(task, workspace, cell)


def program_home(workspace: Workspace) -> Path:
    """The program's own home, which a confined command can neither read nor write."""
    return workspace.folder.with_name("program")


def program_environ(workspace: Workspace) -> dict[str, str]:
    """The program's variables, in place of those of the workspace. Its PATH has no shims, which are for its shell."""
    home = program_home(workspace)
    path = os.pathsep.join([str(workspace.provided / _GIT_FOLDER), workspace.search_path])
    return {"HOME": str(home), "TMPDIR": str(home / "tmp"), "PATH": path}


def installation(program: str) -> Path:
    """The program's file, or the `node_modules` that holds it with its other parts."""
    file = Path(program).resolve()
    packages = [folder for folder in file.parents if folder.name == "node_modules"]
    return packages[-1] if packages else file


def files_named(variables: Mapping[str, str]) -> list[Path]:
    """The files that are the values of these variables, such as certificates and a cloud's credentials."""
    files = [Path(value) for value in variables.values() if value.startswith("/") and os.path.isfile(value)]  # noqa: PTH113
    if certificates := variables.get("SSL_CERT_DIR"):
        files += map(Path, certificates.split(os.pathsep))
    return files
