"""Which of the built-in loop's tools a custom agent's `tools:` leaves it."""

import re
from collections.abc import Iterable

from skill_evals.agents.harness import LIST_FILES, READ_FILE, SHELL, STAGED_DIFF, WRITE_FILE
from skill_evals.domain.mocks import MockedTool
from skill_evals.domain.suite import Subject

_READING = {"read", "view", "readfile", "notebookread", "codebase"}
# The names by which Copilot, VS Code and Claude Code grant each tool, in lower case. Skills can always be loaded.
_GRANTED_BY = {
    READ_FILE.name: _READING,
    LIST_FILES.name: _READING | {"search", "grep", "glob", "filesearch", "textsearch", "listdirectory"},
    STAGED_DIFF.name: _READING | {"search", "changes"},
    WRITE_FILE.name: {"edit", "multiedit", "write", "notebookedit", "create", "editfiles", "createfile"},
    SHELL.name: {"execute", "bash", "powershell", "runcommands", "runinterminal", "terminal"},
}


def withheld_tools(persona: Subject | None, mocked: Iterable[MockedTool]) -> set[str]:
    """The names of the tools, ours and the mocked ones, that the agent may not use."""
    written = persona.front_matter.get("tools") if persona and persona.kind == "agent" else None
    if not isinstance(written, str | list):
        return set()
    entries = set(re.findall(r"[\w*./-]+", str(written).lower()))
    if "*" in entries:
        return set()
    # VS Code writes a tool after its set, as in `edit/editFiles`.
    names = {entry.removesuffix("/*").rpartition("/")[2] for entry in entries}
    ours = {tool for tool, aliases in _GRANTED_BY.items() if names.isdisjoint({tool, *aliases})}
    return ours | {tool.name for tool in mocked if not _is_granted(tool, entries, names)}


def _is_granted(tool: MockedTool, entries: set[str], names: set[str]) -> bool:
    name, server = tool.name.lower(), tool.server.lower()
    if server:
        return not entries.isdisjoint({name, server, f"{server}/*", f"{server}/{name}", f"mcp__{server}__{name}"})
    # The fixture does not say which server it stands in for, so it may be any.
    return name in names or any(entry.endswith(("/*", f"__{name}")) for entry in entries)
