"""Keeps keys out of everything that is shown or stored."""

import re
from collections.abc import Iterable, Mapping

# Placeholders such as "dummy" or "ollama" are ordinary words, and hiding them would corrupt answers.
_SHORTEST_SECRET = 8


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
