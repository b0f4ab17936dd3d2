"""Reads waza's suites: an `eval.yaml` that lists task files, and `trigger_tests.yaml`."""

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
from skill_evals.importers import checks, reading
from skill_evals.importers.cases import Cases, ImportedCase, case_name
from skill_evals.importers.format import Document, Format
from skill_evals.importers.waza_graders import add_expected, add_grader
from skill_evals.importers.waza_mocks import add_mocks

_NEEDS = {"responder": reading.SIMULATED_USER, "repos": "a checkout", "instruction_files": "instruction files"}
_HOOKS = dict.fromkeys(("before_run", "before_task"), "a command outside the workspace")
_MOCK_KEYS = ("command_mocks", "mcp_mocks")
_SUITE_KEYS = (
    *("name", "description", "skill", "version", "schemaVersion", "config", "hooks", "inputs"),
    *("graders", "metrics", "tasks", "tasks_from", "range", "baseline", *_MOCK_KEYS, *_NEEDS),
)
_TASK_KEYS = (
    *("id", "name", "description", "enabled", "context_dir", "timeout_seconds", "tags"),
    *("inputs", "expected", "graders", "checkpoints", *_MOCK_KEYS),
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
    for part in reading.repository_path(folder, glob).split("/"):
        found = [
            join(parent, name)
            for parent in found
            for name in tree.names(parent)
            if name == part or fnmatchcase(name, part)
        ]
    return [path for path in found if tree.kind(path) == "file"]


def _read(document: Document, cases: Cases) -> None:
    reading.warn_of_lost_text(document.root, cases.problems)
    suite = reading.entries(document.root, "the file")
    reading.warn_of_others(cases, suite, _SUITE_KEYS)
    if dataset := suite.get("tasks_from"):
        with cases.case(text_of(dataset), dataset):
            raise reading.unsupported(dataset, "`tasks_from`")
        return
    files: list[str] = []
    for glob in reading.items(reading.required(document.root, "tasks", "the file")):
        if isinstance(glob.value, dict):
            _read_inline_task(cases, glob, suite, document.folder)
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
            task = reading.read_part(cases, file)
            with cases.case(reading.stem(file), task) as case:
                _read_task(case, cases, suite, document.folder)


def _read_inline_task(cases: Cases, node: Node, suite: dict[str, Node], folder: str) -> None:
    """Read a task that stands in `tasks` itself. Its `prompt` may lack `inputs`, and its graders be `validators`."""
    task = reading.entries(node, "a task")
    if "prompt" in task:
        task.setdefault("inputs", replace(node, value={"prompt": task.pop("prompt")}))
    if "validators" in task and "graders" not in task:
        task["graders"] = task.pop("validators")
    with cases.case(case_name("", text_of(task.get("name")), 1), replace(node, value=task)) as case:
        _read_task(case, cases, suite, folder)


def _read_task(case: ImportedCase, cases: Cases, suite: dict[str, Node], folder: str) -> None:
    task = reading.entries(case.node, "a task")
    case.name = case_name(text_of(task.get("id")) or case.name, "", 1)
    if (enabled := task.get("enabled")) and not enabled.boolean("`enabled`"):
        raise enabled.error("it has `enabled: false`", "enable it when it should run")
    inputs = reading.entries(reading.required(case.node, "inputs", "the task"), "`inputs`")
    for keys in (inputs, task, suite, reading.entries(suite.get("config"), "`config`")):
        reading.refuse_needs(keys, _NEEDS)
    reading.refuse_needs(reading.entries(suite.get("hooks"), "`hooks`"), _HOOKS)
    reading.warn_of_others(cases, inputs, ("prompt", "prompt_file", "context", "files", "follow_up_prompts"))
    case.prompt = _prompt(cases, task["inputs"], inputs)
    case.add_turns(reading.items(inputs.get("follow_up_prompts")))
    add_mocks(case, cases, suite, folder)
    fixtures = join(folder, "fixtures")
    if context_dir := task.get("context_dir"):
        fixtures = _context_folder(case.tree, folder, context_dir)
    for item in reading.items(inputs.get("files")):
        _add_file(case, item, fixtures)
    with case.check():
        if sentence := text_of(task.get("expected")):
            case.add(checks.agrees_with(sentence, task["expected"]))
        else:
            add_expected(case, reading.entries(task.get("expected"), "`expected`"))
    for grader in reading.items(suite.get("graders")) + reading.items(task.get("graders")):
        with case.check(grader):
            add_grader(case, cases, grader, folder)
    for checkpoint in reading.items(task.get("checkpoints")):
        with case.check():
            _add_checkpoint(case, cases, checkpoint, folder)
    reading.add_unread_keys(case, task, _TASK_KEYS)


def _add_checkpoint(case: ImportedCase, cases: Cases, node: Node, folder: str) -> None:
    turn = reading.required(node, "after_turn", "a checkpoint")
    with case.at_turn(turn.count("`after_turn`"), turn):
        for grader in reading.items(reading.required(node, "graders", "a checkpoint")):
            with case.check(grader):
                add_grader(case, cases, grader, folder)


def _prompt(cases: Cases, node: Node, inputs: dict[str, Node]) -> str:
    if "prompt_file" not in inputs:
        return reading.required(node, "prompt", "`inputs`").text("`prompt`")
    file = reading.existing_file(cases.tree, node.file.rpartition("/")[0], inputs["prompt_file"])
    return reading.read_text(cases, file)


def _context_folder(tree: FileTree, folder: str, node: Node) -> str:
    """waza takes `context_dir` from where it is started: the suite's folder, or else the repository's root."""
    beside = reading.repository_path(folder, node)
    return beside if tree.kind(beside) else reading.repository_path("", node)


def _add_file(case: ImportedCase, item: Node, fixtures: str) -> None:
    what = "an entry of `files`"
    path = workspace_path(reading.required(item, "path", what).text("`path`"), item)
    if content := reading.entries(item, what).get("content"):
        case.write_file(path, content.text("`content`"), item)
    else:
        case.copy_files(join(fixtures, path), path, item)


def _skill_names(document: Document) -> list[str]:
    return [name for name in [text_of(document.keys.get("skill"))] if name]


def _parts(document: Document) -> list[str]:
    parts = [join(document.folder, "fixtures")]
    for glob in reading.items(document.keys.get("tasks")):
        with suppress(InputError):  # Reading reports it.
            parts += _matching(document.tree, document.folder, glob)
    return parts


def _recognises_triggers(document: Document) -> bool:
    return any(key in document.keys for key in _TRIGGER_LISTS)


def _read_triggers(document: Document, cases: Cases) -> None:
    reading.warn_of_lost_text(document.root, cases.problems)
    reading.warn_of_others(cases, document.keys, ("skill", *_TRIGGER_LISTS))
    for key, fires in _TRIGGER_LISTS.items():
        nodes = reading.items(document.keys.get(key))
        check_count(nodes)
        for number, node in enumerate(nodes, 1):
            with cases.case(f"case-{number}", node) as case:
                case.prompt = text_of(node) or reading.required(node, "prompt", "the entry").text("`prompt`")
                case.name = case_name("", case.prompt, number)
                case.add(Assertion("triggered", fires, line=node.line))


WAZA = Format("waza", ("*eval.yaml", "*eval.yml"), _recognises, _read, _skill_names, _parts)
WAZA_TRIGGERS = Format("waza", ("trigger_tests.yaml",), _recognises_triggers, _read_triggers, _skill_names)
