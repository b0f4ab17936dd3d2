"""The small programs that agents put around a command, in their usual forms. A mock that matches goes first.

Each raises GetoptError for a form that it does not know, which then counts as a call that no mock answers.
"""

import re
import time
from functools import partial
from getopt import GetoptError, gnu_getopt

from skill_evals.agents.shell.builtins import Builtin
from skill_evals.agents.shell.state import State, Streams, check_size
from skill_evals.agents.shell.syntax import ShellError
from skill_evals.domain import limits
from skill_evals.domain.patterns import compile_pattern


def _options(arguments: list[str], known: str) -> tuple[dict[str, str], list[str]]:
    options, operands = gnu_getopt(arguments, known)
    return dict(options), operands


def _input(paths: list[str], state: State, streams: Streams) -> str:
    text = ""
    for path in paths or ["-"]:
        text += streams.input if path == "-" else state.read(path)
        check_size(len(text))
    return text


def _lines(text: str) -> list[str]:
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def _cat(arguments: list[str], state: State, streams: Streams) -> int:
    _, paths = _options(arguments, "")
    streams.output.write(_input(paths, state, streams))
    return 0


def _head_or_tail(arguments: list[str], state: State, streams: Streams, *, is_head: bool) -> int:
    if arguments and re.fullmatch("-[0-9]+", arguments[0]):
        arguments[0] = f"-n{arguments[0][1:]}"
    options, paths = _options(arguments, "n:c:")
    text = _input(paths, state, streams)
    units = text if "-c" in options else _lines(text)
    count = options.get("-c") or options.get("-n", "10")
    if is_head:
        kept = units[: int(count)]
    elif count.startswith("+"):
        kept = units[max(int(count) - 1, 0) :]
    else:
        kept = units[max(len(units) - abs(int(count)), 0) :]
    streams.output.write("".join(kept))
    return 0


def _wc(arguments: list[str], state: State, streams: Streams) -> int:
    options, paths = _options(arguments, "lwc")
    text = _input(paths, state, streams)
    counts = {"-l": text.count("\n"), "-w": len(text.split()), "-c": len(text.encode(errors="replace"))}
    shown = [str(count) for option, count in counts.items() if option in options or not options]
    streams.output.write(" ".join([*shown, *paths]) + "\n")
    return 0


def _sort(arguments: list[str], state: State, streams: Streams) -> int:
    options, paths = _options(arguments, "ru")
    lines = _input(paths, state, streams).splitlines()
    for line in sorted(set(lines) if "-u" in options else lines, reverse="-r" in options):
        streams.output.write(f"{line}\n")
    return 0


def _grep(arguments: list[str], state: State, streams: Streams) -> int:
    options, operands = _options(arguments, "EFicnqv")
    if not operands:
        raise GetoptError("the pattern is missing")
    pattern = compile_pattern(_as_extended(operands[0], options), ignore_case="-i" in options)
    deadline = time.monotonic() + limits.REGEX_SECONDS
    found = []
    for number, line in enumerate(_input(operands[1:], state, streams).splitlines(), 1):
        try:
            matches = pattern.search(line, timeout=max(deadline - time.monotonic(), 0)) is not None
        except (TimeoutError, MemoryError):
            raise ShellError("grep took too long") from None
        if matches != ("-v" in options):
            found.append(f"{number}:{line}\n" if "-n" in options else f"{line}\n")
    if "-q" not in options:
        streams.output.write(f"{len(found)}\n" if "-c" in options else "".join(found))
    return 0 if found else 1


def _as_extended(pattern: str, options: dict[str, str]) -> str:
    if "-F" in options:
        return re.escape(pattern)
    if "-E" in options:
        return pattern
    # In a basic pattern, these characters are special with a backslash and plain without one.
    return re.sub(r"(\\?)([|+?(){}])", lambda found: found[2] if found[1] else f"\\{found[2]}", pattern)


def _ls(arguments: list[str], state: State, streams: Streams) -> int:
    _, paths = _options(arguments, "1Aahl")
    for path in paths or ["."]:
        located = state.locate(path)
        names = [path] if state.files.is_file(located) else state.files.names_in(located)
        if not names and located != state.folder:
            raise ValueError(f"{path}: there is no such file")
        streams.output.write("".join(f"{name}\n" for name in names))
    return 0


def _tee(arguments: list[str], state: State, streams: Streams) -> int:
    _, paths = _options(arguments, "")
    streams.output.write(streams.input)
    for path in paths:
        state.files.put(state.locate(path), streams.input)
    return 0


def _mktemp(arguments: list[str], state: State, streams: Streams) -> int:
    folder = state.locate(state.value_of("TMPDIR"))
    path = f"{folder}/tmp.{len(state.files.names_in(folder))}"
    if "-d" not in arguments:
        state.files.put(path, "")
    streams.output.write(f"{path}\n")
    return 0


UTILITIES: dict[str, Builtin] = {
    "cat": _cat,
    "head": partial(_head_or_tail, is_head=True),
    "tail": partial(_head_or_tail, is_head=False),
    "wc": _wc,
    "sort": _sort,
    "grep": _grep,
    "ls": _ls,
    "tee": _tee,
    "mktemp": _mktemp,
    # A folder appears with its first file, and nothing here is worth waiting for.
    "mkdir": lambda *_: 0,
    "sleep": lambda *_: 0,
}
