"""Reads a skill's files of other formats into the fixtures of its suite."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

from skill_evals.core.errors import Problems
from skill_evals.core.suite import CaseFile, Fixture, Skill
from skill_evals.files.tree import FileTree
from skill_evals.settings.values import Settings
from skill_evals.suites.discovery.binding import Binding
from skill_evals.suites.formats.case_lists import EVALS_JSON
from skill_evals.suites.formats.cases import Cases, Share
from skill_evals.suites.formats.format import Document, Format


@dataclass(frozen=True)
class Imported:
    """The fixtures read from another tool's files, and each case that cannot be run, with its reason."""

    fixtures: tuple[Fixture, ...] = ()
    unrunnable: tuple[str, ...] = ()
    files: tuple[CaseFile, ...] = ()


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
        problems.extend_as_warnings(document.problems)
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
