"""Finds the checks that stand outside their case: at the top of its file, or in a file beside that."""

import re
from collections.abc import Iterator
from dataclasses import replace

from skill_evals.domain.errors import InputError, Problems
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import join
from skill_evals.importers.entries import first, holds_sentences, listed, present
from skill_evals.importers.format import Document
from skill_evals.importers.written_cases import CHECK_KEYS, LABEL_KEYS, WrittenCase, is_list_of_checks

_FOR_ALL = re.compile(r"^(global|common|shared|default|universal)_")
_CHECKS_FILE = re.compile(r"(assertions|expectations|checks|rubrics?)\.(json|ya?ml)")
_CASE_REFERENCES = ("eval_id", "eval_ids", "case_id", "case_ids", "applies_to")


def files_of_checks(document: Document) -> list[str]:
    """The files beside a file of evals that are named as its checks."""
    if "eval" not in document.file.lower() or _CHECKS_FILE.fullmatch(document.file.rpartition("/")[2]):
        return []
    return [
        join(document.folder, name) for name in document.tree.names(document.folder) if _CHECKS_FILE.fullmatch(name)
    ]


def with_checks_of_file(found: list[WrittenCase], root: Node) -> list[WrittenCase]:
    """The cases, each with those checks at the top of their file that are about it."""
    keys = present(root)
    if "defaults" in keys:
        keys = present(keys["defaults"]) | keys
    labels = {label for entry in found for label in _labels(entry)}
    for written, node in keys.items():
        key = _FOR_ALL.sub("", written)
        holds_cases = any(entry.node is item for item in node.one_or_many()[:1] for entry in found)
        if holds_cases or not (key in CHECK_KEYS or is_list_of_checks(key)):
            continue
        if isinstance(node.value, dict) and not labels.isdisjoint(node.value):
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


def _labels(entry: WrittenCase) -> list[str]:
    return [label for label in map(text_of, listed(present(entry.node), *LABEL_KEYS)) if label]


def _under_label(entry: WrittenCase, node: Node) -> list[Node]:
    return listed(node.value, *_labels(entry)) if isinstance(node.value, dict) else []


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
