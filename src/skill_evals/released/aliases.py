"""Keeps the old members and parameter names of what was changed in place.

Today's code hands out these objects itself, so an adapter at an old path could not reach them. Like the flags, they
are changed as their module loads.
"""

from collections.abc import Callable, Mapping
from functools import wraps
from importlib import import_module
from operator import attrgetter
from types import FunctionType, ModuleType

# Today's module, a class in it, and its members' old names with today's.
MEMBERS: dict[str, dict[str, dict[str, str]]] = {
    "store.baseline": {"Baseline": {"filed": "newest"}},
    "store.fingerprints": {"Conditions": {"roster": "skill_set"}},
    "trials.arm": {"Version": {"roster": "skill_set"}},
}

# Today's module, a function or `Class.method` in it, and its parameters' old names with today's.
PARAMETERS: dict[str, dict[str, dict[str, str]]] = {
    "changes.workflow_change": {"compare_workflows": {"occasion": "context"}},
    "store.fingerprints": {"Conditions.__init__": {"roster": "skill_set"}},
    "trials.arm": {"Version.__init__": {"roster": "skill_set"}},
}

# Today's module, a class in it, and a class in `adapters/` with the members that it lends. That loads on first use.
BORROWED: dict[str, dict[str, tuple[str, tuple[str, ...]]]] = {
    "core.facts": {"Fact": ("results.Sentence", ("__str__",))},
    "store.baseline": {"Baseline": ("gate.Baseline", ("passed", "regrade"))},
    "pipeline.plan": {
        "PlannedSuite": ("plans.SuitePlan", ("why", "recorded", "routing_only", "answers_needed", "borrowed_only"))
    },
    "pipeline.suite_run": {
        "PlannedTrial": ("plans.Job", ("slot", "stored", "mode", "is_pair", "checks_routing_only")),
        "SuiteRun": ("plans.RunWithStock", ("stock",)),
    },
}


def add_aliases(module: ModuleType) -> None:
    home = module.__name__.removeprefix("skill_evals.")
    for class_name, names in MEMBERS.get(home, {}).items():
        _add_old_names(getattr(module, class_name), names)
    for path, names in PARAMETERS.get(home, {}).items():
        class_name, _, name = path.rpartition(".")
        owner = getattr(module, class_name) if class_name else module
        setattr(owner, name, _taking_old_keywords(getattr(owner, name), names))
    for class_name, (lender, members) in BORROWED.get(home, {}).items():
        for name in members:
            setattr(getattr(module, class_name), name, _Borrowed(lender, name))


def _add_old_names(owner: type, names: Mapping[str, str]) -> None:
    for old, new in names.items():
        member = vars(owner).get(new)
        if not isinstance(member, FunctionType):
            member = property(attrgetter(new))
        setattr(owner, old, member)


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


class _Borrowed:
    """Stands for a property or method of an adapter."""

    def __init__(self, lender: str, name: str) -> None:
        self._module, _, self._class = lender.rpartition(".")
        self._name = name

    def __get__(self, instance: object, owner: type) -> object:
        lender = getattr(import_module(f"skill_evals.released.adapters.{self._module}"), self._class)
        return vars(lender)[self._name].__get__(instance, owner)
