"""Writes a result to the output folder."""

from collections.abc import Sequence
from pathlib import Path

from skill_evals.cli.project import Project
from skill_evals.core.result import Result
from skill_evals.core.suite import MODES
from skill_evals.pipeline.recording import build_report
from skill_evals.pipeline.suite_run import SuiteRun
from skill_evals.reports.formats import FORMATS
from skill_evals.store.report import dump_report
from skill_evals.store.results import report_name

_REPORTS = "reports"


def write_result(project: Project, result: Result, runs: Sequence[SuiteRun] = ()) -> Path:
    folder, writer, today = project.folder("output_dir"), project.writer, project.host.today
    writer.make_ignored_folder(folder)
    for name, render in FORMATS.items():
        writer.write(folder / name, project.host.redact(render(result)))
    # An earlier run's reports would pass for this one's.
    for stale in folder.glob(f"{_REPORTS}/*/????-??-??-with*-skill.json"):
        if stale.resolve().is_relative_to(folder.resolve() / _REPORTS):
            stale.unlink()
    for run in runs:
        for mode in () if run.plan.routing_only else MODES:
            file = folder / _REPORTS / run.plan.suite.name / report_name(today, mode)
            writer.write(file, dump_report(build_report(run, mode, today)))
    return folder
