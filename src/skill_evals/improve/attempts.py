"""Counts how often an edit of one text has been put to the test, so that trying again cannot wear chance down."""

from contextlib import suppress

from skill_evals.domain.suite import Subject
from skill_evals.engine.project import Project


def count_attempt(project: Project, subject: Subject, mark: str, *, exact: bool) -> int:
    """Notes an attempt in the cache's folder, and gives its number, from 1. `mark` stands for its edit and tasks.

    A deterministic model gets no second chance from the same ones, so such an attempt keeps its number.
    """
    folder = project.folder("cache_dir")
    file, marks = folder / f"{subject.digest}.attempts", []
    with suppress(OSError, ValueError):
        marks = file.read_text().split()
    if exact and mark in marks:
        return marks.index(mark) + 1
    with project.warning_of_failed_writes():
        project.writer.make_ignored_folder(folder)
        project.writer.write(file, "\n".join([*marks, mark]))
    return len(marks) + 1
