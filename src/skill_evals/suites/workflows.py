"""The settings that a repository's workflows give the gate.

Inputs reach a run as flags do, the same for both versions. Only the workflows' text shows what the base would have got.
"""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field

from skill_evals.core.errors import InputError, Problems
from skill_evals.core.text import digest
from skill_evals.core.tree import FileTree, join
from skill_evals.suites.encoding import decode_text
from skill_evals.suites.nodes import Node, canonical
from skill_evals.suites.settings import DECIDING_SETTINGS, SETTINGS, Values, parse_setting
from skill_evals.suites.yaml_reader import parse_yaml

WORKFLOWS = ".github/workflows"
# The base is never run with these as it had them: only today's caller grants a permission or names a program.
_CALLERS_OWN = ("allow_write", "allow_shell", "command", "skills_dirs")
_WATCHED = (*DECIDING_SETTINGS, *_CALLERS_OWN, "on_unevaluated", "trust_recorded")
_FLAG = re.compile(r"--([a-z-]+)(?:[ =]+(\$\{\{.*?\}\}|\"[^\"]*\"|'[^']*'|[^-\s\\]\S*))?")


@dataclass(frozen=True)
class _Step:
    """One step that runs the gate. `context` stands for what its expressions can read from the file."""

    file: str
    settings: Mapping[str, str]
    context: str

    def typed(self, name: str) -> tuple[str, str]:
        text = self.settings.get(name, "")
        return text, self.context if _is_computed(text) and not re.search(r"\b(vars|secrets)\.", text) else ""

    def could_give(self, given: Values, in_workflow: bool) -> bool:
        return all(
            in_workflow if _is_computed(text) else _parsed(name, text).items() <= given.items()
            for name, text in self.settings.items()
        )


@dataclass(frozen=True)
class WorkflowChange:
    """`base_given` is what the base's workflow gives in place of this run's inputs."""

    base_given: Values = field(default_factory=dict)
    # Something changed that the base side cannot be given.
    unrepeatable: bool = False
    # The settings that both versions spell out alike, and those that both compute alike.
    spelled_out: frozenset[str] = frozenset()
    computed: frozenset[str] = frozenset()
    edits: tuple[str, ...] = ()


def compare_workflows(base: FileTree, head: FileTree, given: Values, in_workflow: bool) -> WorkflowChange:
    base_given, unrepeatable, edits = dict(given), False, []
    alike: dict[bool, set[str]] = {True: set(), False: set()}
    for old, new in _pairs(_gate_steps(base), _gate_steps(head)):
        changed = [name for name in _WATCHED if old.typed(name) != new.typed(name)]
        for name in changed:
            was, now = (step.settings.get(name, "unset") for step in (old, new))
            if was != now:
                edits.append(f"{new.file}: {SETTINGS[name].flag} changed from {was} to {now}")
        if not new.could_give(given, in_workflow):
            continue
        for name in new.settings.keys() - set(changed):
            alike[_is_computed(new.settings[name])].add(name)
        for name in changed:
            text = old.settings.get(name, "")
            if name in _CALLERS_OWN or (name in DECIDING_SETTINGS and _is_computed(text)):
                unrepeatable = True
            elif name in DECIDING_SETTINGS:
                base_given = {key: value for key, value in base_given.items() if key != name} | _parsed(name, text)
    return WorkflowChange(base_given, unrepeatable, frozenset(alike[False]), frozenset(alike[True]), tuple(edits))


def _is_computed(text: str) -> bool:
    return "$" in text


def _parsed(name: str, text: str) -> dict[str, object]:
    return parse_setting(name, text, "", 0, Problems())


def _pairs(old: dict[str, _Step], new: dict[str, _Step]) -> list[tuple[_Step, _Step]]:
    pairs = [(old.pop(place), new.pop(place)) for place in list(new) if place in old]
    renamed = len(old) == len(new) == 1
    return pairs + (list(zip(old.values(), new.values(), strict=True)) if renamed else [])


def _gate_steps(tree: FileTree) -> dict[str, _Step]:
    """A workflow that cannot be read is GitHub's to refuse."""
    steps: dict[str, _Step] = {}
    with suppress(InputError):
        for file in (join(WORKFLOWS, name) for name in tree.names(WORKFLOWS) if name.endswith((".yml", ".yaml"))):
            with suppress(InputError):
                if b"skill-evals" in (data := tree.read(file)):
                    steps |= _steps_of(parse_yaml(decode_text(data, file), file))
    return steps


def _steps_of(workflow: Node) -> Iterator[tuple[str, _Step]]:
    for name, job in _entries(workflow, "jobs").items():
        listed = job.mapping("a job").get("steps")
        for number, step in enumerate(filter(_runs_the_gate, listed.items("`steps`") if listed else ())):
            variables = _entries(workflow, "env") | _entries(job, "env") | _entries(step, "env")
            typed = [
                *((key.removeprefix("SKILL_EVALS_"), _text(each)) for key, each in variables.items() if _is_ours(key)),
                *((key, _text(each)) for key, each in _entries(step, "with").items()),
                *((flag, text.strip("\"'") or "true") for flag, text in _FLAG.findall(_command_line(step))),
            ]
            settings = {canonical(key): text for key, text in typed if text and canonical(key) in _WATCHED}
            context = [
                {key: each.data() for key, each in part.items()} for part in (variables, _entries(job, "strategy"))
            ]
            yield f"{workflow.file} {name} {number}", _Step(workflow.file, settings, digest(context))


def _is_ours(variable: str) -> bool:
    return variable.startswith("SKILL_EVALS_")


def _runs_the_gate(step: Node) -> bool:
    uses = _text(step.mapping("a step").get("uses"))
    is_action = "skill-evals" in uses or uses == "./"
    return bool(_command_line(step)) or (is_action and _text(_entries(step, "with").get("task")) in ("", "check"))


def _command_line(step: Node) -> str:
    script = _text(step.mapping("a step").get("run")).replace("\\\n", " ")
    return found[1] if (found := re.search(r"skill-evals (check\b.*)", script)) else ""


def _entries(node: Node, key: str) -> dict[str, Node]:
    inner = node.mapping("this").get(key)
    return inner.value if inner and isinstance(inner.value, dict) else {}


def _text(node: Node | None) -> str:
    return node.value.strip() if node and isinstance(node.value, str) and not node.is_null else ""
