"""Keeps keys out of everything that is shown or stored."""

import re
import threading
from collections.abc import Iterable, Mapping

from skill_evals.redaction.scanner import MASK, find_secrets

# Placeholders such as "dummy" or "ollama" are ordinary words, and hiding them would corrupt answers.
_SHORTEST_SECRET = 8
# Their values are no secrets, and an answer may well hold one.
_PUBLIC_HEADERS = ("accept", "content-type", "user-agent", "http-referer", "x-title", "anthropic-version")


def is_sendable(value: str) -> bool:
    """Whether a header can carry this value."""
    return value.isascii() and value.isprintable()


def holds_credential(headers: Iterable[tuple[str, str]]) -> bool:
    """Whether the name of one of these headers says that it stands in for a key."""
    return any(re.search("AUTH|KEY|TOKEN|SECRET|COOKIE", name.upper()) for name, _ in headers)


def _secrets_in(headers: Iterable[tuple[str, str]]) -> list[str]:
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
        # Each text to replace, with what takes its place.
        self._secrets: dict[str, str] = {}
        # The secrets that grant access, unlike the value of a header such as `X-Project`.
        self._keys: set[str] = set()
        self._lock = threading.Lock()
        self.add(secrets)

    def add(self, secrets: Iterable[str], *, are_keys: bool = True) -> None:
        real = {secret.strip() for secret in secrets if len(secret.strip()) >= _SHORTEST_SECRET}
        with self._lock:
            self._secrets = _longest_first(self._secrets | dict.fromkeys(real, MASK))
            if are_keys:
                self._keys = self._keys | real

    def add_headers(self, headers: Iterable[tuple[str, str]]) -> None:
        for header in headers:
            self.add(_secrets_in([header]), are_keys=holds_credential([header]))

    def only_keys(self) -> "Redactor":
        return Redactor(self._keys)

    def after_scanning(self, texts: Iterable[str], *, wary: bool = False) -> "Redactor":
        """A redactor that also knows what the scanner finds in these texts, and so removes it from any other."""
        found: dict[str, str] = {}
        for text in texts:
            found |= find_secrets(text, wary=wary)
        redactor = Redactor()
        redactor._secrets = _longest_first(found | self._secrets)
        return redactor

    def scan(self, text: str) -> str:
        """The text without the known secrets, and without those that the scanner finds in it."""
        return self.after_scanning([text])(text)

    def __call__(self, text: str) -> str:
        for secret, masked in self._secrets.items():
            text = _without_start(text.replace(secret, masked), secret)
        return text


def _longest_first(secrets: dict[str, str]) -> dict[str, str]:
    """One secret may hold another."""
    return {secret: secrets[secret] for secret in sorted(secrets, key=lambda secret: (-len(secret), secret))}


def _without_start(text: str, secret: str) -> str:
    """The text without the start of a secret, where a message was shortened in the middle of it."""
    start = secret[:_SHORTEST_SECRET]
    if "…" not in text or start not in text:
        return text
    shortened = re.compile(rf"{re.escape(start)}[^…\s]{{0,{len(secret)}}}(?=…)")
    return shortened.sub(lambda match: MASK if secret.startswith(match[0]) else match[0], text)
