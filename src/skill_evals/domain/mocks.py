"""The commands and tools that a fixture answers itself, so that the agent's use of them has no side effect."""

from dataclasses import dataclass, field


@dataclass(frozen=True)
class MockedCommand:
    """The answer to every command that the pattern `match` is found in."""

    match: str
    output: str = ""
    exit_code: int = 0
    line: int = field(default=0, compare=False)

    @property
    def stdout(self) -> str:
        """What the command prints: its `output`, with the last line ended."""
        if self.output and not self.output.endswith("\n"):
            return self.output + "\n"
        return self.output


@dataclass(frozen=True)
class MockedResult:
    """A tool's answer to calls whose arguments, as JSON, hold the pattern `match`. An empty one answers every call."""

    text: str = ""
    match: str = ""
    is_error: bool = False


@dataclass(frozen=True)
class MockedTool:
    """A tool that exists only for one fixture. `parameters` is its JSON Schema, as JSON."""

    name: str
    results: tuple[MockedResult, ...]
    server: str = ""
    description: str = ""
    parameters: str = '{"type": "object"}'
    line: int = field(default=0, compare=False)


@dataclass(frozen=True)
class Mocks:
    """All that a fixture mocks. Of the entries that match a call, the first answers."""

    commands: tuple[MockedCommand, ...] = ()
    tools: tuple[MockedTool, ...] = ()

    def __bool__(self) -> bool:
        return bool(self.commands or self.tools)

    @property
    def content(self) -> list[object]:
        """What a fingerprint covers: all but the lines in the file."""
        commands = [(each.match, each.output, each.exit_code) for each in self.commands]
        tools: list[object] = []
        for tool in self.tools:
            results = [(each.match, each.text, each.is_error) for each in tool.results]
            tools.append((tool.name, tool.server, tool.description, tool.parameters, results))
        return [commands, tools]
