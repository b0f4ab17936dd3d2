"""Another tool's scripts, as command lines that give them their input as that tool does."""

import posixpath
import re
import shlex
from collections.abc import Iterable

from skill_evals.domain.scripts import ANSWER_VARIABLE, SUITE_VARIABLE, Script, ScriptFiles
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import with_lf
from skill_evals.files.nodes import Node
from skill_evals.files.tree import join
from skill_evals.fixtures.scripts import read_script_files
from skill_evals.importers import reading
from skill_evals.importers.cases import ImportedCase

ANSWER_FILE = f'"${ANSWER_VARIABLE}"'
SCRIPTS_FOLDER = f'"${SUITE_VARIABLE}"'
_INTERPRETERS = {".py": "python3", ".js": "node", ".mjs": "node", ".ps1": "pwsh -File"}
# Rewording a prompt or a criterion must not count as a change to the script beside it.
_CASE_FILES = re.compile(r"(graders|mocks|tasks|cases)/.*|(case|eval)\.ya?ml|(prompt|task)\.md|criteria\.json")


def files_around(case: ImportedCase, scripts: Iterable[str]) -> ScriptFiles:
    """The scripts with the other files of their folders, by their paths in the repository."""
    contents = {}
    for script in scripts:
        contents[script] = with_lf(case.tree.read(script))
        folder = posixpath.dirname(script)
        if folder not in ("", case.skill.folder):
            beside = read_script_files(case.tree, folder).contents
            contents |= {join(folder, path): data for path, data in beside.items() if not _CASE_FILES.fullmatch(path)}
    return ScriptFiles(contents)


def command_for(case: ImportedCase, script: str, node: Node) -> str:
    """The command line that starts a script of the repository, by its `#!` line or else its extension."""
    first_line = case.tree.read(script).decode("utf-8-sig", "replace").partition("\n")[0]
    extension = posixpath.splitext(script)[1].lower()
    if first_line.startswith("#!"):
        interpreter = shlex.join(first_line[2:].split())
    elif extension in (".bat", ".cmd"):
        raise reading.unsupported(node, "a Windows batch file")
    else:
        interpreter = _INTERPRETERS.get(extension, "bash")
    return f"{interpreter} {SCRIPTS_FOLDER}/{shlex.quote(script)}"


def setup_from_files(case: ImportedCase, scripts: list[str], node: Node) -> Script:
    """A setup that runs these files in the workspace, one after another."""
    run = " && ".join(command_for(case, script, node) for script in scripts)
    return Script(run, files_around(case, scripts), node.line)


def setup_from_commands(commands: Iterable[Node], line: int) -> Script:
    """A setup that runs these command lines, one after another, until one fails."""
    return Script(" && ".join(map(in_own_shell, commands)), line=line)


def in_own_shell(node: Node) -> str:
    """A command line whose `cd` or `exit` does not reach the next one."""
    return f"sh -c {shlex.quote(node.filled_text('a command'))}"


def script_check(run: str, files: ScriptFiles, node: Node) -> Assertion:
    return Assertion("script", run, files=files, line=node.line)
