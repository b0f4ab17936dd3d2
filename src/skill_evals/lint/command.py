"""Everything that can be found wrong without a model."""

from dataclasses import replace

from skill_evals.agents.providers import Agents
from skill_evals.domain.errors import Problem, Problems
from skill_evals.engine.arm import versions_of
from skill_evals.engine.ready.validation import check_repository, check_versions
from skill_evals.lint.skills import check_loading, check_untested
from skill_evals.lint.suites import check_assertions, check_completeness, check_stray_suites
from skill_evals.store.results import Results
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE
from skill_evals.suites.stopping import find_stops


def lint(repository: Repository, agents: Agents) -> list[Problem]:
    """Every problem of a repository, the gravest first.

    After the errors come evals that are lost or misread, checks that mislead, skills that agents treat otherwise than
    they seem to, and what is not tested yet.
    """
    unread, misleading, in_agents, untested = Problems(), Problems(), Problems(), Problems()
    for problem in _excusing_what_was_found(repository, list(_reading_problems(repository, agents))):
        if problem.file.endswith(SKILL_FILE):
            in_agents.extend([problem])
        else:
            unread.extend([problem])
    check_loading(repository, in_agents)
    check_untested(repository, untested)
    for suite in repository.suites:
        check_assertions(suite, repository.settings(suite), misleading)
        check_completeness(suite, untested)
    ranked: list[Problem] = []
    for found in (unread, misleading, in_agents, untested):
        ranked += sorted(found, key=lambda problem: (problem.file, problem.line))
    return sorted(ranked, key=lambda problem: problem.severity)


def _excusing_what_was_found(repository: Repository, problems: list[Problem]) -> list[Problem]:
    """An error in a file that only a search found is a warning, where the repository has a suite that works."""
    stops = find_stops(repository, problems)
    stopped = {stop.suite for stop in stops}
    if all(suite in stopped for suite in repository.suites):
        return problems
    excused = {problem for stop in stops if stop.found_by_search for problem in stop.problems}
    return [replace(problem, severity="warning") if problem in excused else problem for problem in problems]


def _reading_problems(repository: Repository, agents: Agents) -> Problems:
    """What keeps a skill, a suite or a report from being read as it was meant."""
    problems = Problems()
    if repository.suites or not repository.skills:
        check_repository(repository, problems)
    else:
        problems.extend(repository.problems)
    # The provider and its address often come from the workflow, so their absence here is no fault.
    for version in versions_of(repository, agents).values():
        if version.settings.provider and version.settings.model:
            found = Problems()
            check_versions(repository, [version], found)
            problems.extend(problem for problem in found if problem.line)
    with problems.collect():
        check_stray_suites(repository, problems)
    for suite in repository.suites:
        for profile in ("", *repository.config.profiles):
            Results(repository.tree, suite, profile).check(problems)
    return problems
