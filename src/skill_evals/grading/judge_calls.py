"""The tool calls as the judge sees them: whole, but without those that would only tell it the mode."""

import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from dataclasses import replace

from skill_evals.domain.shell_calls import is_shell, typed_line
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import ToolUse, Words

_SKILL_TOOLS = ("skill", "read_skill_file")
_READING_TOOLS = ("read_file", "read", "view", "glob", "grep", "rg", "ls")
_READING_PROGRAMS = (
    *("cat", "sed", "head", "tail", "nl", "less", "more", "awk", "wc", "stat", "file", "test", "["),
    *("ls", "find", "tree", "grep", "rg", "sort", "uniq", "cut"),
)
_PATH_START = r"""(?<![^\s"'`=(:])(?:[^\s"'`=(:]{0,300}/)?"""
_SKILL_FOLDER = re.compile(rf"{_PATH_START}\.(?:agents|claude)/skills(?:/[\w.*-]+)?/?")
# What is staged in one mode only, and the folders that a listing shows in its place.
_STAGED = re.compile(
    r"(?<![\w.-])(?:\.(?:agents|claude)(?![\w.-])|\.github/(?:instructions|agents)\b"
    r"|(?:SKILL|AGENTS|CLAUDE|copilot-instructions|[\w.-]{1,100}\.instructions)\.md\b)"
)
_SEPARATOR = re.compile(r"(&&|\|\||;|\n)")
# What makes a reading program do more than read.
_SIDE_EFFECT = re.compile(r"(?<!2)>|\s-(?:i|delete|exec\w*|ok)\b|--in-place|[$<]\(|`|(?<!>)&|system\(")
_QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
# The path that a line of `ls`, `tree`, `find` or `grep` is about.
_LISTED_PATH = re.compile(r"(?:[-dl][-rwxsStT]{9}\S* .* |[^\w./]*)([^\s:]+)(?::|\s*$|-\d+-)")
_ABOUT_READING = re.compile(
    r"\b(?:open|read|load|consult|look|view|inspect|access|invok|activat|trigger|refer(?:s|red)? to)", re.IGNORECASE
)
_WORDS_FOR_A_FILE = {"skill", "reference", "doc", "documentation", "guide", "instruction"}


def blinded(uses: Sequence[ToolUse], fixture: Fixture, criterion: str) -> list[ToolUse]:
    """The calls. One that only loads a skill, or reads its files or an instruction file, is shown only if asked for."""
    # A fixture's own AGENTS.md lies in both workspaces, and working on it may be the task.
    shared = {name for path in fixture.given_files for name in _STAGED.findall(path)}
    calls = []
    for use in uses:
        shown = _blinded(use, shared)
        if _reads_what_is_staged(use, shared) and _asks_about(criterion, use):
            shown = _without_skill_folders(use, result=shown.result if shown else "")
        if shown:
            calls.append(shown)
    return calls


def names_file(criterion: str, path: str) -> bool:
    name = re.escape(posixpath.basename(path))
    return re.search(rf"(?<![\w.-]){name}(?![\w-]|\.\w)", criterion, re.IGNORECASE | re.ASCII) is not None


def _asks_about(criterion: str, use: ToolUse) -> bool:
    """Whether the criterion names the file that a call reads, or speaks of reading such a thing."""
    arguments = _SKILL_FOLDER.sub("", typed_line(use) or re.sub(r'"\w+":', "", use.arguments))
    if any(names_file(criterion, name) for name in re.findall(r"[\w-]{1,200}\.\w{1,10}", arguments)):
        return True
    words = _words(arguments) | ({"skill"} if use.name.casefold() == "skill" else _WORDS_FOR_A_FILE)
    return bool(_ABOUT_READING.search(criterion) and words & _words(criterion))


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\W_]{3,}", text.casefold())} - {"the", "and"}


def _reads_what_is_staged(use: ToolUse, shared: Collection[str]) -> bool:
    tool = use.name.casefold()
    if is_shell(tool):
        return _without_reads(typed_line(use), shared)[1]
    return tool in _SKILL_TOOLS or (tool in _READING_TOOLS and _names_staged(use.arguments, shared))


def _blinded(use: ToolUse, shared: Collection[str]) -> ToolUse | None:
    command = typed_line(use) if is_shell(use.name) else ""
    if command:
        arguments, _has_read = _without_reads(command, shared)
        if not arguments:
            return None
    elif _reads_what_is_staged(use, shared):
        return None
    else:
        arguments = use.arguments
    commands = use.commands and _without_reading_commands(use.commands, shared)
    return _without_skill_folders(
        replace(use, arguments=arguments, commands=commands), _blinded_text(use.result, shared)
    )


def _without_skill_folders(use: ToolUse, result: str) -> ToolUse:
    commands = use.commands and tuple(tuple(_SKILL_FOLDER.sub("", word) for word in words) for words in use.commands)
    return replace(use, arguments=_SKILL_FOLDER.sub("", use.arguments), commands=commands, result=result)


def _names_staged(text: str, shared: Collection[str]) -> bool:
    return bool(_SKILL_FOLDER.search(text)) or any(name not in shared for name in _STAGED.findall(text))


def _without_reading_commands(commands: Sequence[Words], shared: Collection[str]) -> tuple[Words, ...]:
    """The commands without those that enter or read what is staged."""
    kept = []
    is_inside = False
    for words in filter(None, commands):
        is_staged = any(_names_staged(word, shared) for word in words)
        if words[0] == "cd":
            is_inside = is_staged
        if not ((is_staged or is_inside) and (words[0] == "cd" or _only_reads(shlex.join(words)))):
            kept.append(words)
    return tuple(kept)


def _without_reads(command: str, shared: Collection[str]) -> tuple[str, bool]:
    """A command line without its parts that enter or read what is staged, and whether any of them read."""
    pieces = _SEPARATOR.split(command)
    kept: list[str] = []
    is_inside = has_read = False
    for separator, part in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        is_staged = _names_staged(part, shared)
        if _program(part) == "cd" and not _SIDE_EFFECT.search(part):
            is_inside = is_staged
            if is_inside:
                continue
        if (is_staged or is_inside) and _only_reads(part):
            has_read = True
        elif kept:
            kept += [separator, part]
        else:
            kept.append(part)
    return "".join(kept).strip(), has_read


def _only_reads(pipeline: str) -> bool:
    stages = _QUOTED.sub("", pipeline).split("|")
    return all(_program(stage) in _READING_PROGRAMS for stage in stages) and not _SIDE_EFFECT.search(pipeline)


def _program(command: str) -> str:
    return posixpath.basename(next(iter(command.split()), ""))


def _blinded_text(text: str, shared: Collection[str]) -> str:
    """A result without the lines that list or quote what is staged, and with no skill's folder in the others."""
    lines = []
    for line in text.split("\n"):
        listed = _LISTED_PATH.match(line)
        if not (listed and _names_staged(listed[1], shared)):
            lines.append(_SKILL_FOLDER.sub("", line))
    return "\n".join(lines)


def described(use: ToolUse) -> dict[str, object]:
    """A call as data."""
    entry: dict[str, object] = {"tool": use.name}
    if use.arguments:
        entry["input"] = use.arguments
    if use.commands is not None:
        key = "some_of_the_commands_that_ran" if use.commands_cut else "commands_that_ran"
        entry[key] = [shlex.join(words) for words in use.commands]
    if use.result:
        entry["result"] = use.result
    if not use.succeeded:
        entry["failed"] = True
    return entry
