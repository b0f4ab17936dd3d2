"""Takes the suites that cannot be run out of a run, and says which of them make it fail."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from skill_evals.agents.providers import Agents
from skill_evals.domain.errors import InputError, Problem, Problems
from skill_evals.domain.result import Stopped
from skill_evals.domain.suite import Subject
from skill_evals.engine.arm import versions_of
from skill_evals.engine.base_commit import Base
from skill_evals.engine.ready.validation import check_repository, check_versions
from skill_evals.suites.repository import Repository
from skill_evals.suites.stopping import Stop, find_stops, stops_everything


@dataclass(frozen=True)
class Runnable:
    """What is left to run, and what was taken out. `warnings` are those of the whole repository."""

    head: Repository
    base: Base | None
    warnings: tuple[Problem, ...]
    stopped: tuple[Stopped, ...]
    # The skills that no check tests, and that no error accounts for.
    untested: tuple[Subject, ...] = ()
    # The errors that make a `run` fail once its other suites are recorded.
    errors: tuple[Problem, ...] = ()


def runnable_for_recording(head: Repository, names: tuple[str, ...], agents: Agents) -> Runnable:
    """Raises InputError for a broken suite that is named, or if no suite is left."""
    problems = suite_problems(head, agents)
    stops = find_stops(head, problems)
    named = named_stops(stops, head, names)
    asked_for = stops_asked_for(stops, head, names)
    working = without_stopped(head, stops)
    is_hopeless = not working.suites or any(stops_everything(each) for each in problems if each.severity == "error")
    raise_for_stops(problems, named + asked_for if is_hopeless else named)
    errors = tuple(problem for stop in asked_for for problem in stop.problems)
    return Runnable(working, None, warnings_among(problems), as_stopped(stops), errors=errors)


def suite_problems(repository: Repository, agents: Agents) -> list[Problem]:
    """The loader's problems, and the errors that the provider has with one suite's own file."""
    problems, found = Problems(), Problems()
    check_repository(repository, problems)
    check_versions(repository, versions_of(repository, agents).values(), found)
    problems.extend(each for each in found if each.severity == "error" and not stops_everything(each))
    if any(each.severity == "error" and stops_everything(each) for each in problems):
        # The run ends here, so it lists all there is to mend.
        problems.extend(found)
    return list(problems)


def named_stops(stops: Sequence[Stop], head: Repository, names: tuple[str, ...]) -> list[Stop]:
    return [stop for stop in stops if any(map(stop.is_meant_by, names)) and not _is_extra(stop, head)]


def stops_asked_for(stops: Sequence[Stop], head: Repository, names: tuple[str, ...]) -> list[Stop]:
    """What a command with no names asks for: all but what a search found, unless that is all there is."""
    if names:
        return []
    has_others = bool(without_stopped(head, stops).suites)
    return [stop for stop in stops if not (stop.found_by_search and has_others)]


def _is_extra(stop: Stop, head: Repository) -> bool:
    """Whether a search found it under the name of a suite that works."""
    return stop.found_by_search and stop.suite is None and any(suite.name == stop.name for suite in head.suites)


def raise_for_stops(problems: Sequence[Problem], blocking: Iterable[Stop], more: Iterable[Problem] = ()) -> None:
    fatal = {problem for stop in blocking for problem in stop.problems}
    errors = [each for each in problems if each.severity == "error" and (each in fatal or stops_everything(each))]
    errors += more
    if errors:
        raise InputError(*errors)


def without_stopped(repository: Repository, stops: Sequence[Stop]) -> Repository:
    stopped = {stop.suite.name for stop in stops if stop.suite}
    if not stopped:
        return repository
    return replace(repository, suites=tuple(suite for suite in repository.suites if suite.name not in stopped))


def warnings_among(problems: Iterable[Problem]) -> tuple[Problem, ...]:
    return tuple(problem for problem in problems if problem.severity != "error")


def as_stopped(stops: Iterable[Stop]) -> tuple[Stopped, ...]:
    return tuple(Stopped(stop.name, stop.problems[0]) for stop in stops)
