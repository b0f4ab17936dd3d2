"""`skill-evals init`."""

from typing import IO

import click

from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.engine.project import Project
from skill_evals.init.command import render_workflow, start_suite, steps_after_init, workflow_inputs
from skill_evals.init.uncovered import guard_sections
from skill_evals.render.wording import usage


@click.command()
@click.argument("skill")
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
    skill: str,
    draft: bool,
    log: IO[bytes] | None = None,
    uncovered: bool = False,
    **flags: str | bool | None,
) -> None:
    """Write a first suite for SKILL or for a file such as AGENTS.md, and the workflow. Overwrites nothing."""
    if uncovered and (log or not draft):
        raise click.UsageError("--uncovered has the model draft the fixtures, so leave out --from and --no-draft")
    project = Project(host, flags)
    (name,) = project.from_root([skill])
    if uncovered:
        host.console.note(usage(guard_sections(project, name)))
        return
    workflow = render_workflow(project.settings, workflow_inputs(project))
    suite = start_suite(project, name, workflow, draft=draft, log=log)
    host.console.note(steps_after_init(suite, has_provider=bool(project.settings.provider)))
