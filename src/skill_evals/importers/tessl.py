"""Reads a Tessl scenario: a folder with `task.md`, `criteria.json` and perhaps `scenario.json`."""

import posixpath
from contextlib import suppress

from skill_evals.domain.errors import InputError, bad_input
from skill_evals.domain.suite import Assertion
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import FileTree, folders_above, join
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers import checks, reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import setup_from_files

_NEEDS = {"fixtures": "a checkout", "fixture": "a checkout"}
_HARMLESS_IN_ITEM = ("id", "max_score", "weight", "category")
_USUAL_INPUTS = ("inputs", "resources")


def _recognises(document: Document) -> bool:
    return "task.md" in document.tree.names(document.folder) or "checklist" in document.keys


def _read(document: Document, cases: Cases) -> None:
    root = document.root
    with cases.case(case_name(posixpath.basename(document.folder), "", 1), root) as case:
        task = join(document.folder, "task.md")
        if cases.tree.kind(task) == "file":
            case.prompt = suite_files.read_text(cases, task)
        if not case.prompt.strip():
            raise bad_input(document.file, root.line, "its `task.md` is missing or empty", "write the task there")
        _add_files(case, cases, document.folder)
        criteria = Keys(root, "`criteria.json`", ("context", "type", "skill", "name", "description"))
        for node in criteria.require("checklist").one_or_many():
            with case.check(node), reading.all_keys(case, node, "an item of `checklist`", _HARMLESS_IN_ITEM) as item:
                _add_criterion(case, item)
        criteria.add_unread(case)


def _add_files(case: ImportedCase, cases: Cases, folder: str) -> None:
    names = cases.tree.names(folder)
    root = Node({}, case.node.file, 1)
    if "scenario.json" in names:
        root = suite_files.read_part(cases, join(folder, "scenario.json"))
    scenario = Keys(root, "`scenario.json`", ("description", "name", "type", "skill", "tags"))
    scenario.refuse(_NEEDS)
    if setup := scenario.get("setup"):
        scripts = [suite_files.existing_file(cases.tree, folder, item) for item in setup.one_or_many()]
        case.setup = setup_from_files(case, scripts, setup)
    elif "setup.sh" in names:
        case.setup = setup_from_files(case, [join(folder, "setup.sh")], case.node)
    for item in scenario.items("include"):
        path = workspace_path(item.filled_text("an entry of `include`"), item)
        case.copy_files(join(folder, path), path, item)
    if not scenario.get("include"):
        for name in _USUAL_INPUTS:
            if name in names:
                case.copy_files(join(folder, name), name, case.node)
    scenario.add_unread(case)


def _add_criterion(case: ImportedCase, item: Keys) -> None:
    criterion = item.require("description").filled_text("`description`").strip()
    name = item.text("name")
    # A description often leans on its name for a subject.
    if name:
        criterion = f"{name}: {criterion}"
    checks.add_named(case, Assertion("judge", criterion, line=item.node.line), name)


def _json_keys(document: Document, file: str) -> dict[str, Node]:
    """The entries of another file, or none if it is missing or faulty."""
    with suppress(InputError):
        if document.tree.kind(file) == "file":
            return Document(document.tree, file, document.problems).keys
    return {}


def _tile_skills(document: Document) -> list[str]:
    """The names of the skills that the nearest `tile.json` or Tessl plugin lists."""
    for folder in folders_above(document.folder):
        skills = _json_keys(document, join(folder, "tile.json")).get("skills")
        if skills and isinstance(skills.value, dict):
            return list(skills.value)
        manifest = join(folder, ".tessl-plugin/plugin.json")
        if document.tree.kind(manifest):
            paths = reading.items(_json_keys(document, manifest).get("skills")) or [Node("skills", manifest, 1)]
            places = [suite_files.repository_path(folder, path) for path in paths]
            return [posixpath.basename(each) for place in places for each in _skills_at(document.tree, place)]
    return []


def _skills_at(tree: FileTree, path: str) -> list[str]:
    """The folder of the skill at a path, or those of the skills directly in it."""
    folder = path.removesuffix("/SKILL.md")
    folders = [folder, *(join(folder, name) for name in tree.names(folder))]
    return [each for each in folders if "SKILL.md" in tree.names(each)]


def _skill_names(document: Document) -> list[str]:
    """The skill that the scenario or its path names, or else its tile's only one."""
    scenario = _json_keys(document, join(document.folder, "scenario.json"))
    if name := text_of(scenario.get("skill")) or text_of(document.keys.get("skill")):
        return [name]
    skills = _tile_skills(document)
    if in_path := [name for name in skills if name in document.folder.split("/")]:
        return in_path[-1:]
    return skills if len(skills) == 1 else []


TESSL = Format(
    "Tessl",
    ("criteria.json",),
    _recognises,
    _read,
    _skill_names,
    suite_files.own_folder,
    how_to_name_a_skill='add `"skill": "NAME"` to the `scenario.json` beside it',
)
