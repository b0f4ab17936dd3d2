"""Tells when an agent has loaded a skill by reading its file, which raises no event of its own."""

from collections.abc import Iterable, Iterator

from skill_evals.core.suite import Skill

# A shorter line, such as `## Usage`, could come from anywhere.
_TELLING_CHARACTERS = 16


def skills_read(skills: Iterable[Skill], arguments: str, output: str, *, succeeded: bool) -> Iterator[Skill]:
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


def shows_a_skill(skills: Iterable[Skill], arguments: str, output: str) -> bool:
    """Whether a tool returned text of a skill or of its bundled files. What a bundled script prints is neither."""
    call = f"{arguments}\n{output}"
    for skill in skills:
        if any(skills_read([skill], arguments, output, succeeded=True)):
            return True
        if f"skills/{skill.name}" not in call:
            continue
        bundled = [file.read().decode(errors="replace") for place, file in skill.files.items() if place in call]
        lines = {line.strip() for text in (skill.text, *bundled) for line in text.splitlines()}
        if any(len(line) >= _TELLING_CHARACTERS and line in output for line in lines):
            return True
    return False


def _is_named(skill: Skill, arguments: str, output: str) -> bool:
    if f"name: {skill.name}\n" in output:
        return True
    names_its_folder = f"/{skill.name}/" in arguments or f"/{skill.name} " in arguments
    return names_its_folder and "SKILL.md" in arguments


def _opening_line(skill: Skill) -> str:
    for line in skill.body.splitlines():
        if line.strip():
            return line.strip()
    return ""
