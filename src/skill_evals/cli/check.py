"""`skill-evals check`."""

import os
import threading
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

import click

from skill_evals.changes.workflow_change import RunContext, WorkflowChange, compare_workflows
from skill_evals.changes.workflows import Workflows
from skill_evals.cli.host import Host
from skill_evals.cli.options import setting_options
from skill_evals.cli.project import Project
from skill_evals.core.errors import HaltError, InputError, MissingKeyError
from skill_evals.core.result import Result
from skill_evals.core.text import literal
from skill_evals.files.trees import CommitTree, FolderTree
from skill_evals.pipeline.gate_plan import Base, plan_gate
from skill_evals.pipeline.loop import run_gate


@click.command()
@click.argument("skills", nargs=-1, metavar="[SKILL]...")
@click.option("--base", default="", metavar="REF", help="The commit to compare with. Default: the merge base.")
@click.option("--dry-run", is_flag=True, help="Show what would be called and why, and call nothing.")
@setting_options()
@click.pass_obj
def check(host: Host, /, skills: tuple[str, ...], base: str, dry_run: bool, **flags: str | bool | None) -> int:
    """The gate: fail on a regression or a low delta. Never writes to results/."""
    project = Project(host, flags)
    skills = project.from_root(skills)
    if not dry_run:
        return gate(project, skills, base).exit_code
    from skill_evals.cli.dry_run import dry_run_lines

    agents, engine = project.connect()
    plan = plan_gate(project.head, _load_base(project, base, ""), skills, agents)
    host.console.show(dry_run_lines(engine.start(plan), plan.outline))
    return 0


def _load_base(project: Project, ref: str, token: str) -> Base | None:
    if not (tree := project.base_tree(ref, token)):
        return None
    git = project.git
    checked_out = git.commit("HEAD") == tree.commit and git.is_clean()
    workflow = _workflow_change(project, tree)
    return Base(replace(project.loader.load(tree), given=workflow.base_given), tree.commit, checked_out, workflow)


def _workflow_change(project: Project, base: CommitTree) -> WorkflowChange:
    head, event, folder = project.tree, project.event, base.prefix
    if folder:
        # Workflows lie at the top of the repository, whichever folder holds the skills.
        head, base = FolderTree(project.root.parents[folder.count("/")]), base.at("")
        project.host.cleanup.callback(base.close)
    occasion = RunContext(project.given, folder, event.name, event.workflow)
    return compare_workflows(Workflows(base).steps, Workflows(head).steps, occasion)


def _preload_reports() -> None:
    """What only the end of a run needs is imported a little later, while it is waiting for its model."""
    modules = ("skill_evals.cli.output", "skill_evals.reports.terminal", "jinja2")
    timer = threading.Timer(1.0, lambda: list(map(import_module, modules)))
    timer.daemon = True
    timer.start()


def gate(project: Project, skills: tuple[str, ...], ref: str, token: str = "") -> Result:
    """Runs the gate, shows it and writes it. Bad input is a result too, so that no older one stands."""
    console = project.host.console
    try:
        head, base = project.head, _load_base(project, ref, token)
        project.writer.make_ignored_folder(project.folder("output_dir"))
        agents, engine = project.connect()
        plan = plan_gate(head, base, skills, agents, withheld=project.event.gets_no_secrets)
        for warning in plan.outline.warnings:
            console.note(f"warning: {warning}")
        _preload_reports()
        result, runs = run_gate(plan, engine)
        if isinstance(engine.caller.meter.halt, MissingKeyError) and not any(run.fresh for run in runs):
            agents, engine = project.connect()
            result, runs = run_gate(plan_gate(head, base, skills, agents, keyless=True), engine)
    except (InputError, HaltError) as error:
        return report_stop(project, error)
    from skill_evals.cli.output import write_result
    from skill_evals.reports.terminal import check_lines

    result = replace(result, folder=project.prefix)
    folder = write_result(project, result, runs)
    console.show(check_lines(result))
    console.note(f"Details: {os.path.relpath(folder / 'report.html')}")
    return result


def report_stop(project: Project, error: InputError | HaltError) -> Result:
    from skill_evals.cli.output import write_result

    if isinstance(error, InputError):
        project.host.console.problems(error.problems)
        result = Result(1, problems=error.problems)
    else:
        cause = project.host.redact(str(error))
        project.host.console.note(f"Could not evaluate: {cause}.")
        result = Result(1, gaps=(literal(cause),))
    result = replace(result, profile=project.settings.profile, folder=project.prefix)
    with suppress(InputError):
        write_result(project, result)
    return result
