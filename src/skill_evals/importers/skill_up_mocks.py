"""skill-up's `mcp.servers` with `mode: mocked`."""

from collections.abc import Iterator

from skill_evals.files.nodes import Node, text_of
from skill_evals.importers import reading
from skill_evals.importers.cases import Case, Cases
from skill_evals.importers.mocks import as_json, read_respelt, respelt


def add_mocks(case: Case, cases: Cases, sections: list[Node | None], folder: str) -> None:
    """Give a case its mocked tools. Of the servers with one name in these `mcp` sections, the last counts."""
    servers = {}
    for section in sections:
        for server in reading.items(reading.entries(section, "`mcp`").get("servers")):
            servers[reading.required(server, "name", "a server").text("`name`")] = server
    tools = [tool for name, server in servers.items() for tool in _tools(cases, name, server, folder)]
    case.mocks = read_respelt(case.node, tools=tools)


def _tools(cases: Cases, server: str, node: Node, folder: str) -> Iterator[Node]:
    keys = reading.entries(node, "a server")
    if text_of(keys.get("mode")) != "mocked" or "config_ref" not in keys:
        raise reading.needs_more(node, f"`{server}`", "a running MCP server")
    config = reading.read_part(cases, reading.existing_file(cases.tree, folder, keys["config_ref"]))
    for name, tool in reading.required(config, "tool_responses", "the mock").mapping("`tool_responses`").items():
        reading.refuse_others(reading.entries(tool, "a tool"), ("default",), "a mocked tool")
        default = reading.required(tool, "default", "the mocked tool")
        result = default.value if isinstance(default.value, str) else as_json(default)
        if "{{params." in result:
            raise reading.unsupported(default, "a mock with `{{…}}` in its answer")
        yield respelt(tool, name=name, server=server, result=result)
