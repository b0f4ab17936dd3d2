"""The suites that a review is about."""

from dataclasses import dataclass

from skill_evals.domain.errors import Problem
from skill_evals.domain.result import Result
from skill_evals.domain.suite import Suite
from skill_evals.engine.arm import Version, versions_of
from skill_evals.engine.loop import Engine
from skill_evals.engine.project import Project
from skill_evals.engine.ready.isolation import runnable_for_recording
from skill_evals.fixtures.labels import labels_in_use
from skill_evals.grading.grade import is_model_judged


@dataclass(frozen=True)
class Chosen:
    """The suites that have a judge or labels. `outline` names those that an error stopped."""

    versions: tuple[Version, ...]
    engine: Engine
    outline: Result


def choose(project: Project, names: tuple[str, ...]) -> Chosen:
    """The named suites, or all. Raises InputError for a named one that cannot be read."""
    head = project.head
    agents, engine = project.connect()
    runnable = runnable_for_recording(head, names, agents)
    versions = versions_of(runnable.head, agents)
    suites = [each for each in runnable.head.select(names) if each.labels or any(map(is_model_judged, each.fixtures))]
    outline = Result(1, stopped=runnable.stopped, problems=runnable.errors)
    return Chosen(tuple(versions[suite] for suite in suites), engine, outline)


def unused_labels(project: Project, suite: Suite) -> list[Problem]:
    """What the loader said of the other labels."""
    in_use = set(labels_in_use(suite))
    places = {(label.file, label.line) for label in suite.labels if label not in in_use}
    return [problem for problem in project.head.problems if (problem.file, problem.line) in places]
