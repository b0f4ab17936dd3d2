"""Gathers the skills of a repository, and gives each the catalog that it is tested in."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

from skill_evals.domain.errors import InputError, Problem, Problems
from skill_evals.domain.suite import PassedOver, Subject
from skill_evals.domain.text import quoted
from skill_evals.files.tree import FileTree, join
from skill_evals.settings.values import DEFAULT_SKILLS_DIRS
from skill_evals.suites.discovery.skill_folders import FolderWalk
from skill_evals.suites.discovery.skill_search import Home, SkillSearch, listed_skill_folders, search_skills
from skill_evals.suites.skill_file import SKILL_FILE, read_skill

DISABLED_PREFIX = "_disabled-"


@dataclass(frozen=True)
class Copy(PassedOver):
    """A skill in `folder` that is the same as the `original`, which is read in its place."""

    folder: str
    original: Subject


@dataclass(frozen=True)
class FoundSkills:
    """The skills of a repository.

    `catalog` holds the first skill of each name. A later one is a namesake, or only a copy if it is the same.
    Skills in the usual folders come first, so that one found elsewhere never takes a name from them.
    """

    catalog: tuple[Subject, ...]
    namesakes: tuple[Subject, ...]
    copies: Mapping[Subject, list[Subject]]
    disabled: tuple[str, ...]
    # Folders whose skill cannot be read, which the problems explain.
    unreadable: tuple[str, ...]
    passed_over: tuple[PassedOver, ...]
    # Each skill outside the usual folders, with the catalog of its plugin or folder.
    outliers: Mapping[Subject, tuple[Subject, ...]]
    # The errors of each folder outside the usual ones whose skill cannot be read.
    broken_outliers: Mapping[str, tuple[Problem, ...]]

    @property
    def all_skills(self) -> tuple[Subject, ...]:
        return self.catalog + self.namesakes

    def with_copies(self, skill: Subject) -> list[Subject]:
        return [skill, *self.copies.get(skill, ())]


def enabled_folder(folder: str) -> str:
    """Where a disabled skill lay before it was renamed."""
    return "/".join(part.removeprefix(DISABLED_PREFIX) for part in folder.split("/"))


def find_skills(
    tree: FileTree, skills_dirs: Sequence[str], problems: Problems, evals: Collection[str] = ()
) -> FoundSkills:
    """The skills under the folders, which may be globs. One that cannot be read is reported in `problems`."""
    skills = _Collection(tree, problems, evals)
    skills.add_folders(skills_dirs, even_if_ignored=True)
    for folder in listed_skill_folders(tree):
        if folder not in skills.folders:
            skills.pass_over(folder, "`skills_dirs` does not lead to it as a skill")
    return skills.found()


def find_every_skill(tree: FileTree, problems: Problems, evals: Collection[str] = ()) -> FoundSkills:
    """The skills in the usual folders, which share one catalog, and those that lie anywhere else."""
    skills = _Collection(tree, problems, evals)
    skills.add_folders(DEFAULT_SKILLS_DIRS, even_if_ignored=False)
    skills.add_outliers(search_skills(tree, skills.folders, problems))
    return skills.found()


class _Collection:
    """The skills that have been read so far, with copies and namesakes told apart."""

    def __init__(self, tree: FileTree, problems: Problems, evals: Collection[str]) -> None:
        self._tree = tree
        # Files and folders that hold expected answers, and so are part of no skill.
        self._evals = evals
        self._problems = problems
        # The real path of each skill in the named folders, and the path by which it was reached.
        self.folders: dict[str, str] = {}
        self._by_real_path: dict[str, Subject] = {}
        self._by_name: dict[str, list[Subject]] = {}
        self._copies: dict[Subject, list[Subject]] = {}
        self._outliers: dict[Subject, tuple[Subject, ...]] = {}
        self._broken_outliers: dict[str, tuple[Problem, ...]] = {}
        self._disabled: list[str] = []
        self._unreadable: list[str] = []
        self._passed_over: list[PassedOver] = []

    def add_folders(self, patterns: Sequence[str], *, even_if_ignored: bool) -> None:
        walk = FolderWalk(self._tree, self._problems)
        for pattern in patterns:
            with self._problems.collect():
                for folder in walk.matching(pattern, even_if_ignored=even_if_ignored):
                    self.folders.setdefault(self._tree.resolve(folder), folder)
        self._passed_over += walk.passed_over
        real_paths = set(self.folders)
        for real, folder in self.folders.items():
            try:
                self._add(real, folder, real_paths)
            except InputError as error:
                self._problems.extend(error.problems)
                self._unreadable.append(folder)
        for first, *others in self._by_name.values():
            for skill in others:
                self._warn_of_namesake(first, skill)

    def add_outliers(self, search: SkillSearch) -> None:
        self._passed_over += search.passed_over
        usual = set(self._by_real_path.values())
        real_paths = {*self.folders, *search.folders}
        for folder in search.folders:
            try:
                self._add(folder, folder, real_paths)
            except InputError as error:
                # Nobody asked for this skill to be read, so it must not fail a repository that works.
                self._problems.extend_as_warnings(error.problems)
                self._broken_outliers[folder] = error.problems
                self.pass_over(folder, f"it cannot be read ({error.problems[0].message})")
        members: dict[Home, list[Subject]] = {}
        for real, skill in self._by_real_path.items():
            for home in search.homes.get(real, ()):
                members.setdefault(home, []).append(skill)
        catalogs = {home: _first_of_each_name(skills) for home, skills in members.items()}
        for real, skill in self._by_real_path.items():
            if skill in usual or skill in self._outliers:
                continue
            catalog = catalogs[search.homes[real][0]]
            self._outliers[skill] = catalog.skills
            if catalog.by_name[skill.name] is not skill:
                self._warn_of_namesake(catalog.by_name[skill.name], skill)

    def _add(self, real: str, folder: str, real_paths: set[str]) -> None:
        if any(part.startswith(DISABLED_PREFIX) for part in folder.split("/")):
            self._disabled.append(folder)
            return
        warnings = Problems()
        skill = read_skill(self._tree, folder, real_paths, warnings, self._evals)
        named = self._by_name.get(skill.name, [])
        original = next((each for each in named if each.digest == skill.digest), None)
        self._by_real_path[real] = original or skill
        if original:
            self._copies.setdefault(original, []).append(skill)
            reason = f"it is a copy of {original.file}, which is read"
            self._passed_over.append(Copy(skill.file, reason, folder, original))
        else:
            self._by_name[skill.name] = [*named, skill]
            self._problems.extend(warnings)

    def _warn_of_namesake(self, first: Subject, skill: Subject) -> None:
        message = f"{first.file} is also named {quoted(skill.name)}, and an agent that sees both loads only one"
        self._problems.warn(skill.file, 1, message, "rename one, or make one a link to the other")

    def pass_over(self, folder: str, reason: str) -> None:
        self._passed_over.append(PassedOver(join(folder, SKILL_FILE), reason))

    def found(self) -> FoundSkills:
        groups = [named for _, named in sorted(self._by_name.items())]
        return FoundSkills(
            catalog=tuple(named[0] for named in groups),
            namesakes=tuple(skill for named in groups for skill in named[1:]),
            copies=self._copies,
            disabled=tuple(self._disabled),
            unreadable=tuple(self._unreadable),
            passed_over=tuple(sorted(set(self._passed_over), key=lambda each: (each.file, each.reason))),
            outliers=self._outliers,
            broken_outliers=self._broken_outliers,
        )


@dataclass(frozen=True)
class _NamedSkills:
    skills: tuple[Subject, ...]
    by_name: Mapping[str, Subject]


def _first_of_each_name(skills: Iterable[Subject]) -> _NamedSkills:
    by_name: dict[str, Subject] = {}
    for skill in skills:
        by_name.setdefault(skill.name, skill)
    return _NamedSkills(tuple(by_name[name] for name in sorted(by_name)), by_name)
