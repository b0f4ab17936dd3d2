"""`skill-evals check`."""

import os
from collections.abc import Callable
from contextlib import suppress

import click

from skill_evals.check.command import check_change, preview_check, stopped_result
from skill_evals.check.report.page import PAGE_FILE
from skill_evals.check.report.terminal import check_lines
from skill_evals.cli.host import Host
from skill_evals.cli.options import check_layout, dry_run_options, setting_options
from skill_evals.cli.output import show_preview
from skill_evals.cli.result_files import clear_result, write_result
from skill_evals.domain.errors import ExitCode, HaltError, InputError
from skill_evals.domain.result import Result
from skill_evals.engine.project import Project


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--base", default="", metavar="REF", help="The commit to compare with. Default: the merge base.")
@dry_run_options
@setting_options()
@click.pass_obj
def check(
    host: Host, /, *, skills: tuple[str, ...], base: str, dry_run: bool, layout: str, **flags: str | bool | None
) -> int:
    """The gate: fail on a regression or a low delta. Never writes to results/."""
    check_layout(layout, dry_run=dry_run)
    project = Project(host, flags)
    skills = project.from_root(skills)
    if dry_run:
        show_preview(host, preview_check(project, skills, base), layout)
        return ExitCode.PASSED
    return show_check(host, project, skills, base).exit_code


def show_check(
    host: Host,
    project: Project,
    skills: tuple[str, ...],
    ref: str,
    token: str = "",
    amend: Callable[[Host, Project, Result], Result] | None = None,
) -> Result:
    """Runs the gate, writes its result and shows it. `amend` adds what only the caller can know."""
    try:
        clear_result(project)
        result, runs = check_change(project, skills, ref, token)
    except (InputError, HaltError) as error:
        return show_stop(host, project, error)
    if amend:
        result = amend(host, project, result)
    folder = write_result(project, result, runs)
    host.console.show(check_lines(result, host.console.width))
    host.console.note(f"Details: {os.path.relpath(folder / PAGE_FILE)}")
    return result


def show_stop(host: Host, project: Project, error: InputError | HaltError) -> Result:
    """Shows why a run could not start, and writes that as its result."""
    host.console.stopped(error)
    result = stopped_result(project, error)
    with suppress(InputError):
        write_result(project, result)
    return result
