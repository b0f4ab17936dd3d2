"""Reads what a suite's scripts need: their command lines, and the files beside them."""

import re
from dataclasses import replace

from skill_evals.core import limits
from skill_evals.core.errors import bad_input
from skill_evals.core.scripts import ScriptFiles
from skill_evals.core.suite import Fixture
from skill_evals.core.text import with_lf
from skill_evals.files.tree import FileTree, join
from skill_evals.files.trees import walk

# A run writes the reports and their README, and an edit of one fixture must not run all the others again.
_NOT_FOR_SCRIPTS = re.compile(r"results/.*|README\.md|fixtures\.ya?ml|evals\.json|(.*/)?__pycache__/.*")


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
