"""A flag for every setting."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import click

from skill_evals.settings.table import GATE_ONLY_SETTINGS, SETTINGS
from skill_evals.settings.value_types import BOOLEAN

# Those that matter to a command which chooses its own trials and holds nothing to a threshold.
SETTINGS_OF_A_MEASUREMENT = frozenset(SETTINGS) - {*GATE_ONLY_SETTINGS, "trials", "min_delta", "shard"}

CommandFunction = TypeVar("CommandFunction", bound=Callable[..., Any])


def format_option(help_text: str = "How to print.") -> Callable[[CommandFunction], CommandFunction]:
    return click.option("--format", "layout", type=click.Choice(["text", "json"]), default="text", help=help_text)


def dry_run_option(command: CommandFunction) -> CommandFunction:
    return click.option("--dry-run", is_flag=True, help="Estimate the calls and their cost, and call nothing.")(command)


def dry_run_options(command: CommandFunction) -> CommandFunction:
    """`--dry-run`, with a `--format` that serves only it."""
    return dry_run_option(format_option("How --dry-run prints.")(command))


def check_layout(layout: str, *, dry_run: bool) -> None:
    if layout != "text" and not dry_run:
        raise click.UsageError("--format is for --dry-run. A real run writes its results to files")


def setting_options(shown: Collection[str] = tuple(SETTINGS)) -> Callable[[CommandFunction], CommandFunction]:
    """Every command takes them all, so one set of flags serves a script. Help shows those that matter."""

    def decorate(command: CommandFunction) -> CommandFunction:
        for setting in reversed(SETTINGS.values()):
            switch = setting.type is BOOLEAN
            command = click.option(
                f"--{setting.flag}/--no-{setting.flag}" if switch else f"--{setting.flag}",
                setting.name,
                default=None,
                metavar=None if switch else setting.type.metavar,
                help=setting.help,
                hidden=setting.name not in shown,
            )(command)
        return command

    return decorate
