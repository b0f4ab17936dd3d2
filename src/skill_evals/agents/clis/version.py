"""Tells which version of an agent program would answer."""

import json
import re
import shutil
from pathlib import Path

from skill_evals.agents.clis.install import CLAUDE, CODEX, COPILOT
from skill_evals.agents.processes import Processes
from skill_evals.domain.errors import HaltError, TrialError

_PROGRAMS = {"copilot": COPILOT, "claude-code": CLAUDE, "codex": CODEX}
_VERSION = re.compile(r"\d+(?:\.\d+)+(?:-\w+(?:\.\w+)*)?")
_SECONDS = 60.0


def program_version(provider: str, path_variable: str, processes: Processes, *, may_install: bool) -> str:
    """That of the program on the PATH, or else the pinned one that would be installed. Empty where none is known."""
    program = _PROGRAMS.get(provider)
    if program is None:
        return ""
    if found := shutil.which(program.command, path=path_variable):
        return _ask(Path(found).absolute(), path_variable, processes)
    if not may_install:
        return ""
    lock = json.loads(program.read_lock())
    return str(lock["packages"].get(f"node_modules/{program.package}", {}).get("version", ""))


def _ask(program: Path, path_variable: str, processes: Processes) -> str:
    with processes.scratch() as home:
        environ = {"PATH": path_variable, "HOME": str(home)}
        # As in a trial: Copilot must not update itself, and unpacks itself once for the run.
        environ |= {"COPILOT_AUTO_UPDATE": "false", "COPILOT_CACHE_HOME": str(processes.shared_folder() / "copilot")}
        try:
            done = processes.run([str(program), "--version"], home, environ, _SECONDS)
        except (HaltError, TrialError):
            # The first trial says why it cannot run.
            return ""
    found = _VERSION.search(done.stdout)
    return found[0] if found and done.code == 0 else ""
