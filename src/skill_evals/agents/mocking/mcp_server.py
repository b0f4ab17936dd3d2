"""An MCP server for the mocked tools of one `server`. The agent program starts it, and nothing imports it."""

import asyncio
import sys
from pathlib import Path

from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.runner import serve_loop
from mcp.server.stdio import stdio_server

from skill_evals.agents.mocking.client import ask


async def serve(channel: Path, name: str) -> None:
    async def list_tools(_context: object, _page: object) -> types.ListToolsResult:
        tools = ask(channel, {"server": name})
        return types.ListToolsResult(tools=[types.Tool.model_validate(tool) for tool in tools])

    async def call_tool(_context: object, call: types.CallToolRequestParams) -> types.CallToolResult:
        answer = ask(channel, {"tool": call.name, "arguments": call.arguments or {}})
        content = types.TextContent(type="text", text=answer["text"])
        return types.CallToolResult(content=[content], is_error=answer["is_error"])

    server = Server(name, on_list_tools=list_tools, on_call_tool=call_tool)
    async with stdio_server() as (incoming, outgoing):
        # The handshake alone. After a slow start Copilot gives up its probe for the newer protocol and falls back,
        # which `Server.run` refuses once it has seen that probe.
        await serve_loop(server, incoming, outgoing, lifespan_state={})


if __name__ == "__main__":
    asyncio.run(serve(Path(sys.argv[1]), sys.argv[2]))
