"""Fields that make a request cheaper or its reply surer, and that not every endpoint takes."""

import re
from collections.abc import Callable
from dataclasses import dataclass

from skill_evals.domain.errors import TrialError
from skill_evals.models.chat import Json, Reply


@dataclass(frozen=True)
class Extra:
    """A request's body with such a field. `words` matches an error that names the field."""

    words: re.Pattern[str]
    body: Json
    # Most endpoints take it, so an error that does not name it has another cause.
    is_usual: bool = False
    # Another extra that `body` includes, and that is tried alone if this one is refused.
    inner: "Extra | None" = None


SCHEMA_WORDS = re.compile(
    r"response_format|json_schema|text\.format|output_config|structured.output|grammar|requested parameters", re.I
)
CACHE_WORDS = re.compile("cache_control|prompt.cach", re.I)
REASONING_WORDS = re.compile(r"encrypted.content|\binclude\b", re.I)
EMPTY_SCHEMA_WORDS = re.compile("properties: should be non-empty")


class ExtraRefusedError(TrialError):
    """The endpoint refused a request, and its extra field may be why."""


class Extras:
    """What one model at one endpoint has taken and refused in this run."""

    def __init__(self) -> None:
        self._taken: set[re.Pattern[str]] = set()
        self._refused: set[re.Pattern[str]] = set()

    def send(self, send: Callable[[Json, Extra | None], Reply], body: Json, extra: Extra | None) -> Reply:
        """Sends the extra, or else the plain body. A refusal is remembered once the plain body has been answered."""
        if extra is None:
            return send(body, None)
        if extra.words in self._refused:
            return self.send(send, body, extra.inner)
        try:
            reply = send(extra.body, extra)
        except ExtraRefusedError:
            reply = self.send(send, body, extra.inner)
            self._refused.add(extra.words)
        else:
            self._taken.add(extra.words)
        return reply

    def may_explain(self, extra: Extra, status: int, error: str, fault: Exception) -> bool:
        """Whether the error names the field, or is a bad request of no known kind where the field never got through."""
        if status != 429 and extra.words.search(error):
            return True
        if extra.inner and self.may_explain(extra.inner, status, error, fault):
            return True
        if extra.is_usual:
            return False
        return status in (400, 422) and type(fault) is TrialError and extra.words not in self._taken
