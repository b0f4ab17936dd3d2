"""Fills the workspace of a case in an `evals.json`: its files and its setup."""

import re
from contextlib import suppress

from skill_evals.domain.errors import InputError
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import is_within, join
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers import reading
from skill_evals.importers.cases import ImportedCase
from skill_evals.importers.entries import entries, first, listed, present
from skill_evals.importers.scripts import setup_from_commands

FILE_KEYS = ("files", "input_files")
_PATH_IN_PROSE = re.compile(r"(?<![\w./:-])(?:\./)?((?:[\w-][\w.-]*/)+[\w.-]*\w)")
_ASCII_PATH_IN_PROSE = re.compile(_PATH_IN_PROSE.pattern, re.ASCII)
_INPUT_FOLDER = re.compile(r"(^|/)(files|fixtures?|inputs?|samples?|test[-_]?(data|files))/")
_ANSWERS = re.compile(r"expect|golden|solution|answer|rubric|criteria|assertion|(^|/)(results|outputs)/", re.IGNORECASE)
_OUTSIDE_THE_WORKSPACE = re.compile(r"(?<![\w./])\.\./[\w.-]*|\$\{?(AXIS|EVAL)_\w+")


def add_inputs(case: ImportedCase, keys: dict[str, Node]) -> None:
    """Add the files that a case lists or that its prompt names, and its setup."""
    if fixture := keys.get("fixture"):
        _copy_project(fixture, case)
    for item in listed(keys, *FILE_KEYS):
        _add_files(item, case)
    if steps := setup_steps(keys):
        case.setup = setup_from_commands(map(_command_of, steps), steps[0].line)
    # Whether a skill loads is settled before any file is opened.
    if any(check.type != "triggered" for check in case.assertions):
        _copy_named_inputs(case)


def setup_steps(keys: dict[str, Node]) -> list[Node]:
    """The steps of a `setup`, unless it only describes the scene."""
    steps = listed(keys, "setup")
    return steps if any(first(present(step), "action", "command", "run") for step in steps) else []


def refuse_other_harness(command: Node) -> None:
    """Raise InputError if a command reads what only its author's own harness puts there."""
    if found := _OUTSIDE_THE_WORKSPACE.search(command.filled_text("a command")):
        raise reading.needs_more(command, quoted(found[0]), "a checkout or its own harness")


def _command_of(step: Node) -> Node:
    command = first(present(step), "command", "run")
    if command is None:
        raise reading.unsupported(step, "a step of `setup` with no `command`")
    refuse_other_harness(command)
    return command


def _copy_project(fixture: Node, case: ImportedCase) -> None:
    """Start the workspace from the file or folder that `fixture` names. Any other value is a remark."""
    path = text_of(fixture).removeprefix("./").rstrip("/")
    if not re.fullmatch(r"\w[\w./-]*", path):
        return
    source = _source_of(workspace_path(path, fixture), case)
    if source and case.tree.kind(source) == "folder":
        case.copy_files(source, "", fixture)
    elif source or "/" in path:
        _copy_input(fixture, case)


def _copy_named_inputs(case: ImportedCase) -> None:
    said = "\n".join((case.prompt, *case.follow_ups))
    # Chinese and Japanese put no space between a path and the words around it.
    for path in sorted({*_PATH_IN_PROSE.findall(said), *_ASCII_PATH_IN_PROSE.findall(said)}):
        # A prompt's words are no promise of a file, so one that cannot be given does not stop the case.
        with suppress(InputError):
            is_given = any(is_within(file, path) for file in case.files)
            source = _source_of(workspace_path(path, case.node), case)
            if source and not is_given and _is_input(source, case):
                case.copy_files(source, path, case.node)


def _is_input(source: str, case: ImportedCase) -> bool:
    """Whether a path is test input. The skill's own files and expected answers must reach no workspace."""
    inside = source.removeprefix(f"{case.skill.folder}/")
    if _ANSWERS.search(inside) or inside.startswith(("assets/", "references/", "scripts/")):
        return False
    if _INPUT_FOLDER.search(inside):
        return True
    may_hold_cases = re.search("eval|trigger|case|fixtures", inside.rpartition("/")[2].lower())
    return "evals" in inside.split("/") and case.tree.kind(source) == "file" and not may_hold_cases


def _add_files(node: Node, case: ImportedCase) -> None:
    """Add one entry of `files`: a path, `{path, content}`, or a map of paths to their texts."""
    if not isinstance(node.value, dict):
        _copy_input(node, case)
        return
    keys = entries(node)
    path = first(keys, "path", "name", "filename")
    if path and "content" in keys:
        case.write_file(path.filled_text("`path`"), keys["content"].text("`content`"), node)
    elif path:
        _copy_input(path, case)
    else:
        for name, content in node.value.items():
            case.write_file(name, content.text(f"the text of {quoted(name)}"), content)


def _copy_input(node: Node, case: ImportedCase) -> None:
    """Copy a file or a folder to the path that the case gives, since its prompt may quote that."""
    path = workspace_path(node.filled_text("an entry of `files`"), node)
    source = _source_of(path, case)
    if not source:
        raise node.error(f"its file {quoted(path)} is missing", "add the file under the skill's folder")
    case.copy_files(source, path, node)
    if source != path and source in case.prompt:
        # The prompt gives the path from the repository's root. That may be one where no fixture can put a file.
        with suppress(InputError):
            case.copy_files(source, source, node)


def _source_of(path: str, case: ImportedCase) -> str:
    """The file or folder of the repository that a case means by a path, or "" if there is none."""
    beside = case.node.file.rpartition("/")[0]
    skill_folder = case.skill.folder
    if beside.endswith("/evals"):
        # These may be the evals of a copy of the skill.
        skill_folder = beside.removesuffix("/evals")
    folders = (skill_folder, beside, join(beside, "files"), join(beside, "fixtures"), "")
    return next((join(folder, path) for folder in folders if case.tree.kind(join(folder, path))), "")
