"""Refuses a sparse checkout that hides a part of what is gated."""

import os
from fnmatch import fnmatchcase

from skill_evals.domain.errors import bad_input
from skill_evals.files.git import Git
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE


def refuse_sparse_checkout(git: Git, base: Repository) -> None:
    """Raise InputError if a skill or suite is committed but not checked out. It would pass for a removed one."""
    for row in git.ask("ls-files", "-t", "-z").split("\0"):
        status, _, path = row.partition(" ")
        if status == "S" and _is_gated(path, base) and not os.path.lexists(git.folder / path):
            fix = "add its folder with `git sparse-checkout add`, or run `git sparse-checkout disable`"
            raise bad_input(path, 0, "the sparse checkout leaves out this file, which the gate needs", fix)


def _is_gated(path: str, base: Repository) -> bool:
    if path.startswith("evals/") or any(path == agent.file for agent in base.agents):
        return True
    if any(suite.skill.is_instructions and suite.skill.holds(path) for suite in base.suites):
        return True
    for skill in base.all_skills:
        if path.startswith(f"{skill.folder}/") or (not skill.folder and path in skill.files):
            return True
        if any(path == linked.source for linked in skill.links.files.values()):
            return True
    return any(fnmatchcase(path, f"{folder}/*/{SKILL_FILE}") for folder in base.settings().skills_dirs)
