"""Tells the files that lie in the usual places from those that only a search finds.

A fault in a usual place is an error, while what only a search finds never fails a run by merely being there.
These lists must never grow, since that would fail repositories that work.
"""

import re

from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE

_SKILLS = r"(?:\.agents/|\.github/|\.claude/|plugins/[^/]+/)?skills(?:/[^./][^/]*){0,4}"
_CASES = r"(?:evals\.json|eval_queries\.json|trigger[_-]eval\.json|triggers\.(?:json|ya?ml))"
_OWN_FILES = re.compile(rf"evals/[^/]+(?:/(?:fixture[^/]*\.ya?ml|{_CASES}|results/.*))?|\.github/agents(?:/[^/]+)?")
_BESIDE_A_SKILL = re.compile(rf"(?:(.*?)/)??(?:SKILL\.md|(?:evals/)?{_CASES})")


def is_in_usual_place(repository: Repository, path: str) -> bool:
    """Whether a skill's or a suite's file would be read with no search."""
    if _OWN_FILES.fullmatch(path):
        return True
    match = _BESIDE_A_SKILL.fullmatch(path)
    if not match:
        return False
    folder = match[1] or ""
    if not folder:
        return SKILL_FILE in repository.tree.names("")
    is_chosen = "skills_dirs" in repository.given or "skills_dirs" in repository.config.values
    is_a_skill = SKILL_FILE in repository.tree.names(folder)
    return is_a_skill and (is_chosen or bool(re.fullmatch(_SKILLS, folder)))
