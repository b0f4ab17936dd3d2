"""What a provider's error means for the run."""

import re
import time
from collections.abc import Mapping
from contextlib import suppress

from skill_evals.core.errors import HaltError, MissingKeyError, OutageError, TrialError, UnknownModelError
from skill_evals.core.text import one_line

_SPENT = re.compile(
    "insufficient_quota|credit_balance_exhausted|_spend_limit_(exceeded|reached)"
    "|organization_usage_limit_exceeded|credit balance is too low|billing_error"
)
_BAD_KEY = re.compile(
    "API_KEY_INVALID|API key not valid|valid API key|invalid Authorization header|invalid_api_key|authentication_error"
)
_NO_SUCH_MODEL = re.compile(
    r"model_(not_found|decommissioned|not_supported)|not a valid model|(invalid|unknown|unsupported) model\b"
    r"|(no|not have) access to (the )?model|\bmodel \S+ (does not exist|has been (deprecated|decommissioned|retired))",
    re.IGNORECASE,
)
# Errors inside an HTTP 200 name their kind where others give a status.
_KINDS = {"rate_limit": 429, "invalid_request": 400, "invalid_prompt": 400, "context_length": 400}


class RateLimitError(OutageError):
    pass


def error_in(body: object) -> object:
    """The error that a body holds, if any. Gemini wraps it in a list; OpenRouter can put it in a choice."""
    if isinstance(body, list) and body:
        body = body[0]
    if not isinstance(body, dict):
        return None
    choices = body.get("choices")
    choice = choices[0] if isinstance(choices, list) and choices and isinstance(choices[0], dict) else {}
    return body.get("error") or choice.get("error")


def status_of(error: object) -> int:
    code = str(error.get("code")) if isinstance(error, dict) else ""
    if re.fullmatch("[45][0-9][0-9]", code):
        return int(code)
    return next((status for kind, status in _KINDS.items() if kind in str(error)), 502)


def classify(status: int, error: object, has_key: bool, retry_hint: str | None = None) -> Exception:
    detail = one_line(str(error.get("message", error) if isinstance(error, dict) else error), 300)
    what, everything = f"HTTP {status}: {detail}", str(error)
    if status == 402 or _SPENT.search(everything):
        return HaltError(f"the provider's quota or credit is spent ({what}). Add credit, or use another key")
    moderated = "moderation" in everything or "flagged" in everything
    no_model = status in (404, 410) or (status < 500 and status != 429 and _NO_SUCH_MODEL.search(everything))
    if status == 401 or (status == 403 and not (moderated or no_model)) or _BAD_KEY.search(everything):
        if not has_key:
            return MissingKeyError(f"the endpoint wants a key ({what}). Set SKILL_EVALS_API_KEY or `api-key`")
        return HaltError(f"the provider refused the key ({what}). Check the key and its permissions")
    if no_model:
        return UnknownModelError(f"the model or endpoint was not found ({what}). Check `model` and `base-url`")
    if 300 <= status < 400:
        return HaltError(f"the endpoint redirects (HTTP {status}). Set `base-url` to its final address")
    if retry_hint == "false":
        return TrialError(what)
    if status == 429:
        return RateLimitError(what)
    return OutageError(what) if retry_hint == "true" or status in (408, 409) or status >= 500 else TrialError(what)


def retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"[0-9]+(\.[0-9]+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    from email.utils import parsedate_to_datetime

    with suppress(ValueError, OverflowError):
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    return None
