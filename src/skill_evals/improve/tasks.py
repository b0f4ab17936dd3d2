"""New tasks of the weak kind: a failing fixture's workspace, with a drafted prompt and the weak check."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from skill_evals.domain.errors import Problems
from skill_evals.domain.suite import Assertion, Fixture, Subject
from skill_evals.domain.text import free_name, normalize, one_line, printable
from skill_evals.drafts.replies import Draft, invoking, objects_in, short_slug, valid_assertion
from skill_evals.files.documents import read_document
from skill_evals.files.nodes import canonical
from skill_evals.files.tree import FileTree
from skill_evals.grading.types import ASSERTION_TYPES
from skill_evals.improve.expected import LITERAL_TYPES, PATTERN_TYPES, quotes, values_of
from skill_evals.improve.method import NEW_TASKS
from skill_evals.improve.weakness import SuiteFixture, Weakness

_WORKSPACE_KEYS = ("files", "staged", "commands", "tools")
_LONGEST_PROMPT = 4_000


@dataclass(frozen=True)
class NewTask:
    """A draft as the patch would write it, and as it runs."""

    written: Draft
    runs: SuiteFixture


@dataclass(frozen=True)
class Mould:
    """What all new tasks share. `expected` holds the old tasks' own values, which no new one may expect."""

    subject: Subject
    like: SuiteFixture
    workspace: Draft
    check: Assertion
    expected: Sequence[str]

    @property
    def takes_values(self) -> bool:
        """Whether the model is asked for each task's value. A limit or a format stays as it is."""
        if self.check.type in PATTERN_TYPES:
            return self._is_stale(self.check)
        return self.check.type in (*LITERAL_TYPES, "judge")

    def tasks_in(self, reply: str, earlier: Sequence[NewTask], old: Sequence[Fixture]) -> list[NewTask]:
        """The earlier tasks, and after them the reply's that are valid and copy none."""
        tasks = list(earlier)
        for offered in objects_in(reply):
            known = [*old, *(task.runs.fixture for task in tasks)]
            prompt = invoking(self.subject, printable(normalize(offered["prompt"])).strip())
            is_copy = any(quotes(prompt, each.prompt) or quotes(each.prompt, prompt) for each in known)
            if len(tasks) < NEW_TASKS and len(prompt) <= _LONGEST_PROMPT and not is_copy:
                tasks += self._task(prompt, offered.get("value"), {each.name for each in known})
        return tasks

    def _task(self, prompt: str, value: object, names: Collection[str]) -> list[NewTask]:
        has_own_value = self.takes_values and isinstance(value, str | int) and str(value).strip()
        written = _written(replace(self.check, value=printable(str(value))) if has_own_value else self.check)
        check = valid_assertion(written)
        # Such a criterion means nothing without the old task's expected output.
        lacks_value = self.check.expected and not has_own_value
        if check is None or lacks_value or self._is_stale(check):
            return []
        name = free_name(f"new-{short_slug(one_line(prompt, 32)) or 'task'}", names)
        draft = {"name": name, "draft": True, "prompt": prompt, **self.workspace, "assertions": [written]}
        like = self.like.fixture
        fixture = Fixture(name, prompt, (check,), draft=True, files=like.files, staged=like.staged, mocks=like.mocks)
        return [NewTask(draft, replace(self.like, fixture=replace(fixture, acts=like.acts)))]

    def _is_stale(self, check: Assertion) -> bool:
        return any(quotes(value, old) for value in values_of(check) for old in self.expected)


def mould_for(subject: Subject, weakness: Weakness, tree: FileTree, expected: Sequence[str]) -> Mould | None:
    """None where a new task would need a script or a conversation. Drafts run before anyone has read them."""
    check = weakness.check
    # `arguments` then names another skill, which our own format cannot say.
    if check.type == "script" or (weakness.is_routing and check.arguments) or not valid_assertion(_written(check)):
        return None
    if weakness.is_routing and not (subject.is_skill and subject.listed):
        return None
    for each in weakness.failures:
        fixture = each.fixture
        if not (fixture.setup or fixture.follow_ups) and (workspace := _workspace(fixture, tree)) is not None:
            return Mould(subject, each, workspace, check, expected)
    if weakness.is_routing:
        # A plain request shows whether the skill loads.
        return Mould(subject, replace(weakness.worst, fixture=Fixture("", "", ())), {}, check, expected)
    return None


def _written(check: Assertion) -> Draft:
    """A check as our own format writes it."""
    kind, unset = ASSERTION_TYPES[check.type], Assertion(check.type)
    written: Draft = {"type": check.type}
    fields = {key.spellings[0]: key.field for key in kind.keys} | {option: option for option in kind.options}
    for spelling, field in fields.items():
        if getattr(check, field) != getattr(unset, field):
            written[spelling] = getattr(check, field)
    if check.steps:
        written["value"] = [
            {"tool": step.tool, "arguments": step.arguments} if step.arguments else step.tool for step in check.steps
        ]
    return written


def _workspace(fixture: Fixture, tree: FileTree) -> Draft | None:
    """The keys that give another fixture this one's files and mocks, or None if they cannot be written."""
    if not fixture.acts:
        return {}
    if fixture.imported:
        with suppress(UnicodeDecodeError):
            if not (fixture.mocks or fixture.staged):
                return {"files": {path: data.decode() for path, data in fixture.files.items()}}
        return None
    root = read_document(tree, fixture.file, Problems())
    if not isinstance(root.value, list):
        root = next(node for key, node in root.mapping("the suite").items() if canonical(key) == "fixtures")
    entry = next(node for node in root.items("`fixtures`") if node.line == fixture.line).mapping("a fixture")
    return {key: node.data() for key, node in entry.items() if canonical(key) in _WORKSPACE_KEYS} or {"files": {}}
