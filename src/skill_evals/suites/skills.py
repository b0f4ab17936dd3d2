"""Finds the skills of a repository."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase

from skill_evals.core.errors import InputError, Problems
from skill_evals.core.suite import PassedOver, Skill
from skill_evals.core.text import quoted
from skill_evals.files.tree import FileTree, join
from skill_evals.suites.skill_file import SKILL_FILE, read_skill

DISABLED_PREFIX = "_disabled-"
_GROUP_DEPTH = 4


@dataclass(frozen=True)
class FoundSkills:
    """The skills of a repository.

    `catalog` holds the first skill of each name. A later one is a namesake, or only a copy if it is the same.
    """

    catalog: tuple[Skill, ...]
    namesakes: tuple[Skill, ...]
    copies: Mapping[Skill, list[Skill]]
    disabled: tuple[str, ...]
    # Folders whose skill cannot be read, which the problems explain.
    unreadable: tuple[str, ...]
    passed_over: tuple[PassedOver, ...] = ()


def find_skills(tree: FileTree, skills_dirs: Sequence[str], problems: Problems) -> FoundSkills:
    """The skills under the folders, which may be globs. One that cannot be read is reported in `problems`."""
    folders: dict[str, str] = {}
    for pattern in skills_dirs:
        with problems.collect():
            for folder in _skill_folders(tree, pattern, problems):
                folders.setdefault(tree.resolve(folder), folder)
    by_name: dict[str, list[Skill]] = {}
    copies: dict[Skill, list[Skill]] = {}
    disabled, unreadable = [], []
    for folder in folders.values():
        if any(part.startswith(DISABLED_PREFIX) for part in folder.split("/")):
            disabled.append(folder)
            continue
        try:
            skill = read_skill(tree, folder, set(folders), problems)
            named = by_name.setdefault(skill.name, [])
            same = next((each for each in named if each.digest == skill.digest), None)
        except InputError as error:
            problems.extend(error.problems)
            unreadable.append(folder)
            continue
        if same:
            copies.setdefault(same, []).append(skill)
            continue
        if named:
            message = f"{named[0].file} is also named {quoted(skill.name)}, and an agent that sees both loads only one"
            problems.warn(skill.file, 1, message, "rename one, or make one a link to the other")
        named.append(skill)
    groups = [named for _, named in sorted(by_name.items())]
    namesakes = tuple(skill for named in groups for skill in named[1:])
    return FoundSkills(tuple(named[0] for named in groups), namesakes, copies, tuple(disabled), tuple(unreadable))


def _skill_folders(tree: FileTree, pattern: str, problems: Problems) -> Iterator[str]:
    parts = [part for part in pattern.split("/") if part not in ("", ".")]
    if not parts and tree.kind(SKILL_FILE) == "file":
        yield ""
    tops = [""] if parts else []
    for part in parts:
        tops = [join(top, name) for top in tops for name in tree.names(top) if fnmatchcase(name, part)]
    pending = [(top, 0) for top in reversed(tops)]
    seen = set()
    while pending:
        folder, depth = pending.pop()
        with problems.collect():
            if tree.resolve(folder) in seen:
                continue
            seen.add(tree.resolve(folder))
            names = tree.names(folder)
            in_any_case = [name for name in names if name.lower() == SKILL_FILE.lower()]
            if SKILL_FILE in names:
                yield folder
            elif in_any_case:
                problems.warn(join(folder, in_any_case[0]), 1, "agents do not see this skill", f"name it {SKILL_FILE}")
            elif depth < _GROUP_DEPTH:
                inner = [name for name in names if name[0] != "." and name != "node_modules"]
                pending += [(join(folder, name), depth + 1) for name in reversed(inner)]
