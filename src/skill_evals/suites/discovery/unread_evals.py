"""Names the folders and files that look like evals, and that no format reads."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from skill_evals.domain.suite import PassedOver
from skill_evals.files.tree import FileTree, folders_above

_EVALS_FOLDER = re.compile(r"(^|/)(\.?evals?|evaluations)(?=/)")
_PLACE_OF_CASES = re.compile(r"(^|[/_.-])(evals?|evaluations?|tests?|cases|scenarios|benchmarks?)[/_.-]")
_PROMPT_FILE = re.compile(r"(prompt|task|instructions?|query|question|input|scenario)(\.(md|txt))?")
_RUBRIC_FILE = re.compile(r"(rubric|criteria|expect|assertion|check|grad|judge|eval|verif|answer).*")
_EVALS_FILE = re.compile(r".+\.evals?\.\w+|(evals?|trigger[-_]?(evals?|tests?))\.(md|txt|toml|xml|json[c5]|xlsx)")
_FIX = "write its cases in an `evals.json`"


def find_unread_evals(tree: FileTree, paths: list[str], accounted: Collection[str]) -> Iterator[PassedOver]:
    """What looks like evals among `paths`, apart from the files and folders that are `accounted` for."""
    left = [path for path in paths if not any(each in accounted for each in (path, *folders_above(path)))]
    named = [*_case_folders(left), *_lone_files(left)]
    places = {each.file for each in named}
    yield from (each for each in named if places.isdisjoint(folders_above(each.file)))
    explained = {each for path in (*accounted, *places) for each in (path, *folders_above(path))}
    silent: dict[str, str] = {}
    for path in left:
        found = _EVALS_FOLDER.search(path)
        if found and not path.rpartition("/")[2].lower().startswith((".", "readme")):
            silent.setdefault(path[: found.end()], path[found.end() + 1 :])
    for folder, example in silent.items():
        if folder not in explained and "SKILL.md" not in tree.names(folder):
            yield PassedOver(folder, f"none of its files, such as `{example}`, holds cases in a format that is read")


def _case_folders(paths: list[str]) -> Iterator[PassedOver]:
    """The folders that hold one case each, as a prompt in a file of its own."""
    by_folder = defaultdict(list)
    for path in paths:
        folder, _, name = path.rpartition("/")
        by_folder[folder].append(name)
    for folder, names in by_folder.items():
        prompts = [name for name in names if _PROMPT_FILE.fullmatch(name.lower())]
        rubrics = [name for name in names if _RUBRIC_FILE.fullmatch(name.lower())]
        if not prompts or "SKILL.md" in names or not _PLACE_OF_CASES.search(f"{folder.lower()}/"):
            continue
        if rubrics or _EVALS_FOLDER.search(folder):
            files = " and ".join(f"`{name}`" for name in (prompts[0], *rubrics[:1]))
            yield PassedOver(folder, f"a case in plain files ({files}) is not read; {_FIX}")


def _lone_files(paths: list[str]) -> Iterator[PassedOver]:
    for path in paths:
        name = path.rpartition("/")[2].lower()
        if _EVALS_FILE.fullmatch(name):
            yield PassedOver(path, f"evals in a `.{name.rpartition('.')[2]}` file are not read; {_FIX}")
