"""Finds the files of evals that are known by their name and place, whatever they hold."""

from collections.abc import Collection

from skill_evals.files.tree import FileTree, join

# Beside a skill or in its suite's folder, a file with one of these names must hold cases: a fault in it is an error.
IMPORTED_FILES = (
    "evals.json",
    "eval_queries.json",
    "trigger_eval.json",
    "trigger-eval.json",
    "triggers.json",
    "triggers.yml",
    "triggers.yaml",
)


def find_imported(tree: FileTree, *folders: str) -> list[str]:
    """The files of cases in the folders, each once however many links lead to it."""
    found: dict[str, str] = {}
    for folder in folders:
        names = tree.names(folder)
        for name in IMPORTED_FILES:
            if name in names:
                file = join(folder, name)
                found.setdefault(tree.resolve(file), file)
    return list(found.values())


def is_read_by_name(file: str, skill_folders: Collection[str]) -> bool:
    """Whether `find_imported` finds the file, for a suite's folder or for one of these skills."""
    folder, _, name = file.rpartition("/")
    if name not in IMPORTED_FILES:
        return False
    parent, _, folder_name = folder.rpartition("/")
    return parent == "evals" or folder in skill_folders or (folder_name == "evals" and parent in skill_folders)
