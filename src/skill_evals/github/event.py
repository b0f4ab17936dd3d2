"""What the runner says about the repository and the event."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from skill_evals.core.errors import bad_input
from skill_evals.core.event import Event


def _text(payload: object, *path: str) -> str:
    for key in path:
        payload = payload.get(key) if isinstance(payload, dict) else None
    return str(payload) if isinstance(payload, str | int) else ""


def _sha(text: str) -> str:
    """A new branch's `before` is all zeros."""
    return text if re.fullmatch("[0-9a-f]{40,64}", text) and text.strip("0") else ""


def read_event(environ: Mapping[str, str]) -> Event:
    payload: object = {}
    if path := environ.get("GITHUB_EVENT_PATH"):
        try:
            payload = json.loads(Path(path).read_bytes())
        except (OSError, ValueError) as error:
            raise bad_input(path, 0, f"cannot read the event ({error})", "check GITHUB_EVENT_PATH") from None
    name, repository = environ.get("GITHUB_EVENT_NAME", ""), environ.get("GITHUB_REPOSITORY", "")
    number = _text(payload, "pull_request", "number") or _text(payload, "number")
    base = _text(payload, "pull_request", "base", "sha") or _text(payload, "merge_group", "base_sha")
    head = _text(payload, "pull_request", "head", "sha") or _text(payload, "workflow_run", "head_sha")
    owner = _text(payload, "workflow_run", "head_repository", "full_name").partition("/")[0]
    default_branch = _text(payload, "repository", "default_branch")
    ref = _text(payload, "ref") or environ.get("GITHUB_REF", "")
    # On another branch, a break would turn green with the next push.
    to_default = name == "push" and (not (ref and default_branch) or ref == f"refs/heads/{default_branch}")
    from_fork = bool(number) and _text(payload, "pull_request", "head", "repo", "full_name") != repository
    return Event(
        name=name,
        repository=repository,
        server_url=(environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/"),
        api_url=(environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"),
        graphql_url=environ.get("GITHUB_GRAPHQL_URL", ""),
        default_branch=default_branch,
        pull_request=int(number) if number.isdigit() else None,
        base_sha=_sha(base or (_text(payload, "before") if to_default else "")),
        head_sha=_sha(head),
        updated_at=_text(payload, "pull_request", "updated_at"),
        from_fork=from_fork,
        gets_no_secrets=from_fork or environ.get("GITHUB_ACTOR") == "dependabot[bot]",
        workflow=environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0].rpartition("/")[2],
        head_label=f"{owner}:{_text(payload, 'workflow_run', 'head_branch')}" if owner else "",
    )
