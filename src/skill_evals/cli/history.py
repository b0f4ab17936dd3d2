"""`skill-evals history`."""

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import format_option, setting_options
from skill_evals.engine.project import Project
from skill_evals.record.history import dump_history, histories, history_lines


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@format_option()
@setting_options(["profile", "skills_dirs"])
@click.pass_obj
def history(host: Host, /, skills: tuple[str, ...], layout: str, **flags: str | bool | None) -> None:
    """Show both pass rates over the reports in results/, one row a day and model."""
    project = Project(host, flags)
    found = histories(project, project.from_root(skills))
    if layout == "json":
        host.console.verbatim(dump_history(found))
        return
    for suite, points in found:
        host.console.show([*history_lines(suite, points, host.console.width), ""])
