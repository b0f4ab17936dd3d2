"""Reads Vally's eval files: `stimuli`, each with its turns, environment, rubric and graders."""

import posixpath
from collections.abc import Iterable

from skill_evals.domain.errors import Problem
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, entries_of, text_of
from skill_evals.files.tree import folders_above, join
from skill_evals.fixtures.file import check_count
from skill_evals.importers import reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase, StrayCaseError, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import setup_from_commands
from skill_evals.importers.vally_graders import add_graders

_HARMLESS_IN_FILE = ("name", "description", "version", "type", "tags", "defaults", "config", "scoring", "stimuli")
_HARMLESS_IN_STIMULUS = ("name", "description", "tags", "runs", "artifacts", "supported_executors")
# Vally tests its graders on these, and never shows them to the agent.
_REFERENCE_SOLUTIONS = ("golden_patch", "golden_trajectory", "golden_custom_metrics", "golden_command")
_RUN_LIMITS = ("max_turns", "max_tokens", "max_duration", "max_agent_duration")
_STIMULUS_NEEDS = {"attachments": "files attached to the prompt", "simulation": "Vally's simulated tools"}
_ENVIRONMENT_NEEDS = {
    "git": "a checkout of a repository",
    "mcpServers": "a real MCP server",
    "env": "its own variables",
}


def _read(document: Document, cases: Cases) -> None:
    suite_files.warn_of_lost_text(document.root, cases.problems)
    stimuli = reading.required(document.root, "stimuli", "the file").items("`stimuli`")
    check_count(stimuli)
    for number, node in enumerate(stimuli, 1):
        skill_names = _skills_of(node, document.root)
        if not cases.takes(skill_names):
            continue
        name = case_name(text_of(_at(node, "name")), text_of(_at(node, "prompt")), number)
        with cases.case(name, node) as case:
            if not cases.has_skill_for(skill_names):
                raise StrayCaseError(
                    Problem(node.file, node.line, "it names no skill that is here", "set `tags.skill`")
                )
            _read_stimulus(case, cases, document)


def _read_stimulus(case: ImportedCase, cases: Cases, document: Document) -> None:
    file = Keys(document.root, "the file", _HARMLESS_IN_FILE)
    stimulus = file.within(case.node, "the stimulus", (*_HARMLESS_IN_STIMULUS, *_REFERENCE_SOLUTIONS))
    stimulus.refuse(_STIMULUS_NEEDS)
    stimulus.part("constraints", _RUN_LIMITS)
    stimulus.part("config", ("runs", "timeout"))
    # Vally passes over `prompt` where there are `turns`.
    stimulus.allow("prompt")
    case.add_turns(stimulus.items("turns") or [stimulus.require("prompt")])
    _set_up(case, [_environment(file, cases), _environment(stimulus, cases)], document.folder)
    expected = stimulus.get("expect_activation")  # dotnet adds this key.
    if expected and case.skill.is_skill:
        with case.check():
            case.add(Assertion("triggered", expected.boolean("`expect_activation`"), line=expected.line))
    staged_for_graders = [keys.get("grading_environment") for keys in (file, stimulus)]
    add_graders(case, cases, stimulus, next(filter(None, staged_for_graders), None))
    file.add_unread(case)


def _environment(owner: Keys, cases: Cases) -> Node | None:
    """The environment of a file or a stimulus. A name stands for one that the nearest .vally.yaml defines."""
    node = owner.get("agent_environment") or owner.get("environment")
    if not node or not isinstance(node.value, str):
        return node
    places = (join(folder, ".vally.yaml") for folder in folders_above(node.file))
    project = next((path for path in places if cases.tree.kind(path) == "file"), None)
    if project and (found := _at(suite_files.read_part(cases, project), "environments", node.value)):
        return found
    raise node.error(f"the environment {quoted(node.value)} is not defined", "add it to `environments` in .vally.yaml")


def _set_up(case: ImportedCase, environments: Iterable[Node | None], folder: str) -> None:
    commands: list[Node] = []
    for node in filter(None, environments):
        environment = Keys(node, "the environment", ("skills", "commandTimeout"))
        environment.refuse(_ENVIRONMENT_NEEDS)
        for entry in environment.parts("files"):
            _copy(case, entry, folder)
        commands += environment.items("commands")
        environment.refuse_unread()
    if commands:
        case.setup = setup_from_commands(commands, commands[0].line)


def _copy(case: ImportedCase, entry: Keys, folder: str) -> None:
    if entry.text("dest_root") not in ("", "workdir"):
        raise reading.unsupported(entry.node, "a file outside the workspace")
    source = suite_files.repository_path(folder, entry.require("src"))
    target = posixpath.normpath(entry.require("dest").text("`dest`"))
    if target == ".":
        target = posixpath.basename(source) if case.tree.kind(source) == "file" else ""
    case.copy_files(source, target, entry.node)


def _at(node: Node | None, *path: str) -> Node | None:
    """What lies under these keys. Any other shape has nothing, and is reported when the stimulus is read."""
    for key in path:
        node = entries_of(node).get(key)
    return node


def _texts(node: Node | None) -> list[str]:
    return [text for item in reading.items(node) if (text := text_of(item))]


def _tagged_skills(stimulus: Node, root: Node) -> list[str]:
    return _texts(_at(stimulus, "tags", "skill") or _at(root, "tags", "skill"))


def _invoked_skills(stimulus: Node, demand: str) -> list[str]:
    graders = reading.items(_at(stimulus, "graders"))
    on_skills = [grader for grader in graders if text_of(_at(grader, "type")) == "skill-invocation"]
    return [name for grader in on_skills for name in _texts(_at(grader, "config", demand))]


def _skills_of(stimulus: Node, root: Node) -> list[str]:
    """The skills that a stimulus may test, the surest first."""
    names = [*_tagged_skills(stimulus, root), *_invoked_skills(stimulus, "required")]
    for owner in (stimulus, root):
        paths = _texts(_at(owner, "agent_environment", "skills") or _at(owner, "environment", "skills"))
        names += [posixpath.basename(path.removesuffix("SKILL.md").rstrip("/")) for path in paths]
    return [*names, *_invoked_skills(stimulus, "disallowed")]


def _stimuli(document: Document) -> list[Node]:
    return reading.items(document.keys.get("stimuli"))


def _skill_names(document: Document) -> list[str]:
    """The skill that all stimuli are tagged with, or that all require. Without one, the folder decides."""
    tagged = [_tagged_skills(stimulus, document.root) for stimulus in _stimuli(document)]
    required = [_invoked_skills(stimulus, "required") for stimulus in _stimuli(document)]
    for evidence in (tagged, required):
        if all(evidence) and len({name for names in evidence for name in names}) == 1:
            return evidence[0]
    folder = posixpath.basename(document.folder)
    return [folder.removeprefix("agent.")] if folder.startswith("agent.") else []


def _recognises(document: Document) -> bool:
    """The text is searched first, since most YAML files need not be parsed. A misspelt key is reported on reading."""
    return "stimuli" in document.text.lower() and "stimuli" in map(str.lower, document.keys)


VALLY = Format(
    "Vally",
    ("*.yaml", "*.yml", "*eval*.json"),
    recognises=_recognises,
    read=_read,
    skill_names=_skill_names,
    parts=lambda document: [join(document.folder, name) for name in ("fixture", "fixtures")],
    skills_of_cases=lambda document: [_skills_of(stimulus, document.root) for stimulus in _stimuli(document)],
    how_to_name_a_skill="set `tags.skill`",
)
