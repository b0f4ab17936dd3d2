"""Has bash record each command that it runs, after expansion, and adds the record to a trial's shell calls.

The agent can write to the record, so it is read within bounds, and what cannot be parsed is passed over.
"""

import codecs
import os
import posixpath
import re
import shlex
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from importlib.resources import files
from pathlib import Path

from skill_evals.agents.mocking.shims import ANY_PROGRAM
from skill_evals.domain.shell_calls import is_shell, typed_line, unwrapped
from skill_evals.domain.transcript import Obstacle, ToolUse, Transcript, Words

_TRACED_BY_ONE_SHELL = 50_000
_RECORD_BYTES = 16 * 1024 * 1024
_KEPT_COMMANDS = 300
_KEPT_CHARACTERS = 200_000
# How far apart the stages of a pipeline can lie in the record.
_PIPELINE_SPAN = 20

_HEADER = re.compile(rb"^(\+{1,99})\x1f([\d-]{1,40}) (\d{1,20}) ([^\x1f\n]{0,200})\x1f", re.MULTILINE)
_PIECE = re.compile(rb"\$'((?:[^'\\]|\\.)*+)'|'([^']*)'|\\(.)|([^\s'\\$]+|\$)", re.DOTALL)
_WORD = re.compile(rb"(?:%s)++" % _PIECE.pattern, re.DOTALL)
_QUOTING = re.compile(r"""["'\\\s]""")
_ASSIGNMENT = re.compile(r"\w+(\[.*\])?\+?=")
_KEYWORDS = ("for", "select", "case", "[[", "((")
_OUR_FUNCTIONS = ("sh", "command_not_found_handle")
# The first to go when a call ran too many commands.
_BOOKKEEPING = (":", "[", "test", "true", "false", "echo", "printf", "read", "local", "shift", "continue", "return")
_MKTEMP_DEFAULT = "tmp.XXXXXXXXXX"


@dataclass(frozen=True)
class _Entry:
    """One record. `source` is the function that bash was in, or a label of ours that starts with a colon."""

    depth: int
    call: str
    time: int
    source: str
    words: Words


@dataclass
class _ShellCall:
    """One shell that the agent started, with all that ran below it."""

    typed: str
    entries: list[_Entry] = field(default_factory=list)
    missing: list[str] = field(default_factory=list)
    is_cut: bool = False
    # The commands that bash recorded, and that no shim has reported yet.
    _unseen: list[Words] = field(default_factory=list)

    def was_given(self, line: str) -> bool:
        return line in (self.typed, unwrapped(self.typed))

    def add(self, entry: _Entry) -> None:
        if entry.source == ":cut":
            self.is_cut = True
        elif entry.source == ":missing":
            self.missing += entry.words[:1]
        elif entry.source == ":shim":
            self._add_from_shim(entry)
        elif _is_command(entry):
            self._add_in_order(entry)

    def _add_in_order(self, entry: _Entry) -> None:
        """The stages of a pipeline race to the record. A substitution starts after its command, and runs before it."""
        place = len(self.entries)
        for earlier in reversed(self.entries[-_PIPELINE_SPAN:]):
            if earlier.time <= entry.time or earlier.depth > entry.depth:
                break
            place -= 1
        self.entries.insert(place, entry)
        self._unseen = [*self._unseen[-_PIPELINE_SPAN:], entry.words]

    def _add_from_shim(self, entry: _Entry) -> None:
        for words in self._unseen:
            program, *arguments = words[-len(entry.words) :]
            if (posixpath.basename(program), *arguments) == entry.words:
                self._unseen.remove(words)
                return
        if entry.words:
            self.entries.append(entry)


class Trace:
    """The record of one trial, in a `folder` that its shell can write. A bash that runs `startup` writes to it."""

    def __init__(self, folder: Path) -> None:
        variables = f"_ran_folder={shlex.quote(str(folder))} _ran_limit={_TRACED_BY_ONE_SHELL}\n"
        self.startup = variables + files(__package__).joinpath("trace.bash").read_text(encoding="utf-8")
        self._folder = folder
        # Opened now, since the agent could put a link or a pipe in the file's place.
        self._record = os.open(folder / "commands", os.O_RDWR | os.O_CREAT | os.O_APPEND, 0o600)
        weakref.finalize(self, os.close, self._record)

    def saw(self, words: Sequence[str]) -> None:
        """Notes a command that reached a shim, which any program may have started."""
        line = shlex.join(words).encode(errors="replace")
        if os.fstat(self._record).st_size < _RECORD_BYTES:
            os.write(self._record, b"+\x1f0 0 :shim\x1f%s\n" % line)

    def completed(self, transcript: Transcript) -> Transcript:
        """The transcript with the commands of each shell call that was recorded, and the programs that were missing."""
        calls = self._calls()
        uses = []
        obstacles = list(transcript.obstacles)
        for use in transcript.tools:
            call = _take_call_of(use, calls)
            if call is None:
                uses.append(use)
                continue
            commands = self._without_temporary_paths(_commands_of(call, typed_line(use)))
            kept = _within_limits(commands)
            uses.append(replace(use, commands=kept, commands_cut=call.is_cut or len(kept) < len(commands)))
            obstacles += [Obstacle("program", name) for name in call.missing]
        return replace(transcript, tools=tuple(uses), obstacles=tuple(dict.fromkeys(obstacles)))

    def _calls(self) -> list[_ShellCall]:
        record = os.pread(self._record, min(os.fstat(self._record).st_size, _RECORD_BYTES), 0)
        calls: dict[str, _ShellCall] = {}
        latest = _ShellCall("")
        for entry in _entries(record):
            if entry.source == ":typed":
                latest = calls.setdefault(entry.call, _ShellCall(" ".join(entry.words)))
            else:
                # A shim does not say which call it belongs to.
                latest = calls.get(entry.call, latest)
                latest.add(entry)
        if len(record) == _RECORD_BYTES:
            latest.is_cut = True
        return list(calls.values())

    def _without_temporary_paths(self, commands: Sequence[Words]) -> list[Words]:
        """The trial's folders and what `mktemp` made have new names each time, and would make every report differ."""
        folders = {"workspace/": "", "workspace": ".", "home": "~", "tmp": "$TMPDIR", "": "../"}
        arguments = [word for words in commands if words[0] == "mktemp" for word in words[1:]]
        templates = [posixpath.basename(word) for word in arguments if re.fullmatch(r"[^X]{1,200}X{3,20}[^X]*", word)]
        patterns = {
            template: re.compile("(?<=/)" + re.escape(template).replace("X", "[A-Za-z0-9]"))
            for template in (_MKTEMP_DEFAULT, *templates[:10])
        }

        def stable(word: str) -> str:
            for folder, name in folders.items():
                word = word.replace(f"{self._folder}/{folder}", name)
            for template, pattern in patterns.items():
                word = template.join(pattern.split(word))
            return word.replace(str(self._folder.parent), "../..")

        return [tuple(map(stable, words)) for words in commands]


def _entries(record: bytes) -> Iterator[_Entry]:
    _before, *parts = _HEADER.split(record)
    for start in range(0, len(parts), 5):
        depth, call, time, source, line = parts[start : start + 5]
        words = tuple(_PIECE.sub(_unquoted, word[0]).decode(errors="replace") for word in _WORD.finditer(line))
        yield _Entry(len(depth), call.decode(), int(time), source.decode(errors="replace"), words)


def _unquoted(piece: re.Match[bytes]) -> bytes:
    escaped, *plain = piece.groups()
    if escaped is None:
        return b"".join(filter(None, plain))
    known = re.sub(rb"\\([0-3][0-7]{2}|[abfnrtv\\'])|\\(.)", lambda found: found[2] or found[0], escaped)
    return codecs.decode(known, "unicode_escape", "replace").encode("latin-1", "replace")


def _is_command(entry: _Entry) -> bool:
    if not entry.words or entry.source in _OUR_FUNCTIONS:
        return False
    # A function of ours, which hands a call that is already recorded to the mocks.
    if entry.words[0].endswith(f"/{ANY_PROGRAM}"):
        return False
    return entry.words[0] not in _KEYWORDS and not _ASSIGNMENT.match(entry.words[0])


def _take_call_of(use: ToolUse, calls: list[_ShellCall]) -> _ShellCall | None:
    """Removes and returns the first shell that was given this call's line, as it is or inside a program's own."""
    line = typed_line(use)
    if not (is_shell(use.name) and line.strip()):
        return None
    exact = (call for call in calls if call.was_given(line))
    evaluated = (call for call in calls if any(_evaluates(entry.words, line) for entry in call.entries))
    call = next(exact, None) or next(evaluated, None)
    if call:
        calls.remove(call)
    return call


def _evaluates(words: Words, line: str) -> bool:
    if words[0] != "eval":
        return False
    evaluated = unwrapped(" ".join(words[1:]).removesuffix("< /dev/null"))
    return _QUOTING.sub("", evaluated) == _QUOTING.sub("", line)


def _commands_of(call: _ShellCall, line: str) -> list[Words]:
    """What ran for the line, without the commands that an agent program puts around its `eval` of it."""
    commands = [entry.words for entry in call.entries]
    if call.was_given(line):
        return commands
    start = next(index for index, words in enumerate(commands) if _evaluates(words, line))
    last = call.entries[-1]
    if last.words[0] == "pwd" and last.depth == call.entries[start].depth:
        commands.pop()
    return commands[start + 1 :]


def _within_limits(commands: Sequence[Words]) -> tuple[Words, ...]:
    if len(commands) > _KEPT_COMMANDS:
        commands = list(dict.fromkeys(words for words in commands if words[0] not in _BOOKKEEPING))
    if len(commands) > _KEPT_COMMANDS:
        commands = [*commands[: _KEPT_COMMANDS // 2], *commands[-_KEPT_COMMANDS // 2 :]]
    kept = []
    room = _KEPT_CHARACTERS
    for words in commands:
        size = sum(map(len, words)) + len(words)
        if size <= room:
            kept.append(words)
            room -= size
    return tuple(kept)
