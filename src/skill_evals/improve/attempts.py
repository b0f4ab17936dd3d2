"""Counts how often an edit of one text has been put to the test, so that trying again cannot wear chance down."""

from contextlib import suppress

from skill_evals.domain.suite import Subject
from skill_evals.engine.project import Project


def count_attempt(project: Project, subject: Subject) -> int:
    """Notes one more attempt in the cache's folder, and gives its number, from 1."""
    folder = project.folder("cache_dir")
    file, attempt = folder / f"{subject.digest}.attempts", 1
    with suppress(OSError, ValueError):
        attempt += max(int(file.read_text()), 0)
    with project.warning_of_failed_writes():
        project.writer.make_ignored_folder(folder)
        project.writer.write(file, str(attempt))
    return attempt
