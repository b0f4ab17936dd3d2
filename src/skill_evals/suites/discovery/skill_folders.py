"""Walks the folders that are known to hold skills: the usual ones, those of `skills_dirs` and those of a plugin."""

import re
from collections.abc import Iterator
from fnmatch import fnmatchcase

from skill_evals.domain.errors import Problems
from skill_evals.domain.suite import PassedOver
from skill_evals.files.tree import FileTree, join
from skill_evals.suites.skill_file import SKILL_FILE

_GROUP_DEPTH = 4
_IGNORED = "git ignores it"
_WORKSPACE = re.compile(r"(?P<skill>.+)-workspace/(?P<inside>.+)")
_LEFT_BY_A_RUN = re.compile(r"snapshot|(^|/)(iteration-\d+|outputs|old[-_]skill)(/|$)")


def why_left_by_a_run(tree: FileTree, folder: str) -> str:
    """Why a skill's folder is only a copy that skill-creator left, or "" if it is none.

    The name `NAME-workspace` alone proves nothing, since a group of skills may be called `google-workspace`.
    """
    found = _WORKSPACE.fullmatch(folder)
    if found and (_LEFT_BY_A_RUN.search(found["inside"]) or tree.kind(join(found["skill"], SKILL_FILE))):
        return f"it is a snapshot in {found['skill']}-workspace, among the results of a run"
    return ""


class FolderWalk:
    """Finds skills below folders, in groups and through links. What git ignores is noted in `passed_over`."""

    def __init__(self, tree: FileTree, problems: Problems) -> None:
        self._tree = tree
        self._problems = problems
        self.passed_over: list[PassedOver] = []

    def matching(self, pattern: str, *, even_if_ignored: bool) -> Iterator[str]:
        """The skills' folders below a glob. `even_if_ignored` is for a folder that the user named."""
        parts = [part for part in pattern.split("/") if part not in ("", ".")]
        if not parts:
            if SKILL_FILE in self._tree.names("") and self._keeps("") and self._tree.kind(SKILL_FILE) == "file":
                yield ""
            return
        tops = [""]
        for part in parts:
            names = ((top, name) for top in tops for name in self._tree.names(top))
            tops = [join(top, name) for top, name in names if fnmatchcase(name, part)]
            if not even_if_ignored:
                tops = [top for top in tops if self._enters(top)]
        yield from self.below(tops)

    def below(self, tops: list[str]) -> Iterator[str]:
        """The skills' folders among and below these. No skill is looked for inside another."""
        pending = [(top, 0) for top in reversed(tops)]
        seen = set()
        while pending:
            folder, depth = pending.pop()
            with self._problems.collect():
                if self._tree.resolve(folder) in seen:
                    continue
                seen.add(self._tree.resolve(folder))
                names = self._tree.names(folder)
                if SKILL_FILE in names:
                    if self._keeps(folder):
                        yield folder
                elif misspelt := [name for name in names if name.lower() == SKILL_FILE.lower()]:
                    file = join(folder, misspelt[0])
                    self._problems.warn(file, 1, "agents do not see this skill", f"name it {SKILL_FILE}")
                elif depth < _GROUP_DEPTH:
                    inner = [join(folder, name) for name in names if name[0] != "." and name != "node_modules"]
                    pending += [(path, depth + 1) for path in reversed(inner) if self._enters(path)]

    def _keeps(self, folder: str) -> bool:
        file = join(folder, SKILL_FILE)
        if self._tree.is_ignored(file):
            self.passed_over.append(PassedOver(file, _IGNORED))
            return False
        if reason := why_left_by_a_run(self._tree, folder):
            self.passed_over.append(PassedOver(file, reason))
            return False
        return True

    def _enters(self, folder: str) -> bool:
        if not self._tree.is_ignored(folder):
            return True
        # Only to name the skills in it. Nothing that is wrong there is the repository's problem.
        unheard = Problems()
        hidden = FolderWalk(self._tree, unheard)
        self.passed_over += [PassedOver(join(each, SKILL_FILE), _IGNORED) for each in hidden.below([folder])]
        self.passed_over += [PassedOver(each.file, _IGNORED) for each in hidden.passed_over]
        if any(problem.severity == "error" for problem in unheard):
            self.passed_over.append(PassedOver(folder, _IGNORED))
        return False
