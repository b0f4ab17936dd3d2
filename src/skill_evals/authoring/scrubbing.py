"""Takes out of a log's text what must not be committed, as far as a program can tell."""

import re
from collections.abc import Callable

from skill_evals.core.text import normalize, printable

_TERMINAL_CODE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
_KEY_SHAPES = (
    r"-----BEGIN [A-Z ]*PRIVATE KEY-----(?s:.*?)(?:-----END [A-Z ]*PRIVATE KEY-----|\Z)",
    r"\b(?:gh[pousr]_|github_pat_|glpat-|sk-|[sr]k_live_|xox[a-z]-|npm_|hf_|pypi-|AIza)(?=[\w-]{0,80}[A-Z0-9])[\w-]{20,}",
    r"\b(?:AKIA|ASIA)[A-Z0-9]{16}\b",
    r"(?<![\w-])eyJ[\w-]{8,}\.[\w-]{8,}\.[\w-]*",
)
_KEY = re.compile("|".join(_KEY_SHAPES))
# What comes before a secret of no known shape. The group is kept.
_LABELLED = (
    re.compile(r"(://[^\s/:@]{0,200}:)[^\s/@]{1,500}(?=@)"),
    re.compile(r"(?i)(\bbearer +|authorization\W{1,4}(?:basic|token) +)(?=[a-z]*[\d_.=-]\w)[\w.~+/=-]{12,}"),
    re.compile(
        r"(?i)((?:(?:token|secret|password|passwd|(?:api|access|secret|private)[_-]?key)[\\\"']{0,2} ?[=:] ?"
        r"|--(?:token|password|api-key) )[\\\"']{0,2})(?![$<{])[^\s\\\"',;&]{8,}"
    ),
)


def scrubbed(text: str, folder: str, redact: Callable[[str], str]) -> str:
    """The text with `***` for each key, with paths that start from `folder`, and with nothing unprintable."""
    text = _KEY.sub("***", redact(normalize(_TERMINAL_CODE.sub("", text))))
    for pattern in _LABELLED:
        text = pattern.sub(r"\1***", text)
    if folder.strip("/"):
        own = rf"(?<![\w./-]){re.escape(folder)}"
        text = re.sub(own + r"[/\\](?=[\w.])", "", text)
        text = re.sub(own + r"(?![\w-]|\.\w)", ".", text)
    return printable(text).strip("\n").rstrip()
