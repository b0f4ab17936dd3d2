"""Tells when an agent has loaded a skill by reading its file, which raises no event of its own."""

import posixpath
import re
from collections.abc import Iterable, Iterator

from skill_evals.agents.agent import Task
from skill_evals.domain.suite import Subject
from skill_evals.files.encoding import as_text

# A shorter line, such as `## Usage`, could come from anywhere.
_TELLING_CHARACTERS = 16
# In the JSON of a command line.
_SEVERAL_COMMANDS = re.compile(r"[;&|]|\\n")


def skills_read(skills: Iterable[Subject], arguments: str, output: str, *, succeeded: bool) -> Iterator[Subject]:
    """The skills whose own text a tool returned.

    A command that failed later on counts too, such as `cat SKILL.md missing.md`.
    """
    if not output:
        return
    for skill in skills:
        if not _is_named(skill, arguments, output):
            continue
        opening = _opening_line(skill)
        came_back = opening in output if opening else succeeded
        if came_back:
            yield skill


def kept_result(task: Task, arguments: str, output: str) -> str:
    """A tool's result without the text of any skill, which would tell a judge the mode.

    What the other commands of the same line printed stays, and so does what a bundled script prints.
    """
    texts = [text for skill in task.skills for text in _texts_shown(skill, arguments, output)]
    if not _SEVERAL_COMMANDS.search(arguments):
        return "" if texts else output
    if task.persona and posixpath.basename(task.persona.file) in arguments:
        texts.append(task.persona.text)
    lines = _lines_of(texts)
    # A program may put a number or a path before each line.
    telling = tuple(line for line in lines if len(line) >= _TELLING_CHARACTERS)
    kept = [line for line in output.split("\n") if line.strip() not in lines and not line.rstrip().endswith(telling)]
    return "\n".join(kept)


def _texts_shown(skill: Subject, arguments: str, output: str) -> list[str]:
    """The skill's text and that of the bundled files that the call names, if the tool returned any of it."""
    call = f"{arguments}\n{output}"
    was_read = any(skills_read([skill], arguments, output, succeeded=True))
    if not was_read and f"skills/{skill.name}" not in call:
        return []
    texts = [skill.text, *(as_text(file.read()) for place, file in skill.files.items() if place in call)]
    if was_read or any(len(line) >= _TELLING_CHARACTERS and line in output for line in _lines_of(texts)):
        return texts
    return []


def _lines_of(texts: Iterable[str]) -> set[str]:
    return {line.strip() for text in texts for line in text.splitlines()}


def _is_named(skill: Subject, arguments: str, output: str) -> bool:
    if f"name: {skill.name}\n" in output:
        return True
    names_its_folder = f"/{skill.name}/" in arguments or f"/{skill.name} " in arguments
    return names_its_folder and "SKILL.md" in arguments


def _opening_line(skill: Subject) -> str:
    for line in skill.body.splitlines():
        if line.strip():
            return line.strip()
    return ""
