"""`skill-evals comment`."""

import re
from dataclasses import replace
from pathlib import Path

import click

from skill_evals.check.reds import reds_after
from skill_evals.check.report.comment import marker, render_comment
from skill_evals.check.saved import load_result
from skill_evals.cli.host import Host
from skill_evals.domain.errors import ExitCode, bad_input
from skill_evals.domain.result import Result
from skill_evals.engine.event import Event
from skill_evals.github.client import GitHub, GitHubError
from skill_evals.github.comments import explain_refusal, post_comment, pull_request_of_run
from skill_evals.github.inputs import read_token
from skill_evals.github.kept_reds import read_reds, reds_line
from skill_evals.github.live_run import repeats_live_run
from skill_evals.github.runner import Runner
from skill_evals.models.endpoint import open_session

_ORIGIN = "Posted from the result that the pull request's own run saved; the check's status is what counts."


@click.command()
@click.argument("folder", metavar="DIR", type=click.Path(path_type=Path))
@click.option("--pull-request", type=click.IntRange(1), metavar="N", help="Default: the one that the event is about.")
@click.pass_obj
def comment(host: Host, folder: Path, pull_request: int | None) -> int:
    """Post a saved result from a workflow_run job. DIR is untrusted data."""
    return post_saved(host, folder, pull_request)


def connect_github(host: Host, event: Event) -> GitHub:
    return GitHub(event, read_token(host.environ), open_session(1, host.environ), host.sleep)


def post_result(host: Host, github: GitHub, number: int, result: Result, *, origin: str = "") -> bool:
    """Brings our comment up to date, with the reds that stand. A result of another `origin` has no say in those."""

    def rewrite(old: str) -> str:
        reds = reds_after(read_reds(old), () if origin else result.skills)
        # The line is packed, so no later redaction could see into it.
        hidden = reds_line(reds, host.redact.after_scanning([render_comment(result)]))
        first, _, rest = host.redact.scan(render_comment(result, origin, reserved=len(hidden))).partition("\n")
        return f"{first}\n{hidden}{rest}"

    return post_comment(github, number, marker(result), rewrite, create=result.touched)


def _with_safe_commands(result: Result) -> Result:
    """A maintainer may paste the command that reproduces it, so of its flags only the base is kept."""
    is_base = re.compile("--base [0-9a-f]+").fullmatch
    skills = tuple(replace(skill, flags=tuple(filter(is_base, skill.flags))) for skill in result.skills)
    return replace(result, skills=skills)


def post_saved(host: Host, folder: Path, number: int | None) -> int:
    """Only `result.json` is read, and the comment is rendered anew from it. The folder has no say in where it goes."""
    result, event = _with_safe_commands(load_result(folder)), host.event
    number = number or event.pull_request
    if not (read_token(host.environ) and event.repository):
        raise bad_input("environment", 0, "there is no token or repository", "set GITHUB_TOKEN and GITHUB_REPOSITORY")
    if not (number or event.head_sha):
        fix = "run this on `workflow_run`, or pass --pull-request"
        raise bad_input("environment", 0, "the event names no pull request", fix)
    if repeats_live_run(result):
        host.console.note("The result repeats a live run's verdict, so that run's comment stays.")
        return ExitCode.PASSED
    github = connect_github(host, event)
    try:
        if not (number := number or pull_request_of_run(github)):
            host.console.note("No open pull request is at that run's commit any more, so nothing was posted.")
        elif post_result(host, github, number, result, origin=_ORIGIN):
            host.console.note(f"The comment on pull request {number} is up to date.")
    except GitHubError as error:
        Runner(host.environ, host.console.verbatim).warn(explain_refusal(error, from_fork=False))
        return ExitCode.NOT_EVALUATED
    return ExitCode.PASSED
