"""The use cases as `cli/` held them, where a project carried the console."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Protocol, cast

from skill_evals.cli.check import show_check, show_stop
from skill_evals.cli.host import Host
from skill_evals.cli.merge import show_merge
from skill_evals.cli.run import show_recording
from skill_evals.core.errors import HaltError, InputError
from skill_evals.core.event import Event
from skill_evals.core.result import Result
from skill_evals.core.suite import MODES, Mode
from skill_evals.github.event import read_event
from skill_evals.github.inputs import read_token
from skill_evals.pipeline import project as pipeline_project
from skill_evals.pipeline.estimates.preview import preview
from skill_evals.pipeline.record import Selection
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.released.adapters.results import in_words
from skill_evals.reports.preview import preview_lines


class Progress(Protocol):
    """The part of a listener that the engine uses."""

    def expect(self, trials: int) -> None: ...

    def advance(self, label: str, status: str) -> None: ...


class Project(pipeline_project.Project):
    """A project that reads the event from its own environment, which may not be its host's."""

    @property
    def event(self) -> Event:
        return read_event(self.environ)


def gate(project: Project, skills: tuple[str, ...], ref: str, token: str = "") -> Result:
    return in_words(show_check(cast(Host, project.host), project, skills, ref, token))


def report_stop(project: Project, error: InputError | HaltError) -> Result:
    return in_words(show_stop(cast(Host, project.host), project, error))


def merge_folders(project: Project, folders: Sequence[Path]) -> Result:
    return in_words(show_merge(cast(Host, project.host), project, folders))


def record_results(
    project: Project,
    skills: tuple[str, ...],
    modes: tuple[Mode, ...] = MODES,
    fixtures: tuple[str, ...] = (),
    settle: bool = False,
    token: str = "",
) -> Result:
    selection = Selection(skills, modes, fixtures, settle=settle)
    return in_words(show_recording(cast(Host, project.host), project, selection, token))


def github_token(host: Host) -> str:
    return read_token(host.environ)


def dry_run_lines(runs: Sequence[SuiteRun], outline: Result) -> Iterator[str]:
    return preview_lines(preview(runs), outline)
