"""Finds the skill, custom agent or instruction file that a suite tests, and the evals that it already has."""

from collections.abc import Collection

from skill_evals.domain.errors import InputError, Problems, bad_input
from skill_evals.domain.suite import CaseFile, PassedOver, Subject
from skill_evals.domain.text import closest, quoted, slug
from skill_evals.files.tree import FileTree, join
from skill_evals.fixtures.file import FixtureFile
from skill_evals.importers.format import Document
from skill_evals.suites.discovery.binding import Binder, Binding
from skill_evals.suites.discovery.eval_files import EvalFiles
from skill_evals.suites.discovery.named_files import find_imported, is_read_by_name
from skill_evals.suites.instructions import instruction_path, instruction_paths, read_instructions, suite_name_of
from skill_evals.suites.skill_names import SkillNames, SuiteNames
from skill_evals.suites.skills import DISABLED_PREFIX, FoundSkills


class Subjects:
    """The skills and custom agents of a repository, by every name that a suite may call them."""

    def __init__(self, tree: FileTree, found: FoundSkills, agents: list[Subject]) -> None:
        self.tree = tree
        self._usual = SkillNames(found, outliers=False)
        self._outliers = SkillNames(found, outliers=True)
        self.names = self._outliers.names | self._usual.names
        self._agents = {agent.name: agent for agent in agents}
        self._suite_names = SuiteNames(found)
        self._suite_folders: set[str] = set()
        self._found = found
        self._withheld: Collection[str] = ()
        self._claimed: set[Subject] = set()
        self._bound: dict[Subject, list[Binding]] = {}
        # What the search for evals has parsed, by file.
        self.opened: dict[str, Document] = {}
        # Files of evals that no suite reads.
        self.passed_over: list[PassedOver] = []
        self.without_suite: list[CaseFile] = []

    def bind(self, evals: EvalFiles) -> None:
        """Give each file that was found by its content to its skill, unless its name and place give it to a suite."""
        by_folder = {
            self.tree.resolve(each.folder): skill
            for skill in self._found.all_skills
            for each in self._found.with_copies(skill)
        }
        self._withheld = evals.withheld
        self.opened = {source.file: source.document for source in evals.found}
        binder = Binder(by_folder)
        for source in evals.found:
            if not is_read_by_name(source.file, by_folder):
                binder.bind(source)
        for file, error in evals.broken.items():
            if not is_read_by_name(file, by_folder):
                binder.bind_unreadable(Document(self.tree, file, Problems()), error)
        self._bound = binder.bound
        self.passed_over += [each for each in evals.passed_over if not is_read_by_name(each.file, by_folder)]
        self.passed_over += binder.passed_over

    def is_outlier(self, skill: Subject) -> bool:
        """Whether it lies outside the usual folders, where only a search finds it."""
        return skill in self._found.outliers

    def has_bound(self, skill: Subject) -> bool:
        return skill in self._bound

    def claim_bound(self, skill: Subject) -> list[Binding]:
        """The files that were bound to a skill. They go to its first suite."""
        return self._bound.pop(skill, [])

    def claim_imported(self, skill: Subject, *folders: str) -> list[str]:
        """The files of cases in `folders`. A skill's first suite also gets those beside the skill and its copies."""
        if skill.is_skill and skill not in self._claimed:
            self._claimed.add(skill)
            for each in self._found.with_copies(skill):
                folders += (join(each.folder, "evals"), each.folder)
        return find_imported(self.tree, *folders)

    def find(self, folder_name: str, parsed: FixtureFile, file: str) -> Subject:
        """The subject of the suite in `file`. Raises InputError if there is none, or more than one."""
        self._suite_folders.add(folder_name)
        if parsed.instructions:
            return self._instructions(parsed, file)
        name = parsed.agent or parsed.skill or folder_name
        if not parsed.agent and (skill := self._usual.find(name, file)):
            return skill
        if not parsed.skill and name in self._agents:
            return self._agents[name]
        # Last, so that a skill which turns up elsewhere never takes over a suite.
        if not parsed.agent and (skill := self._outliers.find(name, file)):
            return skill
        raise self._missing(name, parsed, file)

    def _instructions(self, parsed: FixtureFile, file: str) -> Subject:
        line = parsed.instructions_line
        if parsed.skill or parsed.agent:
            other = "skill" if parsed.skill else "agent"
            raise bad_input(file, line, f"the suite has both `instructions` and `{other}`", "keep one of them")
        return read_instructions(self.tree, instruction_path(parsed.instructions), self._withheld, file, line)

    def suite_name(self, skill: Subject) -> str:
        """The name for a skill's suite that has no folder in `evals/`."""
        return self._suite_names.of(skill, self._suite_folders)

    def _missing(self, name: str, parsed: FixtureFile, file: str) -> InputError:
        if any(folder.rpartition("/")[2] == name for folder in self._found.unreadable):
            return InputError()  # The skill is there, and what is wrong with it is listed already.
        fix = f"create .agents/skills/{name}/SKILL.md, set `skills_dirs` in evals/config.yml, or delete the suite"
        if parsed.agent:
            fix = f"create .github/agents/{name}.agent.md"
        if near := closest(name, [*self.names, *self._agents]):
            fix = f"did you mean `{near}`? Rename the suite's folder, or add `skill: {near}`"
        for each in self._found.passed_over:
            if f"/{each.file}".endswith(f"/{name}/SKILL.md"):
                fix = f"{each.file} is passed over, as {each.reason}. Change that, or list its folder in `skills_dirs`"
        for folder in self._found.disabled:
            if folder.rpartition("/")[2] == DISABLED_PREFIX + name:
                fix = f"rename {folder} back to {name}. No renaming is needed: both modes are run for you"
        for path in instruction_paths(self.tree):
            if slug(name) in (slug(path), suite_name_of(path)):
                fix = f"to test that instruction file, write `instructions: {path}` at the top"
        noun = "custom agent" if parsed.agent else "skill"
        return bad_input(file, 1, f"the {noun} {quoted(name)} that this suite tests is missing", fix)
