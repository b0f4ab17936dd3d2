"""`skill-evals coverage`."""

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import SETTINGS_OF_A_MEASUREMENT, dry_run_option, format_option, setting_options
from skill_evals.cli.output import show_left_aside, write_page
from skill_evals.coverage.command import take_coverage
from skill_evals.coverage.estimate import coverage_preview_lines, dump_coverage_preview, preview_coverage
from skill_evals.coverage.page import COVERAGE_PAGE_FILE, render_coverage_page
from skill_evals.coverage.text import coverage_lines, dump_coverage
from skill_evals.domain.errors import ExitCode, HaltError
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project
from skill_evals.render.wording import usage


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@dry_run_option
@format_option()
@setting_options(SETTINGS_OF_A_MEASUREMENT)
@click.pass_obj
def coverage(host: Host, /, *, skills: tuple[str, ...], dry_run: bool, layout: str, **flags: str | bool | None) -> int:
    """Find which sections of a skill its fixtures protect. Exits 0 whatever it finds."""
    project = Project(host, flags)
    names = project.from_root(skills)
    if dry_run:
        return _show_preview(host, project, names, layout)
    found = take_coverage(project, names)
    if layout == "json":
        host.console.verbatim(dump_coverage(found.skills))
        host.console.note(usage(found.result))
    else:
        lines = [line for skill in found.skills for line in (*coverage_lines(skill), "")]
        host.console.show([*lines, usage(found.result)])
    if not found.cut_short or any(skill.trials for skill in found.skills):
        write_page(project, COVERAGE_PAGE_FILE, render_coverage_page(found.skills))
    code = _show_problems(host, found.result)
    if found.cut_short:
        host.console.stopped(HaltError(found.cut_short))
        return code or ExitCode.NOT_EVALUATED
    return code


def _show_preview(host: Host, project: Project, names: tuple[str, ...], layout: str) -> int:
    preview = preview_coverage(project, names)
    if layout == "json":
        host.console.verbatim(dump_coverage_preview(preview))
    else:
        host.console.show(coverage_preview_lines(preview))
    return _show_problems(host, preview.outline)


def _show_problems(host: Host, outline: Result) -> int:
    show_left_aside(host, outline)
    return ExitCode.BAD_INPUT if outline.problems else ExitCode.PASSED
