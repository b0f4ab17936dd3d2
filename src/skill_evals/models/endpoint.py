"""The HTTP layer under every wire format: retries, time-outs and size limits."""

import json
import random
from collections.abc import Callable, Mapping
from urllib.parse import urlsplit, urlunsplit

import requests
import urllib3
from requests.adapters import HTTPAdapter

from skill_evals import __version__
from skill_evals.core import limits
from skill_evals.core.errors import HaltError, OutageError, TrialError
from skill_evals.core.meter import Meter
from skill_evals.core.secrets import Redactor
from skill_evals.core.settings import Settings
from skill_evals.models.chat import Json, Reply
from skill_evals.models.faults import RateLimitError, classify, error_in, retry_after, status_of
from skill_evals.models.throttle import Throttle

DEFAULT_TIMEOUT = 300.0
_CONNECT_SECONDS = 15.0
_LONGEST_WAIT = 120.0
_MOST_ATTEMPTS = 60


def open_session(connections: int) -> requests.Session:
    session = requests.Session()
    session.headers["User-Agent"] = f"skill-evals/{__version__}"
    # Without an auth of its own, a session lets ~/.netrc replace our Authorization header.
    session.auth = lambda request: request
    for scheme in ("http://", "https://"):
        session.mount(scheme, HTTPAdapter(pool_maxsize=connections))
    return session


class Endpoint:
    """One server and one key."""

    def __init__(
        self,
        base_url: str,
        key: str,
        settings: Settings,
        session: requests.Session,
        throttle: Throttle,
        meter: Meter,
        clock: Callable[[], float],
    ) -> None:
        self.key = key
        self.url = urlsplit(base_url)
        self._timeout = settings.timeout or DEFAULT_TIMEOUT
        self._retries = settings.retries
        self._session, self._throttle, self._meter, self._clock = session, throttle, meter, clock
        self._redact = Redactor([key])
        # Proxies and certificates, looked up once: requests would scan the environment on every call.
        self._transport = session.merge_environment_settings(base_url, {}, True, None, None)

    def post(self, path: str, headers: Mapping[str, str], body: Json, parse: Callable[[Json], Reply]) -> Reply:
        url = urlunsplit(self.url._replace(path=self.url.path.rstrip("/").removesuffix(path) + path))
        request = self._session.prepare_request(requests.Request("POST", url, headers=headers, json=body))
        faults = limited = attempts = 0
        successes = self._throttle.successes
        while True:
            attempts += 1
            asked: float | None = None
            with self._throttle.slot() as started:
                self._meter.start_call()
                try:
                    response, data = self._exchange(request, started + self._timeout)
                    asked = retry_after(response.headers)
                    reply = self._interpret(response, data, parse)
                except OutageError as error:
                    if asked is not None and asked > _LONGEST_WAIT:
                        raise HaltError(f"the provider asks to wait {asked:.0f} s ({error}). Try later") from None
                    if isinstance(error, RateLimitError):
                        # While others get through, the key is slow and not dead, so patience starts anew.
                        limited = 1 if self._throttle.successes > successes else limited + 1
                        successes = self._throttle.successes
                        self._throttle.limited(started, _backoff(limited, 30) if asked is None else asked)
                        pause = 0.0
                    else:
                        faults += 1
                        pause = _backoff(faults, 8) if asked is None else asked
                    if faults > self._retries or limited > 2 * self._retries or attempts >= _MOST_ATTEMPTS:
                        raise OutageError(f"{error} (attempts: {attempts})") from None
                else:
                    self._throttle.succeeded()
                    self._meter.add(reply.tokens)
                    return reply
            self._meter.sleep(pause)

    def _exchange(self, request: requests.PreparedRequest, deadline: float) -> tuple[requests.Response, bytes]:
        timeout = (min(_CONNECT_SECONDS, self._timeout), self._timeout)
        timed_out = OutageError(f"no answer within {self._timeout:g} s")
        try:
            response = self._session.send(request, timeout=timeout, allow_redirects=False, **self._transport)
            with response:
                data = bytearray()
                # Piece by piece, since a server that trickles bytes never trips the socket's time-out.
                while piece := response.raw.read1(1 << 16, decode_content=True):
                    data += piece
                    if len(data) > limits.RESPONSE_BYTES:
                        raise TrialError(f"the reply is past the limit of {limits.RESPONSE_BYTES // limits.MIB} MiB")
                    if self._clock() > deadline:
                        raise timed_out
                return response, bytes(data)
        except (requests.Timeout, urllib3.exceptions.ReadTimeoutError):
            raise timed_out from None
        except (OSError, urllib3.exceptions.HTTPError) as error:
            raise OutageError(f"the connection to {self.url.netloc} failed: {_root_cause(error)}") from None

    def _interpret(self, response: requests.Response, data: bytes, parse: Callable[[Json], Reply]) -> Reply:
        text = self._redact(data.decode("utf-8", "replace"))
        try:
            body = json.loads(text)
        except (ValueError, RecursionError):
            body = None
        error = error_in(body)
        if error or response.status_code >= 300:
            status = response.status_code if response.status_code >= 300 else status_of(error)
            hint = response.headers.get("x-should-retry")
            raise classify(status, error or text or response.reason, bool(self.key), hint)
        if not isinstance(body, dict):
            raise OutageError("the reply is not a JSON object")
        try:
            return parse(body)
        except (LookupError, TypeError, AttributeError):
            raise OutageError("the reply does not have the shape of this provider's API") from None


def _backoff(attempt: int, longest: float) -> float:
    return min(0.5 * 2.0 ** (attempt - 1), longest) * random.uniform(0.75, 1)


def _root_cause(error: BaseException) -> str:
    while inner := error.__cause__ or error.__context__:
        error = inner
    return str(getattr(error, "strerror", None) or error)[:200]
