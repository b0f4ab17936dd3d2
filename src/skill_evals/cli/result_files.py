"""Writes a result to the output folder. A file that cannot be written gets a warning, and the verdict stands."""

from collections.abc import Sequence
from pathlib import Path

from skill_evals.blame.patch import PATCH_FILE, render_patch
from skill_evals.check.command import remove_gate_reports, write_gate_reports
from skill_evals.check.report.formats import FORMATS
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project
from skill_evals.engine.suite_run import SuiteRun


def clear_result(project: Project) -> None:
    """Removes the last run's result, which would pass for this run's if that is killed."""
    folder = project.folder("output_dir")
    for name in (*FORMATS, PATCH_FILE):
        with project.warning_of_failed_writes():
            project.writer.remove(folder / name)
    remove_gate_reports(project)


def write_result(project: Project, result: Result, runs: Sequence[SuiteRun] = ()) -> Path:
    """Writes it in every format, and returns the folder."""
    folder = project.folder("output_dir")
    with project.warning_of_failed_writes():
        project.writer.make_ignored_folder(folder)
        for name, render in FORMATS.items():
            with project.warning_of_failed_writes():
                # The comment may show an answer that an earlier release stored without scanning it.
                redact = project.host.redact.scan if name.endswith(".md") else project.host.redact
                project.writer.write(folder / name, redact(render(result)))
        with project.warning_of_failed_writes():
            if patch := render_patch(result):
                project.writer.write(folder / PATCH_FILE, patch)
            else:
                project.writer.remove(folder / PATCH_FILE)
        write_gate_reports(project, runs)
    return folder
