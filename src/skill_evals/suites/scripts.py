"""Reads what a suite's scripts need: their command lines, and the files beside them."""

import posixpath
import re
from dataclasses import replace

from skill_evals.core import limits
from skill_evals.core.errors import Problems, bad_input
from skill_evals.core.scripts import SUITE_VARIABLE, ScriptFiles
from skill_evals.core.suite import Fixture
from skill_evals.core.text import quoted, with_lf
from skill_evals.files.tree import FileTree, join
from skill_evals.files.trees import walk

# A run writes the reports and their README, and an edit of one fixture must not run all the others again.
_NOT_FOR_SCRIPTS = re.compile(r"results/.*|README\.md|fixtures\.ya?ml|evals\.json|(.*/)?__pycache__/.*")
# A file's name written out in full after the variable. One with a glob or another variable in it does not match.
_NAMED_FILE = re.compile(rf"""\$\{{?{SUITE_VARIABLE}\}}?"?/([\w./-]+)(?="?(?:[\s;&|)]|$))""")


def read_script_files(tree: FileTree, folder: str) -> ScriptFiles:
    """The files of a suite's folder that its scripts can use. Raises InputError if they are too large."""
    contents = {}
    size = 0
    for inner in sorted(walk(tree, folder)):
        if _NOT_FOR_SCRIPTS.fullmatch(inner):
            continue
        path = join(folder, inner)
        size += tree.size(path)
        if size > limits.BUNDLED_FILE_BYTES:
            limit = f"{limits.BUNDLED_FILE_BYTES // limits.MIB} MiB"
            message = f"the files of a suite with scripts are past the limit of {limit}"
            raise bad_input(path, 1, message, "keep only what the fixtures and their scripts need")
        # LF, since a shell cannot run a script from a CRLF checkout.
        contents[inner] = with_lf(tree.read(path, limits.BUNDLED_FILE_BYTES))
    return ScriptFiles(contents)


def with_script_files(fixture: Fixture, files: ScriptFiles) -> Fixture:
    """The fixture whose `setup` and `script` checks find these files in `$SKILL_EVALS_SUITE`."""
    assertions = [replace(each, files=files) if each.type == "script" else each for each in fixture.assertions]
    setup = replace(fixture.setup, files=files) if fixture.setup else None
    return replace(fixture, assertions=tuple(assertions), setup=setup)


def check_commands(fixture: Fixture, problems: Problems) -> None:
    """Finds a script that cannot work. An interpreter that misses its file would look like a failed check."""
    for script in fixture.scripts:
        has = script.files.contents
        for found in _NAMED_FILE.finditer(script.run):
            path = posixpath.normpath(found[1])
            # It may also be a folder, or the first word of a quoted name.
            if path != "." and not any(f"{each}/".startswith((f"{path}/", f"{path} ")) for each in has):
                message = f"the script names {quoted(path)}, which is not among the files that it can use"
                problems.error(fixture.file, script.line, message, "put it beside the suite, and do not git-ignore it")
        if fixture.setup and script is not fixture.setup:
            continue
        for word in script.run.split()[:2]:
            path = word.removeprefix("./")
            if path in has and path not in fixture.files and path not in fixture.staged:
                message = f"the script runs in the workspace, where there is no {quoted(path)}"
                problems.warn(fixture.file, script.line, message, f'write "${SUITE_VARIABLE}/{path}"')
