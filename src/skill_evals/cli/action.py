"""`skill-evals action`: the container's entry point."""

from pathlib import Path

import click

from skill_evals.check.report.comment import MARKER, render_comment
from skill_evals.cli.check import show_check, show_stop
from skill_evals.cli.comment import connect_github, post_result, post_saved
from skill_evals.cli.host import Host
from skill_evals.cli.live_run import accept_live_run, report_live_run
from skill_evals.cli.merge import show_merge
from skill_evals.cli.run import show_recording
from skill_evals.domain.errors import HaltError, InputError, Problems
from skill_evals.domain.result import Result, SkillResult
from skill_evals.engine.project import Project
from skill_evals.github.client import GitHubError
from skill_evals.github.comments import explain_refusal, is_superseded, our_comments
from skill_evals.github.inputs import Inputs, action_environment, read_input, read_inputs, read_token
from skill_evals.github.kept_reds import read_reds
from skill_evals.github.live_run import repeats_live_run
from skill_evals.github.runner import Runner
from skill_evals.record.command import Selection, prepare_recording
from skill_evals.settings.table import SETTINGS


@click.command()
@click.pass_obj
def action(host: Host) -> int:
    """The GitHub Action's entry point. It is `check` driven by INPUT_*, with comment, summary and outputs."""
    workspace = Path(host.environ.get("GITHUB_WORKSPACE") or Path.cwd()).resolve()
    event, problems = host.event, Problems()
    inputs = read_inputs(host.environ, workspace, problems)
    if inputs.task == "comment":
        problems.raise_errors()
        return post_saved(host, inputs.results[0], inputs.pull_request)
    flags = {name: read_input(host.environ, setting.flag) for name, setting in SETTINGS.items()}
    environ = action_environment(host.environ, event, workspace)
    project = Project(host, flags, inputs.root, environ, origin="input {}", installs_agents=True)
    token = read_token(host.environ)
    try:
        problems.raise_errors()
        if inputs.task == "merge":
            result = show_merge(host, project, inputs.results)
        elif inputs.task == "run":
            planned = prepare_recording(project, Selection(inputs.skills, settle=True), token)
            result = show_recording(host, project, planned)
        else:
            project.kept_reds = _kept_reds(host, inputs)
            result = show_check(host, project, inputs.skills, inputs.base, token, accept_live_run)
    except (InputError, HaltError) as error:
        result = show_stop(host, project, error)
    _publish(host, project, result, inputs, workspace)
    if inputs.task == "live" and inputs.pull_request and not result.problems:
        return report_live_run(host, project, result, inputs.pull_request)
    return result.exit_code


def _kept_reds(host: Host, inputs: Inputs) -> tuple[SkillResult, ...]:
    """The reds in all our comments on the pull request, since a shard cannot know which one the merge wrote."""
    number = inputs.pull_request or host.event.pull_request
    if not (number and inputs.comment):
        return ()
    try:
        comments = our_comments(connect_github(host, host.event), number, MARKER.removesuffix("-->"))
    except GitHubError as error:
        host.console.note(f"warning: the comment could not be read ({error}), so an earlier red is tested again")
        return ()
    return tuple(red for comment in comments for red in read_reds(comment["body"]))


def _publish(host: Host, project: Project, result: Result, inputs: Inputs, workspace: Path) -> None:
    event = host.event
    runner = Runner(host.environ, host.console.verbatim, project.prefix)
    folder = project.folder("output_dir")
    # Later steps run on the host, where the container's own paths mean nothing.
    runner.write_outputs(result, str(folder.relative_to(workspace) if folder.is_relative_to(workspace) else folder))
    runner.annotate_result(result)
    if inputs.task == "run":
        return
    body = host.redact.scan(render_comment(result))
    runner.write_summary(body)
    number = inputs.pull_request or event.pull_request
    # A shard knows only its part; the merge posts the whole.
    if number and inputs.comment and not project.settings.shard and not repeats_live_run(result):
        try:
            if is_superseded(github := connect_github(host, event)):
                host.console.note("The pull request has a newer commit, so the comment is left to that one's run.")
            else:
                post_result(host, github, number, result)
        except GitHubError as error:
            runner.warn(explain_refusal(error, from_fork=event.from_fork))
