"""The HTTP layer under every wire format: retries, time-outs and size limits."""

import json
import ssl
import sys
import threading
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor, wait
from functools import cache
from typing import Any
from urllib.parse import urlsplit, urlunsplit

import requests
import urllib3
from requests.structures import CaseInsensitiveDict

from skill_evals import __version__
from skill_evals.domain import limits
from skill_evals.domain.errors import BreakdownError, HaltError, OutageError
from skill_evals.domain.spending import Usage
from skill_evals.domain.transcript import Tokens
from skill_evals.models.access import Access
from skill_evals.models.certificates import TrustingAdapter
from skill_evals.models.chat import Json, Reply, no_answer
from skill_evals.models.extras import Extra, ExtraRefusedError, Extras
from skill_evals.models.faults import classify, error_in, retry_after, status_of
from skill_evals.models.retrying import Retrier
from skill_evals.models.usage import read_usage
from skill_evals.redaction.redactor import holds_credential
from skill_evals.settings.values import Settings

DEFAULT_TIMEOUT = 600.0
_CONNECT_SECONDS = 15.0
# The headers that carry a key in one wire format.
Authorize = Callable[[str], Mapping[str, str]]


def open_session(connections: int, environ: Mapping[str, str]) -> requests.Session:
    """An HTTP session that keeps this many connections to each host."""
    session = requests.Session()
    session.headers["User-Agent"] = f"skill-evals/{__version__}"
    # Without an auth of its own, a session lets ~/.netrc replace our Authorization header.
    session.auth = lambda request: request
    session.mount("http://", TrustingAdapter({}, connections))
    session.mount("https://", TrustingAdapter(environ, connections))
    return session


class Endpoint:
    """One server and one key."""

    def __init__(
        self,
        base_url: str,
        settings: Settings,
        session: requests.Session,
        retrier: Retrier,
        clock: Callable[[], float],
        extras: Extras,
        access: Access,
    ) -> None:
        self.url = urlsplit(base_url)
        self._timeout = settings.timeout or DEFAULT_TIMEOUT
        self._session = session
        self._retrier = retrier
        self._clock = clock
        self._extras = extras
        self.access = access
        # Preparing the same address and headers anew for each request would take half as long as sending it.
        self._without_body = cache(self._prepare)
        # Idle threads are used again. With a limit, those that were left behind would hold up later requests.
        self._senders = ThreadPoolExecutor(sys.maxsize)
        # The proxies and certificates that the environment names, which an adapter does not look up itself.
        self._transport: Mapping[str, Any] = session.merge_environment_settings(
            base_url, proxies={}, stream=True, verify=None, cert=None
        )

    def post(
        self,
        path: str,
        headers: Mapping[str, str],
        body: Json,
        parse: Callable[[Json], Reply],
        extra: Extra | None,
        authorize: Authorize,
    ) -> Reply:
        """Send a request until it is answered or the retries run out. `parse` reads the reply's body.

        The body of `extra` goes in place of `body`, unless the endpoint refuses it.
        """

        def headers_with(key: str) -> Mapping[str, str]:
            merged = CaseInsensitiveDict(headers)
            if key:
                merged.update(authorize(key))
            merged.update(self.access.headers)
            return merged

        return self._extras.send(lambda sent, tried: self._post(path, headers_with, sent, parse, tried), body, extra)

    def _post(
        self, path: str, headers_with: Authorize, body: Json, parse: Callable[[Json], Reply], extra: Extra | None
    ) -> Reply:
        url = urlunsplit(self.url._replace(path=self.url.path.rstrip("/").removesuffix(path) + path))

        def attempt(key: str) -> Reply:
            request = self._without_body(url, tuple(headers_with(key).items())).copy()
            request.prepare_body(data=None, files=None, json=body)
            response, data = self._exchange_in_time(request)
            try:
                return self._interpret(response, data, parse, extra)
            except OutageError as error:
                error.wait = retry_after(response.headers)
                raise

        return self.access.call(self._retrier, attempt)

    def _prepare(self, url: str, headers: tuple[tuple[str, str], ...]) -> requests.PreparedRequest:
        return self._session.prepare_request(requests.Request("POST", url, dict(headers)))

    def _exchange_in_time(self, request: requests.PreparedRequest) -> tuple[requests.Response, bytes]:
        """The exchange, on a thread that can be left behind: nothing interrupts headers that trickle in."""
        outcome = self._senders.submit(self._exchange, request, self._clock() + self._timeout)
        if not wait([outcome], min(self._timeout, threading.TIMEOUT_MAX)).done:
            raise self._timed_out()
        return outcome.result()

    def _timed_out(self) -> OutageError:
        return OutageError(f"no answer within {self._timeout:g} s")

    def _exchange(self, request: requests.PreparedRequest, deadline: float) -> tuple[requests.Response, bytes]:
        timeout = (min(_CONNECT_SECONDS, self._timeout), self._timeout)
        # The adapter itself: no redirect may carry the key elsewhere, and no cookie may link two trials.
        adapter = self._session.get_adapter(self.url.geturl())
        try:
            with adapter.send(request, timeout=timeout, **self._transport) as response:
                data = bytearray()
                # Piece by piece, since a server that trickles bytes never trips the socket's time-out.
                while piece := response.raw.read1(1 << 16, decode_content=True):
                    data += piece
                    if len(data) > limits.RESPONSE_BYTES:
                        limit = f"{limits.RESPONSE_BYTES // limits.MIB} MiB"
                        raise BreakdownError("size_limit", f"the reply is past the limit of {limit}")
                    if self._clock() > deadline:
                        raise self._timed_out()
                return response, bytes(data)
        except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise self._timed_out() from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise _connection_fault(error, adapter) from None

    def _interpret(
        self, response: requests.Response, data: bytes, parse: Callable[[Json], Reply], extra: Extra | None
    ) -> Reply:
        text = data.decode("utf-8", "replace")
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = None
        usage = _usage_in(body)
        # Before anything is raised: an attempt that fails is billed for what it used.
        if usage.tokens != Tokens():
            self._retrier.meter.record(usage)
        error = error_in(body)
        if error or response.status_code >= 300:
            status = response.status_code if response.status_code >= 300 else status_of(error)
            hint = response.headers.get("x-should-retry")
            has_key = bool(self.access.key.current()) or holds_credential(self.access.headers)
            fault = classify(status, error or text or response.reason, has_key=has_key, retry_hint=hint)
            if extra and self._extras.may_explain(extra, status, str(error or text), fault):
                raise ExtraRefusedError(str(fault))
            raise fault
        if not isinstance(body, dict):
            raise OutageError("the reply is not a JSON object")
        try:
            reply = parse(body)
        except (LookupError, TypeError, AttributeError):
            raise OutageError("the reply does not have the shape of this provider's API") from None
        # A model that chooses to say nothing still spends a token on it.
        if reply.is_blank and not reply.tokens.output:
            raise no_answer()
        has_answered = bool(reply.text or reply.calls)
        if not usage.tokens.input or (has_answered and not usage.tokens.output):
            # What a reply leaves uncounted was not free. Its cost is unknown.
            self._retrier.meter.record(Usage(model=usage.model))
        return reply


def _usage_in(body: object) -> Usage:
    if not isinstance(body, dict):
        return Usage()
    return Usage(read_usage(body.get("usage")), str(body.get("model") or ""))


def _connection_fault(error: BaseException, adapter: object) -> Exception:
    while inner := error.__cause__ or error.__context__:
        error = inner
    if isinstance(error, ssl.SSLCertVerificationError) and isinstance(adapter, TrustingAdapter):
        return HaltError(f"the endpoint's certificate is not trusted ({error.verify_message}). {adapter.advice}")
    cause = str(getattr(error, "strerror", None) or error)[:200]
    return OutageError(f"the connection to the endpoint failed: {cause}")
