"""The steps of a repository's workflows that run the gate, and the settings that they give it."""

import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property

from skill_evals.domain.errors import InputError, Problems
from skill_evals.domain.text import digest
from skill_evals.files.encoding import decode_text
from skill_evals.files.nodes import Node, canonical, entries_of, text_of
from skill_evals.files.tree import FileTree
from skill_evals.files.yaml_reader import parse_yaml
from skill_evals.settings.reading import parse_setting
from skill_evals.settings.table import SETTINGS

WORKFLOWS = ".github/workflows"
_PREFIX = "SKILL_EVALS_"
_UNSET = "unset"
_FLAG = re.compile(r"--([a-z-]+)(?:[ =]+(\$\{\{.*?\}\}|\"[^\"]*\"|'[^']*'|[^-\s\\]\S*))?")
_ONE_VARIABLE = re.compile(r"\$\{\{\s*env\.(\w+)\s*\}\}|\$\{?(\w+)\}?")
_FROM_THE_RUN = re.compile(r"\b(steps|needs|github)\.|\$\(")


@dataclass(frozen=True)
class WorkflowValue:
    """A setting's value as a workflow writes it.

    It is a plain `value`, or an expression with a digest of all that it `reads` in the workflows.
    """

    text: str = _UNSET
    value: object = None
    reads: str = ""

    @property
    def meaning(self) -> object:
        """What two values share when they give a run the same setting, however they are spelled."""
        if self.reads:
            return self.text, self.reads
        return self.text != _UNSET, self.value

    @property
    def differs_by_run(self) -> bool:
        """Whether it comes from the event, another step or a command, so its text says nothing of its value."""
        return bool(_FROM_THE_RUN.search(self.text))


@dataclass(frozen=True)
class WorkflowStep:
    """A step of a workflow that runs the gate."""

    file: str
    job: str
    # Among the job's steps that run the gate.
    number: int
    events: frozenset[str]
    folder: str
    settings: Mapping[str, WorkflowValue]
    # A digest of the whole job, whose other steps may install the agent program or start the server.
    surroundings: str

    @property
    def place(self) -> tuple[str, str, int]:
        return self.file, self.job, self.number

    def typed(self, name: str) -> WorkflowValue:
        """The value that this step writes for a setting, which may be unset."""
        return self.settings.get(name, WorkflowValue())


class Workflows:
    """The workflow files of one commit. A file that cannot be read is skipped, since GitHub refuses it too."""

    def __init__(self, tree: FileTree) -> None:
        self._texts: dict[str, str] = {}
        with suppress(InputError):
            for name in tree.names(WORKFLOWS):
                if not name.endswith((".yml", ".yaml")):
                    continue
                with suppress(InputError):
                    self._texts[name] = decode_text(tree.read(f"{WORKFLOWS}/{name}"), name)

    @cached_property
    def steps(self) -> list[WorkflowStep]:
        return [step for workflow in self._mentioning("skill-evals") for step in self._steps_of(workflow)]

    def _mentioning(self, word: str) -> Iterator[Node]:
        for name, text in self._texts.items():
            with suppress(InputError):
                if word in text:
                    yield parse_yaml(text, name)

    def _steps_of(self, workflow: Node) -> Iterator[WorkflowStep]:
        events = _events(workflow)
        for job_name, job in _entries(workflow, "jobs").items():
            gate_steps = [step for step in _items(job, "steps") if _runs_the_gate(step)]
            for number, step in enumerate(gate_steps):
                folder = text_of(_entries(step, "with").get("path")).strip("./")
                settings = self._settings_of(workflow, job, step)
                yield WorkflowStep(workflow.file, job_name, number, events, folder, settings, digest(job.data()))

    def _settings_of(self, workflow: Node, job: Node, step: Node) -> dict[str, WorkflowValue]:
        variables = _entries(workflow, "env") | _entries(job, "env") | _entries(step, "env")
        settings = {}
        for key, text in _written_settings(step, variables):
            name = canonical(key)
            if text and name in SETTINGS:
                settings[name] = self._value(name, text, workflow, job, variables)
        return settings

    def _value(self, name: str, text: str, workflow: Node, job: Node, variables: dict[str, Node]) -> WorkflowValue:
        if reference := _ONE_VARIABLE.fullmatch(text):
            variable = reference[1] or reference[2]
            text = text_of(variables.get(variable)) or text
        if "$" not in text and (parsed := parse_setting(name, text, "", 0, Problems())):
            return WorkflowValue(text, parsed[name])
        words = re.findall(r"\w+", text)
        read = [value for key, value in variables.items() if key in words]
        if "matrix." in text:
            read += _entries(job, "strategy").values()
        if "inputs." in text:
            read += self._inputs_passed_to(workflow)
            read += _entries(workflow, "on").values()
        return WorkflowValue(text, reads=digest([node.data() for node in read]))

    def _inputs_passed_to(self, workflow: Node) -> Iterator[Node]:
        for caller in self._mentioning(workflow.file):
            for job in _entries(caller, "jobs").values():
                yield from _entries(job, "with").values()


def _events(workflow: Node) -> frozenset[str]:
    if with_filters := _entries(workflow, "on"):
        return frozenset(with_filters)
    return frozenset(text_of(event) for event in _items(workflow, "on"))


def _written_settings(step: Node, variables: dict[str, Node]) -> Iterator[tuple[str, str]]:
    """The name and text of each variable, input and flag of a step. A later one beats an earlier one."""
    for key, value in variables.items():
        if _PREFIX in key:
            yield key.removeprefix(_PREFIX), text_of(value)
    for key, value in _entries(step, "with").items():
        yield key, text_of(value)
    for flag, text in _FLAG.findall(_command_line(step)):
        yield flag, text.strip("\"'") or "true"


def _runs_the_gate(step: Node) -> bool:
    if _command_line(step):
        return True
    uses = text_of(entries_of(step).get("uses"))
    is_action = "skill-evals" in uses or uses == "./"
    task = text_of(_entries(step, "with").get("task"))
    return is_action and task in ("", "check")


def _command_line(step: Node) -> str:
    script = text_of(entries_of(step).get("run")).replace("\\\n", " ")
    found = re.search(r"skill-evals (check\b.*)", script)
    return found[1] if found else ""


def _entries(node: Node, key: str) -> dict[str, Node]:
    """The map under a key. It is empty where something else stands there."""
    return entries_of(entries_of(node).get(key))


def _items(node: Node, key: str) -> list[Node]:
    """The list under a key. A single value counts as a list of one."""
    child = entries_of(node).get(key)
    return child.one_or_many() if child else []
