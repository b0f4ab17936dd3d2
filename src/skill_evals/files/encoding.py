"""Bytes as editors save them to text."""

import codecs

from skill_evals.core.errors import InputError, bad_input
from skill_evals.core.text import normalize

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)


def _wide_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    # Our formats all begin with ASCII, so UTF-16 without a mark shows in its first bytes.
    zeros = tuple(index for index, byte in enumerate(data[:4]) if byte == 0)
    return "utf-16-le" if zeros == (1, 3) else "utf-16-be" if zeros == (0, 2) else None


def decode_text(data: bytes, file: str) -> str:
    try:
        text = data.decode(_wide_encoding(data) or "utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        # Valid multi-byte UTF-8 beside the bad byte means a mixed file, which Windows-1252 would garble.
        if _wide_encoding(data) or not data.decode("utf-8", "ignore").isascii():
            raise bad_input(file, line, "the file mixes text encodings", "save it as UTF-8") from None
        try:
            text = data.decode("cp1252")
        except UnicodeDecodeError:
            raise bad_input(file, line, "the file's encoding is unknown", "save it as UTF-8") from None
    if "\0" in text:
        line = text.count("\n", 0, text.index("\0")) + 1
        raise bad_input(file, line, "the file holds a NUL byte, so it is not text", "save it as UTF-8 text")
    return normalize(text.lstrip("\ufeff"))


def readable(data: bytes) -> str | None:
    """For a file that may be anything: its text as well as it can be read, or None if it is binary."""
    try:
        return decode_text(data, "")
    except InputError:
        return None if b"\0" in data else normalize(data.decode("utf-8", "replace"))
