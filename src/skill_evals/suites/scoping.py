"""The files that a subject holds for, by its `paths`, its `applyTo` or its folder, and whether a fixture has one."""

import re
from fnmatch import fnmatchcase

from skill_evals.domain.instruction_files import InstructionKind, governed_folder, instruction_kind
from skill_evals.domain.suite import Fixture, Subject

_COMMA_OUTSIDE_BRACES = re.compile(r",(?![^{]*\})")


def is_in_scope(subject: Subject, fixture: Fixture) -> bool:
    """Errs towards yes, so that a fixture is run wherever it might reach its subject."""
    if fixture.setup:
        return True
    paths = [*fixture.files, *fixture.staged]
    if subject.kind != "instructions":
        globs = _paths_of(subject)
        return not globs or _has_match(paths, globs)
    if folder := governed_folder(subject.file):
        return any(path.startswith(f"{folder}/") for path in paths)
    return holds_everywhere(subject) or _has_match(paths, applies_to(subject))


def _paths_of(skill: Subject) -> list[str]:
    patterns = skill.front_matter.get("paths")
    if isinstance(patterns, str):
        patterns = _COMMA_OUTSIDE_BRACES.split(patterns)
    return [str(pattern).strip() for pattern in patterns] if isinstance(patterns, list) else []


def _has_match(paths: list[str], globs: list[str]) -> bool:
    loose = [re.sub(r"\*\*/|\{[^}]*\}", "*", glob) for glob in globs]
    return any(fnmatchcase(path, f"*{glob}*") for path in paths for glob in loose)


def applies_to(subject: Subject) -> list[str]:
    """The globs of a path-specific file's `applyTo`."""
    globs = subject.front_matter.get("applyTo")
    if instruction_kind(subject.file) is not InstructionKind.COPILOT_BY_PATH or not globs:
        return []
    if not isinstance(globs, list):
        globs = _COMMA_OUTSIDE_BRACES.split(str(globs))
    return [str(glob).strip() for glob in globs]


def holds_everywhere(subject: Subject) -> bool:
    """Whether agents read the file from the start, whichever files they work on."""
    globs = applies_to(subject)
    return not governed_folder(subject.file) and (not globs or "**" in globs)
