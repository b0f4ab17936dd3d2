"""The files that a fixture puts in the agent's workspace."""

import re
from collections.abc import Mapping

from skill_evals.core import limits
from skill_evals.core.text import normalize, quoted, with_lf
from skill_evals.files.nodes import Node
from skill_evals.files.paths import folders_above
from skill_evals.files.tree import FileTree, join
from skill_evals.files.trees import walk

# Agents take hooks, servers and skills from these, which would let a fixture run programs or spoil a mode.
_AGENT_SETUP = re.compile(
    r"(^|/)(\.claude|\.agents|\.codex|\.copilot|\.mcp\.json|\.lsp\.json|\.vscode/mcp\.json"
    r"|\.github/(skills|agents|hooks|copilot|extensions|plugin|mcp\.json|lsp\.json))(/|$)",
    re.IGNORECASE,
)
_OWN_TESTS = re.compile(r"(^|/)evals/([^/]+/(fixtures\.ya?ml$|results/)|evals\.json$)")
_LONGEST_NAME, _LONGEST_PATH = 255, 1024


def workspace_path(text: str, node: Node) -> str:
    """A path in its plain form. Raises InputError, at the node's line, if it leaves the workspace."""
    path = text.strip().replace("\\", "/")
    parts = [part for part in path.split("/") if part not in ("", ".")]
    outside = path.startswith(("/", "~/")) or re.match("[A-Za-z]:", path) or ".." in parts
    if outside or not parts or any(part.lower() == ".git" for part in parts):
        message = f"the path {quoted(text)} is not inside the workspace"
        raise node.error(message, "use a relative path without `..` or `.git`")
    too_long = len(path.encode()) > _LONGEST_PATH or any(len(part.encode()) > _LONGEST_NAME for part in parts)
    if too_long or not path.isprintable():
        raise node.error(f"{quoted(text)} cannot name a file", "use a shorter, plain name")
    return "/".join(parts)


def read_files(node: Node, what: str, tree: FileTree, folder: str) -> dict[str, bytes]:
    """The files of `files` or `staged`, which is a map of path to text or the name of a folder beside the suite."""
    if isinstance(node.value, str) and not node.is_null:
        source = join(folder, workspace_path(node.value, node))
        if tree.kind(source) != "folder":
            raise node.error(f"{what} names {quoted(source)}, which is not a folder", "create it, or fix the name")
        return copy_files(tree, source, "", node)
    if isinstance(node.value, list):
        raise node.error(f"{what} is a list", "write `path: text` pairs, or the name of a folder beside the suite")
    return {
        fixture_path(path, text): text.text(f"the text of {quoted(path)}").encode()
        for path, text in node.mapping(what).items()
    }


def copy_files(tree: FileTree, source: str, target: str, node: Node) -> dict[str, bytes]:
    """A file or a folder of the repository, as workspace files under `target`."""
    inner_paths = sorted(walk(tree, source)) if tree.kind(source) == "folder" else [""]
    files = {}
    size = 0
    for inner in inner_paths:
        path = join(source, inner)
        if _OWN_TESTS.search(tree.resolve(path)) and not _is_sample(tree, path, node):
            raise node.error(f"{path} would show the agent its own test", "keep these files in their own folder")
        data = tree.read(path)
        size += len(data)
        if size > limits.BUNDLED_FILE_BYTES:
            message = f"these files are past the limit of {limits.BUNDLED_FILE_BYTES // limits.MIB} MiB"
            raise node.error(message, "keep only what the agent needs")
        # LF, so that a CRLF checkout gives the agent the same input.
        files[fixture_path(join(target, inner), node)] = with_lf(data)
    return files


def _is_sample(tree: FileTree, path: str, node: Node) -> bool:
    """Whether a file of evals is that of a sample skill which lies among the inputs of the node's own file."""
    owner = tree.resolve(path).rpartition("/evals/")[0]
    beside = tree.resolve(node.file).rpartition("/")[0]
    return owner.startswith(f"{beside}/") and tree.kind(join(owner, "SKILL.md")) == "file"


def fixture_path(text: str, node: Node) -> str:
    """A path at which a fixture may put a file."""
    path = workspace_path(normalize(text), node)
    if configures_an_agent(path):
        raise node.error(f"{quoted(path)} would configure the agent under test", "use another path")
    return path


def configures_an_agent(path: str) -> bool:
    return _AGENT_SETUP.search(path) is not None


def check_layout(files: Mapping[str, bytes], node: Node) -> None:
    """Raise InputError if one path is both a file and a folder."""
    for path in files:
        for folder in folders_above(path):
            if folder in files:
                raise node.error(f"{quoted(folder)} is both a file and a folder", "rename one of them")
