"""Finds the settings by which a change could keep its own gate from reaching a verdict."""

from collections.abc import Iterator

from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import Settings


def starving_settings(before: Settings, after: Settings) -> Iterator[str]:
    """The names of the limits that were lowered, and of whatever now sends the calls elsewhere."""
    # A change that sets the gate up has no earlier gate to starve.
    if not before.provider:
        return
    for name, setting in SETTINGS.items():
        if setting.starves(getattr(before, name), getattr(after, name)):
            yield name
