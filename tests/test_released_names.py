"""The Python names of the release keep importing, and take the same calls."""

import ast
import inspect
import json
import pickle
import subprocess
import sys
from dataclasses import make_dataclass, replace
from importlib import import_module
from inspect import Parameter
from types import ModuleType

import pytest

from skill_evals.released import aliases, flags
from skill_evals.released.table import MOVED, RENAMED
from tests.released.names import members, spell
from tests.repo import NAMES, ROOT, fixture

RELEASED = json.loads((ROOT / "tests/released/names.json").read_text())
SOURCE = ROOT / "src"
POSITIONAL = (Parameter.POSITIONAL_ONLY, Parameter.POSITIONAL_OR_KEYWORD)
VARIADIC = (Parameter.VAR_POSITIONAL, Parameter.VAR_KEYWORD)
ADD_A_ROW = "add a row to MOVED or RENAMED in released/table.py"
ADD_AN_ADAPTER = "keep the old shape, or serve it from released/adapters/ (see released/__init__.py)"


def parse_signature(text):
    namespace = {}
    exec(f"def function{text}: ...", namespace)
    return inspect.signature(namespace["function"])


def why_calls_break(old, new):
    """Why some call that bound to `old` does not bind to `new` in the same way, or None."""
    new_parameters = list(new.parameters.values())
    for index, was in enumerate(old.parameters.values()):
        if why := why_parameter_breaks(was, index, new_parameters):
            return why
    old_positions = sum(was.kind in POSITIONAL for was in old.parameters.values())
    takes_any_number = any(was.kind is Parameter.VAR_POSITIONAL for was in old.parameters.values())
    for index, now in enumerate(new_parameters):
        if now.kind in VARIADIC or (now.kind in POSITIONAL and index < old_positions):
            continue
        if now.kind in POSITIONAL and takes_any_number:
            return f"`{now.name}` takes a value that went to the star"
        if now.name not in old.parameters and now.default is Parameter.empty:
            return f"`{now.name}` is new and has no default"
    return None


def why_parameter_breaks(was, index, new_parameters):
    if was.kind in VARIADIC:
        return None if any(now.kind is was.kind for now in new_parameters) else f"`{was}` is gone"
    now = next((each for each in new_parameters if each.name == was.name), None)
    if was.kind is Parameter.POSITIONAL_ONLY and index < len(new_parameters):
        now = new_parameters[index]
    if now is None or now.kind in VARIADIC:
        return f"`{was.name}` is gone (if it was renamed, a row in released/aliases.py mends that)"
    if was.kind in POSITIONAL and now.kind is Parameter.KEYWORD_ONLY:
        return f"`{was.name}` is keyword-only (a row in released/flags.py mends that, if the order is the same)"
    if was.kind in POSITIONAL and new_parameters.index(now) != index:
        return f"`{was.name}` is in another position"
    if was.kind is not Parameter.POSITIONAL_ONLY and now.kind is Parameter.POSITIONAL_ONLY:
        return f"`{was.name}` cannot be given by name"
    if was.default is not Parameter.empty and now.default is Parameter.empty:
        return f"`{was.name}` has lost its default"
    return None


def with_todays_keywords(signature, value):
    """The released signature, after the renames that `aliases.py` applies to a call of `value`."""
    function = value.__init__ if inspect.isclass(value) else value
    names = getattr(function, "released_keywords", {})
    renamed = [each.replace(name=names.get(each.name, each.name)) for each in signature.parameters.values()]
    return signature.replace(parameters=renamed)


def why_name_breaks(module, path, parameters):
    name, _, member = path.partition(".")
    if not hasattr(module, name):
        return None if member else f"is gone: {ADD_A_ROW}"
    value = getattr(module, name)
    if member:
        if not hasattr(value, member) and not (inspect.isclass(value) and member in members(value)):
            return f"is gone: if it was renamed, add a row to released/aliases.py. Else {ADD_AN_ADAPTER}"
        value = getattr(value, member, None)
    if parameters is None:
        became_a_method = member and inspect.isfunction(value) and value.__module__.startswith("skill_evals")
        return f"was a value and is a method: {ADD_AN_ADAPTER}" if became_a_method else None
    if not callable(value):
        return f"cannot be called: {ADD_AN_ADAPTER}"
    today = inspect.signature(value)
    if why := why_calls_break(with_todays_keywords(parse_signature(parameters), value), today):
        home = f"{value.__module__}:{value.__qualname__}"
        return f"took {parameters}, and {home} takes {spell(today)}: {why}. Else {ADD_AN_ADAPTER}"
    return None


def python(program, *arguments, **options):
    done = subprocess.run([sys.executable, "-I", "-c", program, *arguments], capture_output=True, text=True, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def is_on_disk(module):
    path = SOURCE.joinpath(*module.split("."))
    return path.with_suffix(".py").exists() or (path / "__init__.py").exists()


@pytest.mark.parametrize("path", RELEASED)
def test_a_released_module_has_its_names_and_takes_the_same_calls(path):
    try:
        module = import_module(path)
    except ModuleNotFoundError as error:
        pytest.fail(f"{error}: {ADD_A_ROW}", pytrace=False)
    broken = []
    for name, parameters in RELEASED[path].items():
        if why := why_name_breaks(module, name, parameters):
            broken.append(f"{path}.{name} {why}")
    if broken:
        pytest.fail("\n".join(broken), pytrace=False)


@pytest.mark.parametrize(
    ("old", "new", "holds"),
    [
        ("(a, b=...)", "(a, b=..., c=..., *, d=...)", True),
        ("(a, /, *, b)", "(x, b)", True),
        ("(a, *rest, **more)", "(a, *others, b=..., **named)", True),
        ("(a, b)", "(b, a)", False),
        ("(a, b)", "(a, c)", False),
        ("(a, b)", "(a, *, b)", False),
        ("(a, b)", "(a, b, /)", False),
        ("(a, b=...)", "(a, b)", False),
        ("(a)", "(a, b)", False),
        ("(a)", "(a, *, b)", False),
        ("(a, *rest)", "(a)", False),
        ("(a, *rest)", "(a, b=..., *rest)", False),
    ],
)
def test_the_comparison_of_signatures(old, new, holds):
    assert (why_calls_break(parse_signature(old), parse_signature(new)) is None) == holds


def test_every_row_leads_from_the_release_to_todays_code():
    for old, homes in MOVED.items():
        assert f"skill_evals.{old}" in RELEASED
        assert all(is_on_disk(f"skill_evals.{home}") for home in homes), old
    for old, names in RENAMED.items():
        for name, new in names.items():
            home, _, new_name = new.rpartition(".")
            assert name in RELEASED[f"skill_evals.{old}"]
            assert new_name in vars(import_module(f"skill_evals.{home}")), new
    for home, classes in aliases.MEMBERS.items():
        for name, renames in classes.items():
            assert set(renames.values()) <= set(members(getattr(import_module(f"skill_evals.{home}"), name)))
    assert all(is_on_disk(f"skill_evals.{home}") for home in [*aliases.MEMBERS, *aliases.PARAMETERS, *aliases.BORROWED])
    for home, classes in aliases.BORROWED.items():
        for name, (_, lent) in classes.items():
            assert all(hasattr(getattr(import_module(f"skill_evals.{home}"), name), member) for member in lent)
    for home, rows in flags.POSITIONAL.items():
        assert is_on_disk(f"skill_evals.{home}")
        for path, names in rows.items():
            code = flags.find_function(import_module(f"skill_evals.{home}"), path).__code__
            assert code.co_varnames[: code.co_argcount][-len(names) :] == names, f"{home}:{path}"


def test_an_old_path_works_in_every_form_of_import():
    program = """
import skill_evals.suites
by_attribute = skill_evals.suites.git.Git
from skill_evals.core import tree
import skill_evals.suites.trees as trees
from skill_evals.core.settings import *
from skill_evals.files.git import Git
from skill_evals.files.tree import FileTree
from skill_evals.files.trees import FolderTree
assert by_attribute is Git and tree.FileTree is FileTree and trees.FolderTree is FolderTree
print(Settings.__module__)
"""
    assert python(program) == "skill_evals.settings.values\n"


def test_a_pickle_that_names_an_old_path_loads():
    from skill_evals.settings.values import Settings

    assert pickle.loads(b"cskill_evals.core.settings\nSettings\n.") is Settings


@pytest.mark.parametrize(
    "statement",
    [
        "import skill_evals.core.nothing",
        "from skill_evals.core import nothing",
        "from skill_evals.core.text import nothing",
        "from skill_evals.core.settings import nothing",
    ],
)
def test_a_name_that_never_existed_is_an_import_error(statement):
    with pytest.raises(ImportError, match="nothing"):
        exec(statement)


def test_flags_bind_by_position_and_keep_their_defaults(monkeypatch):
    module = ModuleType("skill_evals.sample")
    source = """
from dataclasses import KW_ONLY, dataclass

def function(a, b=2, *, loud=False, late=4, new=5):
    return (lambda: (a, b, loud, late, new))()

@dataclass(frozen=True)
class Record:
    a: int
    _: KW_ONLY
    loud: bool = False

    def method(self, *, loud):
        return loud

    @classmethod
    def make(cls, *, loud=False):
        return cls(0, loud=loud)
"""
    monkeypatch.setitem(sys.modules, module.__name__, module)
    exec(source, vars(module))
    rows = {"function": ("loud", "late"), "Record": ("loud",), "Record.method": ("loud",), "Record.make": ("loud",)}
    monkeypatch.setitem(flags.POSITIONAL, "sample", rows)
    flags.accept_flags_by_position(module)
    assert module.function(1) == (1, 2, False, 4, 5)
    assert (
        module.function(1, 0, True, 7, new=8) == module.function(1, 0, late=7, loud=True, new=8) == (1, 0, True, 7, 8)
    )
    assert module.Record(0, True) == module.Record.make(True) != module.Record(0)
    assert module.Record(0).method(True) is True
    with pytest.raises(TypeError):
        module.function(1, 0, True, 7, 8)


@pytest.mark.parametrize("names", [("loud",), ("late", "loud"), ("gone",)])
def test_a_row_of_flags_that_does_not_fit_changes_nothing(monkeypatch, names):
    module = ModuleType("skill_evals.sample")
    module.function = lambda a=1, *, loud, late=2: (a, loud, late)
    monkeypatch.setitem(flags.POSITIONAL, "sample", {"function": names})
    flags.accept_flags_by_position(module)
    assert str(inspect.signature(module.function)) == "(a=1, *, loud, late=2)"


def test_a_renamed_field_is_read_and_given_by_its_old_name(monkeypatch):
    module = ModuleType("skill_evals.sample")
    module.Record = make_dataclass("Record", ["new"], frozen=True)
    monkeypatch.setitem(aliases.MEMBERS, "sample", {"Record": {"old": "new"}})
    monkeypatch.setitem(aliases.PARAMETERS, "sample", {"Record.__init__": {"old": "new"}})
    aliases.add_aliases(module)
    assert module.Record(old=1) == module.Record(new=1) == replace(module.Record(0), old=1)
    assert module.Record(1).old == 1


def test_the_cli_loads_neither_the_table_nor_an_adapter(pr):
    program = """
import os, sys
from skill_evals.cli.main import execute
for command in ("check", "run", "lint", "history", "--help"):
    assert execute([command], os.environ) == 0
print(*sorted(name for name in sys.modules if name.startswith("skill_evals.released.")))
"""
    pr.skill(body="Be brief.\nSAY feat: done")
    loaded = python(program, cwd=pr.root, env=pr.env).splitlines()[-1]
    assert loaded.split() == [f"skill_evals.released.{name}" for name in ("aliases", "flags", "hook")]


def imports(file):
    """Each module of the project that a file imports, with the name that it takes from it."""
    for node in ast.walk(ast.parse(file.read_text())):
        if isinstance(node, ast.Import):
            yield from ((alias.name, None) for alias in node.names if alias.name.startswith("skill_evals"))
        elif isinstance(node, ast.ImportFrom) and node.module.startswith("skill_evals"):
            yield from ((node.module, alias.name) for alias in node.names)


def is_todays(module, name):
    if module.startswith("skill_evals.released") or not is_on_disk(module):
        return False
    if name is None or is_on_disk(f"{module}.{name}"):
        return True
    namespace = vars(import_module(module))
    return name in namespace and not inspect.ismodule(namespace[name])


def test_the_source_uses_no_old_path():
    found = []
    for file in SOURCE.glob("skill_evals/**/*.py"):
        path = file.relative_to(SOURCE / "skill_evals")
        if path.parts[0] not in ("released", "__init__.py"):
            found += [f"{path}: {module} {name}" for module, name in imports(file) if not is_todays(module, name)]
    assert found == []


def change_for_the_program(pr):
    """A regression, a removed fixture and a lowered threshold."""
    pr.break_fixture()
    pr.suite(fixtures=[fixture(name) for name in NAMES[:-1]], min_delta="10%")
    pr.commit()


def test_a_program_written_for_the_release_sees_what_it_saw_then(pr):
    """`names_program.json` is what the program printed at c7c16cd."""
    change_for_the_program(pr)
    program = (ROOT / "tests/released/names_program.py").read_text()
    seen = json.loads(python(program, pr.base, cwd=pr.root, env=pr.env).splitlines()[-1])
    assert seen["gate"]["exit_code"] == 1 and seen["gate"]["regressed"] == ["alpha"]
    then = json.loads((ROOT / "tests/released/names_program.json").read_text())
    # Today's gate needs fewer pairs for the same verdict.
    assert seen["gate"].pop("calls") <= then["gate"].pop("calls")
    for series, passes in then.pop("evidence").items():
        assert set(seen["evidence"][series]) == set(passes)
    del seen["evidence"]
    assert seen == then
