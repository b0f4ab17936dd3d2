"""Finds the checks that stand outside their case: at the top of its file, or in a file beside that."""

import re
from collections.abc import Iterator
from dataclasses import replace

from skill_evals.domain.errors import InputError, Problems
from skill_evals.files.nodes import Node, entries_of, text_of
from skill_evals.files.tree import join
from skill_evals.importers.entries import entries, first, holds_sentences, listed, present
from skill_evals.importers.format import Document
from skill_evals.importers.written_cases import CHECK_KEYS, LABEL_KEYS, WrittenCase, holds_cases, is_list_of_checks

_FOR_ALL = re.compile(r"^(global|common|shared|default|universal)_")
_CHECKS_FILES = {
    f"{name}.{ending}"
    for name in ("assertions", "expectations", "checks", "rubric", "rubrics")
    for ending in ("json", "yaml", "yml")
}
_CASE_REFERENCES = ("eval_id", "eval_ids", "case_id", "case_ids", "applies_to")


def files_of_checks(document: Document) -> list[str]:
    """The files beside a file of evals that are named as its checks."""
    if "eval" not in document.file.lower() or document.file.rpartition("/")[2] in _CHECKS_FILES:
        return []
    names = _CHECKS_FILES.intersection(document.tree.names(document.folder))
    return [join(document.folder, name) for name in sorted(names)]


def with_checks_of_file(found: list[WrittenCase], root: Node) -> list[WrittenCase]:
    """The cases, each with those checks at the top of their file that are about it."""
    keys = present(root)
    if "defaults" in keys:
        keys = present(keys["defaults"]) | keys
    labels = {label for entry in found for label in _labels(entry)}
    for written, node in keys.items():
        key = _FOR_ALL.sub("", written)
        if holds_cases(node, found) or not (key in CHECK_KEYS or is_list_of_checks(key)):
            continue
        by_id = _checks_by_id(node)
        if any(text_of(item) in by_id for entry in found for item in listed(present(entry.node), *CHECK_KEYS)):
            found = [_with_ids_replaced(entry, by_id) for entry in found]
        elif isinstance(node.value, dict) and not labels.isdisjoint(node.value):
            found = [_with(entry, key, _under_label(entry, node)) for entry in found]
        elif isinstance(node.value, list) or holds_sentences(node):
            found = [_with(entry, key, list(_about(entry, node))) for entry in found]
    return found


def with_checks_beside(found: list[WrittenCase], document: Document) -> tuple[list[WrittenCase], list[str]]:
    """The cases, each with the checks that a file beside theirs lists under its id, and the files that gave any."""
    used = []
    for file in files_of_checks(document):
        try:
            root = Document(document.tree, file, Problems()).root
        except InputError:
            # The search for evals names it as a file that cannot be read.
            continue
        for node in (root, *present(root).values()):
            if any(_under_label(entry, node) for entry in found):
                found = [_with(entry, "assertions", _under_label(entry, node)) for entry in found]
                used.append(file)
    return found, used


def _checks_by_id(checks: Node) -> dict[str, Node]:
    if isinstance(checks.value, dict):
        return checks.value
    return {name: check for check in checks.one_or_many() if (name := text_of(first(present(check), "id", "name")))}


def _with_ids_replaced(entry: WrittenCase, by_id: dict[str, Node]) -> WrittenCase:
    """The case with each check that it gives only by its id written out."""
    keys = entries(entry.node)
    if not keys:
        return entry
    for key in present(entry.node).keys() & CHECK_KEYS:
        keys[key] = replace(keys[key], value=[by_id.get(text_of(item), item) for item in keys[key].one_or_many()])
    return replace(entry, node=replace(entry.node, value=keys))


def _labels(entry: WrittenCase) -> list[str]:
    return [label for label in map(text_of, listed(present(entry.node), *LABEL_KEYS)) if label]


def _under_label(entry: WrittenCase, node: Node) -> list[Node]:
    return listed(entries_of(node), *_labels(entry))


def _about(entry: WrittenCase, checks: Node) -> Iterator[Node]:
    """The checks that name the case, and those that name none unless the case only asks whether the skill loads."""
    for check in checks.one_or_many():
        if named := first(present(check), *_CASE_REFERENCES):
            if {"all", *_labels(entry)}.intersection(map(text_of, named.one_or_many())):
                yield check
        elif entry.fires is None:
            yield check


def _with(entry: WrittenCase, key: str, checks: list[Node]) -> WrittenCase:
    if not checks:
        return entry
    return replace(entry, shared=(*entry.shared, (key, replace(checks[0], value=checks))))
