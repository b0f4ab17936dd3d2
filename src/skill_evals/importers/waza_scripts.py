"""waza's `program` and `code` graders, as `script` checks. Both get the answer on standard input."""

import ast
import shlex
import warnings
from contextlib import suppress

from skill_evals.domain.errors import InputError
from skill_evals.domain.scripts import ScriptFiles
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.importers import checks, reading, suite_files
from skill_evals.importers.cases import ImportedCase
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import ANSWER_FILE, SCRIPTS_FOLDER, files_around, script_check

# What waza gives an expression besides `output`, in shapes of its own.
_RUN_DETAILS = {"outcome", "transcript", "tool_calls", "errors", "duration_ms"}
_EVALUATE = 'import re, sys; output = sys.stdin.buffer.read().decode(); sys.exit(0 if eval(sys.argv[1]) else "false")'


def add_program(case: ImportedCase, config: Keys, name: str, folder: str) -> None:
    """The program starts where waza is started: in the suite's folder, or else in the repository's root."""
    words = [config.require("command"), *config.items("args")]
    start = folder if _files_named(case, words, folder) else ""
    files = _files_named(case, words, start)
    line = shlex.join(word.text("an argument") for word in words)
    if files:
        line = f"cd {SCRIPTS_FOLDER}/{shlex.quote(start)} && {line}"
    run = f'export WAZA_WORKSPACE_DIR="$PWD"; {line} < {ANSWER_FILE}'
    checks.add_named(case, script_check(run, files_around(case, files), config.node), name)


def _files_named(case: ImportedCase, words: list[Node], folder: str) -> list[str]:
    files = []
    for word in words:
        with suppress(InputError):  # Most words are no paths.
            files.append(suite_files.existing_file(case.tree, folder, word))
    return files


def add_code(case: ImportedCase, config: Keys) -> None:
    """Add a check for each Python expression that needs only the answer."""
    language = config.get("language")
    if language and text_of(language) != "python":
        raise reading.unsupported(language, f"a `code` grader in {quoted(text_of(language))}")
    for item in config.require("assertions").one_or_many():
        with case.check(item):
            expression = item.filled_text("an assertion").strip()
            if details := sorted(_names(expression, item) & _RUN_DETAILS):
                raise reading.unsupported(item, f"a `code` grader that reads `{details[0]}`")
            run = f"{shlex.join(['python3', '-I', '-c', _EVALUATE, expression])} < {ANSWER_FILE}"
            checks.add_named(case, script_check(run, ScriptFiles(), item), expression)


def _names(expression: str, node: Node) -> set[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            tree = ast.parse(expression, mode="eval")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        raise node.error(f"{quoted(expression)} is not a Python expression", "correct it") from None
    return {each.id for each in ast.walk(tree) if isinstance(each, ast.Name)}
