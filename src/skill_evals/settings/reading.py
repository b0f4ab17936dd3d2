"""Reads settings from flags, variables and YAML, and weighs them against each other."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from skill_evals.domain.errors import Problems
from skill_evals.domain.spending import Price
from skill_evals.domain.text import closest, quoted
from skill_evals.files.documents import read_document
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node, canonical
from skill_evals.files.tree import FileTree
from skill_evals.settings.prices import read_prices
from skill_evals.settings.table import CONFIG_SETTINGS, SETTINGS, SUITE_SETTINGS
from skill_evals.settings.value_types import FOLDER, FOLDERS, is_inside
from skill_evals.settings.values import Settings

CONFIG_FILES = ("evals/config.yml", "evals/config.yaml")
# Parsed values, by the name of their setting.
Values = Mapping[str, Any]
_NEVER_IN_FILES = {"api_key", *SETTINGS} - set(CONFIG_SETTINGS)
_OUR_KEYS = (*SETTINGS, "api_key", "profiles", "prices")
# By line, since another tool may write YAML that we refuse, such as tags or templates.
_TOP_KEY = re.compile(r"^(?:- +)?[\"']?([A-Za-z_][\w. -]*)[\"']?[ \t]*:", re.MULTILINE)


def parse_setting(name: str, text: str, file: str, line: int, problems: Problems) -> dict[str, object]:
    """`{name: value}`, or nothing where the text is empty or wrong."""
    if not text.strip():
        return {}
    setting = SETTINGS[name]
    try:
        return {name: setting.type.parse(text.strip())}
    except ValueError as error:
        shown = "not valid" if setting.type.may_hold_secret else quoted(text)
        problems.error(file, line, f"`{name}` is {shown}", str(error), setting=name)
        return {}


def read_variables(environ: Mapping[str, str], problems: Problems) -> dict[str, object]:
    """The settings that SKILL_EVALS_* variables give."""
    values: dict[str, object] = {}
    for setting in SETTINGS.values():
        values |= parse_setting(setting.name, environ.get(setting.variable, ""), setting.variable, 0, problems)
    return values


def read_section(
    node: Node, what: str, settings: tuple[str, ...], others: tuple[str, ...], problems: Problems
) -> tuple[dict[str, object], dict[str, Node]]:
    """Split a YAML map into parsed settings and the nodes of its `others` keys."""
    allowed = _without_misplaced_settings(node, what, settings, problems)
    values: dict[str, object] = {}
    other_nodes = {}
    for name, value in allowed.fields(what, (*others, *settings), problems, settings=settings).items():
        if name in others:
            other_nodes[name] = value
        elif not value.is_null:
            with problems.collect(setting=name):
                values |= parse_setting(name, _setting_text(name, value), node.file, value.line, problems)
    return values, other_nodes


def _without_misplaced_settings(node: Node, what: str, settings: tuple[str, ...], problems: Problems) -> Node:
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
    return Node(allowed, node.file, node.line)


def _setting_text(name: str, node: Node) -> str:
    """A setting's YAML value as the text that its flag would take."""
    value_type = SETTINGS[name].type
    if value_type is FOLDERS and isinstance(node.value, list):
        return "\n".join(item.text(f"`{name}`") for item in node.value)
    text = node.text(f"`{name}`")
    if value_type is FOLDER and not is_inside(text.strip()):
        raise node.error(f"`{name}` leads outside the repository", "use a relative path, or the flag")
    return text


@dataclass(frozen=True)
class Config:
    """The repository's config file: its settings, and its named profiles."""

    file: str = CONFIG_FILES[0]
    values: Values = field(default_factory=dict)
    profiles: Mapping[str, Values] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)

    def resolve(self, given: Values, suite: Values | None = None) -> Settings:
        """The settings in effect. `given` holds flags, inputs and variables; only a suite's `min_delta` beats them."""
        suite = suite or {}
        profile = self.profiles.get(given.get("profile", ""), {})
        values = _weighed([self.values, suite, profile, given])
        if "min_delta" in suite:
            values["min_delta"] = suite["min_delta"]
        return Settings(**values)


def _weighed(layers: Sequence[Values]) -> dict[str, Any]:
    """The values of all layers, where a later one wins. A model is left out if it was named for another provider."""
    final = {name: value for layer in layers for name, value in layer.items()}
    values: dict[str, Any] = {}
    so_far: dict[str, Any] = {}
    for layer in layers:
        so_far |= layer
        for name, value in layer.items():
            if not _is_for_another_provider(name, so_far, final):
                values[name] = value
    return values


def _is_for_another_provider(name: str, so_far: Values, final: Values) -> bool:
    if name not in ("model", "judge_model"):
        return False
    owner = "judge_provider" if name == "judge_model" and "judge_provider" in final else "provider"
    return owner in so_far and so_far[owner] != final[owner]


def read_config(tree: FileTree, problems: Problems) -> Config:
    """The tree's config. It is empty where there is none, or where it cannot be read."""
    with problems.collect():
        present = [file for file in CONFIG_FILES if tree.kind(file)]
        files = [file for file in present if not _is_foreign(tree, file, problems)]
        if present == [CONFIG_FILES[0]] and not files:
            # Messages tell where to write a setting, and that must not be the other tool's file.
            return Config(CONFIG_FILES[1])
        if len(files) > 1:
            problems.error(
                files[1], 1, f"{files[0]} exists too", "keep one of them, or rename the one that is another tool's"
            )
        if files:
            root = read_document(tree, files[0], problems)
            values, others = read_section(root, "the config", CONFIG_SETTINGS, ("profiles", "prices"), problems)
            profiles = _read_profiles(others.get("profiles"), problems)
            return Config(files[0], values, profiles, read_prices(others.get("prices"), problems))
    return Config()


def _is_foreign(tree: FileTree, file: str, problems: Problems) -> bool:
    """Whether the file is another tool's config, which then gets a note. One key like ours makes it ours."""
    keys = _TOP_KEY.findall(decode_text(tree.read(file), file))
    if any(closest(canonical(key), _OUR_KEYS, cutoff=0.8) for key in keys):
        return False
    # Under the name that our docs give, a lone key is more likely a wrong guess at a setting.
    if not keys or (len(keys) == 1 and file == CONFIG_FILES[0]):
        return False
    other = next(name for name in CONFIG_FILES if name != file)
    message = f"this looks like another tool's config, with keys such as {quoted(keys[0])}, so it is left alone"
    problems.warn(file, 1, message, f"none is needed; settings for skill-evals go in {other}")
    return True


def _read_profiles(section: Node | None, problems: Problems) -> dict[str, Values]:
    if section is None:
        return {}
    profiles: dict[str, Values] = {}
    for name, node in section.mapping("`profiles`").items():
        if parse_setting("profile", name, node.file, node.key_line, problems):
            profiles[name], _ = read_section(node, f"profile `{name}`", SUITE_SETTINGS, (), problems)
    return profiles
