"""A flag for every setting."""

from collections.abc import Callable, Collection
from typing import Any, TypeVar

import click

from skill_evals.settings.table import SETTINGS
from skill_evals.settings.value_types import BOOLEAN

Command = TypeVar("Command", bound=Callable[..., Any])


def setting_options(shown: Collection[str] = tuple(SETTINGS)) -> Callable[[Command], Command]:
    """Every command takes them all, so one set of flags serves a script. Help shows those that matter."""

    def decorate(command: Command) -> Command:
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
