"""Lists the public Python names of a checkout. `names.json` is its output for c7c16cd, the release:

git worktree add ../release c7c16cd
python tests/released/names.py ../release > tests/released/names.json

A function, method or class is listed with its parameters, where `=...` stands for any default. Other names have null.
"""

import ast
import inspect
import json
import sys
from importlib import import_module
from pathlib import Path


def defined_names(statements):
    """The names that a module's source defines, as opposed to those that it imports."""
    for statement in statements:
        if isinstance(statement, ast.FunctionDef | ast.ClassDef):
            yield statement.name
        elif isinstance(statement, ast.Assign | ast.AnnAssign):
            for node in ast.walk(statement):
                if isinstance(node, ast.Name) and node in _targets(statement):
                    yield node.id
        elif isinstance(statement, ast.If):
            yield from defined_names([*statement.body, *statement.orelse])


def _targets(assignment):
    targets = assignment.targets if isinstance(assignment, ast.Assign) else [assignment.target]
    return [node for target in targets for node in ast.walk(target)]


def members(cls):
    """The public methods, properties, fields and constants that the project gives a class."""
    names = {}
    for ancestor in reversed(cls.__mro__):
        if ancestor.__module__.startswith("skill_evals"):
            names |= dict.fromkeys([*inspect.get_annotations(ancestor), *vars(ancestor)])
    return [name for name in names if not name.startswith("_") or name in _OPERATORS]


_OPERATORS = ("__call__", "__iter__", "__len__", "__contains__", "__getitem__", "__enter__", "__exit__", "__add__")


def signature(value):
    """The parameters of a function or constructor of the project, and None for anything else."""
    if not callable(value) or not (getattr(value, "__module__", None) or "").startswith("skill_evals"):
        return None
    if inspect.isclass(value):
        if getattr(value, "_is_protocol", False) or not inspect.isfunction(_constructor(value)):
            return None
    elif not inspect.isroutine(value):
        return None
    return inspect.signature(value)


def _constructor(cls):
    if hasattr(cls, "__members__"):
        return None
    return cls.__new__ if issubclass(cls, tuple) else cls.__init__


def spell(parameters):
    if parameters is None:
        return None
    bare = []
    for parameter in parameters.parameters.values():
        default = parameter.empty if parameter.default is parameter.empty else ...
        bare.append(inspect.Parameter(parameter.name, parameter.kind, default=default))
    return str(inspect.Signature(bare)).replace("=Ellipsis", "=...")


def describe(module):
    names = {}
    for name in defined_names(ast.parse(Path(module.__file__).read_text()).body):
        if name.startswith("_"):
            continue
        value = getattr(module, name)
        names[name] = spell(signature(value))
        if inspect.isclass(value):
            for member in members(value):
                names[f"{name}.{member}"] = spell(signature(getattr(value, member, None)))
    return names


def main(checkout):
    source = Path(checkout).resolve() / "src"
    sys.path.insert(0, str(source))
    modules = {}
    for file in sorted(source.glob("skill_evals/**/*.py")):
        if file.stem != "__main__":
            name = ".".join(file.relative_to(source).with_suffix("").parts).removesuffix(".__init__")
            module = import_module(name)
            assert Path(module.__file__) == file, f"{name} was imported from {module.__file__}"
            modules[name] = describe(module)
    print(json.dumps(modules, indent=1))


if __name__ == "__main__":
    main(sys.argv[1])
