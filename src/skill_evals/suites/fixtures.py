"""Reads `fixtures.yml`."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from skill_evals.core import limits
from skill_evals.core.checks import AssertionTypes
from skill_evals.core.errors import Problems
from skill_evals.core.scripts import Script
from skill_evals.core.suite import Assertion, Fixture
from skill_evals.core.text import one_line, quoted
from skill_evals.files.documents import read_document
from skill_evals.files.nodes import Node
from skill_evals.files.tree import FileTree
from skill_evals.settings.reading import read_section
from skill_evals.settings.table import SUITE_SETTINGS
from skill_evals.suites.assertions import read_assertion
from skill_evals.suites.context import check_layout, read_files
from skill_evals.suites.known_failures import KnownFailure, read_known_failures, read_reason
from skill_evals.suites.mocks import read_mocks
from skill_evals.suites.scripts import check_commands, read_script_files, with_script_files
from skill_evals.suites.turns import check_turn_numbers, read_turns

FIXTURE_FILES = ("fixtures.yml", "fixtures.yaml")
SUITE_KEYS = ("fixtures", "skill", "agent", "instructions", "description", "known_failures")
FIXTURE_KEYS = (
    "name",
    "prompt",
    "turns",
    "assertions",
    "known_failure",
    "files",
    "staged",
    "setup",
    "draft",
    "description",
    "commands",
    "tools",
)


@dataclass(frozen=True)
class FixtureFile:
    """What a `fixtures.yml` holds. `skill`, `agent` or `instructions` names the subject, or else the folder does."""

    fixtures: tuple[Fixture, ...] = ()
    settings: Mapping[str, object] = field(default_factory=dict)
    skill: str = ""
    agent: str = ""
    # Whether it has fixtures, even ones that could not be read.
    filled: bool = True
    reads_other_files: bool = False
    known_failures: tuple[KnownFailure, ...] = ()
    instructions: str = ""
    instructions_line: int = 1


def read_fixture_file(tree: FileTree, file: str, types: AssertionTypes, problems: Problems) -> FixtureFile:
    """A suite's file. A fixture that cannot be read is reported in `problems` and left out."""
    root = read_document(tree, file, problems)
    settings: dict[str, object] = {}
    keys = {"fixtures": root}
    if not isinstance(root.value, list):
        settings, keys = read_section(root, "the suite", SUITE_SETTINGS, SUITE_KEYS, problems)
    nodes = keys["fixtures"].items("`fixtures`") if "fixtures" in keys else []
    check_count(nodes)
    fixtures: dict[str, Fixture] = {}
    for node in nodes:
        with problems.collect():
            fixture = _read_fixture(node, tree, types, problems)
            if fixture.name in fixtures:
                first = fixtures[fixture.name]
                message = f"duplicate fixture name {quoted(fixture.name)}, first used on line {first.line}"
                raise node.error(message, "give each fixture its own name")
            fixtures[fixture.name] = fixture
    has_scripts = any(fixture.scripts for fixture in fixtures.values())
    if has_scripts:
        script_files = read_script_files(tree, file.rpartition("/")[0])
        fixtures = {name: with_script_files(fixture, script_files) for name, fixture in fixtures.items()}
        for fixture in fixtures.values():
            check_commands(fixture, problems)
    return FixtureFile(
        fixtures=tuple(fixtures.values()),
        settings=settings,
        skill=_subject_name(keys, "skill"),
        agent=_subject_name(keys, "agent"),
        instructions=_subject_name(keys, "instructions"),
        instructions_line=keys["instructions"].line if "instructions" in keys else 1,
        filled=bool(nodes),
        reads_other_files=has_scripts or any(fixture.files or fixture.staged for fixture in fixtures.values()),
        known_failures=read_known_failures(keys.get("known_failures"), problems),
    )


def _subject_name(keys: Mapping[str, Node], key: str) -> str:
    if key not in keys:
        return ""
    return keys[key].filled_text(f"`{key}`").strip()


def check_count(nodes: Sequence[Node]) -> None:
    """Raise InputError if a suite has too many fixtures."""
    if len(nodes) > limits.FIXTURES:
        message = f"the suite has more than the limit of {limits.FIXTURES:,} fixtures"
        raise nodes[limits.FIXTURES].error(message, "split it into several suites with `skill: NAME`")


def _read_fixture(node: Node, tree: FileTree, types: AssertionTypes, problems: Problems) -> Fixture:
    fields = node.fields("a fixture", FIXTURE_KEYS, problems)
    for key in sorted(fields.keys() & {"name", "known_failure"}):
        fields[key].check_whole(problems)
    if "prompt" in fields:
        with problems.collect():
            fields["prompt"].require_whole()
    assertions = []
    listed = fields["assertions"].items("`assertions`") if "assertions" in fields else []
    for item in listed:
        with problems.collect():
            assertions.append(read_assertion(item, types, problems))
    _refuse_duplicate_names(assertions, node.file, problems)
    if not listed:
        fix = "add `assertions:` with at least one, such as `- {type: triggered, value: true}`"
        problems.error(node.file, node.line, "the fixture has no assertions", fix)
    required = ("name",) if "turns" in fields else ("name", "prompt")
    if missing := [f"`{key}`" for key in required if key not in fields]:
        raise node.error(f"the fixture has no {' and no '.join(missing)}", f"add {' and '.join(missing)}")
    turns = read_turns(fields, problems)
    check_turn_numbers(assertions, len(turns), node.file, problems)
    files = _workspace_files(fields, "files", tree)
    staged = _workspace_files(fields, "staged", tree)
    check_layout(files | staged, node)
    return Fixture(
        name=one_line(fields["name"].filled_text("`name`")),
        prompt=turns[0],
        follow_ups=turns[1:],
        assertions=tuple(assertions),
        known_failure=read_reason(fields.get("known_failure"), problems),
        draft="draft" in fields and fields["draft"].boolean("`draft`"),
        files=files,
        staged=staged,
        mocks=read_mocks(fields, problems),
        file=node.file,
        line=node.line,
        setup=_setup(fields.get("setup"), problems),
    )


def _setup(node: Node | None, problems: Problems) -> Script | None:
    if node is None:
        return None
    node.check_whole(problems)
    return Script(node.filled_text("`setup`"), line=node.line)


def _workspace_files(fields: Mapping[str, Node], key: str, tree: FileTree) -> dict[str, bytes]:
    if key not in fields:
        return {}
    suite_folder = fields[key].file.rpartition("/")[0]
    return read_files(fields[key], f"`{key}`", tree, suite_folder)


def _refuse_duplicate_names(assertions: Sequence[Assertion], file: str, problems: Problems) -> None:
    first_lines: dict[str, int] = {}
    for assertion in assertions:
        if assertion.name in first_lines:
            message = f"duplicate check name {quoted(assertion.name)}, first used on line {first_lines[assertion.name]}"
            problems.error(file, assertion.line, message, "give each check of a fixture its own name")
        elif assertion.name:
            first_lines[assertion.name] = assertion.line
