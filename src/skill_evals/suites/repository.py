"""Everything that one version of a repository defines: config, skills and suites."""

from dataclasses import dataclass

from skill_evals.core.checks import AssertionTypes
from skill_evals.core.errors import Problem, Problems, bad_input
from skill_evals.core.settings import Settings
from skill_evals.core.suite import Skill, Suite
from skill_evals.core.text import closest, normalize, quoted, suggest
from skill_evals.core.tree import FileTree, join
from skill_evals.suites.fixtures import FIXTURE_FILES, FixtureFile, read_fixture_file
from skill_evals.suites.imported import find_imported, read_imported
from skill_evals.suites.settings import Config, Values, read_config
from skill_evals.suites.skills import DISABLED_PREFIX, find_agents, find_skills


@dataclass(frozen=True, eq=False)
class Repository:
    tree: FileTree
    config: Config
    given: Values
    skills: tuple[Skill, ...]
    agents: tuple[Skill, ...]
    disabled: tuple[str, ...]
    suites: tuple[Suite, ...]
    problems: tuple[Problem, ...]

    def settings(self, suite: Suite | None = None) -> Settings:
        return self.config.resolve(self.given, suite.settings if suite else None)

    @property
    def untested(self) -> list[Skill]:
        tested = {suite.skill for suite in self.suites}
        return [skill for skill in self.skills if skill not in tested]

    def select(self, names: tuple[str, ...]) -> list[Suite]:
        """The suites that the names mean: each a suite, a skill or the path of either."""
        chosen: set[Suite] = set()
        for written in names:
            name = normalize(written).removeprefix("./").rstrip("/")
            found = [
                suite
                for suite in self.suites
                if name in (suite.name, suite.folder, suite.skill.name, suite.skill.folder, suite.skill.file)
            ]
            if not found:
                fix = suggest(name, [suite.name for suite in self.suites])
                if any(skill.name == name for skill in self.skills):
                    fix = f"run `skill-evals init {name}`"
                raise bad_input("command line", 0, f"no suite tests {quoted(name)}", fix)
            chosen.update(found)
        return [suite for suite in self.suites if suite in chosen or not names]


class RepositoryLoader:
    """Loads head and base. A fixtures file that is the same in both is parsed once."""

    def __init__(self, types: AssertionTypes, given: Values) -> None:
        self._types = types
        self._given = given
        self._parsed: dict[tuple[str, bytes], tuple[FixtureFile, Problems]] = {}

    def load(self, tree: FileTree) -> Repository:
        """Never raises for bad input: what could be read is returned, beside the problems."""
        problems = Problems()
        config = read_config(tree, problems)
        skills, disabled = find_skills(tree, config.resolve(self._given).skills_dirs, problems)
        agents: list[Skill] = []
        suites = []
        with problems.collect():
            agents = find_agents(tree, problems)
        subjects = _Subjects(skills, agents, disabled)
        claimed: set[str] = set()
        with problems.collect():
            for name in tree.names("evals"):
                with problems.collect():
                    suites += self._own_suite(tree, name, subjects, claimed, problems)
        for skill in skills:
            if skill.name not in claimed:
                with problems.collect():
                    if files := _imported_files(tree, skill):
                        suites += _build(tree, skill.name, skill, FixtureFile(), "", files, problems)
        suites.sort(key=lambda suite: suite.name)
        found = (tuple(skills), tuple(agents), tuple(disabled), tuple(suites), tuple(problems))
        return Repository(tree, config, self._given, *found)

    def _own_suite(
        self, tree: FileTree, name: str, subjects: "_Subjects", claimed: set[str], problems: Problems
    ) -> list[Suite]:
        folder = join("evals", name)
        entries = tree.names(folder)
        own = [join(folder, entry) for entry in FIXTURE_FILES if entry in entries]
        imported = find_imported(tree, folder)
        if len(own) > 1:
            raise bad_input(own[1], 1, f"{own[0]} exists too", "keep one of them")
        if not own and not imported:
            for entry in entries:
                if entry.lower().endswith((".yml", ".yaml")) and closest(entry.lower(), FIXTURE_FILES):
                    raise bad_input(join(folder, entry), 1, "this file is not read", "name it fixtures.yml")
            return []
        parsed = self._parse(tree, own[0], problems) if own else FixtureFile()
        skill = subjects.find(normalize(name), parsed, (own or imported)[0])
        if not skill.is_agent and skill.name not in claimed:
            claimed.add(skill.name)
            imported = _imported_files(tree, skill, folder)
        return _build(tree, name, skill, parsed, own[0] if own else "", imported, problems)

    def _parse(self, tree: FileTree, file: str, problems: Problems) -> FixtureFile:
        key = (file, tree.read(file))
        if key not in self._parsed or self._parsed[key][0].reads_other_files:
            found = Problems()
            self._parsed[key] = (read_fixture_file(tree, file, self._types, found), found)
        parsed, found = self._parsed[key]
        problems.extend(found)
        return parsed


def _imported_files(tree: FileTree, skill: Skill, *more: str) -> list[str]:
    return find_imported(tree, *more, join(skill.folder, "evals"), skill.folder)


def _build(
    tree: FileTree, name: str, skill: Skill, own: FixtureFile, file: str, files: list[str], problems: Problems
) -> list[Suite]:
    imported = read_imported(tree, files, skill, {fixture.name for fixture in own.fixtures}, problems)
    fixtures = own.fixtures + imported.fixtures
    if not (file or fixtures or imported.unrunnable):
        # Repositories ship `[]` as a placeholder. The skill is then named as untested, like any without a suite.
        problems.warn(files[0], 1, "the file gives no case", "add cases, or delete the file")
        return []
    if not fixtures and not (file and own.filled):
        fix = "add one under `fixtures:` with a name, a prompt and assertions"
        problems.error(file or files[0], 1, "the suite has no fixture that can be run", fix)
    for fixture in fixtures if skill.is_agent else ():
        for assertion in fixture.assertions:
            if assertion.type == "triggered":
                message = "`triggered` means nothing for a custom agent, which is chosen and never fires"
                problems.error(fixture.file, assertion.line, message, "remove the assertion")
    return [Suite(name, skill, fixtures, file or files[0], own.settings, imported.unrunnable)]


class _Subjects:
    """Finds the skill or custom agent that a suite tests."""

    def __init__(self, skills: list[Skill], agents: list[Skill], disabled: list[str]) -> None:
        by_folder = {normalize(skill.folder.rpartition("/")[2]): skill for skill in skills}
        self._skills = by_folder | {skill.name: skill for skill in skills}
        self._agents = {agent.name: agent for agent in agents}
        self._disabled = disabled

    def find(self, folder_name: str, parsed: FixtureFile, file: str) -> Skill:
        name = parsed.agent or parsed.skill or folder_name
        skill = None if parsed.agent else self._skills.get(name)
        if found := skill or (None if parsed.skill else self._agents.get(name)):
            return found
        fix = f"create .agents/skills/{name}/SKILL.md, set `skills_dirs` in evals/config.yml, or delete the suite"
        if parsed.agent:
            fix = f"create .github/agents/{name}.agent.md"
        if near := closest(name, [*self._skills, *self._agents]):
            fix = f"did you mean `{near}`? Rename the suite's folder, or add `skill: {near}`"
        for folder in self._disabled:
            if folder.rpartition("/")[2] == DISABLED_PREFIX + name:
                fix = f"rename {folder} back to {name}. No renaming is needed: both modes are run for you"
        noun = "custom agent" if parsed.agent else "skill"
        raise bad_input(file, 1, f"the {noun} {quoted(name)} that this suite tests is missing", fix)
