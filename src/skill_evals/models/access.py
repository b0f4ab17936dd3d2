"""What gets a request through: its key, and the caller's own headers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar

from skill_evals.domain.errors import KeyRefusedError
from skill_evals.models.retrying import Retrier
from skill_evals.redaction.redactor import Redactor
from skill_evals.settings.values import Headers

T = TypeVar("T")


class Key:
    """A key that stays the same for the whole run. It is empty where there is none."""

    def __init__(self, value: str = "") -> None:
        self._value = value

    def current(self) -> str:
        return self._value

    def renew(self, refused: str) -> bool:
        """Replace a key that the endpoint has refused, and say whether there is another now."""
        return False


@dataclass(frozen=True)
class Access:
    """The key and the headers for one endpoint. `redact` knows the secrets among them."""

    key: Key = field(default_factory=Key)
    headers: Headers = field(default=(), repr=False)
    # The key is a token, which goes in `Authorization` even where API keys have a header of their own.
    is_token: bool = False
    redact: Redactor = field(default_factory=Redactor)

    @property
    def header_lines(self) -> str:
        return "\n".join(f"{name}: {value}" for name, value in self.headers)

    def call(self, retrier: Retrier, attempt: Callable[[str], T]) -> T:
        """Make attempts with the current key. If it is refused and can be renewed, start over once."""
        used = self.key.current()

        def with_current_key() -> T:
            nonlocal used
            used = self.key.current()
            return attempt(used)

        try:
            return retrier.call(with_current_key)
        except KeyRefusedError:
            if not self.key.renew(used):
                raise
        return retrier.call(with_current_key)


def bearer(key: str) -> dict[str, str]:
    return {"Authorization": f"Bearer {key}"}
