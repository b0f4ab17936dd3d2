"""Finds the files of evals in a repository, by their content."""

import re
from contextlib import suppress
from dataclasses import dataclass, field
from fnmatch import translate
from functools import lru_cache

from skill_evals.domain import limits
from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.suite import PassedOver
from skill_evals.files.tree import FileTree, folders_above
from skill_evals.importers.case_lists import why_no_cases
from skill_evals.importers.format import Document, Format
from skill_evals.importers.table import FORMATS
from skill_evals.suites.discovery.named_files import is_read_by_name
from skill_evals.suites.discovery.unread_evals import find_unread_evals

_FILE_NAMES = [(each, re.compile("|".join(map(translate, each.file_names)))) for each in FORMATS]
_ANY_FILE_NAME = re.compile("|".join(pattern.pattern for _, pattern in _FILE_NAMES))
_SUFFIXES = tuple({"." + name.rpartition(".")[2] for each in FORMATS for name in each.file_names})
_NAMED_FOR_EVALS = re.compile(r"(?<![a-z])eval|trigger")
_MAY_BE_EVALS = re.compile("eval|trigger|test|cases|scenario|benchmark", re.IGNORECASE)
_NAMED_FOR_CASES = re.compile("benchmark|test[-_]?cases")
_PROMPT_KEY = re.compile(rb'(\b|_)(prompts?|query|queries|question|task|instruction|input|assertions|rubric)"?:')
_OURS = re.compile(r"evals/(config\.ya?ml|[^/]+/((fixtures|labels)\.ya?ml|results/.*))")
_OURS_IN_A_FOLDER = re.compile(r"(.+)/evals/[^/]+/(fixtures|labels)\.ya?ml")
_NOT_SEARCHED = re.compile(r"(^|/)(node_modules|\.skill-evals|\.github/workflows)/")
_RUN_FOLDER = re.compile(r"results?|runs|outputs|iteration-\d+|.+-workspace")
_DATA_FOLDER = re.compile(r"_*(fixtures?|test[-_]?data|mocks?|mock-.+|snapshots)_*|files|inputs")
_MATERIAL_FOLDER = re.compile(r"assets|references?|resources|templates?|examples?|scripts")


@dataclass(frozen=True)
class EvalFile:
    """A file of a known format. `home` is the nearest folder at or above it with a SKILL.md, if there is one."""

    document: Document
    format: Format
    home: str | None = None

    @property
    def file(self) -> str:
        return self.document.file


@dataclass
class EvalFiles:
    """What a search found. `withheld` holds the files and folders that would show an agent its expected answers."""

    found: list[EvalFile] = field(default_factory=list)
    passed_over: list[PassedOver] = field(default_factory=list)
    withheld: set[str] = field(default_factory=set)
    # Files that are named like evals and cannot be parsed.
    broken: dict[str, InputError] = field(default_factory=dict)


def find_eval_files(tree: FileTree) -> EvalFiles:
    """Search a tree. Bad input never raises."""
    result = EvalFiles()
    homes = {path.rpartition("/")[0] for path in tree.files() if path.endswith("/SKILL.md") or path == "SKILL.md"}
    parts: dict[str, str] = {}
    for file in _candidates(tree, result):
        if project := _OURS_IN_A_FOLDER.fullmatch(file):
            result.passed_over.append(PassedOver(file, f"it is read when skill-evals is run in {project[1]}"))
            result.withheld.add(file)
            continue
        document = Document(tree, file, Problems())
        home, inside = _place_of(file, homes)
        no_test = _why_no_test(_without_workspace(tree, file, inside), in_skill=home is not None)
        try:
            known = _format_of(document)
            if known and not no_test:
                parts |= dict.fromkeys(known.parts(document), file)
        except InputError as error:
            if _NAMED_FOR_EVALS.search(inside) and not no_test:
                result.broken[file] = error
                result.withheld.add(file)
            continue
        if known and no_test:
            result.passed_over.append(PassedOver(file, no_test))
        elif known:
            result.found.append(EvalFile(document, known, home))
            result.withheld.add(file)
        elif not no_test and _looks_like_evals(document, inside, in_skill=bool(home)):
            result.passed_over.append(PassedOver(file, why_no_cases(document)))
    result.withheld |= parts.keys()
    result.found = [each for each in result.found if not _is_part_of_another(each.file, parts)]
    result.passed_over = [each for each in result.passed_over if not _is_part_of_another(each.file, parts)]
    result.broken = {file: error for file, error in result.broken.items() if not _is_part_of_another(file, parts)}
    result.passed_over += _unread_evals(tree, homes, result)
    return result


def _unread_evals(tree: FileTree, homes: set[str], result: EvalFiles) -> list[PassedOver]:
    """What looks like evals, and was neither read nor named by the search for files of cases."""
    accounted = {*result.withheld, *(each.file for each in result.passed_over)}
    paths = []
    for path in filter(_MAY_BE_EVALS.search, tree.files()):
        if _OURS.fullmatch(path) or is_read_by_name(path, homes):
            accounted.add(path)
        elif not _NOT_SEARCHED.search(path):
            home, inside = _place_of(path, homes)
            if not _why_no_test(inside, in_skill=home is not None):
                paths.append(path)
    return list(find_unread_evals(tree, paths, accounted))


def _place_of(file: str, homes: set[str]) -> tuple[str | None, str]:
    """The nearest skill's folder above a file, if any, and the file's path from there in lower case."""
    home = next((folder for folder in folders_above(file) if folder in homes), None)
    return home, file.removeprefix(home or "").strip("/").lower()


def _without_workspace(tree: FileTree, file: str, inside: str) -> str:
    """Some authors keep a skill's only evals in `NAME-workspace/evals`, beside the results of its runs."""
    skill, found, rest = file.partition("-workspace/evals/")
    if found and tree.kind(f"{skill}/SKILL.md") and not tree.kind(f"{skill}/evals"):
        return f"evals/{rest.lower()}"
    return inside


def _is_part_of_another(file: str, parts: dict[str, str]) -> bool:
    return any(parts.get(path, file) != file for path in (file, *folders_above(file)))


def _candidates(tree: FileTree, result: EvalFiles) -> list[str]:
    """The files to open: all whose path speaks of evals, and of the others those nearest to the root."""
    likely, others = [], []
    for path in tree.files():
        lower = path.lower()
        if not lower.endswith(_SUFFIXES) or not _ANY_FILE_NAME.match(lower.rpartition("/")[2]):
            continue
        if "eval" in lower or "trigger" in lower:
            likely.append(path)
        else:
            others.append(path)
    others.sort(key=lambda path: path.count("/"))
    if beyond := others[limits.SEARCHED_FILES :]:
        reason = f"it is one of {len(beyond):,} data files not searched for cases, with no `eval` in their path"
        result.passed_over.append(PassedOver(beyond[0], reason))
    chosen = sorted(likely + others[: limits.SEARCHED_FILES])
    return [path for path in chosen if not _OURS.fullmatch(path) and not _NOT_SEARCHED.search(path)]


@lru_cache(maxsize=1024)
def _formats_for(name: str) -> list[Format]:
    return [each for each, pattern in _FILE_NAMES if pattern.match(name)]


def _format_of(document: Document) -> Format | None:
    if document.tree.kind(document.file) != "file":
        return None
    for each in _formats_for(document.file.rpartition("/")[2].lower()):
        if each.recognises(document):
            return each
    return None


def _looks_like_evals(document: Document, path: str, *, in_skill: bool) -> bool:
    """Whether a person would expect the file to be read, going by its path. Many programs have triggers."""
    name = path.rpartition("/")[2]
    if name.endswith(".schema.json") or not (in_skill or "eval" in path):
        return False
    if _NAMED_FOR_EVALS.search(name) or (in_skill and _NAMED_FOR_CASES.search(name)):
        return True
    # Its bytes are there already if a format looked into it.
    with suppress(InputError):
        return bool(_NAMED_FOR_EVALS.search(path) and _PROMPT_KEY.search(document.data))
    return False


def _why_no_test(inside: str, *, in_skill: bool) -> str:
    """Why a file of cases is no test, going by its path from its skill or the root, or "" if it may be one."""
    for position, folder in enumerate(inside.split("/")[:-1]):
        if _RUN_FOLDER.fullmatch(folder):
            return "it lies among the results of a run"
        if _DATA_FOLDER.fullmatch(folder):
            return "it lies in test data"
        is_material = in_skill and position == 0 and _MATERIAL_FOLDER.fullmatch(folder)
        if is_material and not _is_named_as_tests(inside):
            return "it is part of what its skill gives the agent"
    return ""


def _is_named_as_tests(path: str) -> bool:
    """Whether a file among a skill's references or assets is its evals, and not a sample of evals."""
    return bool(_NAMED_FOR_EVALS.search(path)) and not re.search("example|sample|template", path)
