"""Small text helpers."""

import hashlib
import json
import re
import unicodedata
from collections.abc import Iterable

_SURROGATES = re.compile("[\ud800-\udfff]")
# Control characters, and the bidirectional overrides that make text read differently from what it is.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def normalize(text: str) -> str:
    """NFC with LF line ends, and always encodable as UTF-8."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    return text if text.isascii() else unicodedata.normalize("NFC", _SURROGATES.sub("\ufffd", text))


def printable(text: str) -> str:
    return _UNPRINTABLE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text.split()), limit)


def quoted(text: str, limit: int = 80) -> str:
    return '"' + shorten(text, limit).replace("\n", "\\n") + '"'


def literal(text: str) -> str:
    """Untrusted text for one of our sentences. Every report format keeps what is between backticks as it is."""
    return "`" + text.replace("`", "'") + "`"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def slug(text: str) -> str:
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")


def closest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    import difflib

    return next(iter(difflib.get_close_matches(word[:100], list(choices), n=1, cutoff=cutoff)), None)


def suggest(word: str, choices: Iterable[str]) -> str:
    """The fix for a word that is not among the choices."""
    choices = list(choices)
    if match := closest(word, choices):
        return f"did you mean `{match}`?"
    return "use one of " + shorten(", ".join(choices), 600)


def digest(*parts: object) -> str:
    """A stable fingerprint of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def content_digest(data: bytes) -> str:
    """A file's fingerprint, the same on a CRLF checkout."""
    if b"\0" not in data:
        data = data.replace(b"\r\n", b"\n")
    return hashlib.sha256(data).hexdigest()[:24]


def estimate_tokens(text: str) -> int:
    return -(-len(text) // 4)
