"""Adds entries or a setting to a `fixtures.yml` or a `labels.yml`, and changes nothing that it already holds."""

import json
import os
import re
import textwrap
from collections.abc import Iterable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path

import yaml

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, bad_input
from skill_evals.domain.suite import Suite
from skill_evals.domain.text import free_name, normalize, printable
from skill_evals.engine.project import Project
from skill_evals.files.nodes import canonical
from skill_evals.files.tree import join
from skill_evals.files.trees import FolderTree
from skill_evals.files.yaml_reader import parse_yaml
from skill_evals.fixtures.file import FIXTURE_FILES
from skill_evals.suites.skill_names import path_of

Entries = Sequence[Mapping[str, object]]
_FIXTURES = "fixtures"
# The key that a file may leave out, to be only its list.
_MAIN_LISTS = (_FIXTURES, "labels")
_BYTE_ORDER_MARK = "\ufeff"
_EMPTY_LIST = re.compile(r"[ \t]*(\[\s*\]|~|null\b)?", re.IGNORECASE)


class _Dumper(yaml.SafeDumper):
    """Writes as the docs do: lists indented below their key, and text of several lines as a block."""

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:  # noqa: FBT001, FBT002
        super().increase_indent(flow, indentless=False)

    def ignore_aliases(self, data: object) -> bool:
        return True

    def represent_text(self, text: str) -> yaml.ScalarNode:
        return self.represent_scalar("tag:yaml.org,2002:str", text, style="|" if "\n" in text else None)


_Dumper.add_representer(str, _Dumper.represent_text)


def own_file(project: Project, folder: str) -> str:
    """The file in a suite's folder that takes new fixtures. It need not exist."""
    present = project.tree.names(folder)
    return join(folder, next((name for name in FIXTURE_FILES if name in present), FIXTURE_FILES[0]))


def heading_of(project: Project, suite: Suite) -> str:
    """The first line of a new file, where the suite's name alone would not lead to its skill."""
    subjects = (*project.head.all_skills, *project.head.agents)
    if [subject for subject in subjects if subject.name == suite.name] == [suite.skill] or not suite.skill.is_skill:
        return ""
    return f"skill: {json.dumps(path_of(suite.skill), ensure_ascii=False)}\n"


def append_fixtures(
    project: Project, file: str, fixtures: Entries, *, comment: str = "", heading: str = ""
) -> list[str]:
    """Adds fixtures, below `comment`, to the end of a suite's list. A file that is missing starts with `heading`.

    Returns the names that they got, since another run may have taken theirs in the meantime.
    """
    with project.writer.alone():
        text, names = with_fixtures(project, file, fixtures, comment, heading)
        project.writer.write(_target(project, file), text)
    return names


def with_fixtures(project: Project, file: str, fixtures: Entries, comment: str, heading: str) -> tuple[str, list[str]]:
    """The text that `append_fixtures` would write, and the names that the fixtures get in it."""
    text = _text_now(project, file, heading)
    taken = _names_in(text, file)
    names: list[str] = []
    for fixture in fixtures:
        names.append(free_name(str(fixture["name"]), [*taken, *names]))
    renamed = [{**fixture, "name": name} for fixture, name in zip(fixtures, names, strict=True)]
    return _longer(text, file, renamed, comment), names


def append_entries(project: Project, file: str, key: str, entries: Entries, heading: str) -> None:
    """Adds entries to the list under `key`. A file that is missing starts with `heading`."""
    with project.writer.alone():
        longer = _longer(_text_now(project, file, heading), file, entries, "", key)
        project.writer.write(_target(project, file), longer)


def add_setting(project: Project, file: str, key: str, value: str, heading: str) -> None:
    """Puts a setting above a suite's other keys. A file that is missing starts with `heading`."""
    with project.writer.alone():
        whole = _text_now(project, file, heading)
        text = whole.removeprefix(_BYTE_ORDER_MARK)
        before = parse_yaml(normalize(text), file)
        keys = {} if before.is_null else before.data()
        expected = {**(keys if isinstance(keys, dict) else {_FIXTURES: keys}), key: value}
        longer = ""
        with suppress(yaml.YAMLError, InputError):
            attempt = _with_setting(text, key, value)
            if parse_yaml(normalize(attempt), file).data() == expected:
                longer = whole.removesuffix(text) + attempt
        if not longer:
            message = "nothing can be added without changing what the file already says"
            raise bad_input(file, 1, message, f"write `{key}: {value}` in it yourself")
        project.writer.write(_target(project, file), longer)


def _with_setting(text: str, key: str, value: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    line = f"{key}: {value}{newline}"
    root = yaml.compose(text, yaml.SafeLoader)
    if not isinstance(root, yaml.CollectionNode):
        return text + (newline if text and not text.endswith("\n") else "") + line
    start = _line_start(text, root.start_mark.index)
    if isinstance(root, yaml.SequenceNode):
        line += f"{_FIXTURES}: " if root.flow_style else f"{_FIXTURES}:{newline}"
    elif root.flow_style:
        start = text.index("{", root.start_mark.index) + 1
        line = f'"{key}": "{value}"' + (", " if root.value else "")
    else:
        line = " " * root.start_mark.column + line
    return text[:start] + line + text[start:]


def require_appendable(project: Project, file: str, heading: str, key: str = _FIXTURES) -> None:
    """Raises the InputError that adding an entry would, so that it comes before any work is done for one."""
    _longer(_text_now(project, file, heading), file, [{"name": "draft"}], "", key)
    project.writer.require_writable(_target(project, file).parent)


def _target(project: Project, file: str) -> Path:
    """Writing to a link's own path would replace the link."""
    path = project.root / file
    return Path(os.path.realpath(path)) if path.is_symlink() else path


def _text_now(project: Project, file: str, heading: str) -> str:
    if not os.path.lexists(project.root / file):
        return heading
    try:
        # The project's own tree lists each folder as it was when the run began.
        return FolderTree(project.root).read(file).decode("utf-8")
    except UnicodeDecodeError:
        raise bad_input(file, 1, "entries can be added only to a UTF-8 file", "save it as UTF-8") from None


def _names_in(text: str, file: str) -> list[str]:
    suite = parse_yaml(normalize(text.removeprefix(_BYTE_ORDER_MARK)), file)
    listed = None if suite.is_null else suite.data()
    if isinstance(listed, dict):
        listed = listed.get(_spelled(_FIXTURES, listed))
    if not isinstance(listed, list):
        return []
    return [str(entry.get("name")) for entry in listed if isinstance(entry, dict)]


def _spelled(key: str, suite: Iterable[str]) -> str:
    """A key as the suite spells it."""
    return next((each for each in suite if canonical(each) == key), key)


def _longer(text: str, file: str, entries: Entries, comment: str, key: str = _FIXTURES) -> str:
    """A suite's text with more entries under a key. Raises InputError where that would change what else it says."""
    mark = _BYTE_ORDER_MARK if text.startswith(_BYTE_ORDER_MARK) else ""
    text = text.removeprefix(mark)
    before = parse_yaml(normalize(text), file)
    expected = _data_with(None if before.is_null else before.data(), key, parse_yaml(_dump(entries), file).data())
    longer = ""
    with suppress(yaml.YAMLError, InputError):
        attempt = _inserted(text, key, entries, comment)
        if parse_yaml(normalize(attempt), file).data() == expected:
            longer = mark + attempt
    if not longer:
        fix = f"write `{key}:` as a plain list, each entry after `- `, and end the file with a line break"
        raise bad_input(file, 1, "nothing can be added without changing what the file already says", fix)
    if len(longer.encode()) > limits.FILE_BYTES:
        message = f"the new entries would take the file past the limit of {limits.FILE_BYTES // limits.MIB} MiB"
        raise bad_input(file, 0, message, "split it into several suites with `skill: NAME`")
    return longer


def _data_with(suite: object, key: str, added: object) -> object:
    if not isinstance(added, list):
        return None
    if isinstance(suite, list):
        return suite + added if key in _MAIN_LISTS else {_FIXTURES: suite, key: added}
    keys = suite if isinstance(suite, dict) else {}
    key = _spelled(key, keys)
    return {**keys, key: [*(keys.get(key) or ()), *added]}


def _inserted(text: str, key: str, entries: Entries, comment: str) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    if text and not text.endswith("\n"):
        text += newline
    root = yaml.compose(text, yaml.SafeLoader)
    if isinstance(root, yaml.SequenceNode) and key not in _MAIN_LISTS:
        # A file that is only a list of fixtures needs their key before it can have another.
        start = _line_start(text, root.start_mark.index)
        opening = f"{_FIXTURES}: " if root.flow_style else f"{_FIXTURES}:{newline}"
        return _inserted(text[:start] + opening + text[start:], key, entries, comment)
    # Fixtures and labels are long, so an empty line stands between them.
    gap = "\n" if key in _MAIN_LISTS else ""
    in_flow_style = ", ".join(json.dumps(entry, ensure_ascii=False) for entry in entries)

    def block(indent: int, opening: str = "") -> str:
        comments = "".join(f"# {line}".rstrip() + "\n" for line in printable(comment).splitlines())
        dumped = gap.join(_dump([entry]) for entry in entries)
        indented = textwrap.indent(comments + dumped, " " * indent, lambda line: line != "\n")
        return (opening + indented).replace("\n", newline)

    key_node, listed = _list_under(key, root)
    if isinstance(listed, yaml.SequenceNode) and listed.value:
        if listed.flow_style:
            end = listed.value[-1].end_mark.index
            return f"{text[:end]}, {in_flow_style}{text[end:]}"
        dash = re.compile(r"^ *(?=-\s)", re.MULTILINE).search(text, _line_start(text, listed.start_mark.index))
        indent = len(dash[0]) if dash else 0
        end = _end_of_entries(text, listed.end_mark.index, indent)
        return text[:end] + block(indent, gap) + text[end:]
    if key_node is None and isinstance(root, yaml.MappingNode) and root.flow_style and root.value:
        end = root.value[-1][1].end_mark.index
        return f'{text[:end]}, "{key}": [{in_flow_style}]{text[end:]}'
    if key_node is None:
        return text + block(2, f"{key}:\n")
    after_colon = text.index(":", key_node.end_mark.index) + 1
    rest = text[after_colon:]
    if (empty := _EMPTY_LIST.match(rest)) and empty[1]:
        rest = rest[empty.end() :]
    same_line, _, below = rest.partition("\n")
    return text[:after_colon] + same_line + "\n" + block(key_node.start_mark.column + 2) + below


def _list_under(key: str, root: yaml.Node | None) -> tuple[yaml.Node | None, yaml.Node | None]:
    """A key and its value. A file that is only a list has no key."""
    if not isinstance(root, yaml.MappingNode):
        return None, root
    return next((entry for entry in root.value if canonical(str(entry[0].value)) == key), (None, None))


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _end_of_entries(text: str, next_key: int, indent: int) -> int:
    """Where the list ends, leaving to the next key the comments that stand above it."""
    end = _line_start(text, next_key)
    while end:
        start = _line_start(text, end - 1)
        line = text[start:end]
        if line.strip() and not line[: max(indent, 1)].lstrip().startswith("#"):
            break
        end = start
    return end


def _dump(entries: Entries) -> str:
    return yaml.dump(list(entries), Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=110)
