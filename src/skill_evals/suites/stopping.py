"""Which suite each error stops, so that the others can still be run."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace

from skill_evals.domain.errors import InputError, Problem
from skill_evals.domain.suite import Subject, Suite
from skill_evals.domain.text import normalize
from skill_evals.files.tree import FileTree, folders_above, is_within, join
from skill_evals.fixtures.file import FIXTURE_FILES
from skill_evals.settings.reading import CONFIG_FILES
from skill_evals.suites.discovery.named_files import IMPORTED_FILES
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import AGENT_SUFFIX, SKILL_FILE

_NAMED_SUBJECT = re.compile(rb"^[\"']?(?:skill|agent|instructions)[\"']?:[ \t]*[\"']?([^\s\"'#]+)", re.MULTILINE)
_SKILLS = r"(?:\.agents/|\.github/|\.claude/|plugins/[^/]+/)?skills(?:/[^./][^/]*){0,4}"
_CASES = f"(?:{'|'.join(map(re.escape, IMPORTED_FILES))})"
_OWN_FILES = re.compile(
    rf"evals/[^/]+(?:/(?:(?:fixture[^/]*|labels)\.ya?ml|{_CASES}|results/.*))?|\.github/agents(?:/[^/]+)?"
)
_BESIDE_A_SKILL = re.compile(rf"(?:(.*?)/)??(?:SKILL\.md|(?:evals/)?{_CASES})")


@dataclass(frozen=True)
class Stop:
    """A suite, a skill or a file that cannot be used, and why."""

    name: str
    problems: tuple[Problem, ...]
    # Its files and folders, and the names or folders of what it tests. A change to any of them touches it.
    paths: frozenset[str]
    subjects: frozenset[str] = frozenset()
    # The part of the suite that could be read, which is not run either.
    suite: Suite | None = None
    # Only a search found it, so nobody has asked for it to be run.
    found_by_search: bool = False

    def tests(self, subject: Subject) -> bool:
        return not self.subjects.isdisjoint([subject.name, subject.folder, _last_part(subject.folder), subject.file])

    def is_meant_by(self, written: str) -> bool:
        """Whether a name on the command line means this."""
        return normalize(written).removeprefix("./").rstrip("/") in {self.name, *self.paths, *self.subjects}


def stops_everything(problem: Problem) -> bool:
    """Whether an error lies in what all suites share: the config, the flags or the folder of suites."""
    return problem.file in (*CONFIG_FILES, "evals") or problem.source == "flag"


def find_stops(repository: Repository, problems: Iterable[Problem]) -> list[Stop]:
    """What the errors stop, but for those that stop everything."""
    stops: dict[tuple[str, bool], Stop] = {}
    for problem in problems:
        if problem.severity != "error" or stops_everything(problem):
            continue
        for stop in _stopped_by(repository, problem):
            key = (stop.name, stop.found_by_search)
            known = stops.get(key, replace(stop, problems=()))
            stops[key] = replace(
                known,
                problems=(*known.problems, problem),
                paths=known.paths | stop.paths,
                subjects=known.subjects | stop.subjects,
                suite=known.suite or stop.suite,
            )
    return [stops[key] for key in sorted(stops)]


def _stop_suite(suite: Suite, problems: tuple[Problem, ...], *, found_by_search: bool) -> Stop:
    paths = frozenset([suite.folder, *files_of(suite)])
    subjects = frozenset([suite.skill.file, suite.skill.name])
    return Stop(suite.name, problems, paths, subjects, suite, found_by_search)


def files_of(suite: Suite) -> set[str]:
    """The files that a suite's cases come from."""
    return {suite.file, *(each.file for each in suite.case_files), *(each.file for each in suite.fixtures)}


def _stopped_by(repository: Repository, problem: Problem) -> list[Stop]:
    file = problem.file
    suites = _suites_holding(repository, file)
    if suites and (_is_usual(repository, file) or not any(suite.fixtures for suite in suites)):
        by_search = not _is_usual(repository, file)
        return [_stop_suite(suite, (problem,), found_by_search=by_search) for suite in suites]
    if suites:
        # A further file that the search found does not stop a suite that works without it.
        return [Stop(file, (problem,), frozenset([file]), found_by_search=True)]
    return [_unloaded(repository, problem)]


def _is_usual(repository: Repository, file: str) -> bool:
    with suppress(InputError):
        return _is_read_without_search(repository, file)
    return True


def _suites_holding(repository: Repository, file: str) -> list[Suite]:
    if suites := [each for each in repository.suites if is_within(file, each.folder) or file in files_of(each)]:
        return suites
    skill = _skill_holding(repository, file)
    return [suite for suite in repository.suites if suite.skill is skill]


def _skill_holding(repository: Repository, file: str) -> Subject | None:
    """The innermost skill whose folder holds the file."""
    if file.startswith("evals/") and file.count("/") > 1:
        return None
    holders = [skill for skill in repository.all_skills if is_within(file, skill.folder)]
    if not holders and (file.startswith("evals/") or "/" not in file):
        holders = [skill for skill in repository.all_skills if not skill.folder]
    return max(holders, key=lambda skill: len(skill.folder), default=None)


def _unloaded(repository: Repository, problem: Problem) -> Stop:
    """What an error stops where no suite came of it."""
    file, tree = problem.file, repository.tree
    stop = Stop(file, (problem,), frozenset([file]), found_by_search=not _is_usual(repository, file))
    if file.startswith("evals/") and file.count("/") > 1:
        name = file.split("/")[1]
        folder = join("evals", name)
        return replace(stop, name=name, paths=frozenset([folder]), subjects=frozenset(subject_names(tree, folder)))
    if skill := _skill_holding(repository, file):
        paths = frozenset([file, join("evals", skill.name)])
        return replace(stop, name=repository.label(skill), paths=paths, subjects=frozenset([skill.file, skill.name]))
    # The subject itself cannot be read, so the suites that name it were not loaded either.
    folder = _unreadable_skill(tree, file)
    name = _last_part(folder).removesuffix(AGENT_SUFFIX)
    paths = frozenset([file, folder, *_suites_naming(tree, {name, folder})])
    by_search = not (_is_usual(repository, file) or _is_usual(repository, join(folder, SKILL_FILE)))
    return replace(stop, name=name, paths=paths, found_by_search=by_search)


def _unreadable_skill(tree: FileTree, file: str) -> str:
    """The folder of the skill that holds the file, or else the file itself."""
    for folder in (file, *folders_above(file)):
        with suppress(InputError):
            if folder and SKILL_FILE in tree.names(folder):
                return folder
    return file


def _suites_naming(tree: FileTree, names: set[str]) -> Iterator[str]:
    with suppress(InputError):
        for entry in tree.names("evals"):
            if not names.isdisjoint(subject_names(tree, join("evals", entry))):
                yield join("evals", entry)


def subject_names(tree: FileTree, folder: str) -> Iterator[str]:
    """What a suite may test. Its file may not parse, so `skill:` is looked for line by line."""
    yield normalize(_last_part(folder))
    for name in FIXTURE_FILES:
        with suppress(InputError):
            for subject in _NAMED_SUBJECT.findall(tree.read(join(folder, name))):
                yield normalize(subject.decode(errors="replace")).strip("/")


def _last_part(path: str) -> str:
    return path.rpartition("/")[2]


def _is_read_without_search(repository: Repository, path: str) -> bool:
    """Whether a skill's or a suite's file would be read with no search."""
    if _OWN_FILES.fullmatch(path):
        return True
    match = _BESIDE_A_SKILL.fullmatch(path)
    if not match:
        return False
    folder = match[1] or ""
    if not folder:
        return SKILL_FILE in repository.tree.names("")
    is_chosen = "skills_dirs" in repository.given or "skills_dirs" in repository.config.values
    is_a_skill = SKILL_FILE in repository.tree.names(folder)
    return is_a_skill and (is_chosen or bool(re.fullmatch(_SKILLS, folder)))
