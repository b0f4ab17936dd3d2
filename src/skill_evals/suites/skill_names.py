"""The names by which a suite calls a skill, and the name that a skill gives its suite."""

from collections.abc import Collection

from skill_evals.domain.errors import bad_input
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import normalize, quoted, slug
from skill_evals.suites.skills import FoundSkills


class SkillNames:
    """Some of a repository's skills, by name, by the name of their folder and by path."""

    def __init__(self, found: FoundSkills, *, outliers: bool) -> None:
        skills = [skill for skill in found.all_skills if (skill in found.outliers) == outliers]
        by_name: dict[str, Subject] = {}
        self._namesakes: dict[str, Subject] = {}
        self._by_path: dict[str, Subject] = {}
        for skill in skills:
            if by_name.setdefault(skill.name, skill) is not skill:
                self._namesakes[skill.name] = skill
            for copy in found.with_copies(skill):
                self._by_path[copy.folder] = skill
                self._by_path[slug(copy.folder)] = skill
        by_folder = {normalize(skill.folder.rpartition("/")[2]): skill for skill in by_name.values()}
        self.names = by_folder | by_name

    def find(self, name: str, file: str) -> Subject | None:
        """The skill that the suite in `file` calls by this name. Raises InputError if there is more than one."""
        if name not in self.names:
            return self._by_path.get(name.removeprefix("./").strip("/"))
        skill = self.names[name]
        if other := self._namesakes.get(skill.name):
            # To pick one would move the suite, baseline and all, when a folder is added or a copy is edited.
            message = f"{skill.folder} and {other.folder} hold different skills named {quoted(skill.name)}"
            fix = f"make them the same, or say which one this suite tests, such as `skill: {path_of(skill)}`"
            raise bad_input(file, 1, message, fix)
        return skill


def path_of(skill: Subject) -> str:
    """A skill's folder, written so that it cannot be taken for a name."""
    return f"./{skill.folder}" if skill.folder and "/" not in skill.folder else skill.folder


class SuiteNames:
    """Names the suites that have no folder in `evals/`. A skill outside the usual folders gives way to all others."""

    def __init__(self, found: FoundSkills) -> None:
        self._outliers = found.outliers
        self._preferred = {skill: skill.name for skill in found.catalog}
        self._preferred |= {skill: slug(skill.folder) for skill in found.namesakes}
        self._owners = {name: skill for skill, name in reversed(self._preferred.items()) if skill not in found.outliers}
        self._owners = {skill.name: skill for skill in found.catalog} | self._owners

    def of(self, skill: Subject, taken: Collection[str]) -> str:
        """`taken` holds the names of the suites that test something else."""
        name = self._preferred[skill]
        if skill not in self._outliers:
            return name
        while name in taken or self._owners.setdefault(name, skill) is not skill:
            name += "-skill"
        return name
