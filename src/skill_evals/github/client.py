"""GitHub's REST and GraphQL APIs, with their rate limits."""

import re
import time
from collections.abc import Callable, Iterator
from typing import Any

import requests

from skill_evals.domain.text import one_line
from skill_evals.engine.event import Event
from skill_evals.models.faults import retry_after

# Whoever uses the token of a workflow. No account can have brackets in its name.
WORKFLOW_LOGIN = "github-actions[bot]"
_ATTEMPTS = 4
_LONGEST_WAIT = 120.0
_SECONDARY_LIMIT_WAIT = 60.0
_MOST_PAGES = 100


class GitHubError(Exception):
    """A request to GitHub that failed. `status` is 0 where no usable reply came."""

    def __init__(self, message: str, status: int = 0, *, rate_limited: bool = False, accepted: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.rate_limited = rate_limited
        # The permissions that GitHub says would have done.
        self.accepted = accepted

    @property
    def is_refusal(self) -> bool:
        """Whether GitHub turned the request down. Any other failure may have taken effect."""
        return 0 < self.status < 500


class GitHub:
    """A client for the event's repository. It waits out rate limits and repeats what is safe to repeat."""

    def __init__(self, event: Event, token: str, session: requests.Session, sleep: Callable[[float], None]) -> None:
        self.event = event
        self.repository_url = f"{event.api_url}/repos/{event.repository}"
        self._session = session
        self._sleep = sleep
        self._headers = {
            "Authorization": f"Bearer {token}",
            "Accept": "application/vnd.github+json",
            "X-GitHub-Api-Version": "2022-11-28",
        }

    def call(self, method: str, url: str, body: object = None) -> Any:
        return _json(self._send(method, url, body))

    def command(self, url: str) -> None:
        """A POST whose reply has no body."""
        self._send("POST", url, None)

    def pages(self, url: str) -> Iterator[dict[str, Any]]:
        """The items of every page. It follows `Link`, since some servers ignore `page`, and never to another host."""
        for _ in range(_MOST_PAGES):
            response = self._send("GET", url, None)
            items = _json(response)
            if not isinstance(items, list):
                raise GitHubError("GitHub's reply is not a list")
            yield from (item for item in items if isinstance(item, dict))
            url = response.links.get("next", {}).get("url", "")
            if not url.startswith(self.event.api_url + "/"):
                return

    def _send(self, method: str, url: str, body: object) -> requests.Response:
        attempt = 0
        while True:
            attempt += 1
            try:
                response = self._session.request(method, url, json=body, headers=self._headers, timeout=30)
            except requests.RequestException as error:
                failure = GitHubError(f"the request failed ({type(error).__name__})")
                wait = None
            else:
                if response.ok:
                    return response
                wait = _rate_limit_wait(response)
                accepted = response.headers.get("X-Accepted-GitHub-Permissions", "")
                message = f"HTTP {response.status_code}: {one_line(response.text)}"
                failure = GitHubError(message, response.status_code, rate_limited=wait is not None, accepted=accepted)
            # A POST that broke off may have gone through, and sending it again would post twice.
            if wait is None and method != "POST" and not failure.is_refusal:
                wait = 0.5 * attempt
            if wait is None or wait > _LONGEST_WAIT or attempt == _ATTEMPTS:
                raise failure
            self._sleep(wait)


def _json(response: requests.Response) -> Any:
    try:
        return response.json()
    except ValueError:
        raise GitHubError("GitHub's reply is not JSON") from None


def _rate_limit_wait(response: requests.Response) -> float | None:
    """The seconds to wait, or None where the response is no rate limit."""
    if response.status_code not in (403, 429):
        return None
    if (asked := retry_after(response.headers)) is not None:
        return asked
    reset = response.headers.get("x-ratelimit-reset", "")
    if response.headers.get("x-ratelimit-remaining") == "0" and reset.isdigit():
        return max(int(reset) - time.time(), 0.0) + 1
    limited = response.status_code == 429 or re.search("secondary (rate )?limit", response.text, re.IGNORECASE)
    return _SECONDARY_LIMIT_WAIT if limited else None
