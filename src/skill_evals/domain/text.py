"""Small text helpers."""

import hashlib
import json
import math
import re
import unicodedata
from collections.abc import Collection, Iterable
from io import BytesIO

_SURROGATES = re.compile("[\ud800-\udfff]")
# Control characters, and the bidirectional overrides that make text read differently from what it is.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0b-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)


def normalize(text: str) -> str:
    """NFC with LF line ends, and always encodable as UTF-8."""
    text = text.replace("\r\n", "\n").replace("\r", "\n")
    if text.isascii():
        return text
    return unicodedata.normalize("NFC", _SURROGATES.sub("\ufffd", text))


def printable(text: str) -> str:
    """The text with each character that could mislead a reader or a terminal replaced."""
    return _UNPRINTABLE.sub("\ufffd", text)


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: max(limit - 1, 0)] + "…"


def one_line(text: str, limit: int = 200) -> str:
    return shorten(" ".join(text.split()), limit)


def quoted(text: str, limit: int = 80) -> str:
    """A user's text for a message: shortened, on one line and in double quotes."""
    return '"' + shorten(text, limit).replace("\n", "\\n") + '"'


def literal(text: str) -> str:
    """Untrusted text for one of our sentences. Every report format keeps what is between backticks as it is."""
    return "`" + text.replace("`", "'") + "`"


def plural(count: int, noun: str) -> str:
    return f"{count:,} {noun}" + ("" if count == 1 else "s")


def slug(text: str) -> str:
    """A name made of lower-case letters, digits, dots and hyphens."""
    return re.sub(r"[^a-z0-9.]+", "-", text.lower()).strip("-.")


def closest(word: str, choices: Iterable[str], cutoff: float = 0.7) -> str | None:
    """The choice that a word is most likely a misspelling of, if any is near enough."""
    import difflib

    matches = difflib.get_close_matches(word[:100], list(choices), n=1, cutoff=cutoff)
    return matches[0] if matches else None


def suggest(word: str, choices: Iterable[str]) -> str:
    """The fix for a word that is not among the choices."""
    choices = list(choices)
    if match := closest(word, choices):
        return f"did you mean `{match}`?"
    return "use one of " + shorten(", ".join(choices), 600)


def digest(*parts: object) -> str:
    """A stable fingerprint of JSON-like values."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:24]


def is_binary(data: bytes) -> bool:
    """Whether the bytes hold a NUL, which is git's test too. UTF-16 counts, since it cannot be edited as bytes."""
    return b"\0" in data


def with_lf(data: bytes) -> bytes:
    """A file's bytes as they are on a checkout with LF line ends."""
    return data if is_binary(data) else data.replace(b"\r\n", b"\n")


def git_lines(data: bytes) -> list[bytes]:
    """The lines as git splits them: at LF alone, which stays."""
    return BytesIO(data).readlines()


def content_digest(data: bytes) -> str:
    """A file's fingerprint, the same on a CRLF checkout."""
    return hashlib.sha256(with_lf(data)).hexdigest()[:24]


def line_at(text: str, position: int) -> int:
    """The number, from 1, of the line that holds a position."""
    return text.count("\n", 0, position) + 1


def estimate_tokens(text: str) -> int:
    """A rough count, at four characters to a token."""
    return math.ceil(len(text) / 4)


def ending(text: str, length: int) -> str:
    """The end of a text, where a program's output says how it went."""
    if len(text) <= length:
        return text
    return "…" + text[-(length - 1) :]


def free_name(stem: str, taken: Collection[str]) -> str:
    """The stem, with a number after it if that is needed to tell it from the names that are taken."""
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem}-{number}"
    return name
