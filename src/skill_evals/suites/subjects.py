"""Finds the skill or custom agent that a suite tests, and the evals that it already has."""

from skill_evals.core.errors import InputError, bad_input
from skill_evals.core.suite import Skill
from skill_evals.core.text import closest, normalize, quoted, slug
from skill_evals.files.tree import FileTree, join
from skill_evals.suites.fixtures import FixtureFile
from skill_evals.suites.imported import find_imported
from skill_evals.suites.skills import DISABLED_PREFIX, FoundSkills


class Subjects:
    """The skills and custom agents of a repository, by every name that a suite may call them."""

    def __init__(self, tree: FileTree, found: FoundSkills, agents: list[Skill]) -> None:
        self.tree = tree
        by_folder = {normalize(skill.folder.rpartition("/")[2]): skill for skill in found.catalog}
        self.names = by_folder | {skill.name: skill for skill in found.catalog}
        self._by_path: dict[str, Skill] = {}
        for skill in (*found.catalog, *found.namesakes):
            for copy in (skill, *found.copies.get(skill, ())):
                self._by_path[copy.folder] = skill
                self._by_path[slug(copy.folder)] = skill
        self._agents = {agent.name: agent for agent in agents}
        self._namesakes = {skill.name: skill for skill in found.namesakes}
        self._found = found
        self._claimed: set[Skill] = set()

    def claim_imported(self, skill: Skill, *folders: str) -> list[str]:
        """The files of cases in `folders`. A skill's first suite also gets those beside the skill and its copies."""
        if not skill.is_agent and skill not in self._claimed:
            self._claimed.add(skill)
            for each in (skill, *self._found.copies.get(skill, ())):
                folders += (join(each.folder, "evals"), each.folder)
        return find_imported(self.tree, *folders)

    def find(self, folder_name: str, parsed: FixtureFile, file: str) -> Skill:
        """The subject of the suite in `file`. Raises InputError if there is none, or more than one."""
        name = parsed.agent or parsed.skill or folder_name
        if not parsed.agent and (skill := self._skill(name, file)):
            return skill
        if not parsed.skill and name in self._agents:
            return self._agents[name]
        raise self._missing(name, parsed, file)

    def _skill(self, name: str, file: str) -> Skill | None:
        if name not in self.names:
            return self._by_path.get(name.strip("/"))
        skill = self.names[name]
        if other := self._namesakes.get(skill.name):
            # To pick one would move the suite, baseline and all, when a folder is added or a copy is edited.
            message = f"{skill.folder} and {other.folder} hold different skills named {quoted(skill.name)}"
            fix = f"make them the same, or say which one this suite tests, such as `skill: {skill.folder}`"
            raise bad_input(file, 1, message, fix)
        return skill

    def _missing(self, name: str, parsed: FixtureFile, file: str) -> InputError:
        if any(folder.rpartition("/")[2] == name for folder in self._found.unreadable):
            return InputError()  # The skill is there, and what is wrong with it is listed already.
        fix = f"create .agents/skills/{name}/SKILL.md, set `skills_dirs` in evals/config.yml, or delete the suite"
        if parsed.agent:
            fix = f"create .github/agents/{name}.agent.md"
        if near := closest(name, [*self.names, *self._agents]):
            fix = f"did you mean `{near}`? Rename the suite's folder, or add `skill: {near}`"
        for folder in self._found.disabled:
            if folder.rpartition("/")[2] == DISABLED_PREFIX + name:
                fix = f"rename {folder} back to {name}. No renaming is needed: both modes are run for you"
        noun = "custom agent" if parsed.agent else "skill"
        return bad_input(file, 1, f"the {noun} {quoted(name)} that this suite tests is missing", fix)
