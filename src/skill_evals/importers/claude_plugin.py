"""Reads a case of `claude plugin eval`: a folder with `prompt.md`, `case.yaml` or both, and perhaps `graders/`."""

import posixpath
from dataclasses import replace

from skill_evals.domain.errors import InputError
from skill_evals.files.front_matter import split_markdown
from skill_evals.files.nodes import Node, text_of
from skill_evals.files.tree import join
from skill_evals.files.yaml_reader import parse_yaml
from skill_evals.fixtures.workspace_files import workspace_path
from skill_evals.importers import reading, suite_files
from skill_evals.importers.cases import Cases, case_name
from skill_evals.importers.claude_graders import Grader, add_grader, skill_words
from skill_evals.importers.claude_mocks import add_mocks
from skill_evals.importers.format import Document, Format
from skill_evals.importers.reading import Keys
from skill_evals.importers.scripts import setup_from_files

_NEEDS = {
    "history_file": "a recorded session to resume",
    "append_system_prompt": "a system prompt of its own",
    "env": "environment variables of its own",
}
# Labels, and what our own settings decide.
_HARMLESS = (
    *("schema_version", "description", "tags", "expected_outcome", "execution", "context"),
    *("plugins", "runs", "model", "max_turns", "timeout_seconds", "allowed_tools"),
)


def _recognises(document: Document) -> bool:
    names = document.tree.names(document.folder)
    if document.file.lower().endswith(".md"):
        return "graders" in names and "case.yaml" not in names
    if "prompt.md" in names and "graders" in names:
        return True
    return "execution" in document.keys or ("graders" in document.keys and "prompt.md" in names)


def _markdown(document: Document) -> tuple[Node, Node]:
    """The front matter and the body of a Markdown file."""
    file = document.file
    parts = split_markdown(document.text, file)
    body = Node(parts.body, file, parts.body_line)
    if parts.front_matter is None:
        return Node({}, file, 1), body
    front_matter = parse_yaml(parts.front_matter, file, parts.front_matter_line)
    suite_files.warn_of_lost_text(front_matter, document.problems)
    return front_matter, body


def _beside(document: Document, name: str) -> Document:
    return Document(document.tree, join(document.folder, name), document.problems)


def _fields(document: Document) -> Keys:
    """The case's keys in one map. `prompt.md` overrides `case.yaml`."""
    names = document.tree.names(document.folder)
    fields: dict[str, Node] = {}
    if not document.file.lower().endswith(".md"):
        suite_files.warn_of_lost_text(document.root, document.problems)
        fields = reading.entries(document.root, "`case.yaml`")
        for key in ("execution", "context"):
            fields |= reading.entries(fields.get(key), f"`{key}`")
    if "prompt.md" in names:
        front_matter, body = _markdown(_beside(document, "prompt.md"))
        fields |= reading.entries(front_matter, "the front matter")
        if body.value:
            fields["prompt"] = body
    return Keys(Node(fields, document.file, 1), "the case", _HARMLESS)


def _graders(document: Document, fields: Keys) -> list[Grader]:
    graders = [Grader(node) for node in fields.items("graders")]
    for name in document.tree.names(join(document.folder, "graders")):
        if name.endswith(".md"):
            front_matter, body = _markdown(_beside(document, f"graders/{name}"))
            graders.append(Grader(front_matter, name.removesuffix(".md"), body))
    return graders


def _read(document: Document, cases: Cases) -> None:
    fields = _fields(document)
    graders = _graders(document, fields)
    name = case_name(text_of(fields.get("name")) or posixpath.basename(document.folder), "", 1)
    with cases.case(name, Node("", document.file, 1)) as case:
        fields.refuse(_NEEDS)
        add_mocks(case, cases, document.folder, lambda file: _markdown(replace(document, file=file)))
        if script := fields.get("scaffold_script"):
            case.setup = setup_from_files(case, [suite_files.existing_file(case.tree, document.folder, script)], script)
        if not fields.get("prompt"):
            raise case.node.error("it has no prompt", "write it in `prompt.md`, or as `execution.prompt`")
        case.prompt = fields.require("prompt").text("`prompt`")
        for item in fields.items("add_dirs"):
            path = workspace_path(item.filled_text("an entry of `add_dirs`"), item)
            case.copy_files(join(document.folder, path), path, item)
        if not graders:
            raise case.node.error("it has no grader", "add `graders/NAME.md`, or `graders` in `case.yaml`")
        for grader in graders:
            with case.check(grader.label):
                add_grader(case, cases, grader)
        fields.add_unread(case)


def _skill_names(document: Document) -> list[str]:
    try:
        return skill_words(_graders(document, _fields(document)))
    except InputError:
        # The case's place decides, and reading it reports the fault.
        return []


CLAUDE_PLUGIN = Format(
    "claude plugin eval", ("case.yaml", "prompt.md"), _recognises, _read, _skill_names, suite_files.own_folder
)
