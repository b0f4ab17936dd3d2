"""Writes a result to the output folder. A file that cannot be written gets a warning, and the verdict stands."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from skill_evals.blame.patch import PATCH_FILE, render_patch
from skill_evals.check.command import remove_gate_reports, write_gate_reports
from skill_evals.check.report.formats import FORMATS
from skill_evals.cli.host import Host
from skill_evals.domain.errors import InputError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.render.remarks import stopped_lines

if TYPE_CHECKING:
    from skill_evals.estimate.preview import Preview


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


def write_page(project: Project, name: str, page: str) -> None:
    """A page is a by-product, so a folder that cannot be written does not fail the command."""
    folder, console = project.folder("output_dir"), project.host.console
    try:
        project.writer.make_ignored_folder(folder)
        project.writer.write(folder / name, project.host.redact(page))
    except InputError as error:
        project.warn([f"{name} was not written: {error}"])
        return
    console.tell(Fact.of(Code.FILE_WRITTEN, file=os.path.relpath(folder / name, project.root)))


def show_left_aside(host: Host, result: Result) -> None:
    """Says which errors a run went on despite, and which suites it did not run."""
    host.console.problems(result.problems)
    for line in stopped_lines(result):
        host.console.note(line)


def show_preview(host: Host, preview: "Preview", layout: str) -> None:
    # Only a dry run waits for the estimate's modules to load.
    from skill_evals.estimate.text import dry_run_lines, dump_preview

    if layout == "json":
        host.console.verbatim(dump_preview(preview))
    else:
        host.console.show(dry_run_lines(preview))
