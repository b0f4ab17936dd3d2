"""Finds and reads the files that another tool's suite names."""

import posixpath

from skill_evals.domain.errors import Problems
from skill_evals.domain.text import quoted
from skill_evals.files.documents import read_document
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node
from skill_evals.files.tree import FileTree, join
from skill_evals.importers.cases import Cases
from skill_evals.importers.format import Document


def read_part(cases: Cases, file: str) -> Node:
    """The root of a YAML or JSON file of the suite."""
    root = read_document(cases.tree, file, cases.problems)
    warn_of_lost_text(root, cases.problems)
    return root


def read_text(cases: Cases, file: str) -> str:
    """The text of a file of the suite, such as a prompt."""
    return decode_text(cases.tree.read(file), file, cases.problems)


def warn_of_lost_text(node: Node, problems: Problems) -> None:
    """Warn of each value whose end YAML took for a comment."""
    node.check_whole(problems, only_warn=True)
    if isinstance(node.value, dict):
        for inner in node.value.values():
            warn_of_lost_text(inner, problems)
    elif isinstance(node.value, list):
        for inner in node.value:
            warn_of_lost_text(inner, problems)


def repository_path(folder: str, node: Node) -> str:
    """A path from a folder, as a path from the repository's root."""
    written = node.filled_text("the path").strip().replace("\\", "/")
    path = posixpath.normpath(join(folder, written))
    if written.startswith("/") or path.split("/")[0] == ".." or not path.isprintable():
        raise node.error(f"the path {quoted(written)} is not inside the repository", "use a relative path")
    return "" if path == "." else path


def existing_file(tree: FileTree, folder: str, node: Node) -> str:
    """The file that a path from a folder names."""
    path = repository_path(folder, node)
    if tree.kind(path) != "file":
        raise node.error(f"its file {quoted(path)} is missing", "add the file, or correct the path")
    return path


def start_folder(tree: FileTree, folder: str, node: Node) -> str:
    """Where a path starts for a tool that is run in `folder`, or else in the repository's root."""
    return folder if tree.kind(repository_path(folder, node)) else ""


def stem(file: str) -> str:
    return posixpath.splitext(posixpath.basename(file))[0]


def own_folder(document: Document) -> list[str]:
    """The document's folder as its one part, unless that folder is a skill's or the whole repository."""
    if not document.folder or document.tree.kind(join(document.folder, "SKILL.md")):
        return []
    return [document.folder]
