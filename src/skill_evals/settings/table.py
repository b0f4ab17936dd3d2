"""The table of settings, and reading them from flags, variables and YAML."""

import math
import re
import shlex
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal
from urllib.parse import urlsplit

from skill_evals.core import limits
from skill_evals.core.errors import Problems
from skill_evals.core.result import Shard
from skill_evals.core.text import quoted, suggest
from skill_evals.files.documents import read_document
from skill_evals.files.nodes import Node, canonical, parse_boolean
from skill_evals.files.tree import FileTree
from skill_evals.settings.values import Settings

CONFIG_FILES = ("evals/config.yml", "evals/config.yaml")
PROVIDERS = ("openai", "anthropic", "openai-compatible", "local", "copilot", "claude-code", "codex", "command")
Values = Mapping[str, Any]


@dataclass(frozen=True)
class ValueType:
    """`parse` raises ValueError with the fix. `schema` says the same to editors."""

    parse: Callable[[str], object]
    schema: Mapping[str, object]
    metavar: str


def _boolean(text: str) -> bool:
    value = {"1": True, "0": False}.get(text, parse_boolean(text))
    if value is None:
        raise ValueError("write `true` or `false`")
    return value


def _whole(least: int, most: int) -> ValueType:
    def parse(text: str) -> int:
        if not re.fullmatch(r"[0-9]{1,12}", text) or not least <= int(text) <= most:
            raise ValueError(f"write a whole number from {least} to {most:,}")
        return int(text)

    return ValueType(parse, {"type": "integer", "minimum": least, "maximum": most}, "N")


def _number(least: float, most: float) -> ValueType:
    def parse(text: str) -> float:
        value = float(text) if re.fullmatch(r"[0-9]*\.?[0-9]+", text) else math.nan
        if not least <= value <= most:
            raise ValueError(f"write a number from {least:g} to {most:g}")
        return value

    return ValueType(parse, {"type": "number", "minimum": least, "maximum": most}, "X")


def _choice(*choices: str) -> ValueType:
    def parse(text: str) -> str:
        word = canonical(text).replace("_", "-")
        if (word := text.lower() if text.lower() in choices else word) not in choices:
            raise ValueError(suggest(word, choices))
        return word

    return ValueType(parse, {"enum": list(choices)}, "|".join(choices) if len(choices) < 4 else "NAME")


def _min_delta(text: str) -> float | None:
    if text.lower() == "off":
        return None
    match = re.fullmatch(r"([-+]?[0-9]*\.?[0-9]+)\s*(%?)", text)
    value = float(match[1]) / (100 if match[2] else 1) if match else math.nan
    if not -1 <= value <= 1:
        points = value if 1 < value <= 100 else 30
        raise ValueError(f"write `{points / 100:g}`, `{points:g}%` or `off`")
    return round(value, 9)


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


def _is_inside(path: str) -> bool:
    parts = path.replace("\\", "/").lower().split("/")
    return not path.startswith(("/", "~", "\\")) and ":" not in path and not {"..", ".git"} & set(parts)


def _folders(text: str) -> tuple[str, ...]:
    folders = tuple(part.strip().replace("\\", "/") for part in re.split(r"[,\n]", text) if part.strip())
    if not all(map(_is_inside, folders)):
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
_TEXT = ValueType(_line, {"type": "string"}, "NAME")
_FOLDER = ValueType(_line, {"type": "string"}, "DIR")
_URL = ValueType(_url, {"type": "string"}, "URL")
_FOLDERS = ValueType(_folders, {"type": ["array", "string"], "items": {"type": "string"}}, "DIRS")
_DELTA = ValueType(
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
_FAIL_OR_WARN = _choice("fail", "warn")


@dataclass(frozen=True)
class Setting:
    """`reach` is the least trusted place that may set it. `caller` means flags, variables and inputs."""

    name: str
    type: ValueType
    reach: Literal["caller", "config", "suite"]
    help: str

    @property
    def flag(self) -> str:
        return self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return f"SKILL_EVALS_{self.name.upper()}"


_TABLE = (
    Setting("provider", _choice(*PROVIDERS), "suite", "The API or agent that answers the fixtures."),
    Setting("model", _TEXT, "suite", "The model's id at that provider."),
    Setting("base_url", _URL, "caller", "Another endpoint for the provider."),
    Setting("command", ValueType(_command, {}, "COMMAND"), "caller", "The program of provider `command`."),
    Setting("profile", ValueType(_profile, {}, "NAME"), "caller", "A named provider and model of the config."),
    Setting("min_delta", _DELTA, "suite", "The least gain in pass rate that a skill must bring, or `off`."),
    Setting("trials", _whole(1, 1000), "suite", "Trials of each fixture in each mode, before any repeats."),
    Setting("on_drift", _FAIL_OR_WARN, "suite", "Whether a drifted fixture fails the check."),
    Setting("on_unevaluated", _FAIL_OR_WARN, "config", "Whether a suite that could not run fails the check."),
    Setting("trust_recorded", BOOLEAN, "caller", "With no key, accept passes that the author recorded."),
    Setting("fresh", BOOLEAN, "config", "Gate every suite and reuse no answer."),
    Setting("max_calls", _whole(0, 10**9), "config", "Stop with exit 3 after this many requests."),
    Setting("concurrency", _whole(1, 256), "config", "Trials that run at once."),
    Setting("shard", ValueType(_shard, {}, "I/N"), "caller", "Run one of N even parts of the suites."),
    Setting("routing", _choice("tools", "prompt"), "suite", "How the built-in loop lets a model pick a skill."),
    Setting("max_tokens", _whole(1, 10**7), "suite", "The cap on each reply, reasoning included."),
    Setting("temperature", _number(0, 2), "suite", "Sent only when set."),
    Setting("top_p", _number(0, 1), "suite", "Sent only when set."),
    Setting("reasoning_effort", _TEXT, "suite", "Sent only when set."),
    Setting("deterministic", BOOLEAN, "suite", "The model always repeats itself, so one trial decides."),
    Setting("max_turns", _whole(1, limits.TOOL_TURNS), "suite", "Model turns allowed in one trial."),
    Setting("timeout", _number(0.01, 86400), "suite", "Seconds for one request, or one run of an agent CLI."),
    Setting("retries", _whole(0, 20), "config", "Further attempts after a passing fault."),
    Setting("allow_write", BOOLEAN, "caller", "Let the agent write inside its workspace."),
    Setting("allow_shell", BOOLEAN, "caller", "Let the agent run commands. This is no sandbox."),
    Setting("pass_env", ValueType(_variables, {}, "NAMES"), "caller", "More variables for an agent program."),
    Setting("judge_provider", _choice(*PROVIDERS), "suite", "The provider of `judge` assertions."),
    Setting("judge_model", _TEXT, "suite", "The model of `judge` assertions."),
    Setting("judge_base_url", _URL, "caller", "Another endpoint for the judge."),
    Setting("skills_dirs", _FOLDERS, "config", "Folders that hold skills, in place of the usual ones."),
    Setting("output_dir", _FOLDER, "config", "Where the gate writes its reports."),
    Setting("cache_dir", _FOLDER, "config", "Where answers are kept between runs."),
)
SETTINGS = {setting.name: setting for setting in _TABLE}
SUITE_SETTINGS = tuple(setting.name for setting in _TABLE if setting.reach == "suite")
DECIDING_SETTINGS = tuple(name for name in SUITE_SETTINGS if name != "timeout")
CONFIG_SETTINGS = tuple(setting.name for setting in _TABLE if setting.reach != "caller")
_NEVER_IN_FILES = {setting.name for setting in _TABLE if setting.reach == "caller"} | {"api_key"}


def parse_setting(name: str, text: str, file: str, line: int, problems: Problems) -> dict[str, object]:
    """`{name: value}`, or nothing where the text is empty or wrong."""
    if not text.strip():
        return {}
    setting = SETTINGS[name]
    try:
        return {name: setting.type.parse(text.strip())}
    except ValueError as error:
        # A refused address or command may hold a password.
        shown = "not valid" if name.endswith(("url", "command", "env")) else quoted(text)
        problems.error(file, line, f"`{name}` is {shown}", str(error), setting=name)
        return {}


def read_variables(environ: Mapping[str, str], problems: Problems) -> dict[str, object]:
    values: dict[str, object] = {}
    for setting in _TABLE:
        values |= parse_setting(setting.name, environ.get(setting.variable, ""), setting.variable, 0, problems)
    return values


def read_section(
    node: Node, what: str, settings: tuple[str, ...], others: tuple[str, ...], problems: Problems
) -> tuple[dict[str, object], dict[str, Node]]:
    """Split a YAML map into parsed settings and the nodes of its `others` keys."""
    allowed = {}
    for key, value in node.mapping(what).items():
        name = canonical(key)
        if name in _NEVER_IN_FILES:
            message = f"`{name}` is never read from the repository, where a pull request could change it"
            fix = f"remove it, and use the variable SKILL_EVALS_{name.upper()} or the action's input"
            problems.error(node.file, value.key_line, message, fix)
        elif name in SETTINGS and name not in settings:
            message = f"`{name}` applies to the whole run"
            problems.error(node.file, value.key_line, message, f"move it to the top of {CONFIG_FILES[0]}")
        else:
            allowed[key] = value
    fields = Node(allowed, node.file, node.line).fields(what, (*others, *settings), problems, settings=settings)
    values: dict[str, object] = {}
    for name, value in fields.items():
        if name in others or value.is_null:
            continue
        with problems.collect(setting=name):
            items = value.value if name == "skills_dirs" and isinstance(value.value, list) else [value]
            text = "\n".join(item.text(f"`{name}`") for item in items)
            if name.endswith("_dir") and not _is_inside(text.strip()):
                raise value.error(f"`{name}` leads outside the repository", "use a relative path, or the flag")
            values |= parse_setting(name, text, node.file, value.line, problems)
    return values, {name: value for name, value in fields.items() if name in others}


@dataclass(frozen=True)
class Config:
    file: str = CONFIG_FILES[0]
    values: Values = field(default_factory=dict)
    profiles: Mapping[str, Values] = field(default_factory=dict)

    def resolve(self, given: Values, suite: Values | None = None) -> Settings:
        """`given` holds flags, inputs and variables. Only a suite's own `min_delta` beats them."""
        suite = suite or {}
        values = {**self.values, **suite, **self.profiles.get(given.get("profile", ""), {}), **given}
        if "min_delta" in suite:
            values["min_delta"] = suite["min_delta"]
        return Settings(**values)


def read_config(tree: FileTree, problems: Problems) -> Config:
    with problems.collect():
        files = [file for file in CONFIG_FILES if tree.kind(file)]
        if len(files) > 1:
            problems.error(files[1], 1, f"{files[0]} exists too", "keep one of them")
        if files:
            root = read_document(tree, files[0])
            values, others = read_section(root, "the config", CONFIG_SETTINGS, ("profiles",), problems)
            profiles = {}
            for name, node in (others["profiles"].mapping("`profiles`") if others else {}).items():
                if parse_setting("profile", name, node.file, node.key_line, problems):
                    profiles[name] = read_section(node, f"profile `{name}`", SUITE_SETTINGS, (), problems)[0]
            return Config(files[0], values, profiles)
    return Config()
