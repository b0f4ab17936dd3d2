"""Cases that a search found and nobody has recorded. They join the gate when a change touches their suite."""

from collections.abc import Collection
from dataclasses import dataclass, replace

from skill_evals.core.errors import InputError
from skill_evals.core.suite import Suite
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.suites.repository import Repository
from skill_evals.suites.usual_places import is_in_usual_place


@dataclass(frozen=True)
class Waiting:
    """Head and base without the cases that wait, and the names of the suites that those belong to."""

    head: Repository
    base: Repository | None
    suites: tuple[str, ...] = ()


def set_waiting_aside(head: Repository, base: Repository | None, named: Collection[Suite]) -> Waiting:
    """Nothing waits in a `named` suite, nor where no other case would be left to gate."""
    at_base = {suite.name: suite for suite in base.suites} if base else {}
    versions = (head, base) if base else (head,)
    unrecorded = {suite: unrecorded_files(suite, *versions) for suite in head.suites}
    if all(fixture.file in files for suite, files in unrecorded.items() for fixture in suite.fixtures):
        return Waiting(head, base)
    waiting = {}
    for suite, files in unrecorded.items():
        if files and suite not in named and (base is None or _is_unchanged(suite, at_base.get(suite.name))):
            waiting[suite.name] = files
    return Waiting(_without(head, waiting), _without(base, waiting) if base else None, tuple(waiting))


def unrecorded_files(suite: Suite, *versions: Repository) -> set[str]:
    """The suite's files that only a search finds, and of which no report in any of the versions holds a case."""
    files = {fixture.file for fixture in suite.fixtures}
    files = {file for file in files if not is_in_usual_place(versions[0], file)}
    for repository in versions if files else ():
        settings = repository.settings(suite)
        baseline = Baseline(Results(repository.tree, suite, settings.profile), settings, {})
        try:
            files -= {fixture.file for fixture in suite.fixtures if baseline.detail(fixture)}
        except InputError:
            # A report is there, and the gate says what is wrong with it.
            return set()
    return files


def _is_unchanged(suite: Suite, old: Suite | None) -> bool:
    if old is None:
        return False
    return (suite.skill.digest, suite.fixtures, suite.settings) == (old.skill.digest, old.fixtures, old.settings)


def _without(repository: Repository, waiting: dict[str, set[str]]) -> Repository:
    if not waiting:
        return repository
    suites = []
    for suite in repository.suites:
        if suite.name not in waiting:
            suites.append(suite)
        elif fixtures := tuple(each for each in suite.fixtures if each.file not in waiting[suite.name]):
            suites.append(replace(suite, fixtures=fixtures))
    return replace(repository, suites=tuple(suites))
