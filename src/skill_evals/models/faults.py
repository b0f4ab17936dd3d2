"""What a provider's error means for the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from skill_evals.domain.errors import (
    BreakdownError,
    HaltError,
    KeyRefusedError,
    MissingKeyError,
    OutageError,
    TrialError,
    UnknownModelError,
)
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Breakdown

_SPENT = re.compile(
    "insufficient_quota|credit_balance_exhausted|_spend_limit_(exceeded|reached)"
    "|organization_usage_limit_exceeded|credit balance is too low|billing_error"
    "|reached your specified (workspace )?API usage limits"
)
_WEB_PAGE = re.compile(r"<(!doctype html|html|head|body)\b", re.IGNORECASE)
_NO_TOOLS = re.compile(
    "not support (tool|function)|support tool use|(tools|tool use|(tool|function) calling) (is|are) not supported"
    "|enable-auto-tool-choice|tools param requires",
    re.IGNORECASE,
)
_BAD_KEY = re.compile(
    "API_KEY_INVALID|API key not valid|valid API key|invalid Authorization header|invalid_api_key|authentication_error"
)
_NO_SUCH_MODEL = re.compile(
    r"model_(not_found|decommissioned|not_supported)|not a valid model|(invalid|unknown|unsupported) model\b"
    r"|(no|not have) access to (the )?model|\bmodel \S+ (does not exist|has been (deprecated|decommissioned|retired))",
    re.IGNORECASE,
)
_BREAKDOWNS: dict[Breakdown, re.Pattern[str]] = {
    "overflow": re.compile(
        "context[ _](length|window|size|limit)|(prompt|input) is too long|request_too_large|string_above_max_length"
        "|max_prompt_tokens_exceeded|(input|prompt) token count.* exceeds|maximum (prompt|model) length",
        re.IGNORECASE,
    ),
    "content_filter": re.compile(
        "content[ _](filter|policy|management policy)|(cyber|bio)_policy|invalid_prompt|usage polic|moderation|flagged",
        re.IGNORECASE,
    ),
}
# Errors inside an HTTP 200 name their kind where others give a status.
_KINDS = {
    "rate_limit": 429,
    "invalid_request": 400,
    "invalid_prompt": 400,
    "context_length": 400,
    "content_filter": 400,
    "_policy": 400,
}


class RateLimitError(OutageError):
    """An outage that slows every worker on the endpoint."""


class NoToolsError(TrialError):
    """The model, or the way that it is served, allows no tool calls."""


def error_in(body: object) -> object:
    """The error that a body holds, if any. Gemini wraps it in a list; OpenRouter can put it in a choice."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return None
    if body.get("error"):
        return body["error"]
    choices = body.get("choices")
    if isinstance(choices, list) and choices and isinstance(choices[0], dict):
        return choices[0].get("error")
    return None


def status_of(error: object) -> int:
    """The HTTP status that an error inside an HTTP 200 stands for."""
    if isinstance(error, dict) and re.fullmatch("[45][0-9][0-9]", str(error.get("code"))):
        return int(error["code"])
    for kind, status in _KINDS.items():
        if kind in str(error):
            return status
    return 502


def classify(status: int, error: object, *, has_key: bool, retry_hint: str | None = None) -> Exception:
    """The exception for a provider's error. Its type says whether to halt, to try again or to fail the trial."""
    what = f"HTTP {status}: {_detail(error)}"
    text = str(error)
    # It may object to this request's text alone, so the other trials go on.
    if status == 403 and _WEB_PAGE.search(text):
        words = _detail(re.sub(r"(?is)<(style|script)\b.*?</\1>|<[^<>]*>", " ", text[:20_000]))
        return TrialError(
            f"a firewall or proxy blocked the request (HTTP 403 with a web page: {words}). "
            "Check `base-url`, and that it lets this machine and this prompt through"
        )
    if status == 402 or _SPENT.search(text):
        return HaltError(f"the provider's quota or credit is spent ({what}). Add credit, or use another key")
    if _refuses_key(status, text):
        if not has_key:
            return MissingKeyError(f"the endpoint wants a key ({what}). Set SKILL_EVALS_API_KEY or `api-key`")
        return KeyRefusedError(f"the provider refused the key ({what}). Check the key and its permissions")
    if status != 429 and _NO_TOOLS.search(text):
        return NoToolsError(f"the model takes no tools ({what}). Set `routing: prompt`, or choose another model")
    if _lacks_model(status, text):
        return UnknownModelError(f"the model or endpoint was not found ({what}). Check `model` and `base-url`")
    if 300 <= status < 400:
        return HaltError(f"the endpoint redirects (HTTP {status}). Set `base-url` to its final address")
    if status in (400, 403, 413, 422) and (breakdown := breakdown_in(text)):
        return BreakdownError(breakdown, what)
    return _by_status(status, what, retry_hint)


def _by_status(status: int, what: str, retry_hint: str | None) -> TrialError:
    if status == 413:
        return BreakdownError("overflow", what)
    if retry_hint == "false":
        return TrialError(what)
    if status == 429:
        return RateLimitError(what)
    if retry_hint == "true" or status in (408, 409) or status >= 500:
        return OutageError(what)
    return TrialError(what)


def breakdown_in(error: str) -> Breakdown | None:
    """The breakdown that a provider's error tells of, if any. Providers share no code for one."""
    for breakdown, words in _BREAKDOWNS.items():
        if words.search(error):
            return breakdown
    return None


def _detail(error: object) -> str:
    if isinstance(error, dict):
        error = error.get("message", error)
    return one_line(str(error), 300)


def _refuses_key(status: int, text: str) -> bool:
    if status == 401 or _BAD_KEY.search(text):
        return True
    return status == 403 and not breakdown_in(text) and not _lacks_model(status, text)


def _lacks_model(status: int, text: str) -> bool:
    if status in (404, 410):
        return True
    if status == 429 or status >= 500:
        return False
    return bool(_NO_SUCH_MODEL.search(text))


def retry_after(headers: Mapping[str, str]) -> float | None:
    """The seconds that a server asks us to wait, if it says."""
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        value = headers.get(name, "").strip()
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value):
            return float(value) * unit
    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
