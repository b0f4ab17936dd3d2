"""Reads where the manifests of plugins and marketplaces say that skills are."""

import posixpath
import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass

from skill_evals.domain.errors import InputError, Problems
from skill_evals.files.documents import read_document
from skill_evals.files.nodes import Node, entries_of, text_of
from skill_evals.files.tree import FileTree, join
from skill_evals.suites.skill_file import SKILL_FILE

MANIFEST_ENDINGS = ("/marketplace.json", "/plugin.json")
# Each agent has a folder of its own for them, such as `.claude-plugin` or `.github/plugin`.
_MANIFEST = re.compile(r"(?:(?P<root>.+)/)?\.(?:[\w-]*plugin|[\w-]+/plugins?)/(?P<kind>marketplace|plugin)\.json")


@dataclass(frozen=True)
class Plugin:
    """Skills that are installed together. `places` are folders that are a skill or hold some."""

    root: str
    places: tuple[str, ...]


@dataclass(frozen=True)
class _PluginEntry:
    """A plugin as one manifest gives it."""

    root: str
    listed: tuple[str, ...]


def read_plugins(tree: FileTree, files: Iterable[str], problems: Problems) -> list[Plugin]:
    """The plugins that the manifests among `files` describe. A manifest that cannot be read gets a warning."""
    on_offer: list[_PluginEntry] = []
    listed: dict[str, tuple[str, ...]] = {}
    for file in files:
        match = _MANIFEST.fullmatch(file)
        if not match:
            continue
        root = match["root"] or ""
        try:
            if tree.kind(file) != "file":
                continue
            keys = read_document(tree, file).mapping("the manifest")
            if match["kind"] == "marketplace":
                on_offer += _marketplace_entries(root, keys)
            else:
                listed[root] = listed.get(root, ()) + _paths(root, keys.get("skills"))
        except InputError as error:
            problems.extend_as_warnings(error.problems)
    return _merge(tree, list(dict.fromkeys(on_offer)), listed)


def _marketplace_entries(root: str, keys: dict[str, Node]) -> list[_PluginEntry]:
    plugin_root = text_of(entries_of(keys.get("metadata")).get("pluginRoot"))
    entries = []
    for node in keys["plugins"].items("`plugins`") if "plugins" in keys else ():
        fields = entries_of(node)
        source = _local_source(fields.get("source"))
        if source is None:
            continue
        # Authors write a source both with `pluginRoot` before it and without.
        is_whole = posixpath.normpath(source).startswith(posixpath.normpath(plugin_root) + "/")
        folder = _inside(root, source if is_whole else posixpath.join(plugin_root, source))
        if folder is not None:
            entries.append(_PluginEntry(folder, _paths(folder, fields.get("skills"))))
    return entries


def _local_source(node: Node | None) -> str | None:
    """The path of a plugin's `source`, or None if the plugin lies in another repository."""
    fields = entries_of(node)
    if text_of(fields.get("source")) == "local":
        return text_of(fields.get("path"))
    return text_of(node) or None


def _merge(tree: FileTree, on_offer: list[_PluginEntry], listed: dict[str, tuple[str, ...]]) -> list[Plugin]:
    """A marketplace may cut one folder into several plugins. Each then has only the skills that it lists."""
    entries_at = Counter(entry.root for entry in on_offer)
    plugins = []
    whole = dict(listed)
    for entry in on_offer:
        if entry.listed and entries_at[entry.root] > 1:
            plugins.append(Plugin(entry.root, entry.listed))
        else:
            whole[entry.root] = whole.get(entry.root, ()) + entry.listed
    for root, places in whole.items():
        if _is_skill(tree, root):
            places += (root,)
        plugins.append(Plugin(root, (*places, join(root, "skills"))))
    return plugins


def _is_skill(tree: FileTree, folder: str) -> bool:
    try:
        return SKILL_FILE in tree.names(folder)
    except InputError:
        return False


def _paths(root: str, node: Node | None) -> tuple[str, ...]:
    """The folders under a `skills` key, as paths from the repository's root."""
    written = [text_of(item) for item in node.one_or_many()] if node and not node.is_null else []
    folders = [_inside(root, path.removesuffix(SKILL_FILE)) for path in written if path]
    return tuple(folder for folder in folders if folder is not None)


def _inside(root: str, path: str) -> str | None:
    """A path from `root` as one from the repository's root, or None if it leads out of the repository."""
    whole = posixpath.normpath(posixpath.join(root, path))
    if whole.split("/")[0] in ("", ".."):
        return None
    return "" if whole == "." else whole
