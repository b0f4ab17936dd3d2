"""`skill-evals improve`."""

import os
import shlex
from pathlib import Path

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import dry_run_option, format_option, setting_options
from skill_evals.cli.output import write_page
from skill_evals.domain.errors import ExitCode
from skill_evals.engine.project import Project
from skill_evals.estimate.text import figures_as_json
from skill_evals.improve.command import improve_subject
from skill_evals.improve.estimate import preview_improvement, preview_lines
from skill_evals.improve.findings import Ending
from skill_evals.improve.page import IMPROVE_PAGE_FILE, render_improve_page
from skill_evals.improve.patch import PATCH_FILE
from skill_evals.improve.plan import plan_improvement
from skill_evals.improve.text import dump_improvement, improvement_lines
from skill_evals.render.escaping import json_for_a_log
from skill_evals.render.wording import usage
from skill_evals.settings.table import SETTINGS


@click.command()
@click.argument("skill")
@dry_run_option
@format_option()
@setting_options([name for name in SETTINGS if name != "shard"])
@click.pass_obj
def improve(host: Host, /, *, skill: str, dry_run: bool, layout: str, **flags: str | bool | None) -> int:
    """Look for an edit that is shown to help, and offer it as a patch.

    It never edits the skill, and exits 0 whether or not it finds an edit.
    """
    project = Project(host, flags)
    plan = plan_improvement(project, project.from_root([skill])[0])
    if dry_run:
        preview = preview_improvement(project, plan)
        if layout == "json":
            host.console.verbatim(json_for_a_log(figures_as_json(preview.price)))
        else:
            host.console.show(preview_lines(project, preview))
        return ExitCode.PASSED

    folder = project.folder("output_dir")
    project.writer.make_ignored_folder(folder)
    project.writer.require_writable(folder)
    # At once, or an earlier offer would pass for this run's if that is killed.
    for name in (PATCH_FILE, IMPROVE_PAGE_FILE):
        project.writer.remove(folder / name)
    found = improve_subject(project, plan, host.console.note)
    if layout == "json":
        host.console.verbatim(dump_improvement(found))
        host.console.note("\n".join([*improvement_lines(found), usage(found.result)]))
    else:
        host.console.show([*improvement_lines(found), "", usage(found.result)])
    write_page(project, IMPROVE_PAGE_FILE, render_improve_page(found))
    if found.is_offered:
        project.writer.write(folder / PATCH_FILE, found.patch)
        host.console.note(f"To take the edit, run `{_apply_command(project, folder / PATCH_FILE)}`.")
    return ExitCode.NOT_EVALUATED if found.ending is Ending.HALTED else ExitCode.PASSED


def _apply_command(project: Project, patch: Path) -> str:
    """For the folder in which `improve` was typed. Below the top, git would silently skip a file outside it."""
    top = os.path.relpath(project.top)
    return shlex.join(["git", *([] if top == "." else ["-C", top]), "apply", os.path.relpath(patch, project.top)])
