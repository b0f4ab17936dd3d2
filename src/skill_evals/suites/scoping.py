"""Whether a fixture has a file of those that a subject holds for: its `paths`, its `applyTo` or its folder."""

import re
from fnmatch import fnmatchcase

from skill_evals.domain.instruction_files import governed_folder
from skill_evals.domain.suite import Fixture, Subject
from skill_evals.suites.instructions import applies_to, holds_everywhere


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
        patterns = re.split(r",(?![^{]*\})", patterns)
    return [str(pattern).strip() for pattern in patterns] if isinstance(patterns, list) else []


def _has_match(paths: list[str], globs: list[str]) -> bool:
    loose = [re.sub(r"\*\*/|\{[^}]*\}", "*", glob) for glob in globs]
    return any(fnmatchcase(path, f"*{glob}*") for path in paths for glob in loose)
