"""The steps of a repository's workflows that run the gate, and the settings that they give it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from skill_evals.core.errors import InputError, Problems
from skill_evals.core.text import digest
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node, canonical, text_of
from skill_evals.files.tree import FileTree
from skill_evals.files.yaml_reader import parse_yaml
from skill_evals.settings.reading import parse_setting
from skill_evals.settings.table import SETTINGS

WORKFLOWS = ".github/workflows"
_PREFIX = "SKILL_EVALS_"
_FLAG = re.compile(r"--([a-z-]+)(?:[ =]+(\$\{\{.*?\}\}|\"[^\"]*\"|'[^']*'|[^-\s\\]\S*))?")
_ONE_VARIABLE = re.compile(r"\$\{\{\s*env\.(\w+)\s*\}\}|\$\{?(\w+)\}?")
_FROM_THE_RUN = re.compile(r"\b(steps|needs|github)\.|\$\(")


@dataclass(frozen=True)
class WorkflowValue:
    """A setting in a workflow: a plain `value`, or an expression with a digest of all that it `reads` there."""

    text: str = "unset"
    value: object = None
    reads: str = ""

    @property
    def meaning(self) -> object:
        return (self.text, self.reads) if self.reads else (self.text != "unset", self.value)

    @property
    def differs_by_run(self) -> bool:
        return bool(_FROM_THE_RUN.search(self.text))


@dataclass(frozen=True)
class Step:
    file: str
    job: str
    # Among the job's steps that run the gate.
    number: int
    events: frozenset[str]
    folder: str
    settings: Mapping[str, WorkflowValue]

    @property
    def place(self) -> tuple[str, str, int]:
        return self.file, self.job, self.number

    def typed(self, name: str) -> WorkflowValue:
        return self.settings.get(name, WorkflowValue())


class Workflows:
    """One that cannot be read is GitHub's to refuse."""

    def __init__(self, tree: FileTree) -> None:
        self._texts: dict[str, str] = {}
        with suppress(InputError):
            for name in (name for name in tree.names(WORKFLOWS) if name.endswith((".yml", ".yaml"))):
                with suppress(InputError):
                    self._texts[name] = decode_text(tree.read(f"{WORKFLOWS}/{name}"), name)

    @cached_property
    def steps(self) -> list[Step]:
        return [step for workflow in self._mentioning("skill-evals") for step in self._steps_of(workflow)]

    def _mentioning(self, word: str) -> Iterator[Node]:
        for name, text in self._texts.items():
            with suppress(InputError):
                if word in text:
                    yield parse_yaml(text, name)

    def _steps_of(self, workflow: Node) -> Iterator[Step]:
        events = frozenset(_entries(workflow, "on") or map(text_of, _items(workflow, "on")))
        for name, job in _entries(workflow, "jobs").items():
            for number, step in enumerate(filter(_runs_the_gate, _items(job, "steps"))):
                variables = _entries(workflow, "env") | _entries(job, "env") | _entries(step, "env")
                inputs = _entries(step, "with")
                texts = [
                    *((key.removeprefix(_PREFIX), text_of(each)) for key, each in variables.items() if _PREFIX in key),
                    *((key, text_of(each)) for key, each in inputs.items()),
                    *((flag, text.strip("\"'") or "true") for flag, text in _FLAG.findall(_command_line(step))),
                ]
                settings = {
                    canonical(key): self._typed(canonical(key), text, workflow, job, variables)
                    for key, text in texts
                    if text and canonical(key) in SETTINGS
                }
                yield Step(workflow.file, name, number, events, text_of(inputs.get("path")).strip("./"), settings)

    def _typed(self, name: str, text: str, workflow: Node, job: Node, variables: dict[str, Node]) -> WorkflowValue:
        if alone := _ONE_VARIABLE.fullmatch(text):
            text = text_of(variables.get(alone[1] or alone[2])) or text
        if "$" not in text and (parsed := parse_setting(name, text, "", 0, Problems())):
            return WorkflowValue(text, parsed[name])
        read = [each for key, each in variables.items() if key in re.findall(r"\w+", text)]
        if "matrix." in text:
            read += _entries(job, "strategy").values()
        if "inputs." in text:
            jobs = (each for caller in self._mentioning(workflow.file) for each in _entries(caller, "jobs").values())
            read += [each for caller in jobs for each in _entries(caller, "with").values()]
            read += _entries(workflow, "on").values()
        return WorkflowValue(text, reads=digest([each.data() for each in read]))


def _runs_the_gate(step: Node) -> bool:
    uses = text_of(_child(step, "uses"))
    is_action = "skill-evals" in uses or uses == "./"
    return bool(_command_line(step)) or (is_action and text_of(_entries(step, "with").get("task")) in ("", "check"))


def _command_line(step: Node) -> str:
    script = text_of(_child(step, "run")).replace("\\\n", " ")
    return found[1] if (found := re.search(r"skill-evals (check\b.*)", script)) else ""


def _child(node: Node, key: str) -> Node | None:
    return node.value.get(key) if isinstance(node.value, dict) else None


def _entries(node: Node, key: str) -> dict[str, Node]:
    return inner.value if (inner := _child(node, key)) and isinstance(inner.value, dict) else {}


def _items(node: Node, key: str) -> list[Node]:
    return [] if not (inner := _child(node, key)) else inner.value if isinstance(inner.value, list) else [inner]
