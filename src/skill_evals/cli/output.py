"""Writes a result to the output folder."""

from collections.abc import Sequence
from pathlib import Path

from skill_evals.core.result import Result
from skill_evals.pipeline.check import write_gate_reports
from skill_evals.pipeline.project import Project
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.reports.formats import FORMATS


def write_result(project: Project, result: Result, runs: Sequence[SuiteRun] = ()) -> Path:
    """Writes it in every format, and returns the folder."""
    folder = project.folder("output_dir")
    project.writer.make_ignored_folder(folder)
    for name, render in FORMATS.items():
        project.writer.write(folder / name, project.host.redact(render(result)))
    write_gate_reports(project, runs)
    return folder
