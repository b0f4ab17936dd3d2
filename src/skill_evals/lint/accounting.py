"""What became of every SKILL.md, instruction file and case in a repository."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from skill_evals.domain.errors import InputError
from skill_evals.domain.suite import CaseFile, PassedOver, Suite
from skill_evals.files.tree import FileTree
from skill_evals.fixtures.file import FIXTURE_FILES
from skill_evals.suites.instructions import instruction_paths
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE

FileStatus = Literal["read", "passed_over", "not_runnable"]
_OWN_FORMAT = "skill-evals"


@dataclass(frozen=True)
class SkillFile:
    """One SKILL.md. `reason` says why it is not read."""

    file: str
    status: FileStatus
    reason: str = ""


@dataclass(frozen=True)
class InstructionFile:
    """One instruction file, with the suites that test it, directly or through a file that imports it."""

    file: str
    suites: tuple[str, ...]


@dataclass(frozen=True)
class Accounts:
    """Every SKILL.md, each file of cases with its suite's name, and the files of evals that are not read."""

    skill_files: tuple[SkillFile, ...]
    case_files: tuple[tuple[str, CaseFile], ...]
    passed_over: tuple[PassedOver, ...]
    instruction_files: tuple[InstructionFile, ...]

    def skills(self, status: FileStatus) -> int:
        return sum(each.status == status for each in self.skill_files)

    @property
    def cases_read(self) -> int:
        return sum(len(file.cases) for _, file in self.case_files)

    @property
    def cases_repeated(self) -> int:
        return sum(file.repeated for _, file in self.case_files)

    @property
    def cases_stray(self) -> int:
        return sum(file.stray for _, file in self.case_files)


def account_for(repository: Repository) -> Accounts:
    case_files = [(suite.name, file) for suite in repository.suites for file in _case_files(suite)]
    case_files += [("", file) for file in repository.without_suite]
    passed_over = [each for each in repository.passed_over if not _is_skill_file(each.file)]
    return Accounts(_skill_files(repository), tuple(case_files), tuple(passed_over), _instruction_files(repository))


def _instruction_files(repository: Repository) -> tuple[InstructionFile, ...]:
    found: dict[str, list[str]] = {path: [] for path in instruction_paths(repository.tree)}
    for suite in repository.suites:
        if suite.skill.kind == "instructions":
            found.setdefault(suite.skill.file, [])
            for path in filter(suite.skill.holds, found):
                found[path].append(suite.name)
    return tuple(InstructionFile(path, tuple(found[path])) for path in sorted(found))


def _name(path: str) -> str:
    return path.rpartition("/")[2]


def _is_skill_file(path: str) -> bool:
    return _name(path).lower() == SKILL_FILE.lower()


def _case_files(suite: Suite) -> Iterator[CaseFile]:
    if _name(suite.file) in FIXTURE_FILES:
        yield CaseFile(suite.file, _OWN_FORMAT, tuple(each.name for each in suite.fixtures if not each.imported))
    yield from suite.case_files


def _skill_files(repository: Repository) -> tuple[SkillFile, ...]:
    """Git's own list is the measure, so a file that the loader never met is still named."""
    found = {each.file: SkillFile(each.file, "passed_over", each.reason) for each in repository.passed_over}
    found |= {skill.file: SkillFile(skill.file, "read") for skill in repository.all_skills}
    originals = {_content(repository.tree, skill.file): skill.file for skill in reversed(repository.all_skills)}
    for file in repository.tree.files():
        if _is_skill_file(file) and file not in found:
            found[file] = _unexplained(repository, file, originals)
    return tuple(found[file] for file in sorted(found) if _is_skill_file(file))


def _unexplained(repository: Repository, file: str, originals: dict[bytes | None, str]) -> SkillFile:
    folder = file.removesuffix(_name(file))
    for problem in repository.problems:
        is_inside = bool(folder) and f"{problem.file}/".startswith(folder)
        if problem.severity == "error" and (problem.file == file or is_inside):
            return SkillFile(file, "not_runnable", problem.message)
    content = _content(repository.tree, file)
    if content is None:
        return SkillFile(file, "passed_over", "git lists it, but it cannot be opened")
    if content in originals:
        return SkillFile(file, "passed_over", f"it is a copy of {originals[content]}")
    if _name(file) != SKILL_FILE:
        return SkillFile(file, "passed_over", f"agents look only for the name {SKILL_FILE}")
    return SkillFile(file, "passed_over", "it lies outside the folders of skills")


def _content(tree: FileTree, file: str) -> bytes | None:
    with suppress(InputError):
        return tree.read(file)
    return None
