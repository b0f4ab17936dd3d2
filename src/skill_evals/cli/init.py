"""`skill-evals init`."""

from typing import IO

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.engine.project import Project
from skill_evals.init.command import render_workflow, start_suites, steps_after_init, subjects_to_start, workflow_inputs
from skill_evals.init.price import default_cap, price_lines
from skill_evals.init.uncovered import guard_sections
from skill_evals.init.uncovered_price import uncovered_price_lines
from skill_evals.render.wording import usage


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--all", "every", is_flag=True, help="Start a suite for every skill that has none.")
@click.option("--dry-run", is_flag=True, help="Show what would be written and what it would cost.")
@click.option("--draft/--no-draft", default=True, help="Have the provider, if one is set, draft the fixtures.")
@click.option(
    "--from",
    "log",
    type=click.File("rb"),
    metavar="FILE",
    help="Add a draft made from an agent's session log or a pasted chat. `-` reads standard input.",
)
@click.option(
    "--uncovered",
    is_flag=True,
    help="Add drafts that pass with, and fail without, the largest sections that no fixture guards.",
)
@setting_options(["provider", "model", "base_url", "command", "routing", "skills_dirs", "max_calls", "max_cost"])
@click.pass_obj
def init(
    host: Host,
    /,
    *,
    skills: tuple[str, ...],
    every: bool,
    dry_run: bool,
    draft: bool,
    log: IO[bytes] | None = None,
    uncovered: bool = False,
    **flags: str | bool | None,
) -> None:
    """Write a first suite for each SKILL or for a file such as AGENTS.md, and the workflow. Overwrites nothing."""
    if every == bool(skills):
        raise click.UsageError("name one or more skills, or give --all")
    if (uncovered or log) and len(skills) != 1:
        raise click.UsageError("--from and --uncovered take one skill, and not --all")
    if log and dry_run:
        raise click.UsageError("--from calls no model, so leave out --dry-run")
    if uncovered and (log or not draft):
        raise click.UsageError("--uncovered has the model draft the fixtures, so leave out --from and --no-draft")
    project = Project(host, flags)
    names = project.from_root(skills)
    if uncovered and dry_run:
        host.console.show(uncovered_price_lines(project, names[0]))
        return
    if uncovered:
        host.console.note(usage(guard_sections(project, names[0])))
        return
    subjects = subjects_to_start(project, names)
    workflow = render_workflow(project.settings, workflow_inputs(project))
    if len(subjects) > 1:
        project = Project(host, flags | default_cap(project, len(subjects)))
    if dry_run or len(skills) != 1:
        host.console.show(price_lines(project, subjects, draft=draft))
    if dry_run:
        return
    suites = start_suites(project, subjects, workflow, draft=draft, log=log)
    host.console.note(steps_after_init(suites, has_provider=bool(project.settings.provider)))
