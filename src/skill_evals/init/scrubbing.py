"""Takes out of a log's text what must not be committed, as far as a program can tell."""

import re

from skill_evals.domain.text import normalize, printable
from skill_evals.redaction.redactor import Redactor

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")


def scrubbed(text: str, folder: str, redact: Redactor) -> str:
    """The text with `***` for each secret, with paths that start from `folder`, and with nothing unprintable."""
    text = normalize(_TERMINAL_CODE.sub("", text))
    text = redact.after_scanning([text], wary=True)(text)
    if folder.strip("/"):
        own = rf"(?<![\w./-]){re.escape(folder)}"
        text = re.sub(own + r"[/\\](?=[\w.])", "", text)
        text = re.sub(own + r"(?![\w-]|\.\w)", ".", text)
    return printable(text).strip("\n").rstrip()
