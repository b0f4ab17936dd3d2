"""`skill-evals history`."""

import click

from skill_evals.authoring.history import histories
from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.pipeline.project import Project
from skill_evals.reports.terminal import history_lines


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@setting_options(["profile", "skills_dirs"])
@click.pass_obj
def history(host: Host, /, skills: tuple[str, ...], **flags: str | bool | None) -> None:
    """Show both pass rates over the reports in results/, one row a day and model."""
    for suite, points in histories(Project(host, flags), skills):
        host.console.show([*history_lines(suite, points), ""])
