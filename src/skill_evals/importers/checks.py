"""The checks that several tools' suites have in common, as our assertions.

Each function raises InputError for a check that cannot be run, so call it inside `Case.check()`.
"""

import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial

from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import one_line, quoted
from skill_evals.files.nodes import Node
from skill_evals.fixtures.assertions import text_to_find
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers.cases import ImportedCase
from skill_evals.importers.dialects import go_pattern
from skill_evals.importers.mocks import literal
from skill_evals.importers.reading import Keys, unsupported

CheckReader = Callable[[Node], Assertion]
_TOOL_NAME = re.compile(r"[\w./:-]*\w", re.ASCII)


@dataclass(frozen=True)
class OfAll:
    """A row of a table whose whole list makes one check, such as "any of these"."""

    read: CheckReader


# The keys that hold checks, each with what makes a check of one of its items.
Table = Mapping[str, CheckReader | OfAll]


def add_rows(case: ImportedCase, keys: Keys, table: Table) -> None:
    """Add the checks under each key of a table."""
    for key, row in table.items():
        if not isinstance(row, OfAll):
            for item in keys.items(key):
                with case.check(item):
                    case.add(row(item))
        elif node := keys.get(key):
            with case.check():
                case.add(row.read(node))


def of_map(read: Callable[[Keys], Assertion], what: str) -> CheckReader:
    """The reader of a check that is a map, which refuses one with a key that `read` does not ask for."""

    def read_whole(node: Node) -> Assertion:
        keys = Keys(node, what, ("description",))
        assertion = read(keys)
        keys.refuse_unread()
        return assertion

    return read_whole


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


def read_go_pattern(node: Node) -> str:
    try:
        pattern = go_pattern(node.filled_text("the pattern"))
    except ValueError as error:
        raise node.error(f"the pattern is not a valid regular expression: {error}", "correct it") from None
    node.check_pattern(pattern)
    return pattern


def go_matches(node: Node) -> Assertion:
    """A match of a Go pattern, or of any one in a list."""
    patterns = [read_go_pattern(item) for item in node.one_or_many()]
    if len(patterns) > 1:
        patterns = [f"(?:{pattern})" for pattern in patterns]
    pattern = "|".join(patterns)
    node.check_pattern(pattern)
    return Assertion("matches", pattern, line=node.line)


def go_lacks_match(node: Node) -> Assertion:
    return replace(go_matches(node), type="not_matches")


def triggered(node: Node) -> Assertion:
    return Assertion("triggered", node.boolean("whether the skill loads"), line=node.line)


def judged(node: Node) -> Assertion:
    return Assertion("judge", node.filled_text("the criterion").strip(), line=node.line)


def agrees_with(expected: str, node: Node) -> Assertion:
    """A judged check against an answer that the author wrote out."""
    return Assertion("judge", f"The answer agrees with this expected result: {expected}", line=node.line)


def _path(node: Node) -> str:
    return workspace_path(node.filled_text("the path"), node)


def file_exists(node: Node, *, counts_folders: bool = False) -> Assertion:
    return Assertion("file_exists", path=_path(node), counts_folders=counts_folders, line=node.line)


def file_contains(path: Node, text: Node) -> Assertion:
    return Assertion("file_contains", _text(text), path=_path(path), line=text.line)


def file_absent(node: Node, *, counts_folders: bool = False) -> Assertion:
    return Assertion("file_not_exists", path=_path(node), counts_folders=counts_folders, line=node.line)


path_exists = partial(file_exists, counts_folders=True)
path_absent = partial(file_absent, counts_folders=True)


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
    return Assertion("tool_matches", tool_name(node), counts_attempts=True, line=node.line)


def any_calls(node: Node, at_least: int, at_most: int | None) -> Assertion:
    """A demand on the number of calls of all tools together."""
    calls = Assertion("tool_matches", ".", tool_is_pattern=True, counts_attempts=True, line=node.line)
    return replace(calls, at_least=at_least, at_most=at_most)


def tool_not_called(node: Node) -> Assertion:
    return Assertion("tool_not_called", tool_name(node), line=node.line)


def never(call: Assertion) -> Assertion:
    """The opposite of a `tool_matches` check."""
    if call.arguments or call.tool_is_pattern:
        return replace(call, at_least=0, at_most=0)
    return Assertion("tool_not_called", call.value, line=call.line, turn=call.turn)
