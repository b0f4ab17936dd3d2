"""Finds the mocked commands of a line that a real shell would run without meeting a shim."""

from collections.abc import Iterator, Sequence

from skill_evals.agents.mocking.shims import programs_named, runs_unmocked
from skill_evals.agents.shell.builtins import BUILTINS
from skill_evals.agents.shell.parser import parse
from skill_evals.agents.shell.syntax import Call, Choice, CommandList, Group, Loop, ShellError, Substitution, Text, Word
from skill_evals.domain.mocks import MockedCommand, answer_to_command


def evades_shims(line: str, commands: Sequence[MockedCommand]) -> bool:
    """Whether the line has a mocked command that it calls by a path, with a new PATH, or under a name with no shim."""
    try:
        calls = list(calls_of(parse(line)))
    except ShellError:
        return False
    shimmed = {program for command in commands for program in programs_named(command.match)}
    for call in calls:
        words = ["".join(part.text for part in word if isinstance(part, Text)) for word in call.words]
        if not words or (words[0] in shimmed and "PATH=" not in line):
            continue
        program = words[0].rpartition("/")[2]
        is_withheld = program in shimmed and not runs_unmocked([program, *words[1:]])
        if is_withheld or (program not in BUILTINS and answer_to_command(commands, words)):
            return True
    return False


def calls_of(script: CommandList) -> Iterator[Call]:
    """Every call in a script, each after those of its substitutions."""
    for pipeline in script:
        for command in pipeline.commands:
            yield from _calls_of_action(command.action)


def _calls_of_action(action: Call | Group | Choice | Loop) -> Iterator[Call]:
    match action:
        case Call():
            yield from _calls_in([*action.words, *(word for _, word in action.assignments)])
            yield action
        case Group():
            yield from calls_of(action.script)
        case Choice():
            for condition, body in action.branches:
                yield from calls_of(condition + body)
            yield from calls_of(action.otherwise)
        case Loop():
            yield from _calls_in(action.words)
            yield from calls_of(action.body)


def _calls_in(words: Sequence[Word]) -> Iterator[Call]:
    for word in words:
        for part in word:
            if isinstance(part, Substitution):
                yield from calls_of(part.script)
