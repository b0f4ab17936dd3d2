"""`evals.json` and trigger sets: lists of cases in JSON, YAML, JSON Lines or CSV, under any name."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial

from skill_evals.domain.errors import InputError
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, canonical, text_of
from skill_evals.files.rows import CellKind, Columns, parse_csv, parse_json_lines
from skill_evals.importers.cases import Cases
from skill_evals.importers.entries import entries, listed, misspelt, present
from skill_evals.importers.format import Document, Format
from skill_evals.importers.shared_checks import files_of_checks, with_checks_beside, with_checks_of_file
from skill_evals.importers.written_cases import (
    CHECK_KEYS,
    EXPECTED_KEYS,
    PATTERN_KEYS,
    PROMPT_KEYS,
    TRIGGER_KEYS,
    TURN_KEYS,
    WrittenCase,
    has_check_key,
    holds_cases,
    is_named_as_a_check,
    read_entries,
)
from skill_evals.importers.written_inputs import FILE_KEYS

# In this order, which numbers the cases that have no name.
_USUAL_LISTS: dict[str, bool | None] = {
    "evals": None,
    "cases": None,
    "should_trigger": True,
    "should_not_trigger": False,
}
_OTHER_LISTS = ("tasks", "tests", "test_cases", "scenarios", "evaluations")
_TRIGGER_LIST = re.compile(r"should_(?P<negated>not_)?(trigger|activate)(_(prompts|queries|cases))?")
_SIDES = {"positive": True, "negative": False}
_SET_ASIDE = re.compile("deferred|disabled|skipped|retired|archived")
_SKILL_KEYS = ("skill_name", "skill", "skill_path")
_RESULT_KEYS = {"passed", "pass", "evidence", "trigger_rate", "triggered", "did_trigger", "actual", "actual_output"}
_RESULT_LISTS = {"results", "runs", "history"}
# A file is parsed only if one of these words is in it. They are in lower case, and without `_`, `-` and spaces.
_MARKS = re.compile(
    rb"should(not)?(trigger|activate|contain|include|mention)|expect|assertion|groundtruth|"
    rb"must(not|contain|include|mention)|criteria|rubric|checks|checklist|forbidden|antipatterns|"
    rb'triggers?(evals|tests|cases)|judge"?:'
)
_NAMED_FOR_CASES = re.compile("eval|trigger|test|case|scenario")
_STRUCTURE = re.compile(r"should_.*|skills|(.*_)?(evals|cases|tests|queries|triggers|scenarios)")
_KEYS_SHOWN = 8
_Parse = Callable[[Document], Node]


def _find_entries(root: Node) -> list[WrittenCase]:
    """The cases of a file: its root, or the lists under its keys."""
    if isinstance(root.value, list):
        return [WrittenCase(node) for node in root.value]
    keys = entries(root)
    usual = [key for key in _USUAL_LISTS if key in keys]
    has_list = any(isinstance(keys[key].value, list) for key in usual)
    if not has_list and not keys.keys().isdisjoint(PROMPT_KEYS):
        return [WrittenCase(root)]
    found = []
    for key in usual:
        if not isinstance(keys[key].value, dict):
            found += [WrittenCase(node, _USUAL_LISTS[key]) for node in keys[key].items(f"`{key}`")]
    for key, node in keys.items():
        if key not in usual or isinstance(node.value, dict):
            found += (_grouped(entry, key.replace("_", "-")) for entry in _entries_under(key, node))
    if not found:
        # Their checks may all stand elsewhere.
        found = [
            entry for entry in map(WrittenCase, listed(keys, *_OTHER_LISTS)) if present(entry.node) and entry.prompt
        ]
    return with_checks_of_file(found, root)


def _entries_under(key: str, node: Node) -> Iterator[WrittenCase]:
    if isinstance(node.value, dict):
        for written, inner in node.value.items():
            inner_key = canonical(written)
            if "trigger" in key and inner_key in _SIDES:
                yield from (WrittenCase(item, _SIDES[inner_key]) for item in inner.items(f"`{inner_key}`"))
            else:
                yield from (_grouped(entry, written) for entry in _entries_under(inner_key, inner))
    elif isinstance(node.value, list) and (match := _TRIGGER_LIST.fullmatch(key)):
        yield from (WrittenCase(item, fires=not match["negated"]) for item in node.value)
    elif isinstance(node.value, list) and key not in CHECK_KEYS:
        set_aside = key if _SET_ASIDE.search(key) else ""
        items = [WrittenCase(item, set_aside=set_aside) for item in node.value]
        if any(_is_case(item, key) for item in items):
            yield from items


def _grouped(entry: WrittenCase, key: str) -> WrittenCase:
    """The entry with a key that it stands under, unless that is a word of the format and so no skill's name."""
    if _STRUCTURE.fullmatch(canonical(key)):
        return entry
    return replace(entry, under=(*entry.under, key))


def _is_case(entry: WrittenCase, list_key: str) -> bool:
    """Whether an item is a case. In a list that is named for cases, it is one even if it lacks its prompt."""
    if _NAMED_FOR_CASES.search(list_key) and not present(entry.node).keys().isdisjoint(CHECK_KEYS):
        return True
    return _has_checks(entry) or _has_expected_text(entry)


def _has_checks(entry: WrittenCase) -> bool:
    if text_of(present(entry.node).get("should_trigger")):
        return True
    keys = present(entry.node).keys()
    if not entry.prompt and keys.isdisjoint(TURN_KEYS):
        return False
    return bool(entry.shared) or entry.is_about_routing or has_check_key(entry.node)


def _has_expected_text(entry: WrittenCase) -> bool:
    return bool(entry.prompt) and not present(entry.node).keys().isdisjoint(EXPECTED_KEYS)


def _result_key(root: Node, found: list[WrittenCase]) -> str:
    """A key which shows that a file holds the results of a run, or "" if it has none."""
    keys = _RESULT_LISTS & entries(root).keys()
    for entry in found:
        for node in (entry.node, *listed(present(entry.node), *CHECK_KEYS)):
            keys |= _RESULT_KEYS & entries(node).keys()
    return min(keys, default="")


def why_no_cases(document: Document) -> str:
    """The key or the shape for which a file is not taken for cases."""
    parsers = {"jsonl": _json_lines_root, "csv": _csv_root, "tsv": _csv_root}
    try:
        root = parsers.get(document.file.rpartition(".")[2].lower(), _plain_root)(document)
        found = _find_entries(root)
    except InputError as error:
        return f"it cannot be read ({error.problems[0].message})"
    if key := _result_key(root, found):
        return f"it holds results, as its key `{key}` shows"
    listed_maps = [item for node in entries(root).values() if isinstance(node.value, list) for item in node.value]
    maps = [node for node in (*(entry.node for entry in found), *listed_maps, root) if entries(node)]
    if not maps:
        return "it holds no map with a prompt and checks"
    with_prompt = [node for node in maps if WrittenCase(node).prompt]
    keys = ", ".join(map(quoted, list(entries((with_prompt or maps)[0]))[:_KEYS_SHOWN]))
    if with_prompt:
        return f"it has no key for checks, such as `assertions`, among {keys}"
    return f"it has no key for a prompt, such as `prompt`, among {keys}"


def _recognises(parse: _Parse, document: Document) -> bool:
    if not _MARKS.search(document.data.translate(None, b"\0_- ").lower()) and not files_of_checks(document):
        return False
    root = parse(document)
    found, _ = with_checks_beside(_find_entries(root), document)
    if _result_key(root, found):
        return False
    if any(map(_has_checks, found)):
        return True
    # Questions with their answers are also what any data set looks like.
    named_for_cases = _NAMED_FOR_CASES.search(document.file.rpartition("/")[2].lower())
    return any(map(_has_expected_text, found)) and bool(named_for_cases or _skill_names(parse, document))


def _is_about_a_skill(parse: _Parse, document: Document) -> bool:
    root = parse(document)
    if "evals" in entries(root) or document.file.rpartition("/")[2] == "evals.json":
        return True
    return "skill" in document.file.lower() or any(entry.is_about_routing for entry in _find_entries(root))


def _skill_names(parse: _Parse, document: Document) -> list[str]:
    return [name for name in map(text_of, listed(present(parse(document)), *_SKILL_KEYS)) if name]


def _skills_of_cases(parse: _Parse, document: Document) -> list[list[str]]:
    return [entry.skill_names for entry in _find_entries(parse(document))]


def _read(parse: _Parse, document: Document, cases: Cases) -> None:
    root = parse(document)
    found = _find_entries(root)
    if not found and not isinstance(root.value, list) and not root.mapping("the file").keys() & _USUAL_LISTS.keys():
        raise root.error("the file holds no cases that can be read", 'write a list, or `{"evals": [...]}`')
    if all(entry.node is not root for entry in found):
        for key, meant in misspelt(root, _USUAL_LISTS).items():
            _refuse_misspelt_list(entries(root)[key], key, meant, found, cases)
    read_entries(with_checks_beside(found, document)[0], cases)


def _parts(parse: _Parse, document: Document) -> list[str]:
    if not files_of_checks(document):
        return []
    return with_checks_beside(_find_entries(parse(document)), document)[1]


def _refuse_misspelt_list(node: Node, key: str, meant: str, found: list[WrittenCase], cases: Cases) -> None:
    """Name a list of cases as not run, unless its cases were known by their content."""
    if not holds_cases(node, found) and cases.takes(()):
        with cases.case(key, node):
            raise node.error(f"the key {quoted(key)} is not read", f"did you mean `{meant}`?")


def _format(name: str, file_names: tuple[str, ...], parse: _Parse) -> Format:
    return Format(
        name,
        file_names,
        recognises=partial(_recognises, parse),
        read=partial(_read, parse),
        skill_names=partial(_skill_names, parse),
        parts=partial(_parts, parse),
        skills_of_cases=partial(_skills_of_cases, parse),
        is_about_a_skill=partial(_is_about_a_skill, parse),
    )


def _column_kind(column: str) -> CellKind:
    if column in (*TRIGGER_KEYS, "should_not_trigger"):
        return "flag"
    # In a pattern, `|` means "or".
    if column in PATTERN_KEYS:
        return "lines"
    is_list = column in (*CHECK_KEYS, *FILE_KEYS) or is_named_as_a_check(column)
    return "list" if is_list else "text"


def _plain_root(document: Document) -> Node:
    return document.root


def _json_lines_root(document: Document) -> Node:
    return parse_json_lines(document.text, document.file)


def _csv_root(document: Document) -> Node:
    return parse_csv(document.text, document.file, Columns((*PROMPT_KEYS, "should_trigger"), _column_kind))


EVALS_JSON = _format("evals.json", ("*.json", "*.yaml", "*.yml"), _plain_root)
JSON_LINES = _format("JSON Lines", ("*.jsonl",), _json_lines_root)
CSV = _format("CSV", ("*.csv", "*.tsv"), _csv_root)
