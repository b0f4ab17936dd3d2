"""The import hook that serves old paths. It runs at every start, so it loads the table only when a name is missing."""

import sys
from collections.abc import Sequence
from functools import partial
from importlib import import_module
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

from skill_evals.released.aliases import add_aliases
from skill_evals.released.flags import accept_flags_by_position

_PREFIX = "skill_evals."


def install() -> None:
    sys.meta_path.insert(0, _Finder())


class _Finder:
    """Finds today's modules through Python's own finders, and makes up those that are gone."""

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if not name.startswith(_PREFIX) or name.startswith(f"{_PREFIX}released."):
            return None
        spec = _find_on_disk(name, path)
        if spec is None:
            if not _was_released(name):
                return None
            spec = ModuleSpec(name, None)
        elif spec.loader is None:
            return spec
        loader: Any = _Loader(spec.loader)
        spec.loader = loader
        return spec


class _Loader:
    """Runs a module's own loader, if it has one, and then adds what old callers expect of the module."""

    def __init__(self, own: Any) -> None:
        self._own = own

    def __getattr__(self, name: str) -> Any:
        return getattr(self._own, name)

    def create_module(self, spec: ModuleSpec) -> None:
        """Leaves it to Python to make the empty module."""

    def exec_module(self, module: ModuleType) -> None:
        if self._own is not None:
            self._own.exec_module(module)
            accept_flags_by_position(module)
            add_aliases(module)
        vars(module).setdefault("__getattr__", partial(_missing_name, module))


def _find_on_disk(name: str, path: Sequence[str] | None) -> ModuleSpec | None:
    for finder in sys.meta_path:
        if isinstance(finder, _Finder):
            continue
        spec = finder.find_spec(name, path)
        if spec is not None:
            return spec
    return None


def _was_released(module: str) -> bool:
    from skill_evals.released import lookup

    return lookup.has_rows(module)


def _missing_name(module: ModuleType, name: str) -> object:
    """Answers for a name that the module does not define today."""
    path = f"{module.__name__}.{name}"
    missing = AttributeError(f"module {module.__name__!r} has no attribute {name!r}", name=name, obj=module)
    if name.startswith("_") and name != "__all__":
        raise missing
    if "__path__" in vars(module):
        # `from package import module` asks here first, also for a module that exists.
        if _find_on_disk(path, module.__path__) or not _was_released(path):
            raise missing
        return import_module(path)

    from skill_evals.released import lookup

    if name == "__all__":
        return lookup.public_names(module)
    home = lookup.find_home(module.__name__, name)
    if home is None:
        raise missing
    return getattr(*home)
