"""Reads the evals that a skill already has, where they lie."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from skill_evals.core.errors import Problems
from skill_evals.core.suite import CaseFile, Fixture, Skill
from skill_evals.files.tree import FileTree, join
from skill_evals.settings.values import Settings
from skill_evals.suites.binding import Binding
from skill_evals.suites.formats.case_lists import EVALS_JSON
from skill_evals.suites.formats.cases import Cases, Share
from skill_evals.suites.formats.format import Document, Format

# Beside a skill or in its suite's folder, a file with one of these names must hold cases: a fault in it is an error.
IMPORTED_FILES = (
    "evals.json",
    "eval_queries.json",
    "trigger_eval.json",
    "trigger-eval.json",
    "triggers.json",
    "triggers.yml",
    "triggers.yaml",
)


@dataclass(frozen=True)
class Imported:
    """The fixtures read from another tool's files, and each case that cannot be run, with its reason."""

    fixtures: tuple[Fixture, ...] = ()
    unrunnable: tuple[str, ...] = ()
    files: tuple[CaseFile, ...] = ()


def find_imported(tree: FileTree, *folders: str) -> list[str]:
    """The files of cases in the folders, each once however many links lead to it."""
    found: dict[str, str] = {}
    for folder in folders:
        names = tree.names(folder)
        for name in IMPORTED_FILES:
            if name in names:
                file = join(folder, name)
                found.setdefault(tree.resolve(file), file)
    return list(found.values())


def is_read_by_name(file: str, skill_folders: Collection[str]) -> bool:
    """Whether `find_imported` finds the file, for a suite's folder or for one of these skills."""
    folder, _, name = file.rpartition("/")
    if name not in IMPORTED_FILES:
        return False
    parent, _, folder_name = folder.rpartition("/")
    return parent == "evals" or folder in skill_folders or (folder_name == "evals" and parent in skill_folders)


def read_imported(
    tree: FileTree,
    files: list[str],
    skill: Skill,
    others: Collection[str],
    taken: set[str],
    problems: Problems,
    bound: Sequence[Binding] = (),
    opened: Mapping[str, Document] | None = None,
    settings: Settings | None = None,
) -> Imported:
    """The cases of `files`, which were found by name, and then of the `bound` ones, which were found by content.

    `others` names the repository's skills, and `taken` the fixtures that the suite has already. `opened` holds
    documents that are parsed already. What needs more than `settings` give is named as not run.
    """
    cases = Cases(tree, skill, others, taken, problems, settings or Settings())
    for file in files:
        document = (opened or {}).get(file) or Document(tree, file, Problems())
        _read(document, EVALS_JSON, cases, None)
        problems.extend(document.problems)
    for binding in bound:
        document = binding.source.document
        _read(document, binding.source.format, cases, binding.share)
        # Nobody asked for this file to be read, so it must not stop a run.
        problems.extend(replace(problem, severity="warning") for problem in document.problems)
    unrunnable = [
        f"{case.case} ({case.file}:{case.line}): {case.reason}" for file in cases.files for case in file.unrunnable
    ]
    return Imported(tuple(cases.fixtures), tuple(unrunnable), tuple(cases.files))


def _read(document: Document, known: Format, cases: Cases, share: Share | None) -> None:
    assert known.read
    cases.problems = document.problems
    cases.begin_file(document.file, known.name, share)
    with document.problems.collect():
        known.read(document, cases)
