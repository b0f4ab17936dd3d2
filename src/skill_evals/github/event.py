"""What the runner says about the repository and the event."""

import json
import re
from collections.abc import Mapping
from pathlib import Path

from skill_evals.domain.errors import bad_input
from skill_evals.engine.event import Event


def _text(payload: object, *path: str) -> str:
    """The string or number at this path of keys, or "" where there is none."""
    for key in path:
        if not isinstance(payload, dict):
            return ""
        payload = payload.get(key)
    return str(payload) if isinstance(payload, str | int) else ""


def _sha(text: str) -> str:
    """The commit id, or "" where the text is none. A new branch's `before` is all zeros."""
    return text if re.fullmatch("[0-9a-f]{40,64}", text) and text.strip("0") else ""


def _read_payload(environ: Mapping[str, str]) -> object:
    path = environ.get("GITHUB_EVENT_PATH")
    if not path:
        return {}
    try:
        return json.loads(Path(path).read_bytes())
    except (OSError, ValueError) as error:
        raise bad_input(path, 0, f"cannot read the event ({error})", "check GITHUB_EVENT_PATH") from None


def _base_sha(payload: object, environ: Mapping[str, str]) -> str:
    if base := _text(payload, "pull_request", "base", "sha") or _text(payload, "merge_group", "base_sha"):
        return _sha(base)
    if environ.get("GITHUB_EVENT_NAME") != "push":
        return ""
    default_branch = _text(payload, "repository", "default_branch")
    ref = _text(payload, "ref") or environ.get("GITHUB_REF", "")
    # On another branch, a break would turn green with the next push.
    if ref and default_branch and ref != f"refs/heads/{default_branch}":
        return ""
    return _sha(_text(payload, "before"))


def _head_label(payload: object) -> str:
    """The `owner:branch` of the run that a `workflow_run` event follows."""
    owner = _text(payload, "workflow_run", "head_repository", "full_name").partition("/")[0]
    if not owner:
        return ""
    return f"{owner}:{_text(payload, 'workflow_run', 'head_branch')}"


def read_event(environ: Mapping[str, str]) -> Event:
    """The event that started this run. Outside a workflow its name is empty."""
    payload = _read_payload(environ)
    repository = environ.get("GITHUB_REPOSITORY", "")
    number = _text(payload, "pull_request", "number") or _text(payload, "number")
    head = _text(payload, "pull_request", "head", "sha") or _text(payload, "workflow_run", "head_sha")
    from_fork = bool(number) and _text(payload, "pull_request", "head", "repo", "full_name") != repository
    return Event(
        name=environ.get("GITHUB_EVENT_NAME", ""),
        repository=repository,
        server_url=(environ.get("GITHUB_SERVER_URL") or "https://github.com").rstrip("/"),
        api_url=(environ.get("GITHUB_API_URL") or "https://api.github.com").rstrip("/"),
        graphql_url=environ.get("GITHUB_GRAPHQL_URL", ""),
        default_branch=_text(payload, "repository", "default_branch"),
        pull_request=int(number) if number.isdigit() else None,
        base_sha=_base_sha(payload, environ),
        head_sha=_sha(head),
        updated_at=_text(payload, "pull_request", "updated_at"),
        from_fork=from_fork,
        gets_no_secrets=from_fork or environ.get("GITHUB_ACTOR") == "dependabot[bot]",
        workflow=environ.get("GITHUB_WORKFLOW_REF", "").partition("@")[0].rpartition("/")[2],
        head_label=_head_label(payload),
    )
