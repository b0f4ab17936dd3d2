"""Finds the skills that lie outside the usual folders, and tells them from samples."""

from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass

from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.suite import PassedOver
from skill_evals.files.tree import FileTree, folders_above, is_within, join
from skill_evals.suites.discovery.plugins import MANIFEST_ENDINGS, Plugin, read_plugins
from skill_evals.suites.discovery.skill_folders import FolderWalk, why_left_by_a_run
from skill_evals.suites.skill_file import SKILL_FILE

# The skills that are installed together: those of a plugin, or those of a folder.
Home = Plugin | str

# Folders whose content is not the repository's own skills, by their name in lower case without `_`, `-` and `.`.
_NOT_SKILLS = {
    **dict.fromkeys(("test", "tests", "e2e", "testdata", "testcases", "testresources", "testprojects"), "test data"),
    **dict.fromkeys(("fixture", "fixtures", "testfixtures", "mocks", "snapshots", "golden", "evals"), "test data"),
    **dict.fromkeys(("template", "templates", "skilltemplate", "templateskill"), "a template"),
    **dict.fromkeys(("nodemodules", "sitepackages", "vendor", "thirdparty"), "a dependency"),
    "skillsnapshot": "a snapshot of a skill",
}
_PUNCTUATION = str.maketrans("", "", "_-.")
# The root is also the repository, so only these folders count as the inside of a skill that lies there.
_PARTS_OF_A_ROOT_SKILL = {"assets", "example", "examples", "references", "samples", "scripts"}


@dataclass(frozen=True)
class SkillSearch:
    """What a search found. All folders are real paths, with every link followed.

    `folders` are the further skills. `homes` says where each skill belongs, the known ones too, with its main home
    first.
    """

    folders: tuple[str, ...]
    homes: Mapping[str, list[Home]]
    passed_over: tuple[PassedOver, ...]


def listed_skill_folders(tree: FileTree) -> list[str]:
    """The folder of each SKILL.md that git lists and that is still there."""
    folders = []
    for path in tree.files():
        if path.endswith(SKILL_FILE):
            folder, _, name = path.rpartition("/")
            with suppress(InputError):
                if name == SKILL_FILE and name in tree.names(folder):
                    folders.append(folder)
    return folders


def search_skills(tree: FileTree, known: Collection[str], problems: Problems) -> SkillSearch:
    """The skills besides those in the `known` folders. It gives warnings, and never an error."""
    listed = listed_skill_folders(tree)
    everywhere = {*known, *listed}
    if len(everywhere) == len(known):
        return SkillSearch((), {}, ())
    homes = _plugin_homes(tree, everywhere, problems)
    folders = [folder for folder in homes if folder not in known]
    passed_over = []
    for folder in sorted(listed, key=_likeliest_original_first):
        if folder in known or folder in homes:
            continue
        if reason := why_left_by_a_run(tree, folder) or _why_not_a_skill(folder, everywhere):
            passed_over.append(PassedOver(join(folder, SKILL_FILE), reason))
        else:
            folders.append(folder)
    for folder in (*known, *folders):
        homes.setdefault(folder, []).append(_shelf(folder))
    return SkillSearch(tuple(folders), homes, tuple(passed_over))


def _plugin_homes(tree: FileTree, skill_folders: Collection[str], problems: Problems) -> dict[str, list[Home]]:
    manifests = [path for path in tree.files() if path.endswith(MANIFEST_ENDINGS)]
    manifests = [path for path in manifests if not _is_sample_manifest(path, skill_folders)]
    homes: dict[str, list[Home]] = {}
    found = Problems()
    for plugin in read_plugins(tree, manifests, problems):
        for folder in FolderWalk(tree, found).below(list(plugin.places)):
            real = tree.resolve(folder)
            # A plugin's `skills` folder may hold test data too, so only the way below the named place is judged.
            place = max((each for each in plugin.places if is_within(folder, each)), key=len, default="")
            if real in skill_folders and not _kind_of_sample(folder.removeprefix(place).split("/")[:-1]):
                homes.setdefault(real, []).append(plugin)
    problems.extend_as_warnings(found)
    return homes


def _is_sample_manifest(path: str, skill_folders: Collection[str]) -> bool:
    root = path.rpartition("/.")[0]
    return bool(root and _why_not_a_skill(root, skill_folders))


def _why_not_a_skill(folder: str, skill_folders: Collection[str]) -> str:
    """Why a SKILL.md in this folder is only a sample, or "" if it is a skill."""
    parts = folder.split("/")
    for outer in folders_above(folder):
        if outer and outer in skill_folders:
            return f"it lies inside the skill {outer}"
    if "" in skill_folders and parts[0] in _PARTS_OF_A_ROOT_SKILL:
        return "it lies inside the skill at the root"
    return _kind_of_sample(parts)


def _kind_of_sample(parts: list[str]) -> str:
    for above, part in zip(["", *parts], parts, strict=False):
        kind = _NOT_SKILLS.get(part.lower().translate(_PUNCTUATION))
        # A skill, a group of them or a plugin may well be about tests or templates.
        if kind and above not in ("skills", "plugins"):
            return f"the folder `{part}` marks it as {kind}"
    return ""


def _shelf(folder: str) -> str:
    """The folder that holds a skill and its neighbours: the nearest one named `skills`, else its parent."""
    for above in folders_above(folder):
        if above.rpartition("/")[2] == "skills":
            return above
    return folder.rpartition("/")[0]


def _likeliest_original_first(folder: str) -> tuple[bool, int, str]:
    """Agents' dot-folders often hold installed copies of a skill that is written elsewhere."""
    return "/." in f"/{folder}", folder.count("/"), folder
