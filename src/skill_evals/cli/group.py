"""The table of commands. Each is imported only when it is run."""

from importlib import import_module

import click

from skill_evals import __version__

_COMMANDS = (
    "init",
    "lint",
    "run",
    "check",
    "coverage",
    "compare",
    "review",
    "improve",
    "history",
    "merge",
    "comment",
    "action",
)


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(_COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"skill_evals.cli.{cmd_name}"), cmd_name) if cmd_name in _COMMANDS else None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="skill-evals")
def group() -> None:
    """Test Agent Skills as unit tests test code.

    Exit codes: 0 passed, 1 the gate failed, 2 bad input, 3 could not evaluate.
    """
