"""Lets old callers pass by position the parameters that are keyword-only now.

Such a function may still be where it was, or be a method of an object that today's code returns, so no old path
tells that it is wanted. It is therefore changed as its module loads. mypy still holds the source to the keywords.
"""

from types import FunctionType, ModuleType

# Today's module, a function, method or class in it, and its first keyword-only parameters, in their released order.
POSITIONAL: dict[str, dict[str, tuple[str, ...]]] = {
    "agents.clis.events": {"failure": ("has_key",), "Activity.use": ("succeeded", "output")},
    "agents.clis.staging": {"staged": ("may_run",)},
    "agents.providers": {"Agents": ("installs",)},
    "agents.reading": {"skills_read": ("succeeded",)},
    "agents.workspace": {"Workspace.put": ("executable",)},
    "changes.cases": {"build_case": ("keyless", "on_base")},
    "cli.console": {"Console": ("colour",)},
    "core.patterns": {"compile_pattern": ("ignore_case", "multiline"), "search": ("partial",)},
    "files.nodes": {"Node.check_whole": ("only_warn",)},
    "github.client": {"GitHubError": ("rate_limited", "accepted")},
    "github.comments": {"post_comment": ("create",), "explain_refusal": ("from_fork",)},
    "models.faults": {"classify": ("has_key", "retry_hint")},
    "pipeline.project": {"Project": ("installs_agents",)},
    "pipeline.recording_plan": {"plan_recording": ("settle", "agents")},
    "reports.terminal_run": {"run_lines": ("narrowed",)},
}


def accept_flags_by_position(module: ModuleType) -> None:
    rows = POSITIONAL.get(module.__name__.removeprefix("skill_evals."), {})
    for path, names in rows.items():
        function = find_function(module, path)
        # A stale row is for the tests to report, and must not stop the program.
        if function is not None and _can_be_positional(function, names):
            _make_positional(function, names)


def find_function(module: ModuleType, path: str) -> FunctionType | None:
    """The plain function behind `name`, `Class` or `Class.method`."""
    found: object = module
    for name in path.split("."):
        found = getattr(found, name, None)
    if isinstance(found, type):
        found = vars(found).get("__init__")
    found = getattr(found, "__func__", found)
    found = getattr(found, "__wrapped__", found)
    return found if isinstance(found, FunctionType) else None


def _can_be_positional(function: FunctionType, names: tuple[str, ...]) -> bool:
    """Whether `names` come right after the `*`, and no required one would then follow a default."""
    code = function.__code__
    keyword_only = code.co_varnames[code.co_argcount : code.co_argcount + code.co_kwonlyargcount]
    has_default = [bool(function.__defaults__), *(name in (function.__kwdefaults__ or {}) for name in names)]
    return keyword_only[: len(names)] == names and has_default == sorted(has_default)


def _make_positional(function: FunctionType, names: tuple[str, ...]) -> None:
    """Moves the `*` of the signature past `names`. Unlike a wrapper, this adds nothing to a call or a traceback."""
    code = function.__code__
    keyword_defaults = dict(function.__kwdefaults__ or {})
    moved_defaults = [keyword_defaults.pop(name) for name in names if name in keyword_defaults]
    function.__code__ = code.replace(
        co_argcount=code.co_argcount + len(names), co_kwonlyargcount=code.co_kwonlyargcount - len(names)
    )
    function.__defaults__ = (*(function.__defaults__ or ()), *moved_defaults)
    function.__kwdefaults__ = keyword_defaults
