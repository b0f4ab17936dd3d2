"""Keeps the old names of members and parameters that were renamed in place.

Today's code hands out these objects itself, so an adapter at an old path could not reach them. Like the flags, they
are changed as their module loads.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from operator import attrgetter
from types import ModuleType

# Today's module, a class in it, and its members' old names with today's.
MEMBERS: dict[str, dict[str, dict[str, str]]] = {}

# Today's module, a function or `Class.method` in it, and its parameters' old names with today's.
PARAMETERS: dict[str, dict[str, dict[str, str]]] = {
    "changes.workflow_change": {"compare_workflows": {"occasion": "context"}}
}


def add_aliases(module: ModuleType) -> None:
    home = module.__name__.removeprefix("skill_evals.")
    for class_name, names in MEMBERS.get(home, {}).items():
        for old, new in names.items():
            setattr(getattr(module, class_name), old, property(attrgetter(new)))
    for path, names in PARAMETERS.get(home, {}).items():
        class_name, _, name = path.rpartition(".")
        owner = getattr(module, class_name) if class_name else module
        setattr(owner, name, _taking_old_keywords(getattr(owner, name), names))


def _taking_old_keywords(function: Callable[..., object], names: Mapping[str, str]) -> Callable[..., object]:
    @wraps(function)
    def call(*arguments: object, **keywords: object) -> object:
        for old, new in names.items():
            if old in keywords:
                keywords[new] = keywords.pop(old)
        return function(*arguments, **keywords)

    # For the test of signatures, which sees only today's names.
    vars(call)["released_keywords"] = names
    return call
