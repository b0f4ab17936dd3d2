"""The MCP servers that offer a fixture's mocked tools, as agent programs are told of them."""

import json
import os
import sys
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path

from skill_evals.agents.workspace import Workspace
from skill_evals.core.errors import HaltError
from skill_evals.core.mocks import MockedTool, Mocks
from skill_evals.core.transcript import ToolUse

_DEFAULT_SERVER = "tools"
_MODULE = "skill_evals.agents.mocking.mcp_server"
# How Claude Code and Copilot join the names of a server and its tool.
_SPELLINGS = ("mcp__{server}__{tool}", "{server}-{tool}")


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
    """A trial has a new HOME, so Python would not find packages that were installed for the user."""
    folders = []
    for package in ("skill_evals", "mcp"):
        spec = find_spec(package)
        if spec is None or spec.origin is None:
            raise HaltError(f"mocked tools need the Python package `{package}`. Install skill-evals again")
        folders.append(str(Path(spec.origin).parents[1]))
    return {"PYTHONPATH": os.pathsep.join(folders)}


def mcp_config(mocks: Mocks, workspace: Workspace, **extra: object) -> str:
    """The servers in the common `mcpServers` format. `extra` is added to each one's entry."""
    return json.dumps({"mcpServers": {each.name: each.entry | extra for each in servers(mocks, workspace)}})


def plainly_named(uses: tuple[ToolUse, ...], mocks: Mocks) -> tuple[ToolUse, ...]:
    """The calls, with each mocked tool under the name that the fixture gives it."""
    names = {}
    for tool in mocks.tools:
        for spelling in _SPELLINGS:
            names[spelling.format(server=server_of(tool), tool=tool.name)] = tool.name
    return tuple(replace(use, name=names.get(use.name, use.name)) for use in uses)
