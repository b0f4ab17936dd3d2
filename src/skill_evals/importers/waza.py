"""Reads waza's suites: an `eval.yaml` that lists task files, and `trigger_tests.yaml`."""

import posixpath
from contextlib import suppress
from dataclasses import replace
from fnmatch import fnmatchcase

from skill_evals.domain.errors import InputError, Problem
from skill_evals.domain.suite import Assertion
from skill_evals.domain.text import quoted
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import FileTree, join
from skill_evals.fixtures.file import check_count
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers import reading, suite_files
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.reading import Keys
from skill_evals.importers.waza_graders import Graders
from skill_evals.importers.waza_mocks import add_mocks

_NEEDS = {
    "responder": reading.SIMULATED_USER,
    "repos": "a checkout",
    "instruction_files": "instruction files",
    "mcp_servers": "a running MCP server",
}
_HOOKS = dict.fromkeys(("before_run", "before_task"), "a command outside the workspace")
_HARMLESS_IN_SUITE = (
    *("name", "description", "skill", "version", "schemaVersion", "tags", "metrics", "baseline", "tasks"),
    *("executor", "model"),
    # These serve only `tasks_from`.
    *("inputs", "range"),
)
_SETTINGS = ("timeout_seconds", "first_event_timeout_seconds", "skill_directories")
_HARMLESS_IN_TASK = ("name", "description", "tags", "golden", *_SETTINGS)
_HARMLESS_IN_CONFIG = (
    *("trials_per_task", "max_attempts", "parallel", "workers", "max_workers", "fail_fast", "group_by", "executor"),
    *("model", "reasoning_effort", "judge_model", "judge_reasoning_effort", "required_skills", "inject_skill_body"),
    *_SETTINGS,
)
_TRIGGER_LISTS = {"should_trigger_prompts": True, "should_not_trigger_prompts": False}


def _recognises(document: Document) -> bool:
    keys = document.keys
    # skillgrade's `tasks` are maps.
    lists_files = any(text_of(item) for item in reading.items(keys.get("tasks")))
    return lists_files or "tasks_from" in keys or ("skill" in keys and "tasks" in keys)


def _matching(tree: FileTree, folder: str, glob: Node) -> list[str]:
    """The files that an entry of `tasks` names."""
    found = [""]
    for part in suite_files.repository_path(folder, glob).split("/"):
        found = [
            join(parent, name)
            for parent in found
            for name in tree.names(parent)
            if name == part or fnmatchcase(name, part)
        ]
    return [path for path in found if tree.kind(path) == "file"]


def _read(document: Document, cases: Cases) -> None:
    suite_files.warn_of_lost_text(document.root, cases.problems)
    if dataset := reading.entries(document.root, "the file").get("tasks_from"):
        with cases.case(text_of(dataset), dataset):
            raise reading.unsupported(dataset, "`tasks_from`")
        return
    files: list[str] = []
    for glob in reading.items(reading.required(document.root, "tasks", "the file")):
        if isinstance(glob.value, dict):
            _read_inline_task(cases, glob, document)
            continue
        with cases.problems.collect():
            matching = _matching(cases.tree, document.folder, glob)
            if not matching:
                message = f"no task file matches {quoted(text_of(glob))}"
                cases.add_unread_file(Problem(glob.file, glob.line, message, "give a path from this file's folder"))
            files += matching
    check_count([document.root] * len(files))
    for file in dict.fromkeys(files):
        with cases.problems.collect():
            task = suite_files.read_part(cases, file)
            with cases.case(suite_files.stem(file), task) as case:
                _read_task(case, cases, document)


def _read_inline_task(cases: Cases, node: Node, document: Document) -> None:
    """Read a task that stands in `tasks` itself. Its `prompt` may lack `inputs`, and its graders be `validators`."""
    task = reading.entries(node, "a task")
    if "prompt" in task:
        task.setdefault("inputs", replace(node, value={"prompt": task.pop("prompt")}))
    if "validators" in task and "graders" not in task:
        task["graders"] = task.pop("validators")
    with cases.case(case_name("", text_of(task.get("name")), 1), replace(node, value=task)) as case:
        _read_task(case, cases, document)


def _read_task(case: ImportedCase, cases: Cases, document: Document) -> None:
    suite = Keys(document.root, "the file", _HARMLESS_IN_SUITE)
    task = suite.within(case.node, "the task", _HARMLESS_IN_TASK)
    case.name = case_name(task.text("id") or case.name, "", 1)
    if not task.flag("enabled", default=True):
        raise task.require("enabled").error("it has `enabled: false`", "enable it when it should run")
    inputs = Keys(task.require("inputs"), "`inputs`")
    for keys in (inputs, task, suite, suite.part("config", _HARMLESS_IN_CONFIG)):
        keys.refuse(_NEEDS)
    suite.part("hooks", ("after_run", "after_task")).refuse(_HOOKS)
    if file := inputs.get("prompt_file"):
        case.prompt = suite_files.read_text(
            cases, suite_files.existing_file(case.tree, posixpath.dirname(file.file), file)
        )
    else:
        case.prompt = inputs.require("prompt").text("`prompt`")
    case.add_turns(inputs.items("follow_up_prompts"))
    add_mocks(case, cases, suite, task, document.folder)
    _add_files(case, inputs, task.get("context_dir"), document.folder)
    inputs.refuse_unread()
    graders = Graders(case, cases, document.folder)
    graders.add_expected(task)
    graders.add(suite.items("graders") + task.items("graders"))
    for node in task.items("checkpoints"):
        with case.check(), reading.all_keys(case, node, "a checkpoint", ("on_failure",)) as checkpoint:
            turn = checkpoint.require("after_turn")
            with case.at_turn(turn.count("`after_turn`"), turn):
                graders.add(checkpoint.require("graders").one_or_many())
    suite.add_unread(case)


def _add_files(case: ImportedCase, inputs: Keys, context_dir: Node | None, folder: str) -> None:
    # The rest of `context` describes the task, and never reaches the agent.
    if fixture := reading.entries(inputs.get("context"), "`context`").get("fixture"):
        source = suite_files.repository_path(folder, fixture)
        case.copy_files(source, posixpath.basename(source) if case.tree.kind(source) == "file" else "", fixture)
    fixtures = join(folder, "fixtures")
    if context_dir:
        fixtures = suite_files.repository_path(suite_files.start_folder(case.tree, folder, context_dir), context_dir)
    for file in inputs.parts("files"):
        path = workspace_path(file.require("path").text("`path`"), file.node)
        if content := file.get("content"):
            case.write_file(path, content.text("`content`"), file.node)
        else:
            case.copy_files(join(fixtures, path), path, file.node)


def _skill_names(document: Document) -> list[str]:
    name = text_of(document.keys.get("skill"))
    return [name] if name else []


def _parts(document: Document) -> list[str]:
    parts = [join(document.folder, "fixtures")]
    for glob in reading.items(document.keys.get("tasks")):
        with suppress(InputError):  # Reading reports it.
            parts += _matching(document.tree, document.folder, glob)
    return parts


def _recognises_triggers(document: Document) -> bool:
    return any(key in document.keys for key in _TRIGGER_LISTS)


def _read_triggers(document: Document, cases: Cases) -> None:
    suite_files.warn_of_lost_text(document.root, cases.problems)
    suite = Keys(document.root, "the file", ("skill", "name", "description", "version", *_TRIGGER_LISTS))
    for key, fires in _TRIGGER_LISTS.items():
        nodes = reading.items(document.keys.get(key))
        check_count(nodes)
        for number, node in enumerate(nodes, 1):
            with cases.case(f"case-{number}", node) as case:
                case.prompt = text_of(node)
                if not case.prompt:
                    entry = Keys(node, "the entry", ("reason", "confidence", "name", "description", "tags"))
                    case.prompt = entry.require("prompt").text("`prompt`")
                    entry.add_unread(case)
                suite.add_unread(case)
                case.name = case_name("", case.prompt, number)
                case.add(Assertion("triggered", fires, line=node.line))


WAZA = Format("waza", ("*eval.yaml", "*eval.yml"), _recognises, _read, _skill_names, _parts)
WAZA_TRIGGERS = Format("waza", ("trigger_tests.yaml",), _recognises_triggers, _read_triggers, _skill_names)
