"""Runs a command line against a fixture's mocked commands."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from getopt import GetoptError

from skill_evals.agents.shell.builtins import BUILTINS
from skill_evals.agents.shell.files import Files
from skill_evals.agents.shell.parser import parse
from skill_evals.agents.shell.state import Exit, Output, State, Streams
from skill_evals.agents.shell.syntax import (
    Call,
    Choice,
    CommandList,
    Group,
    Loop,
    Part,
    Pipeline,
    Redirection,
    ShellError,
    SimpleCommand,
    Text,
    Variable,
    Word,
)
from skill_evals.agents.shell.utilities import UTILITIES
from skill_evals.domain import limits
from skill_evals.domain.mocks import UNMATCHED_EXIT_CODE, MockedCommand, answer_to_command, command_text

_SYNTAX_EXIT_CODE = 2


class Interpreter:
    """One trial's shell. `on_unmatched` is given each command that nothing answers, as `match` would see it."""

    def __init__(self, commands: Sequence[MockedCommand], files: Files, on_unmatched: Callable[[str], None]) -> None:
        self._commands = commands
        self._files = files
        self._on_unmatched = on_unmatched
        self._steps = self._expanded = 0

    def run(self, line: str) -> tuple[str, int]:
        """All that the line printed, and its exit code. Only files last from one line to the next."""
        self._steps = self._expanded = 0
        printed = Output()
        try:
            if len(line) > limits.SHELL_CHARACTERS:
                raise ShellError(f"the command line is longer than the limit of {limits.SHELL_CHARACTERS:,} characters")
            code = self._subshell(parse(line), State(self._files), Streams("", printed, printed))
        except ShellError as error:
            return f"{printed.getvalue()}sh: {error}\n", _SYNTAX_EXIT_CODE
        except RecursionError:
            # A variable can hold an `sh -c` of itself, which no limit of the parser sees.
            return "sh: the command line is nested too deeply\n", _SYNTAX_EXIT_CODE
        return printed.getvalue(), code

    def _step(self) -> None:
        self._steps += 1
        if self._steps > limits.SHELL_COMMANDS:
            raise ShellError(f"the command line runs more than the limit of {limits.SHELL_COMMANDS:,} commands")

    def _subshell(self, script: CommandList, state: State, streams: Streams) -> int:
        try:
            return self._script(script, state.copy(), streams)
        except Exit as ended:
            return ended.code

    def _script(self, script: CommandList, state: State, streams: Streams, *, is_condition: bool = False) -> int:
        code = 0
        for index, pipeline in enumerate(script, 1):
            if (pipeline.after == "&&" and code) or (pipeline.after == "||" and not code):
                continue
            code = state.exit_code = self._pipeline(pipeline, state, streams)
            decides_the_next = index < len(script) and bool(script[index].after)
            is_tested = is_condition or decides_the_next or pipeline.negated
            if code and state.stops_on_failure and not is_tested:
                raise Exit(code)
        return code

    def _pipeline(self, pipeline: Pipeline, state: State, streams: Streams) -> int:
        if len(pipeline.commands) == 1:
            code = self._command(pipeline.commands[0], state, streams)
        else:
            code = self._stages(pipeline.commands, state, streams)
        return int(not code) if pipeline.negated else code

    def _stages(self, commands: list[SimpleCommand], state: State, streams: Streams) -> int:
        piped, code = streams.input, 0
        for command in commands:
            output = Output()
            stage_code = self._subshell([Pipeline([command])], state, Streams(piped, output, streams.errors))
            if stage_code or not state.fails_with_any_stage:
                code = stage_code
            piped = output.getvalue()
        streams.output.write(piped)
        return code

    def _command(self, command: SimpleCommand, state: State, streams: Streams) -> int:
        self._step()
        opened: dict[str, Output] = {}
        try:
            for redirection in command.redirections:
                streams = self._redirect(redirection, state, streams, opened)
            try:
                return self._action(command.action, state, streams)
            finally:
                for path, output in opened.items():
                    state.files.put(path, output.getvalue())
        except (ValueError, OSError) as error:
            streams.errors.write(f"sh: {getattr(error, 'strerror', None) or error}\n")
            return 1

    def _redirect(self, redirection: Redirection, state: State, streams: Streams, opened: dict[str, Output]) -> Streams:
        target = self._text(redirection.target, state, streams)
        match redirection.operator, target:
            case "<", _:
                return replace(streams, input=state.read(target))
            case "<<<", _:
                return replace(streams, input=f"{target}\n")
            case "<<" | "<<-", _:
                return replace(streams, input=target)
            case (">&", "1") | (_, "/dev/stdout"):
                output = streams.output
            case (">&", "2") | (_, "/dev/stderr"):
                output = streams.errors
            case _:
                fresh = _open(target, state, appends=redirection.operator == ">>")
                output = opened.setdefault(state.locate(target), fresh)
        if redirection.stream in ("", "1", "&"):
            streams = replace(streams, output=output)
        if redirection.stream in ("2", "&"):
            streams = replace(streams, errors=output)
        return streams

    def _action(self, action: Call | Group | Choice | Loop, state: State, streams: Streams) -> int:
        match action:
            case Call():
                return self._call(action, state, streams)
            case Group(is_subshell=True):
                return self._subshell(action.script, state, streams)
            case Group():
                return self._script(action.script, state, streams)
            case Choice():
                return self._choice(action, state, streams)
            case Loop():
                return self._loop(action, state, streams)

    def _choice(self, choice: Choice, state: State, streams: Streams) -> int:
        for condition, body in choice.branches:
            if self._script(condition, state, streams, is_condition=True) == 0:
                return self._script(body, state, streams)
        return self._script(choice.otherwise, state, streams)

    def _loop(self, loop: Loop, state: State, streams: Streams) -> int:
        code = 0
        for value in self._fields(loop.words, state, streams):
            state.variables[loop.name] = value
            code = self._script(loop.body, state, streams)
        return code

    def _call(self, call: Call, state: State, streams: Streams) -> int:
        if call.words[:1] == [(Text("export"),)]:
            words = [self._text(word, state, streams) for word in call.words]
        else:
            words = self._fields(call.words, state, streams)
        if words and call.assignments:
            state = state.copy()
        steps = self._steps
        for name, word in call.assignments:
            self._step()
            state.variables[name] = self._text(word, state, streams)
        if words:
            return self._program(words, state, streams)
        ran_a_substitution = self._steps > steps + len(call.assignments)
        return state.exit_code if ran_a_substitution else 0

    def _program(self, words: list[str], state: State, streams: Streams) -> int:
        name = words[0].rpartition("/")[2]
        if name in BUILTINS:
            return BUILTINS[name](words[1:], state, streams)
        if (code := self._wrapper([name, *words[1:]], state, streams)) is not None:
            return code
        if mock := answer_to_command(self._commands, words):
            streams.output.write(mock.stdout)
            return mock.exit_code
        if name in UTILITIES:
            with suppress(GetoptError):
                return UTILITIES[name](words[1:], state, streams)
        text = command_text(words)
        self._on_unmatched(text)
        streams.errors.write(f"sh: this command is not available here: {text}\n")
        return UNMATCHED_EXIT_CODE

    def _wrapper(self, words: list[str], state: State, streams: Streams) -> int | None:
        """The exit code of a command that runs or looks for another, and None for any other."""
        match words:
            case ["sh" | "bash" | "zsh", "-c" | "-lc" | "-ec", line, *_]:
                return self._subshell(parse(line), state, streams)
            case ["which", name] | ["command", "-v", name]:
                return self._look_for(name, words, streams)
            case ["env", assignment, *rest] if "=" in assignment:
                return self._program(["env", *rest], state, streams)
            case ["env" | "command" | "time" | "nohup" | "exec", name, *rest] | ["timeout", _, name, *rest]:
                return None if name.startswith("-") else self._program([name, *rest], state, streams)
        return None

    def _look_for(self, name: str, words: list[str], streams: Streams) -> int | None:
        if answer_to_command(self._commands, words):
            return None
        is_mocked = any(name in re.findall(r"\\.|[\w-]+", mock.match) for mock in self._commands)
        if not (is_mocked or name in UTILITIES or name in BUILTINS):
            return 1
        streams.output.write(f"/usr/bin/{name}\n")
        return 0

    def _fields(self, words: Sequence[Word], state: State, streams: Streams) -> list[str]:
        """The words' values. What an expansion gives outside quotes is split at white space."""
        fields: list[str] = []
        for word in words:
            continues = False
            for part in word:
                value = self._value(part, state, streams)
                is_whole = isinstance(part, Text) or part.quoted
                for index, piece in enumerate([value] if is_whole else re.split(r"[ \t\n]+", value)):
                    continues = continues and index == 0
                    if continues:
                        fields[-1] += piece
                    elif piece or is_whole:
                        fields.append(piece)
                        continues = True
        return fields

    def _text(self, word: Word, state: State, streams: Streams) -> str:
        text = Output()
        for part in word:
            text.write(self._value(part, state, streams))
        return text.getvalue()

    def _value(self, part: Part, state: State, streams: Streams) -> str:
        value = self._expand(part, state, streams)
        self._expanded += len(value)
        if self._expanded > limits.FILE_BYTES:
            raise ShellError(f"the command line expands to more than the limit of {limits.FILE_BYTES:,} characters")
        return value

    def _expand(self, part: Part, state: State, streams: Streams) -> str:
        if isinstance(part, Text):
            return part.text
        if isinstance(part, Variable):
            return state.value_of(part.name) or self._text(part.default, state, streams)
        output = Output()
        state.exit_code = self._subshell(part.script, state, replace(streams, output=output))
        return output.getvalue().rstrip("\n")


def _open(path: str, state: State, *, appends: bool) -> Output:
    """A stream for a file. The file is written at once too, so that a command whose file is refused does not run."""
    output = Output()
    if appends and state.files.is_file(state.locate(path)):
        output.write(state.read(path))
    state.files.put(state.locate(path), output.getvalue())
    return output
