"""`skill-evals run`."""

import click

from skill_evals.check.report.page import PAGE_FILE, render_page
from skill_evals.cli.host import Host
from skill_evals.cli.options import check_layout, dry_run_options, setting_options
from skill_evals.cli.output import show_left_aside, show_preview, write_page
from skill_evals.domain.errors import ExitCode
from skill_evals.domain.result import Result
from skill_evals.domain.suite import MODES, WITH, WITHOUT, Mode
from skill_evals.engine.project import Project
from skill_evals.record.accepting import accept_deltas, accept_unevaluated
from skill_evals.record.command import (
    PlannedRecording,
    Selection,
    prepare_recording,
    preview_recording,
    save_recording,
    take_recording,
)
from skill_evals.record.overview import take_overview
from skill_evals.record.overview_text import lay_out, overview_lines
from skill_evals.record.renamed import read_renamed_skills
from skill_evals.record.text import run_lines, unsaved_lines
from skill_evals.settings.table import GATE_ONLY_SETTINGS, SETTINGS

_MODES: dict[str, tuple[Mode, ...]] = {"both": MODES, "with_skill": (WITH,), "without_skill": (WITHOUT,)}


def _read_mode(_context: click.Context, _option: click.Parameter, text: str) -> tuple[Mode, ...]:
    word = text.lower().replace("-", "_")
    if modes := _MODES.get(word) or _MODES.get(f"{word}_skill"):
        return modes
    raise click.BadParameter("use with_skill, without_skill or both")


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--mode", default="both", callback=_read_mode, metavar="M", help="with_skill, without_skill or both.")
@click.option("--fixture", multiple=True, metavar="NAME", help="Show this fixture in full, and record nothing.")
@click.option("--settle", is_flag=True, help="Record at least 60 trials in each mode, for a cheaper gate.")
@click.option("--accept", is_flag=True, help="Accept today's deltas, and the checks that cannot be evaluated.")
@dry_run_options
@setting_options([name for name in SETTINGS if name not in GATE_ONLY_SETTINGS])
@click.pass_obj
def run(
    host: Host,
    /,
    *,
    skills: tuple[str, ...],
    mode: tuple[Mode, ...],
    fixture: tuple[str, ...],
    settle: bool,
    accept: bool,
    dry_run: bool,
    layout: str,
    **flags: str | bool | None,
) -> int:
    """Run the fixtures, show the scores and write results/. Exits 0 whatever the scores."""
    check_layout(layout, dry_run=dry_run)
    project = Project(host, flags)
    selection = Selection(project.from_root(skills), mode, fixture, settle, accept)
    project.warn(read_renamed_skills(project))
    if dry_run:
        preview = preview_recording(project, selection)
        show_preview(host, preview, layout)
        host.console.problems(preview.outline.problems)
        return ExitCode.BAD_INPUT if preview.outline.problems else ExitCode.PASSED
    planned = prepare_recording(project, selection)
    if accept and any(suite.not_evaluated for suite in planned.plan.suites):
        accept_unevaluated(project, planned.plan)
        # The suites' files have changed.
        project = Project(host, flags)
        read_renamed_skills(project)
        planned = prepare_recording(project, selection)
    return show_recording(host, project, planned).exit_code


def show_recording(host: Host, project: Project, planned: PlannedRecording) -> Result:
    """Runs the fixtures, shows the scores, saves the reports and the page, and ends with the overview."""
    selection, recording = planned.selection, take_recording(project, planned)
    has_scores = not recording.halt or any(run.fresh for run in recording.runs)
    if has_scores:
        host.console.show(run_lines(recording, host.console.width))
    save_recording(project, recording)
    if selection.accepts_deltas:
        accept_deltas(project, recording)
    for line in unsaved_lines(recording):
        host.console.note(line)
    show_left_aside(host, recording.result)
    if has_scores:
        overview = None if selection.fixtures else lay_out(take_overview(project, recording))
        write_page(project, PAGE_FILE, render_page(recording.result, gated=False, overview=overview))
        if overview:
            host.console.show(["", *overview_lines(overview, host.console.width)])
    return recording.result
