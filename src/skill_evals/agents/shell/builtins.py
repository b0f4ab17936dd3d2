"""The commands that are part of a shell. No mock answers them, as none could on the `PATH` of a real one."""

import operator
import re
from collections.abc import Callable

from skill_evals.agents.shell.parser import unescape
from skill_evals.agents.shell.state import Exit, State, Streams

# It takes a command's arguments and gives its exit code, or raises ValueError with the cause of a failure.
Builtin = Callable[[list[str], State, Streams], int]

_NUMBER_TESTS = {
    "-eq": operator.eq,
    "-ne": operator.ne,
    "-lt": operator.lt,
    "-le": operator.le,
    "-gt": operator.gt,
    "-ge": operator.ge,
}


def _cd(arguments: list[str], state: State, _: Streams) -> int:
    # Any folder will do, since a mocked `git clone` or `mkdir` makes none.
    state.folder = state.locate(arguments[-1] if arguments else state.value_of("HOME"))
    return 0


def _pwd(_: list[str], state: State, streams: Streams) -> int:
    streams.output.write(f"{state.folder}\n")
    return 0


def _echo(arguments: list[str], _: State, streams: Streams) -> int:
    options = arguments.pop(0) if arguments and re.fullmatch("-[neE]+", arguments[0]) else ""
    text = " ".join(arguments)
    streams.output.write(unescape(text) if "e" in options else text)
    if "n" not in options:
        streams.output.write("\n")
    return 0


def _printf(arguments: list[str], _: State, streams: Streams) -> int:
    if arguments[:1] == ["--"]:
        del arguments[0]
    if not arguments:
        raise ValueError("the format is missing")
    pieces = re.split(r"(%%|%[-0-9.]*[a-z])", unescape(arguments[0]))
    values = arguments[:0:-1]
    while True:
        left = len(values)
        for index, piece in enumerate(pieces):
            if index % 2 == 0:
                streams.output.write(piece)
            elif piece == "%%":
                streams.output.write("%")
            elif values:
                streams.output.write(values.pop())
        if len(values) in (0, left):
            return 0


def _export(arguments: list[str], state: State, _: Streams) -> int:
    for argument in arguments:
        name, assigned, value = argument.partition("=")
        if assigned:
            state.variables[name] = value
    return 0


def _unset(arguments: list[str], state: State, _: Streams) -> int:
    for name in arguments:
        state.variables.pop(name, None)
    return 0


def _set(arguments: list[str], state: State, _: Streams) -> int:
    for argument in arguments:
        if argument == "pipefail":
            state.fails_with_any_stage = True
        elif argument.startswith(("-", "+")) and "e" in argument:
            state.stops_on_failure = argument.startswith("-")
    return 0


def _exit(arguments: list[str], state: State, _: Streams) -> int:
    raise Exit(int(arguments[0]) % 256 if arguments else state.exit_code)


def _test(arguments: list[str], state: State, _: Streams) -> int:
    if arguments[-1:] in (["]"], ["]]"]):
        arguments.pop()
    negated = arguments[:1] == ["!"]
    holds = _holds(arguments[1:] if negated else arguments, state)
    return 1 if holds == negated else 0


def _holds(condition: list[str], state: State) -> bool:
    match condition:
        case [] | [_]:
            return any(condition)
        case ["-n" | "-z" as test, text]:
            return bool(text) == (test == "-n")
        case ["-f" | "-r" | "-s", path]:
            return state.files.is_file(state.locate(path))
        case ["-d", path]:
            return bool(state.files.names_in(state.locate(path)))
        case ["-e", path]:
            return _holds(["-f", path], state) or _holds(["-d", path], state)
        case [left, "=" | "==" | "!=" as test, right]:
            return (left == right) == (test != "!=")
        case [left, test, right] if test in _NUMBER_TESTS:
            return bool(_NUMBER_TESTS[test](int(left), int(right)))
    raise ValueError("this shell does not support that condition")


BUILTINS: dict[str, Builtin] = {
    ":": lambda *_: 0,
    "true": lambda *_: 0,
    "false": lambda *_: 1,
    "cd": _cd,
    "pwd": _pwd,
    "echo": _echo,
    "printf": _printf,
    "export": _export,
    "unset": _unset,
    "set": _set,
    "exit": _exit,
    "test": _test,
    "[": _test,
    "[[": _test,
}
