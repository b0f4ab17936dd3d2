"""Keeps one comment of ours on a pull request."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any
from urllib.parse import urlencode

from skill_evals.github.client import WORKFLOW_LOGIN, GitHub, GitHubError

_AUTHORSHIP = "query($ids: [ID!]!) { nodes(ids: $ids) { ... on IssueComment { id viewerDidAuthor } } }"
_NODES_PER_QUERY = 100
Comment = dict[str, Any]


def post_comment(github: GitHub, number: int, marker: str, rewrite: Callable[[str], str], *, create: bool) -> bool:
    """Post or update our comment that starts with `marker`, and return whether one now stands.

    `rewrite` gives its text from the old one, or from "". Without `create`, only one that exists is brought up to date.
    """
    try:
        return _update_or_create(github, number, marker, rewrite, create=create)
    except GitHubError as error:
        # The comment was deleted meanwhile, or a broken POST left us unsure: look again first.
        if error.status == 404 or not error.is_refusal:
            return _update_or_create(github, number, marker, rewrite, create=create)
        raise


def _update_or_create(github: GitHub, number: int, marker: str, rewrite: Callable[[str], str], *, create: bool) -> bool:
    if ours := our_comments(github, number, marker):
        body = rewrite(ours[0]["body"])
        if ours[0]["body"] != body:
            github.call("PATCH", f"{github.repository_url}/issues/comments/{ours[0]['id']}", {"body": body})
        return True
    if create:
        github.call("POST", f"{github.repository_url}/issues/{number}/comments", {"body": rewrite("")})
    return create


def our_comments(github: GitHub, number: int, start: str) -> list[Comment]:
    """The comments on a pull request that we wrote and that begin with `start`."""
    comments = github.pages(f"{github.repository_url}/issues/{number}/comments?per_page=100")
    return _written_by_us(github, [each for each in comments if str(each.get("body")).startswith(start)])


def _written_by_us(github: GitHub, marked: list[Comment]) -> list[Comment]:
    """The comments that the token's owner wrote. The marker alone proves nothing, since anyone can paste it."""
    if not marked:
        return []
    try:
        login = github.call("GET", f"{github.event.api_url}/user")["login"]
    except (GitHubError, LookupError, TypeError):
        # Installation tokens may not ask who they are, but may ask what they wrote.
        with suppress(GitHubError, LookupError, TypeError):
            return _by_graphql(github, marked)
        login = WORKFLOW_LOGIN
    return [comment for comment in marked if (comment.get("user") or {}).get("login") == login]


def _by_graphql(github: GitHub, marked: list[Comment]) -> list[Comment]:
    if not github.event.graphql_url:
        raise GitHubError("there is no GraphQL endpoint")
    ours = set()
    for start in range(0, len(marked), _NODES_PER_QUERY):
        ids = [comment["node_id"] for comment in marked[start : start + _NODES_PER_QUERY]]
        reply = github.call("POST", github.event.graphql_url, {"query": _AUTHORSHIP, "variables": {"ids": ids}})
        ours |= {node["id"] for node in reply["data"]["nodes"] if node and node["viewerDidAuthor"]}
    return [comment for comment in marked if comment["node_id"] in ours]


def is_superseded(github: GitHub) -> bool:
    """Whether the pull request has had a newer push. In doubt, it has not.

    A failing run takes longer, so an older push's run can end last.
    """
    event = github.event
    with suppress(GitHubError, LookupError, TypeError):
        if event.pull_request and event.updated_at:
            pull = github.call("GET", f"{github.repository_url}/pulls/{event.pull_request}")
            return bool(pull["head"]["sha"] != event.head_sha and pull["updated_at"] > event.updated_at)
    return False


def pull_request_of_run(github: GitHub) -> int | None:
    """The open pull request that a `workflow_run` event is about, or None after a newer push.

    It is found from the event alone, never from an artifact.
    """
    query = urlencode({"state": "open", "head": github.event.head_label, "per_page": 100})
    for pull in github.pages(f"{github.repository_url}/pulls?{query}"):
        if (pull.get("head") or {}).get("sha") == github.event.head_sha:
            return int(pull["number"])
    return None


def explain_refusal(error: GitHubError, *, from_fork: bool) -> str:
    """The warning for a comment that could not be posted."""
    start = f"The comment could not be posted ({error})."
    if error.rate_limited:
        return f"{start} GitHub's rate limit was reached. The verdict stands."
    if error.status not in (401, 403, 404):
        return f"{start} The verdict stands."
    accepted = f" (GitHub accepts: {error.accepted})" if error.accepted else ""
    fork = " A fork's token is read-only: post from a `workflow_run` job instead." if from_fork else ""
    return f"{start} The token needs the permission `pull-requests: write`{accepted}.{fork} The verdict stands."
