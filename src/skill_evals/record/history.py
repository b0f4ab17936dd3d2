"""The use case `history`: the scores of a suite's committed reports over time."""

from collections.abc import Iterator

from skill_evals.domain.errors import Problems
from skill_evals.domain.result import HistoryPoint
from skill_evals.engine.project import Project
from skill_evals.engine.ready.validation import check_repository
from skill_evals.store.results import Results


def histories(project: Project, skills: tuple[str, ...]) -> Iterator[tuple[str, list[HistoryPoint]]]:
    """Each suite's name with its history. After the last, it raises for the reports that could not be read."""
    problems = Problems()
    check_repository(project.head, problems)
    problems.raise_errors()
    for suite in project.head.select(skills):
        results = Results(project.tree, suite, project.settings.profile)
        results.check(problems)
        yield suite.name, results.history()
    problems.raise_errors()
