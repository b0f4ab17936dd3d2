"""Users' regular expressions, with bounds on the time and memory that they can take."""

import re
from functools import lru_cache
from typing import TYPE_CHECKING

from skill_evals.domain import limits
from skill_evals.domain.errors import TrialError

if TYPE_CHECKING:
    import regex

_TOKEN = re.compile(r"\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|\{\s*(\d+)[\s,\d]*\}|.", re.DOTALL)

_DIALECT = re.compile(
    r"\\k<(?P<group>\w+)>|\\[pPN]\{[^}]*\}|\\.|\[\^?\]?(?:\\.|[^\]\\])*\]|(?P<brace>\{)(?![\s,\d]*\})", re.DOTALL
)


def _as_in_other_engines(token: re.Match[str]) -> str:
    """A token respelt for our engine, which reads `/users/{id}` as fuzzy matching and does not know `\\k<name>`."""
    if token["group"]:
        return f"(?P={token['group']})"
    if token["brace"]:
        return r"\{"
    return token[0]


def _expanded_size(pattern: str) -> int:
    """The pattern's size with its counted repeats unrolled. Compiling `(a{9999}){9999}` would fill memory."""
    sizes = [0]  # One for each open group.
    last = 0  # The size of what a repeat would apply to.
    for token in _TOKEN.finditer(pattern):
        if token[1]:
            added = last * max(int(token[1][:12]) - 1, 0)
            last += added
        elif token[0] == "(":
            sizes.append(0)
            continue
        elif token[0] == ")" and len(sizes) > 1:
            added = last = sizes.pop()
        elif token[0].isspace():
            added = 1  # In verbose mode a repeat reaches back over white space.
            last = max(last, 1)
        else:
            added = last = 1
        sizes[-1] += added
        if sizes[-1] > limits.REGEX_REPEATS:
            break
    return sum(sizes)


@lru_cache(maxsize=4096)
def compile_pattern(pattern: str, *, ignore_case: bool = False, multiline: bool = False) -> "regex.Pattern[str]":
    """A user's pattern, compiled. Raises ValueError with the cause."""
    import regex

    if len(pattern) > limits.REGEX_CHARACTERS:
        raise ValueError(f"it is longer than the limit of {limits.REGEX_CHARACTERS:,} characters")
    if _expanded_size(pattern) > limits.REGEX_REPEATS:
        raise ValueError(f"its counted repeats multiply past the limit of {limits.REGEX_REPEATS:,}")
    flags = 0
    if ignore_case:
        flags |= regex.IGNORECASE
    if multiline:
        flags |= regex.MULTILINE
    try:
        return regex.compile(_DIALECT.sub(_as_in_other_engines, pattern), flags)
    except Exception as error:  # Besides regex.error, odd patterns raise several built-in errors.
        raise ValueError(str(error) or type(error).__name__) from error


def search(pattern: "regex.Pattern[str]", text: str, *, partial: bool = False) -> "regex.Match[str] | None":
    """The first match. Raises TrialError when the search runs past the time limit."""
    try:
        return pattern.search(text, partial=partial, timeout=limits.REGEX_SECONDS)
    except (TimeoutError, MemoryError):
        raise _too_slow() from None


def count_matches(pattern: "regex.Pattern[str]", text: str) -> int:
    """The number of matches that do not overlap. Raises TrialError when counting runs past the time limit."""
    try:
        return len(pattern.findall(text, timeout=limits.REGEX_SECONDS))
    except (TimeoutError, MemoryError):
        raise _too_slow() from None


def _too_slow() -> TrialError:
    return TrialError(f"the pattern ran past its limit of {limits.REGEX_SECONDS:g} s; remove nested repeats from it")
