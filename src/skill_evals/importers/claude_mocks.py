"""The mocks of `claude plugin eval`: `mocks/SERVER/TOOL.md`, in a case or in a folder above it within `evals`."""

import posixpath
from collections.abc import Callable

from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import FileTree, join
from skill_evals.importers import reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.mocks import read_respelt, respelt

_LISTING = "_tools.json"


def add_mocks(case: ImportedCase, cases: Cases, folder: str, read_markdown: Callable[[str], tuple[Node, Node]]) -> None:
    """Give a case its mocked tools. `read_markdown` gives a file's front matter and body."""
    tools = []
    for server, files in _mock_files(cases.tree, folder).items():
        listed = _listed_tools(cases, files[_LISTING]) if _LISTING in files else {}
        for file in files.values():
            if file.endswith(".md"):
                tools.append(_tool(case, server, *read_markdown(file), listed.get(suite_files.stem(file), {})))
    case.mocks = read_respelt(case.node, tools=tools)


def _mock_files(tree: FileTree, folder: str) -> dict[str, dict[str, str]]:
    """Each server's files by their names. Of two with one name, the nearer to the case counts."""
    servers: dict[str, dict[str, str]] = {}
    while True:
        for server in tree.names(join(folder, "mocks")):
            home = join(folder, f"mocks/{server}")
            if tree.kind(home) == "folder" and not server.startswith("."):
                for name in tree.names(home):
                    servers.setdefault(server, {}).setdefault(name, join(home, name))
        folder = posixpath.dirname(folder)
        if "evals" not in folder.split("/"):
            return servers


def _listed_tools(cases: Cases, file: str) -> dict[str, dict[str, Node]]:
    """The entries of a saved `tools/list` response, by each tool's name."""
    root = suite_files.read_part(cases, file)
    listed = root if isinstance(root.value, list) else reading.required(root, "tools", f"`{_LISTING}`")
    tools = [reading.entries(item, "a tool") for item in reading.items(listed)]
    return {text_of(tool.get("name")): tool for tool in tools}


def _tool(case: ImportedCase, server: str, front_matter: Node, body: Node, listed: dict[str, Node]) -> Node:
    keys = reading.Keys(front_matter, "the front matter")
    if keys.text("type") == "agent":
        raise reading.unsupported(keys.require("type"), "a mock that a model plays")
    if any(start in text_of(body) for start in ("{{input.", "{{file:")):
        raise reading.unsupported(body, "a mock with `{{…}}` in its answer")
    is_error = keys.flag("error")
    keys.add_unread(case)
    return respelt(
        body,
        name=suite_files.stem(body.file),
        server=server,
        description=listed.get("description"),
        parameters=listed.get("inputSchema"),
        **{"error" if is_error else "result": body},
    )
