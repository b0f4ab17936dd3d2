"""What keeps a suite's mocks from working on a provider other than the built-in loop."""

from skill_evals.agents.mocking.servers import longest_name
from skill_evals.agents.mocking.shims import programs_named
from skill_evals.domain.errors import Problems
from skill_evals.domain.mocks import MockedCommand, MockedTool
from skill_evals.domain.text import quoted
from skill_evals.engine.arm import Version
from skill_evals.settings.providers import PROVIDERS

_LONGEST_TOOL_NAME = 64
_START_WITH_PROGRAM = "start it with `^` and the program's name, as in `^gh pr create`"


def check_program_mocks(version: Version, problems: Problems) -> None:
    """Adds the patterns for which no shim can be made, and names that are too long."""
    name = version.settings.provider
    if PROVIDERS[name].builtin_loop or PROVIDERS[name].asks_a_person:
        return
    for fixture in version.suite.fixtures:
        for tool in fixture.mocks.tools:
            _check_name(tool, fixture.file, problems)
        for command in fixture.mocks.commands:
            _check_pattern(command, fixture.file, name, problems)


def _check_name(tool: MockedTool, file: str, problems: Problems) -> None:
    name = longest_name(tool)
    if len(name) > _LONGEST_TOOL_NAME:
        message = f"as an MCP tool this is `{name}`, which is past the limit of {_LONGEST_TOOL_NAME} characters"
        problems.error(file, tool.line, message, "shorten `server` or `name`")


def _check_pattern(command: MockedCommand, file: str, provider: str, problems: Problems) -> None:
    programs = programs_named(command.match)
    if not programs:
        message = f"provider `{provider}` cannot tell which program {quoted(command.match)} mocks"
        problems.error(file, command.line, message, _START_WITH_PROGRAM)
    elif "^" not in command.match:
        message = (
            f"provider `{provider}` takes {quoted(command.match)} to mock only `{'` and `'.join(sorted(programs))}`"
        )
        problems.warn(file, command.line, message, _START_WITH_PROGRAM)
