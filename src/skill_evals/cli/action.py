"""`skill-evals action`: the container's entry point."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

import click

from skill_evals.cli.check import gate, report_stop
from skill_evals.cli.comment import connect_github, github_token, post_saved
from skill_evals.cli.host import Host
from skill_evals.cli.merge import merge_folders
from skill_evals.cli.project import Project
from skill_evals.cli.run import record_results
from skill_evals.core.errors import HaltError, InputError, Problems
from skill_evals.core.result import Result
from skill_evals.core.text import quoted, suggest
from skill_evals.files.git import Git
from skill_evals.files.nodes import parse_boolean
from skill_evals.github.client import GitHubError
from skill_evals.github.comments import explain_refusal, is_superseded, post_comment
from skill_evals.github.event import Event, read_event
from skill_evals.github.runner import Runner, read_input
from skill_evals.reports.markdown import render_comment
from skill_evals.settings.providers import JUDGE_KEY_VARIABLE, KEY_VARIABLE, PROVIDERS
from skill_evals.settings.table import SETTINGS

_TASKS = ("check", "run", "merge", "comment")


@dataclass(frozen=True)
class _Inputs:
    """Those that are not settings."""

    task: str
    root: Path
    skills: tuple[str, ...]
    base: str
    results: tuple[Path, ...]
    pull_request: int | None
    comment: bool


def _read_inputs(environ: Mapping[str, str], workspace: Path, problems: Problems) -> _Inputs:
    def refuse(name: str, fix: str) -> None:
        problems.error(f"input {name}", 0, f"`{name}` is {quoted(read_input(environ, name))}", fix)

    def listed(name: str) -> list[str]:
        return [part for part in re.split(r"[\s,]+", read_input(environ, name)) if part]

    task = read_input(environ, "task") or _TASKS[0]
    root = (workspace / read_input(environ, "path")).resolve()
    number = read_input(environ, "pull-request")
    comment = parse_boolean(read_input(environ, "comment") or "true")
    if task not in _TASKS:
        refuse("task", suggest(task, _TASKS))
    if not (root.is_dir() and root.is_relative_to(workspace)):
        refuse("path", "name a folder of the workspace")
        root = workspace
    if number and not re.fullmatch("[0-9]{1,10}", number):
        refuse("pull-request", "give the pull request's number")
        number = ""
    if comment is None:
        refuse("comment", "write `true` or `false`")
    if task in ("merge", "comment") and not listed("results"):
        refuse("results", "name the folder of the downloaded artifacts")
    results = tuple(workspace / folder for folder in listed("results"))
    base = read_input(environ, "base")
    return _Inputs(task, root, tuple(listed("skills")), base, results, int(number) if number else None, bool(comment))


def _environment(host: Host, event: Event, workspace: Path) -> dict[str, str]:
    # The container's root does not own the checkout, and git refuses such a repository unless told.
    environ = Git(workspace, host.environ).configured(("safe.directory", "*")).environ
    for name, variable in (("api-key", KEY_VARIABLE), ("judge-api-key", JUDGE_KEY_VARIABLE)):
        if key := read_input(host.environ, name):
            environ[variable] = key
    # The workflow's token is Copilot's key, except on a fork, where it cannot have that permission.
    variables = PROVIDERS["copilot"].key_variables
    if not event.from_fork and not any(map(environ.get, variables)):
        environ[variables[0]] = github_token(host)
        # An enterprise's token must not be sent to github.com.
        environ.setdefault("GH_HOST", urlsplit(event.server_url).netloc)
    return environ


@click.command()
@click.pass_obj
def action(host: Host) -> int:
    """The GitHub Action's entry point. It is `check` driven by INPUT_*, with comment, summary and outputs."""
    workspace = Path(host.environ.get("GITHUB_WORKSPACE") or Path.cwd()).resolve()
    event, problems = read_event(host.environ), Problems()
    inputs = _read_inputs(host.environ, workspace, problems)
    if inputs.task == "comment":
        problems.raise_errors()
        return post_saved(host, inputs.results[0], inputs.pull_request)
    flags = {name: read_input(host.environ, setting.flag) for name, setting in SETTINGS.items()}
    environ = _environment(host, event, workspace)
    project = Project(host, flags, inputs.root, environ, origin="input {}", installs_agents=True)
    try:
        problems.raise_errors()
        if inputs.task == "merge":
            result = merge_folders(project, inputs.results)
        elif inputs.task == "run":
            result = record_results(project, inputs.skills, settle=True, token=github_token(host))
        else:
            result = gate(project, inputs.skills, inputs.base, github_token(host))
    except (InputError, HaltError) as error:
        result = report_stop(project, error)
    _publish(project, result, inputs, workspace)
    return result.exit_code


def _publish(project: Project, result: Result, inputs: _Inputs, workspace: Path) -> None:
    host, event = project.host, project.event
    runner = Runner(host.environ, host.console.verbatim, project.prefix)
    folder = project.folder("output_dir")
    # Later steps run on the host, where the container's own paths mean nothing.
    runner.write_outputs(result, str(folder.relative_to(workspace) if folder.is_relative_to(workspace) else folder))
    runner.annotate_result(result)
    if inputs.task == "run":
        return
    body = host.redact(render_comment(result))
    runner.write_summary(body)
    number = inputs.pull_request or event.pull_request
    # A shard knows only its part; the merge posts the whole.
    if number and inputs.comment and not project.settings.shard:
        try:
            if is_superseded(github := connect_github(host, event)):
                host.console.note("The pull request has a newer commit, so the comment is left to that one's run.")
            else:
                post_comment(github, number, body, create=result.touched)
        except GitHubError as error:
            runner.warn(explain_refusal(error, from_fork=event.from_fork))
