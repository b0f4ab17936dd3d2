"""Everything that one version of a repository defines: config, skills and suites."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from functools import cached_property

from skill_evals.domain.errors import InputError, Problem, bad_input
from skill_evals.domain.suite import CaseFile, PassedOver, Subject, Suite
from skill_evals.domain.text import normalize, quoted, suggest
from skill_evals.files.tree import FileTree, is_within
from skill_evals.settings.reading import Config, Values
from skill_evals.settings.values import Settings
from skill_evals.suites.instructions import read_instructions
from skill_evals.suites.skill_names import path_of


@dataclass(frozen=True, eq=False)
class Repository:
    """One version of a repository. `given` holds the settings from flags, inputs and variables."""

    tree: FileTree
    config: Config
    given: Values
    skills: tuple[Subject, ...]
    # Other skills with the name of one of those. Each is tested in its place.
    namesakes: tuple[Subject, ...]
    agents: tuple[Subject, ...]
    disabled: tuple[str, ...]
    suites: tuple[Suite, ...]
    problems: tuple[Problem, ...]
    passed_over: tuple[PassedOver, ...]
    # Each skill outside the usual folders, with the catalog of its plugin or folder.
    outliers: Mapping[Subject, tuple[Subject, ...]]
    # The errors of each folder outside the usual ones whose skill cannot be read. `problems` has them as warnings.
    broken_outliers: Mapping[str, tuple[Problem, ...]]
    # Files that give their skill no suite, because none of their cases is about it.
    without_suite: tuple[CaseFile, ...]
    # The real paths of the files and folders of evals, which no agent is given.
    withheld: Collection[str]

    def instructions(self, path: str) -> Subject:
        """The instruction file at a path, whether or not a suite tests it. Raises InputError if there is none."""
        return read_instructions(self.tree, path, self.withheld, "command line", 0)

    def settings(self, suite: Suite | None = None) -> Settings:
        return self.config.resolve(self.given, suite.settings if suite else None)

    @property
    def all_skills(self) -> tuple[Subject, ...]:
        return self.skills + self.namesakes

    @property
    def untested(self) -> list[Subject]:
        tested = {suite.skill for suite in self.suites}
        return [skill for skill in self.all_skills if skill not in tested]

    def suites_of(self, subject: Subject) -> list[Suite]:
        return [suite for suite in self.suites if suite.tests(subject)]

    def label(self, skill: Subject) -> str:
        """The shortest name that tells a skill from its namesakes."""
        return path_of(skill) if skill in self.namesakes else skill.name

    @cached_property
    def shared_catalog(self) -> tuple[Subject, ...]:
        """The skills of the usual folders, or of `skills_dirs`."""
        return tuple(skill for skill in self.skills if skill not in self.outliers)

    @property
    def catalogs(self) -> list[tuple[Subject, ...]]:
        """Each set of skills that an agent is given together."""
        return list(dict.fromkeys([self.shared_catalog, *self.outliers.values()]))

    def skills_around(self, subject: Subject) -> tuple[Subject, ...]:
        """The skills that an agent has when `subject` is tested."""
        catalog = self.outliers.get(subject, self.shared_catalog)
        if subject not in self.namesakes:
            return catalog
        return tuple(subject if skill.name == subject.name else skill for skill in catalog)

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
                raise self._no_suite(name)
            chosen.update(found)
        return [suite for suite in self.suites if suite in chosen or not names]

    def _no_suite(self, name: str) -> InputError:
        message = f"no suite tests {quoted(name)}"
        skill = next((each for each in self.all_skills if name in (each.name, each.folder, each.file)), None)
        if skill is None:
            return bad_input("command line", 0, message, suggest(name, [suite.name for suite in self.suites]))
        if cause := self.why_untested(skill):
            return bad_input(
                "command line", 0, f"no case of {quoted(name)} can be run: {cause}", "see `skill-evals lint`"
            )
        return bad_input("command line", 0, message, f"run `skill-evals init {name}`")

    def why_untested(self, skill: Subject) -> str:
        """What is wrong with the evals that lie in a skill's folder or bear its name, or "" if it has none."""
        strays = {each.file for each in self.without_suite}
        causes = [
            (each.file, each.message) for each in self.problems if each.file in strays or each.severity == "error"
        ]
        causes += [(each.file, each.reason) for each in self.passed_over if not each.file.endswith("SKILL.md")]
        for file, cause in causes:
            if is_within(file, skill.folder) or skill.name in re.split("[/.]", file):
                return f"{file}: {cause}"
        return ""
