"""Reads a skill's files of other formats into the fixtures of its suite."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from skill_evals.domain.errors import Problems
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.suite import CaseFile, Fixture
from skill_evals.importers.case_lists import EVALS_JSON
from skill_evals.importers.cases import Cases, Share
from skill_evals.importers.format import Document, Format
from skill_evals.suites.discovery.binding import Binding


@dataclass(frozen=True)
class Imported:
    """The fixtures read from another tool's files, and the checks of theirs that cannot be run."""

    fixtures: tuple[Fixture, ...] = ()
    not_evaluated: tuple[NotEvaluated, ...] = ()
    files: tuple[CaseFile, ...] = ()


def read_imported(
    cases: Cases, files: list[str], bound: Sequence[Binding], opened: Mapping[str, Document], *, searched: bool
) -> Imported:
    """The cases of `files`, which were found by name, and then of the `bound` ones, which were found by content.

    `opened` holds documents that are parsed already. `searched` says that only a search found the skill itself.
    """
    problems = cases.problems
    named = [opened.get(file) or Document(cases.tree, file, Problems()) for file in files]
    sources: list[tuple[Document, Format, Share | None]] = [(document, EVALS_JSON, None) for document in named]
    sources += [(each.source.document, each.source.format, each.share) for each in bound]
    for document, known, share in sources:
        _read(document, known, cases, share)
        for problem in document.problems:
            # Nobody asked for such a file to be read, so it must not keep the suite's other cases from running.
            if problem.severity == "error" and (searched or document.file not in files):
                cases.add_unread_file(problem)
            else:
                problems.extend([problem])
    return Imported(tuple(cases.fixtures), tuple(cases.not_evaluated), tuple(cases.files))


def _read(document: Document, known: Format, cases: Cases, share: Share | None) -> None:
    assert known.read
    cases.problems = document.problems
    cases.begin_file(document.file, known.name, share)
    with document.problems.collect():
        known.read(document, cases)
