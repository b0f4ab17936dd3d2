"""The person at the terminal, for the provider `manual`."""

from contextlib import suppress
from importlib import import_module
from pathlib import Path

from skill_evals.agents.agent import Task
from skill_evals.cli import manual_text as manual
from skill_evals.cli.console import Console
from skill_evals.domain.errors import HaltError
from skill_evals.domain.suite import Subject

_REPLIES = {"y": True, "yes": True, "n": False, "no": False}


class TerminalPerson:
    """Is asked on standard output, and replies on standard input."""

    def __init__(self, console: Console) -> None:
        self._console = console
        self._switched_off: set[Subject] = set()

    def show(self, task: Task, folder: Path | None) -> None:
        if task.subject and task.subject.is_skill and not task.plain:
            self._switch(task.subject, on=task.subject in task.skills)
        self._console.show(manual.instructions(task, folder))

    def _switch(self, skill: Subject, *, on: bool) -> None:
        """Says how to switch the skill, unless the last chat had it that way already."""
        if on and skill in self._switched_off:
            self._switched_off.remove(skill)
            self._console.show(manual.switching_on(skill))
        elif not on and skill not in self._switched_off:
            self._switched_off.add(skill)
            self._console.show(manual.switching_off(skill))

    def show_follow_up(self, message: str) -> None:
        self._console.show(manual.follow_up(message))

    def answer(self) -> str:
        self._console.show([manual.PASTE_THE_ANSWER])
        lines = []
        # A paste seldom ends with a line break, so the word may land on the answer's last line.
        while not (line := _read_line()).rstrip().endswith(manual.END_OF_ANSWER):
            lines.append(line)
        return "\n".join([*lines, line.rstrip().removesuffix(manual.END_OF_ANSWER)])

    def saw_load(self, skill: Subject) -> bool:
        reply = ""
        while reply not in _REPLIES:
            self._console.show([manual.load_question(skill)])
            reply = _read_line().strip().lower()
        return _REPLIES[reply]


def _read_line() -> str:
    # Without readline, a terminal cuts a pasted paragraph at 1,024 or 4,096 bytes. Windows has neither.
    with suppress(ImportError):
        import_module("readline")
    try:
        return input().removesuffix("\r")
    except EOFError:
        raise HaltError(manual.LEFT) from None
    except UnicodeDecodeError:
        raise HaltError(manual.NOT_TEXT) from None
