"""The checks that several tools' suites have in common, as our assertions.

Each function raises InputError for a check that cannot be run, so call it inside `Case.check()`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import replace

from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import one_line, quoted
from skill_evals.files.nodes import Node
from skill_evals.fixtures.assertions import read_pattern, text_to_find
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers.cases import ImportedCase
from skill_evals.importers.mocks import literal
from skill_evals.importers.reading import add_unread_keys, unsupported

CheckReader = Callable[[Node], Assertion]
_TOOL_NAME = re.compile(r"[\w./:-]*\w", re.ASCII)
_WORD_CLASS = re.compile(r"\\[bBwW]")


def add_each(case: ImportedCase, values: Node, check: CheckReader) -> None:
    """Add one check for each item of a list."""
    for item in values.one_or_many():
        with case.check(item):
            case.add(check(item))


def add_lists(case: ImportedCase, keys: Mapping[str, Node], lists: Mapping[str, CheckReader], *also_read: str) -> None:
    """Add the checks under each key of `lists`. Any other key but those `also_read` is named as left out."""
    for key, check in lists.items():
        if key in keys:
            add_each(case, keys[key], check)
    add_unread_keys(case, keys, (*lists, *also_read))


def add_named(case: ImportedCase, assertion: Assertion, name: str) -> None:
    """Add a check under its author's name for it, unless another check has that name."""
    name = one_line(name)
    if any(other.name == name for other in case.assertions):
        name = ""
    case.add(replace(assertion, name=name))


def _text(node: Node) -> str:
    return text_to_find(node, "the text to find")


def contains(node: Node, *, ignore_case: bool = False) -> Assertion:
    return Assertion("contains", _text(node), ignore_case=ignore_case, line=node.line)


def lacks(node: Node, *, ignore_case: bool = False) -> Assertion:
    return Assertion("not_contains", _text(node), ignore_case=ignore_case, line=node.line)


def contains_any(node: Node, *, ignore_case: bool = False) -> Assertion:
    pattern = "|".join(literal(_text(item)) for item in node.one_or_many())
    node.check_pattern(pattern)
    return Assertion("matches", pattern, ignore_case=ignore_case, line=node.line)


def ascii_words(pattern: str) -> str:
    """A pattern of Go or JavaScript, where `\\w` and `\\b` know only ASCII, so that `\\bSQL\\b` is found in Chinese."""
    # The flag would also narrow `\p{…}`, and keep `É` from matching `é`.
    needs_unicode = "\\p" in pattern.lower() or any(c.lower() != c.upper() for c in pattern if not c.isascii())
    if _WORD_CLASS.search(pattern) and not needs_unicode:
        return f"(?a){pattern}"
    return pattern


def go_matches(node: Node) -> Assertion:
    """A match of a Go pattern, or of any one in a list."""
    patterns = [read_pattern(item, "the pattern") for item in node.one_or_many()]
    if len(patterns) > 1:
        patterns = [f"(?:{pattern})" for pattern in patterns]
    pattern = ascii_words("|".join(patterns))
    node.check_pattern(pattern)
    return Assertion("matches", pattern, line=node.line)


def go_lacks_match(node: Node) -> Assertion:
    return replace(go_matches(node), type="not_matches")


def judged(node: Node) -> Assertion:
    return Assertion("judge", node.filled_text("the criterion").strip(), line=node.line)


def agrees_with(expected: str, node: Node) -> Assertion:
    """A judged check against an answer that the author wrote out."""
    return Assertion("judge", f"The answer agrees with this expected result: {expected}", line=node.line)


def _path(node: Node) -> str:
    return workspace_path(node.filled_text("the path"), node)


def file_exists(node: Node) -> Assertion:
    return Assertion("file_exists", path=_path(node), line=node.line)


def file_contains(path: Node, text: Node) -> Assertion:
    return Assertion("file_contains", _text(text), path=_path(path), line=text.line)


def file_absent(node: Node) -> Assertion:
    return Assertion("file_not_exists", path=_path(node), line=node.line)


def in_file(path: Node, check: Assertion) -> Assertion:
    """A `matches` or `not_matches` check on a file's text. The file must exist for either."""
    pattern = str(check.value)
    if check.counts:
        raise unsupported(path, "counting the matches in a file")
    if check.type == "not_matches":
        if re.search(r"[*?]", _path(path)):
            raise unsupported(path, "a check that none of several files holds a text")
        flags, pattern = _split_flags(pattern)
        pattern = rf"{flags}\A(?![\s\S]*?(?:{pattern}))"
        path.check_pattern(pattern)
    return replace(check, type="file_matches", value=pattern, path=_path(path))


def _split_flags(pattern: str) -> tuple[str, str]:
    """The flags at the start of a pattern, such as `(?i)`, and the rest."""
    rest = re.sub(r"^(\(\?[a-z]+\))+", "", pattern)
    return pattern.removesuffix(rest), rest


def tool_name(node: Node) -> str:
    name = node.filled_text("the tool's name").strip()
    if not _TOOL_NAME.fullmatch(name):
        raise node.error(f"{quoted(name)} is not the name of a tool", "write one plain name, such as `Bash`")
    return name


def tool_called(node: Node) -> Assertion:
    return Assertion("tool_matches", tool_name(node), line=node.line)


def tool_not_called(node: Node) -> Assertion:
    return Assertion("tool_not_called", tool_name(node), line=node.line)


def never(call: Assertion) -> Assertion:
    """The opposite of a `tool_matches` check."""
    if call.arguments:
        return replace(call, at_least=0, at_most=0)
    return Assertion("tool_not_called", call.value, line=call.line, turn=call.turn)
