"""The action's inputs, other than the settings."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from skill_evals.domain.errors import Problems
from skill_evals.domain.text import quoted, suggest
from skill_evals.engine.event import Event
from skill_evals.files.git import Git
from skill_evals.files.nodes import parse_boolean
from skill_evals.settings.providers import JUDGE_KEY_VARIABLE, KEY_VARIABLE, PROVIDERS

_TASKS = ("check", "run", "merge", "comment", "live")


def read_input(environ: Mapping[str, str], name: str) -> str:
    """An input of the action. The runner keeps the hyphens in `INPUT_API-KEY`; a shell would need underscores."""
    variable = f"INPUT_{name.upper()}"
    return (environ.get(variable) or environ.get(variable.replace("-", "_")) or "").strip()


@dataclass(frozen=True)
class Inputs:
    """What the action is to do, where, and for which pull request."""

    task: str
    root: Path
    skills: tuple[str, ...]
    base: str
    results: tuple[Path, ...]
    pull_request: int | None
    comment: bool


def read_inputs(environ: Mapping[str, str], workspace: Path, problems: Problems) -> Inputs:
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
    if task == "live":
        _check_live_inputs(environ, problems)
    return Inputs(
        task=task,
        root=root,
        skills=tuple(listed("skills")),
        base=read_input(environ, "base"),
        results=tuple(workspace / folder for folder in listed("results")),
        pull_request=int(number) if number else None,
        comment=bool(comment),
    )


def _check_live_inputs(environ: Mapping[str, str], problems: Problems) -> None:
    for name in ("pull-request", "base"):
        if not read_input(environ, name):
            problems.error(f"input {name}", 0, f"task `live` needs `{name}`", "give it, as live-run.yml does")
    for name in ("skills", "shard"):
        if read_input(environ, name):
            problems.error(f"input {name}", 0, "task `live` vouches for the whole change", f"leave `{name}` out")


def read_token(environ: Mapping[str, str]) -> str:
    """The token for GitHub's own API."""
    return read_input(environ, "github-token") or environ.get("GITHUB_TOKEN") or environ.get("GH_TOKEN", "")


def action_environment(given: Mapping[str, str], event: Event, workspace: Path) -> dict[str, str]:
    """The variables that the CLI would have been run with: the keys among the inputs, and git's permission."""
    # The container's root does not own the checkout, and git refuses such a repository unless told.
    environ = Git(workspace, given).configured(("safe.directory", "*")).environ
    for name, variable in (("api-key", KEY_VARIABLE), ("judge-api-key", JUDGE_KEY_VARIABLE)):
        if key := read_input(given, name):
            environ[variable] = key
    for provider in PROVIDERS.values():
        has_key = any(map(environ.get, provider.key_variables))
        # On a fork the workflow's token cannot have the permission that makes it a key.
        if provider.takes_workflow_token and not has_key and not event.from_fork:
            environ[provider.key_variables[0]] = read_token(given)
            # An enterprise's token must not be sent to github.com.
            environ.setdefault("GH_HOST", urlsplit(event.server_url).netloc)
    return environ
