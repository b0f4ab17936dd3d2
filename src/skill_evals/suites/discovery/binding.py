"""Decides which skill each file of evals tests."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass

from skill_evals.domain.errors import InputError
from skill_evals.domain.suite import PassedOver, Subject
from skill_evals.domain.text import quoted
from skill_evals.files.tree import folders_above
from skill_evals.importers.cases import Share, bare_name
from skill_evals.importers.format import Document
from skill_evals.importers.unread import unparsable
from skill_evals.suites.discovery.eval_files import EvalFile

_EVAL_WORD = r"(evals?|evaluations?|triggers?|tests?|cases|queries|scenarios)"
_AFFIXES = re.compile(rf"^({_EVAL_WORD}[-_])+|([-_]{_EVAL_WORD})+$")


@dataclass(frozen=True)
class Binding:
    """A file that gives a skill cases. `share` says which, if the file's cases go to several skills."""

    source: EvalFile
    share: Share | None = None


class Binder:
    """Binds files to skills. `by_folder` maps the real folder of each skill, and of each copy, to the skill."""

    def __init__(self, by_folder: Mapping[str, Subject]) -> None:
        self.bound: dict[Subject, list[Binding]] = defaultdict(list)
        self.passed_over: list[PassedOver] = []
        self._by_folder = by_folder
        self._folders_by_name: dict[str, list[str]] = defaultdict(list)
        self._skills_under: dict[str, set[Subject]] = defaultdict(set)
        for folder, skill in by_folder.items():
            for name in {skill.name.lower(), folder.rpartition("/")[2].lower()}:
                self._folders_by_name[name].append(folder)
            for above in folders_above(folder):
                self._skills_under[above].add(skill)

    def bind(self, source: EvalFile) -> None:
        """Give the file to its skills, or list it as passed over."""
        try:
            reason = self._bind(source)
        except InputError as error:
            reason = error.problems[0].message
        if reason:
            self.passed_over.append(PassedOver(source.file, reason))

    def bind_unreadable(self, document: Document, error: InputError) -> None:
        """Give a file that cannot be parsed to the skill that its place points to, whose cases it may hold."""
        homes = (self._by_folder[folder] for folder in folders_above(document.file) if folder in self._by_folder)
        if skill := next(homes, None) or self._named(_names_in_path(document.file), document.file):
            self.bound[skill].append(Binding(EvalFile(document, unparsable(error), None)))
        else:
            self.passed_over.append(PassedOver(document.file, f"it cannot be read ({error.problems[0].message})"))

    def _bind(self, source: EvalFile) -> str:
        """Returns why the file is not bound, or "" if it is."""
        if source.format.read is None:
            return f"it is a file of {source.format.name}, which is not read"
        if source.home and source.home not in self._by_folder:
            return f"it belongs to {source.home}, which is not among the skills"
        names = list(source.format.skill_names(source.document))
        skill = self._named(names, source.file)
        if not skill and source.home:
            skill = self._by_folder[source.home]
        skill = skill or self._named(_names_in_path(source.file), source.file)
        if skill:
            self.bound[skill].append(Binding(source))
            return ""
        default = None if names else self._only_skill_near(source)
        if self._share_out(source, default):
            return ""
        if default:
            self.bound[default].append(Binding(source))
            return ""
        if names:
            ending = f"/{bare_name(names[0])}/SKILL.md"
            if unread := next((file for file in source.document.tree.files() if file.endswith(ending)), None):
                return f"it tests {unread}, which is passed over; list that skill's folder in `skills_dirs`"
            return f"it tests {quoted(names[0])}, and no skill here has that name"
        return f"it names no skill; {source.format.how_to_name_a_skill}, or move it to that skill's `evals` folder"

    def _named(self, names: Iterable[str], file: str) -> Subject | None:
        """The skill that the first fitting name or path means. Of several with one name, it is the nearest."""
        for written in names:
            path = written.strip().removesuffix("SKILL.md").removeprefix("./").rstrip("/")
            if path in self._by_folder:
                return self._by_folder[path]
            if folders := self._folders_by_name.get(bare_name(path)):
                above = set(folders_above(file))
                nearest = max(folders, key=lambda folder: len(above & {folder, *folders_above(folder)}))
                return self._by_folder[nearest]
        return None

    def _only_skill_near(self, source: EvalFile) -> Subject | None:
        """The skill of the smallest plugin or folder around the file, if that has just one."""
        if not source.format.is_about_a_skill(source.document):
            return None
        for folder in folders_above(source.file):
            if folder in self._by_folder:
                return self._by_folder[folder]
            if skills := self._skills_under.get(folder):
                return next(iter(skills)) if len(skills) == 1 else None
        return None

    def _share_out(self, source: EvalFile, default: Subject | None) -> bool:
        """Give each case to the first skill that it names. Returns whether any case names one."""
        owners: dict[str, Subject] = {}
        skills: dict[Subject, None] = {}
        has_rest = False
        for names in source.format.skills_of_cases(source.document):
            known = {bare_name(name): skill for name in names if (skill := self._named([name], source.file))}
            owners |= known
            if known:
                skills[next(iter(known.values()))] = None
            else:
                has_rest = True
        if not skills:
            return False
        takes_rest = default or next(iter(skills))
        if has_rest:
            skills[takes_rest] = None
        for skill in skills:
            self.bound[skill].append(Binding(source, Share(owners, takes_rest, rest_is_bound=default is not None)))
        return True


def _names_in_path(file: str) -> Collection[str]:
    """What a file's name and folders may call its skill, from the innermost: `pdf` for `evals/pdf-triggers.json`."""
    *folders, name = file.lower().split("/")
    parts = [name.partition(".")[0], *reversed(folders)]
    return [each for part in parts for each in (part, _AFFIXES.sub("", part)) if each]
