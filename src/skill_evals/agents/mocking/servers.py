"""The MCP servers that offer a fixture's mocked tools, as agent programs are told of them."""

import json
import os
import sys
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import HaltError
from skill_evals.domain.mocks import MockedTool, Mocks
from skill_evals.domain.transcript import ToolUse

_DEFAULT_SERVER = "tools"
_MODULE = "skill_evals.agents.mocking.mcp_server"
_CLAUDE_CODE_NAME = "mcp__{server}__{tool}"
_COPILOT_NAME = "{server}-{tool}"


@dataclass(frozen=True)
class Server:
    """How to start one server, which speaks over standard input and output."""

    name: str
    command: str
    args: tuple[str, ...]
    env: dict[str, str]

    @property
    def entry(self) -> dict[str, object]:
        return {"command": self.command, "args": self.args, "env": self.env}


def channel_of(workspace: Workspace) -> Path:
    return workspace.root.parent / "run"


def server_of(tool: MockedTool) -> str:
    return tool.server or _DEFAULT_SERVER


def server_names(mocks: Mocks) -> list[str]:
    return list(dict.fromkeys(map(server_of, mocks.tools)))


def servers(mocks: Mocks, workspace: Workspace) -> list[Server]:
    # -P keeps the workspace, which is the server's working folder, off its import path.
    arguments = ("-P", "-m", _MODULE, str(channel_of(workspace)))
    return [Server(name, sys.executable, (*arguments, name), _environ()) for name in server_names(mocks)]


def _environ() -> dict[str, str]:
    """The server's variables. In a trial's new HOME, Python would not find packages installed for the user."""
    return {"PYTHONPATH": os.pathsep.join(map(str, _import_folders()))}


def server_files(mocks: Mocks) -> list[Path]:
    """What the servers read as they start, beyond our interpreter."""
    return [Path(sys.prefix, "pyvenv.cfg"), *_import_folders()] if mocks.tools else []


def _import_folders() -> list[Path]:
    folders = []
    for package in ("skill_evals", "mcp"):
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            raise HaltError(
                f"mocked tools need the Python package `{package}`. Run `pip install .` in your clone of this project"
            )
        folders.append(Path(spec.origin).parents[1])
    return folders


def config_file(mocks: Mocks, workspace: Workspace, **extra: object) -> str:
    """Writes the servers in the common `mcpServers` format, each with `extra`. The path is empty if there are none."""
    if not mocks.tools:
        return ""
    file = workspace.provided / "mcp.json"
    entries = {server.name: server.entry | extra for server in servers(mocks, workspace)}
    file.write_text(json.dumps({"mcpServers": entries}), encoding="utf-8")
    return str(file)


def copilot_tools(mocks: Mocks) -> list[str]:
    return [_COPILOT_NAME.format(server=server_of(tool), tool=tool.name) for tool in mocks.tools]


def longest_name(tool: MockedTool) -> str:
    """The longest of the names under which the programs offer this tool to a model."""
    return _CLAUDE_CODE_NAME.format(server=server_of(tool), tool=tool.name)


def plainly_named(uses: tuple[ToolUse, ...], mocks: Mocks) -> tuple[ToolUse, ...]:
    """The calls, with each mocked tool under the name that the fixture gives it."""
    names = {}
    for tool in mocks.tools:
        for spelling in (_CLAUDE_CODE_NAME, _COPILOT_NAME):
            names[spelling.format(server=server_of(tool), tool=tool.name)] = tool.name
    return tuple(replace(use, name=names.get(use.name, use.name)) for use in uses)
