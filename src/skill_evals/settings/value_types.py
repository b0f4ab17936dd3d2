"""The kinds of value that a setting can have, and how each is parsed from text."""

import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from urllib.parse import urlsplit

from skill_evals.domain.result import Shard
from skill_evals.domain.text import suggest
from skill_evals.files.nodes import canonical, parse_boolean
from skill_evals.redaction.redactor import is_sendable
from skill_evals.settings.values import Headers

_MOST_CHOICES_IN_HELP = 3


@dataclass(frozen=True)
class ValueType:
    """A kind of value. `parse` raises ValueError with the fix, and `schema` says the same to editors."""

    parse: Callable[[str], object]
    schema: Mapping[str, object]
    metavar: str
    # A refused text may hold a password, so no error repeats it.
    may_hold_secret: bool = False


def _boolean(text: str) -> bool:
    if text in ("0", "1"):
        return text == "1"
    value = parse_boolean(text)
    if value is None:
        raise ValueError("write `true` or `false`")
    return value


def whole_number(least: int, most: int) -> ValueType:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise ValueError(f"write a whole number from {least} to {most:,}")
        return int(text)

    return ValueType(parse, {"type": "integer", "minimum": least, "maximum": most}, "N")


def number(least: float, most: float) -> ValueType:
    def parse(text: str) -> float:
        if not re.fullmatch(r"[0-9]*\.?[0-9]+", text) or not least <= float(text) <= most:
            raise ValueError(f"write a number from {least:g} to {most:g}")
        return float(text)

    return ValueType(parse, {"type": "number", "minimum": least, "maximum": most}, "X")


def choice(*choices: str) -> ValueType:
    def parse(text: str) -> str:
        if text.lower() in choices:
            return text.lower()
        word = canonical(text).replace("_", "-")
        if word not in choices:
            raise ValueError(suggest(word, choices))
        return word

    metavar = "|".join(choices) if len(choices) <= _MOST_CHOICES_IN_HELP else "NAME"
    return ValueType(parse, {"enum": list(choices)}, metavar)


def _min_delta(text: str) -> float | None:
    if text.lower() == "off":
        return None
    match = re.fullmatch(r"([-+]?[0-9]*\.?[0-9]+)\s*(%?)", text)
    if not match:
        raise ValueError(_delta_fix(30))
    value = float(match[1])
    if match[2]:
        value /= 100
    if 1 < value <= 100:
        # Most likely a percentage without its sign.
        raise ValueError(_delta_fix(value))
    if not -1 <= value <= 1:
        raise ValueError(_delta_fix(30))
    return round(value, 9)


def _delta_fix(points: float) -> str:
    return f"write `{points / 100:g}`, `{points:g}%` or `off`"


def _count_or_all(text: str) -> int | None:
    if text.lower() == "all":
        return None
    if not re.fullmatch(r"[0-9]{1,12}", text):
        raise ValueError("write a whole number such as `100`, or `all`")
    return int(text)


def _shard(text: str) -> Shard:
    match = re.fullmatch(r"([0-9]{1,3})\s*/\s*([0-9]{1,3})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise ValueError("write I/N with I from 1 to N, such as `2/4`")
    return Shard(int(match[1]), int(match[2]))


def _url(text: str) -> str:
    fix = "write an address such as `http://localhost:11434/v1`, and pass any key in SKILL_EVALS_API_KEY"
    try:
        parts = urlsplit(text)
        valid = parts.scheme in ("http", "https") and parts.hostname and parts.port != 0
    except ValueError:
        raise ValueError(fix) from None
    if not valid or "@" in parts.netloc:
        raise ValueError(fix)
    return text.rstrip("/")


def _command(text: str) -> tuple[str, ...]:
    try:
        return tuple(shlex.split(text))
    except ValueError:
        raise ValueError("close every quote") from None


def _headers(text: str) -> Headers:
    headers: dict[str, tuple[str, str]] = {}
    for number, line in enumerate(text.splitlines(), 1):
        if not line.strip():
            continue
        name, colon, value = (part.strip() for part in line.partition(":"))
        if not colon or not re.fullmatch(r"[A-Za-z0-9_.-]+", name):
            raise ValueError(f"write one `Name: value` on each line; line {number} is not one")
        if not is_sendable(value):
            raise ValueError(f"remove the character on line {number} that is not printable ASCII")
        if name.lower() in headers:
            raise ValueError(f"name each header once; line {number} repeats one")
        if name.lower() in ("content-length", "transfer-encoding"):
            raise ValueError(f"remove line {number}, since that header follows from the request")
        headers[name.lower()] = (name, value)
    # A secret that a fork does not get leaves its header empty.
    return tuple((name, value) for name, value in headers.values() if value not in ("", "Bearer"))


def is_inside(path: str) -> bool:
    """Whether a path stays in the repository, and out of `.git`, on every platform."""
    if path.startswith(("/", "~", "\\")) or ":" in path:
        return False
    parts = path.replace("\\", "/").lower().split("/")
    return ".." not in parts and ".git" not in parts


def _folders(text: str) -> tuple[str, ...]:
    folders = tuple(part.strip().replace("\\", "/") for part in re.split(r"[,\n]", text) if part.strip())
    if not all(map(is_inside, folders)):
        raise ValueError("name folders inside the repository, relative to its root")
    return folders


def _variables(text: str) -> tuple[str, ...]:
    names = tuple(text.replace(",", " ").split())
    if not all(name.isidentifier() for name in names):
        raise ValueError("list the variables' names, without values")
    return names


def _profile(text: str) -> str:
    if not re.fullmatch(r"[A-Za-z0-9][\w.-]{0,63}", text):
        raise ValueError("use letters, digits, `.`, `_` and `-`")
    return text


def _line(text: str) -> str:
    if not text.isprintable():
        raise ValueError("write it on one line")
    return text


BOOLEAN = ValueType(_boolean, {"type": "boolean"}, "")
TEXT = ValueType(_line, {"type": "string"}, "NAME")
FOLDER = ValueType(_line, {"type": "string"}, "DIR")
URL = ValueType(_url, {"type": "string"}, "URL", may_hold_secret=True)
FOLDERS = ValueType(_folders, {"type": ["array", "string"], "items": {"type": "string"}}, "DIRS")
DELTA = ValueType(
    _min_delta,
    {
        "anyOf": [
            {"type": "number", "minimum": -1, "maximum": 1},
            {"type": "string", "pattern": r"^([-+]?(100|[0-9]{1,2}(\.[0-9]+)?) ?%|off)$"},
            {"const": False, "description": "How YAML 1.1 tools read `off`."},
        ]
    },
    "30%",
)
COUNT_OR_ALL = ValueType(_count_or_all, {"anyOf": [{"type": "integer", "minimum": 0}, {"const": "all"}]}, "N|all")
FAIL_OR_WARN = choice("fail", "warn")
SHELL_LINES = ValueType(str, {}, "COMMAND", may_hold_secret=True)
COMMAND = ValueType(_command, {}, "COMMAND", may_hold_secret=True)
HEADERS = ValueType(_headers, {}, "LINES", may_hold_secret=True)
VARIABLES = ValueType(_variables, {}, "NAMES", may_hold_secret=True)
PROFILE = ValueType(_profile, {}, "NAME")
SHARD = ValueType(_shard, {}, "I/N")
