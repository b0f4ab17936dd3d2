"""Keeps keys out of everything that is shown or stored."""

import re
from collections.abc import Iterable, Mapping

# Placeholders such as "dummy" or "ollama" are ordinary words, and hiding them would corrupt answers.
_SHORTEST_SECRET = 8
# A longer placeholder, such as "anything" or "not-needed", which an answer can hold by chance.
_PLAIN_WORDS = re.compile(r"(?=.{,20}$)([A-Z]?[a-z]{1,14}|[A-Z]{1,14})([-_ ][a-z]{1,14})*")


def secrets_among(names: Iterable[str], environ: Mapping[str, str]) -> list[str]:
    """The values of those variables whose names say that they hold a secret."""
    return [environ.get(name, "") for name in names if re.search("KEY|TOKEN|SECRET|PASSWORD", name.upper())]


class Redactor:
    """Replaces every known secret in a text with `***`."""

    def __init__(self, secrets: Iterable[str] = ()) -> None:
        self._secrets: list[str] = []
        self.add(secrets)

    def add(self, secrets: Iterable[str]) -> None:
        real = {secret.strip() for secret in secrets if len(secret.strip()) >= _SHORTEST_SECRET}
        # Longest first, since one secret may hold another.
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
