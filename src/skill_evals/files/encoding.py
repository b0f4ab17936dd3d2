"""Turns a file's bytes into text, in whichever encoding an editor saved it."""

import codecs
import math

from skill_evals.core.errors import InputError, Misreading, Problems, bad_input
from skill_evals.core.text import is_binary, line_at, normalize, quoted

_WIDE_ENCODINGS = ["utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_FIX = "save it as UTF-8"


def decode_text(data: bytes, file: str, problems: Problems | None = None) -> str:
    """The normalized text of a file. One that is not Unicode is read as Windows-1252, with a warning in `problems`."""
    # Our formats all begin with ASCII, so UTF-16 without a byte-order mark shows in its first bytes.
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)) or data[:4].count(0) >= 2:
        text = _decode_among(_WIDE_ENCODINGS, data, file, 1)
    else:
        text = _decode_narrow(data, file, problems or Problems())
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        raise bad_input(file, line, "the file holds a NUL byte, so it is not text", "save it as UTF-8 text")
    return normalize(text.lstrip("\ufeff"))


def readable(data: bytes) -> str | None:
    """The text of a file that may be anything, as well as it can be read, or None if the file is binary."""
    try:
        return decode_text(data, "")
    except InputError:
        if is_binary(data):
            return None
        return normalize(data.decode("utf-8", "replace"))


def text_of_output(data: bytes) -> str | None:
    """The text of a file that is to be graded, or None if it is binary. A small PDF may hold no NUL."""
    if data.startswith((b"%PDF-", b"PK\x03\x04")):
        return None
    return readable(data)


def _decode_narrow(data: bytes, file: str, problems: Problems) -> str:
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
    # Valid multi-byte UTF-8 beside the bad byte means a mixed file, which Windows-1252 would garble.
    if not data.decode("utf-8", "ignore").isascii():
        raise bad_input(file, line, "the file mixes text encodings", _FIX)
    text = _decode_among(["cp1252"], data, file, line)
    as_read = quoted(text.split("\n")[line - 1].strip(), 60)
    message = f"the file is not Unicode, so it was read as Windows-1252, which gives {as_read}"
    problems.extend([Misreading(file, line, message, _FIX, "warning")])
    return text


def _decode_among(encodings: list[str], data: bytes, file: str, line: int) -> str:
    from charset_normalizer import from_bytes

    # Left to choose among all encodings, the library takes French for Polish. With a threshold, it refuses odd text.
    best = from_bytes(data, cp_isolation=encodings, threshold=math.inf, preemptive_behaviour=False).best()
    if best is None:
        raise bad_input(file, line, "the file's encoding is unknown", _FIX)
    return str(best)
