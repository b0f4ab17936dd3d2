"""Skills that a person has renamed to `_disabled-NAME`, to answer the prompts without them."""

from collections.abc import Collection
from functools import partial

from skill_evals.domain import limits
from skill_evals.domain.suite import BundledFile
from skill_evals.engine.project import Project
from skill_evals.files.overlay import OverlayTree
from skill_evals.files.tree import join
from skill_evals.files.trees import walk
from skill_evals.settings.providers import provider_of
from skill_evals.suites.repository import Repository
from skill_evals.suites.skills import enabled_folder


def read_renamed_skills(project: Project) -> list[str]:
    """Has the project read each such skill under its own name, if a person answers its suite. Returns the warnings.

    Only `run` may do so. To the gate, a skill that was renamed away is missing.
    """
    renamed = [folder for folder in project.head.disabled if not project.tree.kind(enabled_folder(folder))]
    if not renamed:
        return []
    restored = _restored(project, renamed)
    by_hand = {suite.skill.folder for suite in restored.suites if provider_of(restored.settings(suite)).asks_a_person}
    folders = [folder for folder in renamed if enabled_folder(folder) in by_hand]
    project.head = _restored(project, folders)
    return [
        f"{folder} is read as {enabled_folder(folder)}, and most agents still load it too. "
        "Rename it back before a chat with the skill, and before you commit."
        for folder in folders
    ]


def _restored(project: Project, folders: Collection[str]) -> Repository:
    tree = project.tree
    changed: dict[str, BundledFile | None] = {}
    for folder in folders:
        for inner in walk(tree, folder):
            path = join(folder, inner)
            read = partial(tree.read, path, limits.BUNDLED_FILE_BYTES)
            changed[join(enabled_folder(folder), inner)] = BundledFile(read, tree.is_executable(path))
            changed[path] = None
    return project.loader.load(OverlayTree(tree, changed))
