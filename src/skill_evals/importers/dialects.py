"""Respells the regular expressions of JavaScript and Go, so that our engine finds what theirs would."""

import re
from collections.abc import Mapping

from skill_evals.domain.text import quoted

_JAVASCRIPT_ESCAPE = (
    r"\\u[dD][89abAB][0-9a-fA-F]{2}\\u[dD][c-fC-F][0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\x[0-9a-fA-F]{2}"
    r"|\\[upP]\{[\w=]+\}|\\c[A-Za-z]|\\k<\w+>|\\[0-9]+|\\."
)
_JAVASCRIPT_TOKEN = re.compile(
    rf"{_JAVASCRIPT_ESCAPE}|\[(?:\\.|[^\]\\])*\]|\(\?(?:[ims-]*:|<?[=!]|<)?|\{{\d+,?\d*\}}|.", re.DOTALL
)
_JAVASCRIPT_MEMBER = re.compile(rf"{_JAVASCRIPT_ESCAPE}|.", re.DOTALL)

_GO_MEMBER = re.compile(r"\[:\^?[a-z]+:\]|\\[xpP]\{[^}]*\}|\\.|.", re.DOTALL)
_GO_TOKEN = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\[xpP]\{[^}]*\}|\\.|\[\^?\]?(?:\[:\^?[a-z]+:\]|\\.|[^\]\\])*+\]"
    r"|\(\?[imsU-]+[:)]|\{\d+,?\d*\}|.",
    re.DOTALL,
)
_GO_FLAGS = re.compile(r"\(\?(?P<on>[imsU]*)(?:-(?P<off>[imsU]*))?(?P<end>[:)])")

# The classes that know only ASCII. They are spelt out, since our engine's flag for that would narrow the whole pattern.
_JAVASCRIPT_CLASSES = {r"\w": "A-Za-z0-9_", r"\d": "0-9"}
_GO_CLASSES = {
    **_JAVASCRIPT_CLASSES,
    r"\s": r"\t\n\f\r ",
    "[:alnum:]": "A-Za-z0-9",
    "[:alpha:]": "A-Za-z",
    "[:blank:]": r"\t ",
    "[:cntrl:]": r"\x00-\x1f\x7f",
    "[:digit:]": "0-9",
    "[:graph:]": "!-~",
    "[:lower:]": "a-z",
    "[:print:]": " -~",
    "[:punct:]": r"!-/:-@\[-`\{-~",
    "[:space:]": r"\t-\r ",
    "[:upper:]": "A-Z",
    "[:word:]": "A-Za-z0-9_",
}
# In both languages, so that `\bSQL\b` is found in Chinese text.
_BOUNDARIES = {r"\b": r"(?a:\b)", r"\B": r"(?a:\B)"}
_ANY_CHARACTER = (r"\s\S", r"\S\s", r"\w\W", r"\W\w", r"\d\D", r"\D\d")
_JAVASCRIPT_LINE_ENDS = r"\n\r\u2028\u2029"


def javascript_pattern(text: str, flags: str = "") -> str:
    """What `new RegExp(text, flags)` means, with the flags inside the pattern. Raises ValueError with the cause."""
    if set(flags) - set("dgimsuvy") or len(set(flags)) < len(flags):
        raise ValueError(f"{quoted(flags)} are not flags of JavaScript")
    pattern = "".join(_javascript_token(token, flags) for token in _JAVASCRIPT_TOKEN.findall(text))
    if "y" in flags:
        pattern = rf"\G(?:{pattern})"
    inline = "".join(flag for flag in "is" if flag in flags)
    return f"(?{inline}){pattern}" if inline else pattern


def _javascript_token(token: str, flags: str) -> str:
    if token == "(?":
        raise ValueError("JavaScript has no such group, and takes flags such as `(?i)` only beside the pattern")
    if token in _BOUNDARIES:
        return _BOUNDARIES[token]
    if token.lower() in _JAVASCRIPT_CLASSES:
        return _character_class([token], _JAVASCRIPT_CLASSES, negated=False)
    if token.startswith("[") and token != "[":
        return _javascript_class(token, flags)
    if reference := re.fullmatch(r"\\([1-9])|\\k<(\w+)>", token):
        # A group that took no part stands for the empty text.
        return f"(?({reference[1] or reference[2]}){token})"
    if token.startswith("\\"):
        return _javascript_escape(token, flags)
    if "m" in flags and token in ("^", "$"):
        behind = "<" if token == "^" else ""
        return f"(?{behind}![^{_JAVASCRIPT_LINE_ENDS}])"
    return {"$": r"\Z", "{": r"\{"}.get(token, token)


def _javascript_escape(token: str, flags: str) -> str:
    letter, rest = token[1:2], token[2:]
    if rest.startswith("{") and not set(flags) & set("uv"):
        return re.escape(token[1:])
    if letter == "u" and rest.startswith("{"):
        return _code_point(rest)
    if letter == "u" and "\\u" in rest:
        return bytes.fromhex(rest.replace("\\u", "")).decode("utf-16-be")
    if letter == "c" and rest:
        return rf"\x{ord(rest) % 32:02x}"
    # Any other letter stands for itself, even in `\A` and `\Z`.
    if letter.isalpha() and not rest and letter not in "bdDfnrsStvwW":
        return letter
    return token


def _javascript_class(token: str, flags: str) -> str:
    negated = token.startswith("[^")
    members = _JAVASCRIPT_MEMBER.findall(token[1 + negated : -1])
    if "v" in flags and ("[" in members or "--" in token or "&&" in token):
        raise ValueError("operations on classes, which the flag `v` allows, are not supported")
    if not members:
        return r"[\s\S]" if negated else r"[^\s\S]"
    members = [_javascript_escape(member, flags) if member.startswith("\\") else member for member in members]
    return _character_class(members, _JAVASCRIPT_CLASSES, negated=negated)


def go_pattern(text: str) -> str:
    """What Go's `regexp.Compile(text)` means. Raises ValueError with the cause."""
    multiline = [False]  # One for each open group.
    parts = []
    for token in _GO_TOKEN.findall(text):
        flags = _GO_FLAGS.fullmatch(token)
        if token == "(" or (flags and flags["end"] == ":"):
            multiline.append(multiline[-1])
        elif token == ")" and len(multiline) > 1:
            multiline.pop()
        if flags and "m" in token:
            multiline[-1] = "m" not in (flags["off"] or "")
        parts.append(_go_flags(flags) if flags else _go_token(token, multiline=multiline[-1]))
    return "".join(parts)


def _go_flags(flags: re.Match[str]) -> str:
    """The flags without `U`, which changes how much a pattern matches and never whether it does."""
    letters = flags[0][2:-1].replace("U", "").rstrip("-")
    if not letters and flags["end"] == ")":
        return ""
    return f"(?{letters}{flags['end']}"


def _go_token(token: str, *, multiline: bool) -> str:
    if token.startswith(r"\Q"):
        return re.escape(token[2:].removesuffix(r"\E"))
    if token in _BOUNDARIES:
        return _BOUNDARIES[token]
    if token.lower() in _GO_CLASSES:
        return _character_class([token], _GO_CLASSES, negated=False)
    if token.startswith("[") and token != "[":
        negated = token.startswith("[^")
        members = [_go_escape(member) for member in _GO_MEMBER.findall(token[1 + negated : -1])]
        return _character_class(members, _GO_CLASSES, negated=negated)
    if token == r"\z" or (token == "$" and not multiline):
        return r"\Z"
    return r"\{" if token == "{" else _go_escape(token)


def _go_escape(token: str) -> str:
    return _code_point(token[2:]) if token.startswith(r"\x{") else token


def _code_point(braced: str) -> str:
    """The escape for a character such as `{4e00}`."""
    if not re.fullmatch(r"\{[0-9a-fA-F]{1,8}\}", braced):
        raise ValueError(f"{quoted(braced)} is not the number of a character")
    return rf"\U{braced[1:-1]:0>8}"


def _character_class(members: list[str], classes: Mapping[str, str], *, negated: bool) -> str:
    """A class of these members, with those that are among `classes`, or are their opposites, spelt out."""
    start = "[^" if negated else "["
    if "".join(members) in _ANY_CHARACTER:
        return f"{start}{''.join(members)}]"
    names = [member.lower().replace("[:^", "[:") for member in members]
    listed = ""
    choices = []
    for place, (member, name) in enumerate(zip(members, names, strict=True)):
        is_beside_class = any(near in classes for near in names[max(place - 1, 0) : place + 2])
        if member in classes:
            listed += classes[member]
        elif name in classes:
            choices.append(f"[^{classes[name]}]")
        elif member in ("[", "]", "^") or (member == "-" and is_beside_class):
            listed += rf"\{member}"
        else:
            listed += member
    if not choices:
        return f"{start}{listed}]"
    if listed:
        choices.append(f"[{listed}]")
    either = "|".join(choices)
    return rf"(?:(?!{either})[\s\S])" if negated else f"(?:{either})"
