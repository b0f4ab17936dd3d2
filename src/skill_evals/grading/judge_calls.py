"""The tool calls as the judge sees them: without what would tell it the mode, and within a fixed size."""

import json
import posixpath
import re
import shlex
from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import replace

from skill_evals.core import limits
from skill_evals.core.suite import Fixture
from skill_evals.core.text import plural, shorten
from skill_evals.core.transcript import ToolUse

_SKILL_TOOLS = ("skill", "read_skill_file")
_READING_TOOLS = ("read_file", "read", "view", "glob", "grep", "rg", "ls")
_SHELL_TOOLS = ("shell", "bash", "exec_command")
_READING_PROGRAMS = (
    *("cat", "sed", "head", "tail", "nl", "less", "more", "awk", "wc", "stat", "file", "test", "["),
    *("ls", "find", "tree", "grep", "rg"),
)
_PATH_START = r"""(?<![^\s"'`=(:])(?:[^\s"'`=(:]{0,300}/)?"""
_SKILL_FOLDER = re.compile(rf"{_PATH_START}\.(?:agents|claude)/skills(?:/[\w.*-]+)?/?")
# What is staged in one mode only, and the folders that a listing shows in its place.
_STAGED = re.compile(
    r"(?<![\w.-])(?:\.(?:agents|claude)(?![\w.-])|\.github/(?:instructions|agents)\b"
    r"|(?:SKILL|AGENTS|CLAUDE|copilot-instructions|[\w.-]{1,100}\.instructions)\.md\b)"
)
_SEPARATOR = re.compile(r"(&&|\|\||;|\n)")


def blinded(uses: Sequence[ToolUse], fixture: Fixture) -> list[ToolUse]:
    """The calls, without those that only load a skill or read its files or an instruction file."""
    given = [*fixture.files, *fixture.staged]
    # A fixture's own AGENTS.md lies in both workspaces, and working on it may be the task.
    shared = {name for path in given for name in _STAGED.findall(path)}
    return [shown for use in uses if (shown := _blinded(use, shared))]


def _blinded(use: ToolUse, shared: Collection[str]) -> ToolUse | None:
    tool = use.name.casefold()
    if tool in _SKILL_TOOLS or (tool in _READING_TOOLS and _names_staged(use.arguments, shared)):
        return None
    command = _command(use) if tool in _SHELL_TOOLS else ""
    if not command:
        return replace(use, arguments=_SKILL_FOLDER.sub("", use.arguments), result=_blinded_text(use.result, shared))
    rest, has_read = _without_reads(command, shared)
    if not rest:
        return None
    # The text that was read cannot be told from the other commands' output.
    result = "" if has_read else _blinded_text(use.result, shared)
    return replace(use, arguments=_SKILL_FOLDER.sub("", rest), result=result)


def _names_staged(text: str, shared: Collection[str]) -> bool:
    return bool(_SKILL_FOLDER.search(text)) or any(name not in shared for name in _STAGED.findall(text))


def _command(use: ToolUse) -> str:
    """The command line of a shell call, without the `bash -lc` around it and the model's note of its purpose."""
    try:
        arguments = json.loads(use.arguments)
        command = str(arguments.get("command") or arguments["cmd"])
    except (ValueError, LookupError, AttributeError, RecursionError):
        return ""
    if re.match(r"\S*sh -l?c ", command):
        with suppress(ValueError):
            _shell, _flag, command = shlex.split(command)
    return command


def _without_reads(command: str, shared: Collection[str]) -> tuple[str, bool]:
    """A command line without its parts that enter or read what is staged, and whether any of them read."""
    pieces = _SEPARATOR.split(command)
    kept: list[str] = []
    is_inside = has_read = False
    for separator, part in zip(["", *pieces[1::2]], pieces[::2], strict=True):
        program = posixpath.basename(next(iter(part.split()), ""))
        is_staged = _names_staged(part, shared)
        if program == "cd":
            is_inside = is_staged
            if is_inside:
                continue
        is_read = program in _READING_PROGRAMS and not re.search(r"(?<!2)>|\s-i\b", part)
        if is_read and (is_staged or is_inside):
            has_read = True
        elif kept:
            kept += [separator, part]
        else:
            kept.append(part)
    return "".join(kept).strip(), has_read


def _blinded_text(text: str, shared: Collection[str]) -> str:
    """A result without the lines that list or quote what is staged, and with no skill's folder in the others."""
    lines = []
    for line in text.split("\n"):
        if _SKILL_FOLDER.match(line):
            continue
        plain = _SKILL_FOLDER.sub("", line)
        if not _names_staged(plain, shared):
            lines.append(plain)
    return "\n".join(lines)


def described(uses: Sequence[ToolUse]) -> list[tuple[int, object]]:
    """Each call as data, with the number of turns before it. Of too many, the first and the last are given."""
    if not uses:
        return []
    count = min(len(uses), limits.JUDGED_CALLS)
    share = min(limits.JUDGED_CALL_CHARACTERS, limits.JUDGED_CALLS_CHARACTERS // (2 * count))
    entries: list[tuple[int, object]] = [(use.after_turns, _entry(use, share)) for use in uses]
    if excess := len(uses) - count:
        middle = count // 2
        entries[middle : middle + excess] = [(uses[middle].after_turns, f"({plural(excess, 'call')} not shown)")]
    return entries


def _entry(use: ToolUse, share: int) -> dict[str, object]:
    entry: dict[str, object] = {"tool": shorten(use.name, 100)}
    if use.arguments:
        entry["input"] = shorten(use.arguments, share)
    if use.result:
        entry["result"] = shorten(use.result, share)
    if not use.succeeded:
        entry["failed"] = True
    return entry
