"""Vally's graders, as a table from each type to the function that makes its checks."""

import json
import re
import shlex
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import partial

from skill_evals.domain.scripts import ScriptFiles
from skill_evals.domain.suite import AnswerScope, Assertion, Step
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node
from skill_evals.fixtures.assertions import text_to_find
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase
from skill_evals.importers.dialects import javascript_pattern
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import script_check

_LEADING_FLAGS = re.compile(r"(?:\(\?([ims]+)\))?(.*)", re.DOTALL)
_RICH_GLOB = re.compile(r"[{\[(]|^!")
_ONE_TOOL = re.compile(r"\^?([\w-]+)\$?")
# Vally searches each message alone and we search them joined, which these parts of a pattern would notice.
_MINDS_MESSAGE_ENDS = re.compile(r"(?<![\\\[])[$^]|\[\^\]|\\s\\S|\\S\\s|^\(\?[im]*s")
_JUDGE_SETTINGS = ("model", "models", "reasoning_effort", "aggregation", "scoring", "threshold", "output_delivery")
_DEFAULT_CRITERION = "The agent did what the user asked, correctly and completely."
_CHECK_COMMAND = """\
import json, re, subprocess, sys
command, code, demands = json.loads(sys.argv[1])
done = subprocess.run(command, shell=True, capture_output=True, text=True, errors="replace")
if done.returncode != code:
    sys.exit(f"exit code {done.returncode}: {(done.stdout + done.stderr)[-500:]}")
for stream, pattern, wanted in demands:
    if bool(re.search(pattern, getattr(done, stream))) != wanted:
        sys.exit(f"{stream} {'lacks' if wanted else 'has'} {pattern}")
"""


@dataclass(frozen=True)
class _Grader:
    """A grader's `config`, with what it needs from around it. `turn` counts from 0, and is None for the whole run."""

    config: Keys
    cases: Cases
    rubric: list[Node]
    turn: int | None
    negated: bool

    @property
    def line(self) -> int:
        return self.config.node.line

    @property
    def forbids(self) -> bool:
        """`negate` replaces the `not` in a type's name, and does not reverse it."""
        return self.config.flag("negate", default=self.negated)


def add_graders(case: ImportedCase, cases: Cases, stimulus: Keys, staged_for_graders: Node | None) -> None:
    """Add the checks of a stimulus. A rubric that no grader judges is judged on its own, as in Vally's comparisons."""
    rubric = stimulus.items("rubric")
    kinds = set()
    for node in stimulus.items("graders"):
        with case.check(node):
            keys = Keys(node, "the grader", ("name",))
            kind = keys.require("type").text("`type`").strip()
            kinds.add(kind)
            if kind not in _GRADERS:
                raise reading.unknown_type(node, kind, _GRADERS)
            if staged_for_graders and kind.startswith(("file-", "run-")):
                raise reading.unsupported(staged_for_graders, "a check of a workspace with `grading_environment`")
            _add_grader(case, cases, keys, kind, rubric)
    if kinds.isdisjoint({"prompt", "panel"}):
        for criterion in rubric:
            with case.check(criterion):
                case.add(checks.judged(criterion))


def _add_grader(case: ImportedCase, cases: Cases, keys: Keys, kind: str, rubric: list[Node]) -> None:
    if scope := keys.get("scope"):
        raise reading.unsupported(scope, "a grader that tells agents from subagents")
    turn_node = keys.get("turn")
    turn = turn_node.count("`turn`") if turn_node else None
    if turn is not None and turn > len(case.follow_ups):
        raise keys.node.error(f"the stimulus has no turn {turn}", f"write 0 to {len(case.follow_ups)}")
    found = list(_GRADERS[kind](_Grader(keys.part("config"), cases, rubric, turn, negated="-not-" in kind)))
    keys.refuse_unread()
    if not found:
        raise keys.node.error(f"the `{kind}` grader demands nothing", "fill in its `config`")
    name = keys.text("name") if len(found) == 1 else ""
    with nullcontext() if turn is None else case.at_turn(turn + 1, keys.node):
        for check in found:
            checks.add_named(case, check, name or check.name)


def _pattern(node: Node) -> str:
    """A JavaScript pattern, whose flags Vally takes from a leading group such as `(?i)`."""
    flags, source = _LEADING_FLAGS.findall(text_to_find(node, "the pattern"))[0]
    try:
        pattern = javascript_pattern(source, flags)
    except ValueError as error:
        raise node.error(f"the pattern {quoted(source)} is not valid: {error}", "correct it") from None
    node.check_pattern(pattern)
    return pattern


def _scope(grader: _Grader, scope: AnswerScope) -> AnswerScope:
    if scope == "all_messages" and grader.turn is not None:
        raise reading.unsupported(grader.config.node, "a check on all the messages of one turn")
    return scope


def _contains(scope: AnswerScope, grader: _Grader) -> Iterator[Assertion]:
    config = grader.config
    config.allow("substring")
    read = checks.lacks if grader.forbids else checks.contains
    check = read(config.get("value") or config.require("substring"), ignore_case=not config.flag("case_sensitive"))
    yield replace(check, scope=_scope(grader, scope))


def _matches(scope: AnswerScope, grader: _Grader) -> Iterator[Assertion]:
    node = grader.config.require("pattern")
    if scope == "all_messages" and _MINDS_MESSAGE_ENDS.search(node.text("`pattern`")):
        raise reading.unsupported(node, "a pattern that depends on where each message ends")
    kind = "not_matches" if grader.forbids else "matches"
    yield Assertion(kind, _pattern(node), scope=_scope(grader, scope), line=node.line)


def _glob(grader: _Grader) -> str:
    node = grader.config.require("path")
    if _RICH_GLOB.search(node.text("`path`")):
        raise reading.unsupported(node, "a glob with more than `*`, `**` and `?`")
    return workspace_path(node.text("`path`"), node)


def _file_exists(grader: _Grader) -> Iterator[Assertion]:
    yield Assertion("file_not_exists" if grader.forbids else "file_exists", path=_glob(grader), line=grader.line)


def _in_files(kind: str, sought: str, grader: _Grader) -> Assertion:
    check = Assertion(kind, sought, path=_glob(grader), line=grader.line)
    return replace(check, at_least=0, at_most=0) if grader.forbids else check


def _file_contains(grader: _Grader) -> Iterator[Assertion]:
    yield _in_files("file_contains", text_to_find(grader.config.require("value"), "`value`"), grader)


def _file_matches(grader: _Grader) -> Iterator[Assertion]:
    yield _in_files("file_matches", _pattern(grader.config.require("pattern")), grader)


def _completed(grader: _Grader) -> Iterator[Assertion]:
    yield Assertion("min_length", 1, line=grader.line)


def _skill_invocation(grader: _Grader) -> Iterator[Assertion]:
    if not grader.cases.skill.is_skill:
        raise reading.unsupported(grader.config.node, "a check on the skills that a custom agent loads")
    if grader.turn:
        raise reading.unsupported(grader.config.node, "a check on the skills that one later turn loads")
    for key, loads in (("required", True), ("disallowed", False)):
        for node in grader.config.items(key):
            name = node.filled_text("a skill's name").strip()
            other = "" if grader.cases.is_own(name) else name
            yield Assertion("triggered", loads, arguments=other, line=node.line)


def _tool_calls(grader: _Grader) -> Iterator[Assertion]:
    config = grader.config
    for node in config.items("required"):
        entry = _call_entry(config, node)
        count = entry.get("min_count")
        yield replace(_call(entry), at_least=count.count("`min_count`") if count else 1)
    for node in config.items("disallowed"):
        yield replace(_call(_call_entry(config, node)), at_least=0, at_most=0)
    if steps := tuple(_step(_call_entry(config, node)) for node in config.items("sequence")):
        yield Assertion("tool_order", steps=steps, counts_attempts=True, line=grader.line)


def _call_entry(config: Keys, node: Node) -> Keys:
    """An entry of `tool-calls`, in which a text alone is the tool's name."""
    if isinstance(node.value, str):
        node = replace(node, value={"name": node}, plain=False)
    return config.within(node, "a tool call")


def _call(entry: Keys) -> Assertion:
    named = [(key, node) for key in ("command", "path") if (node := entry.get(key))]
    named += reading.entries(entry.get("args"), "`args`").items()
    whole = entry.get("pattern")
    return Assertion(
        "tool_matches",
        _pattern(entry.require("name")),
        arguments=_pattern(whole) if whole else "",
        argument_patterns=tuple((key, _pattern(node)) for key, node in named),
        looks_in="json",
        tool_is_pattern=True,
        counts_attempts=True,
        line=entry.node.line,
    )


def _step(entry: Keys) -> Step:
    if name := _ONE_TOOL.fullmatch(entry.text("name")):
        return Step(name[1])
    raise reading.unsupported(entry.node, "a `sequence` with a pattern for a tool's name")


def _judged(grader: _Grader) -> Iterator[Assertion]:
    """Each line of the rubric is a check, which the grader's `prompt` tells how to judge."""
    config = grader.config
    config.allow(*_JUDGE_SETTINGS)
    evidence = {node.text("`evidence`") for node in config.items("evidence")}
    if others := sorted(evidence - {"trajectory", "diff", "repo"}):
        raise reading.unsupported(config.node, f"a judge that is shown {quoted(others[0])}")
    instructions = config.text("prompt")
    whole = Assertion("judge", instructions or _DEFAULT_CRITERION, line=grader.line)
    for check in [checks.judged(node) for node in grader.rubric] or [whole]:
        criterion = str(check.value)
        if grader.rubric and instructions:
            criterion += f"\n\nHow to judge it: {instructions}"
        yield replace(check, value=criterion, judges_files=bool(evidence & {"diff", "repo"}))


def _run_command(grader: _Grader) -> Iterator[Assertion]:
    config = grader.config
    config.allow("timeout")
    command = config.require("command").filled_text("`command`")
    if arguments := config.items("args"):
        command = shlex.join([command, *(node.text("an argument") for node in arguments)])
    code = config.get("expected_exit_code")
    demands = [
        (stream, re.escape(node.text("the text to find")), True)
        for stream in ("stdout", "stderr")
        for node in config.items(f"{stream}_contains")
    ]
    for key, wanted in (("stdout_matches", True), ("stdout_not_matches", False)):
        demands += [("stdout", _standard_pattern(node), wanted) for node in config.items(key)]
    plan = json.dumps([command, code.count("`expected_exit_code`") if code else 0, demands])
    run = shlex.join(["python3", "-I", "-c", _CHECK_COMMAND, plan])
    yield replace(script_check(run, ScriptFiles(), config.node), name=f"run-command {quoted(command)}")


def _standard_pattern(node: Node) -> str:
    """A pattern that Python's own engine takes, since a script has no other."""
    pattern = _pattern(node)
    try:
        with warnings.catch_warnings(action="error"):
            re.compile(pattern)
    except (re.error, Warning, OverflowError, RecursionError):
        raise reading.unsupported(node, "this pattern on a command's output") from None
    return pattern


_GRADERS: dict[str, Callable[[_Grader], Iterable[Assertion]]] = {
    "output-contains": partial(_contains, "answer"),
    "output-not-contains": partial(_contains, "answer"),
    "output-matches": partial(_matches, "answer"),
    "output-not-matches": partial(_matches, "answer"),
    "transcript-contains": partial(_contains, "all_messages"),
    "transcript-not-contains": partial(_contains, "all_messages"),
    "transcript-matches": partial(_matches, "all_messages"),
    "transcript-not-matches": partial(_matches, "all_messages"),
    "file-exists": _file_exists,
    "file-not-exists": _file_exists,
    "file-contains": _file_contains,
    "file-not-contains": _file_contains,
    "file-matches": _file_matches,
    "file-not-matches": _file_matches,
    "completed": _completed,
    "exit-success": _completed,
    "skill-invocation": _skill_invocation,
    "tool-calls": _tool_calls,
    "prompt": _judged,
    "panel": _judged,
    "run-command": _run_command,
}
