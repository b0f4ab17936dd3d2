"""Reads the table: where a name of version 1.0.0 is today."""

from importlib import import_module
from types import ModuleType

from skill_evals.released.table import MOVED, RENAMED

_PREFIX = "skill_evals."


def has_rows(module: str) -> bool:
    old = module.removeprefix(_PREFIX)
    return old in MOVED or old in RENAMED


def find_home(module: str, name: str) -> tuple[ModuleType, str] | None:
    """Today's module and name for `name` of the released `module`."""
    old = module.removeprefix(_PREFIX)
    if name in RENAMED.get(old, {}):
        new, _, new_name = RENAMED[old][name].rpartition(".")
        return import_module(_PREFIX + new), new_name
    for new in MOVED.get(old, ()):
        home = import_module(_PREFIX + new)
        if name in vars(home):
            return home, name
    return None


def public_names(module: ModuleType) -> list[str]:
    """What `from module import *` gives."""
    old = module.__name__.removeprefix(_PREFIX)
    names = {*vars(module), *RENAMED.get(old, {})}
    for new in MOVED.get(old, ()):
        names.update(vars(import_module(_PREFIX + new)))
    return sorted(name for name in names if not name.startswith("_"))
