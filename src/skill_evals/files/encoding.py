"""Turns a file's bytes into text, in whichever encoding an editor saved it."""

import re
from contextlib import suppress

from skill_evals.domain.errors import Misreading, Problems, bad_input
from skill_evals.domain.text import line_at, normalize, quoted

_FIX = "save it as UTF-8"
# Valid UTF-8 with one of these may go by another name: UTF-16, ISO-2022 or UTF-8 with a byte-order mark.
_DOUBTFUL = re.compile("[\0\x1b\ufeff]")


def encoding_of(data: bytes) -> str:
    """The name of the encoding that the bytes are most likely in."""
    # Loading `chardet` would take a tenth of a run that calls nothing.
    with suppress(UnicodeDecodeError):
        if not _DOUBTFUL.search(data.decode()):
            return "utf-8"
    import chardet

    # Among all the encodings that it knows, it takes the apostrophe of Windows-1252 for a letter of an old Mac's.
    found = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, max_bytes=len(data) + 1)
    # It names none for binary data, among which it counts ASCII with a terminal's colour codes.
    return found["encoding"] or "utf-8"


def as_text(data: bytes) -> str:
    """The bytes as text, with line ends as they are and U+FFFD for what cannot be read."""
    return data.decode(encoding_of(data), "replace").lstrip("\ufeff")


def decode_text(data: bytes, file: str, problems: Problems | None = None) -> str:
    """The normalized text of a file. One that is not Unicode gets a warning in `problems`."""
    encoding = encoding_of(data)
    try:
        text = normalize(data.decode(encoding).lstrip("\ufeff"))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise bad_input(file, line, f"the line is not {encoding} text, as the file seems to be", _FIX) from None
    if "\0" in text:
        line = line_at(text, text.index("\0"))
        raise bad_input(file, line, "the file holds a NUL byte, so it is not text", "save it as UTF-8 text")
    if problems is not None and not text.isascii() and not encoding.lower().startswith("utf"):
        problems.extend([_misreading(text, encoding, file)])
    return text


def readable(data: bytes) -> str | None:
    """The normalized text of a file that may be anything, or None if the file is binary."""
    text = as_text(data)
    return None if "\0" in text else normalize(text)


def text_of_output(data: bytes) -> str | None:
    """The text of a file that is to be graded, or None if it is binary. A small PDF may hold no NUL."""
    if data.startswith((b"%PDF-", b"PK\x03\x04")):
        return None
    return readable(data)


def _misreading(text: str, encoding: str, file: str) -> Misreading:
    """The warning that shows the first line which a wrong guess would garble."""
    number, line = next((number, line) for number, line in enumerate(text.split("\n"), 1) if not line.isascii())
    first_doubt = next(index for index, sign in enumerate(line) if not sign.isascii())
    as_read = quoted(line[max(first_doubt - 40, 0) :].strip(), 80)
    message = f"the file is not Unicode, so it was read as {encoding}, which gives {as_read}"
    return Misreading(file, number, message, _FIX, "warning")
