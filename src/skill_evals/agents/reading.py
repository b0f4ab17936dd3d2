"""Tells when an agent has loaded a skill by reading its file, which raises no event of its own."""

from collections.abc import Iterable, Iterator

from skill_evals.core.suite import Skill


def skills_read(skills: Iterable[Skill], arguments: str, output: str, succeeded: bool) -> Iterator[Skill]:
    """Those whose own text came back, even from a command that failed later on, as `cat SKILL.md missing.md` does."""
    for skill in skills if output else ():
        in_call = "SKILL.md" in arguments and (f"/{skill.name}/" in arguments or f"/{skill.name} " in arguments)
        if in_call or f"name: {skill.name}\n" in output:
            opening = next((line.strip() for line in skill.body.splitlines() if line.strip()), "")
            if opening in output if opening else succeeded:
                yield skill
