"""Keeps keys out of everything that is shown or stored."""

import re
import threading
from collections.abc import Iterable, Mapping

# Placeholders such as "dummy" or "ollama" are ordinary words, and hiding them would corrupt answers.
_SHORTEST_SECRET = 8
# A longer placeholder, such as "anything" or "not-needed", which an answer can hold by chance.
_PLAIN_WORDS = re.compile(r"(?=.{,20}$)([A-Z]?[a-z]{1,14}|[A-Z]{1,14})([-_ ][a-z]{1,14})*")
# Their values are no secrets, and an answer may well hold one.
_PUBLIC_HEADERS = ("accept", "content-type", "user-agent", "http-referer", "x-title", "anthropic-version")


def is_sendable(value: str) -> bool:
    """Whether a header can carry this value."""
    return value.isascii() and value.isprintable()


def holds_credential(headers: Iterable[tuple[str, str]]) -> bool:
    """Whether the name of one of these headers says that it stands in for a key."""
    return any(re.search("AUTH|KEY|TOKEN|SECRET|COOKIE", name.upper()) for name, _ in headers)


def secrets_in(headers: Iterable[tuple[str, str]]) -> list[str]:
    """The headers' values, each also without a scheme such as `Bearer`."""
    secrets = []
    for name, value in headers:
        # Our own name marks the comment, which could not be found again without it.
        if name.lower() not in _PUBLIC_HEADERS and value not in "skill-evals":
            secrets += [value, re.sub(r"(?i)^(bearer|basic|token|key) +", "", value)]
    return secrets


def secrets_among(names: Iterable[str], environ: Mapping[str, str]) -> list[str]:
    """The values of those variables whose names say that they hold a secret."""
    return [environ.get(name, "") for name in names if re.search("KEY|TOKEN|SECRET|PASSWORD", name.upper())]


class Redactor:
    """Replaces every known secret in a text with `***`."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self._lock = threading.Lock()
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        real = {secret.strip() for secret in secrets if len(secret.strip()) >= _SHORTEST_SECRET}
        # Longest first, since one secret may hold another.
        with self._lock:
            self._secrets = sorted({*self._secrets, *real}, key=len, reverse=True)

    def __call__(self, text: str) -> str:
        for secret in self._secrets:
            text = text.replace(secret, "***")
        return text

    def sparing_words(self, text: str) -> str:
        """The text without its secrets, except those that are plain words. It is fit to grade, and not to keep."""
        for secret in self._secrets:
            if not _PLAIN_WORDS.fullmatch(secret):
                text = text.replace(secret, "***")
        return text
