"""`skill-evals history`."""

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.project import Project
from skill_evals.core.errors import Problems
from skill_evals.pipeline.plan import check_repository
from skill_evals.reports.terminal import history_lines
from skill_evals.store.results import Results


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@setting_options(["profile", "skills_dirs"])
@click.pass_obj
def history(host: Host, /, skills: tuple[str, ...], **flags: str | bool | None) -> None:
    """Show both pass rates over the reports in results/, one row a day and model."""
    project, problems = Project(host, flags), Problems()
    check_repository(project.head, problems)
    problems.raise_errors()
    for suite in project.head.select(skills):
        results = Results(project.tree, suite, project.settings.profile)
        results.check(problems)
        host.console.show([*history_lines(suite.name, results.history()), ""])
    problems.raise_errors()
