"""What every reader builds its cases with, so that each case and check is either run or accounted for."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from skill_evals.domain import limits
from skill_evals.domain.check_names import describe
from skill_evals.domain.errors import InputError, Problem, Problems
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.scripts import Script
from skill_evals.domain.suite import Assertion, CaseFile, Fixture, Subject
from skill_evals.domain.text import normalize, one_line, quoted, slug
from skill_evals.files.encoding import readable
from skill_evals.files.nodes import Node, entries_of, text_of
from skill_evals.files.tree import FileTree, is_within
from skill_evals.fixtures.known_failures import read_reason
from skill_evals.fixtures.workspace_files import check_layout, copy_files, fixture_path
from skill_evals.importers.mocks import with_plain_tool_names

_LABEL_KEYS = ("name", "text", "check", "description", "id", "type")


def case_name(label: str, prompt: str, number: int) -> str:
    """A case's name: its label, or else the start of its prompt, so that a case inserted above does not rename it."""
    if label.isdigit():
        return f"case-{label}"
    return one_line(label) or slug(prompt)[:48].strip("-.") or f"case-{number}"


def bare_name(written: str) -> str:
    """A skill's name in lower case, without the `plugin:` or the folders before it."""
    return written.strip().lower().rpartition(":")[2].rpartition("/")[2]


@dataclass(frozen=True)
class Share:
    """How the cases of one file go to several skills: each to the first of `owners` that it names.

    The others go to `takes_rest`. Unless `rest_is_bound`, that skill only accounts for them.
    """

    owners: Mapping[str, Subject]
    takes_rest: Subject
    rest_is_bound: bool

    def owner(self, names: Iterable[str]) -> Subject | None:
        return next((self.owners[name] for name in map(bare_name, names) if name in self.owners), None)


class StrayCaseError(InputError):
    """A case is about no skill that is here, so it is no part of the suite whose file holds it."""


def check_label(node: Node) -> str:
    """What a check is called in its own file."""
    if isinstance(node.value, dict):
        labels = [text_of(node.value.get(key)) for key in _LABEL_KEYS]
        return one_line(next(filter(None, [*labels, *node.value]), ""))
    return one_line(text_of(node))


@dataclass(frozen=True)
class Unread:
    """A check that cannot be run. With no name, it is the whole case."""

    name: str
    cause: Problem
    known_failure: str = ""


@dataclass
class ImportedCase:
    """One case while it is being read."""

    name: str
    node: Node
    tree: FileTree
    skill: Subject
    prompt: str = ""
    known_failure: str = ""
    assertions: list[Assertion] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    unread: list[Unread] = field(default_factory=list)
    follow_ups: tuple[str, ...] = ()
    mocks: Mocks = field(default_factory=Mocks)
    setup: Script | None = None

    def add(self, *assertions: Assertion) -> None:
        self.assertions += assertions

    def add_turns(self, messages: Iterable[Node]) -> None:
        """Add what the user says next. The first message of all is the prompt."""
        for message in messages:
            text = message.filled_text("a turn").strip()
            if len(self.follow_ups) + 1 == limits.USER_TURNS:
                raise message.error(f"it has more than the limit of {limits.USER_TURNS} turns", "split the case")
            if self.prompt:
                self.follow_ups += (text,)
            else:
                self.prompt = text

    @contextmanager
    def at_turn(self, turn: int, node: Node) -> Iterator[None]:
        """Make the checks that the block adds look at one turn, counted from 1."""
        last = len(self.follow_ups) + 1
        if not 1 <= turn <= last:
            raise node.error(f"the case has no turn {turn}", f"write a number from 1 to {last}")
        start = len(self.assertions)
        try:
            yield
        finally:
            added, self.assertions = self.assertions[start:], self.assertions[:start]
            for assertion in added:
                if not assertion.path and assertion.type != "script":
                    self.add(replace(assertion, turn=turn if self.follow_ups else 0))
                elif turn == last:
                    self.add(assertion)
                else:
                    error = node.error("files and scripts are checked only after the last turn", "move the check")
                    self.add_unread(describe(assertion), error)

    @contextmanager
    def check(self, node: Node | None = None) -> Iterator[None]:
        """Read one check, which `node` names. After an InputError in the block it is not evaluated."""
        try:
            yield
        except InputError as error:
            accepted = read_reason(entries_of(node).get("known_failure"), Problems())
            self.add_unread(check_label(node) if node else "", error, accepted)

    def add_unread(self, name: str, error: InputError, known_failure: str = "") -> None:
        """Add a check that cannot be run. One with no name goes by its cause."""
        cause = error.problems[0]
        self.unread.append(Unread(name or cause.message, cause, known_failure))

    def write_file(self, path: str, content: str, node: Node) -> None:
        """Put a text in the workspace."""
        self.files[fixture_path(path, node)] = content.encode()

    def copy_files(self, source: str, target: str, node: Node) -> None:
        """Put a file or a folder of the repository in the workspace, at `target`."""
        if not self.tree.kind(source):
            raise node.error(f"its file {quoted(source)} is missing", "add the file, or correct the path")
        if is_within(self.tree.resolve(self.node.file), self.tree.resolve(source)):
            raise node.error(f"{source} would show the agent its own test", "keep its inputs in their own folder")
        for path, data in copy_files(self.tree, source, target, node).items():
            if not self._is_the_skill(path, data):
                self.files[path] = data

    def _is_the_skill(self, path: str, data: bytes) -> bool:
        """Whether a file is the skill under test, which a workspace would show to the run without it too."""
        if path.rpartition("/")[2] != "SKILL.md":
            return False
        return normalize(readable(data) or "").strip() == self.skill.text.strip()

    def fixture(self) -> Fixture:
        """The case with the checks that can be run, which may be none. Raises InputError if it is no whole case."""
        if not self.prompt.strip():
            raise self.node.error("it has no prompt", "add `prompt`")
        if not (self.assertions or self.unread):
            raise self.node.error("it has nothing to check", "add a check")
        check_layout(self.files, self.node)
        return Fixture(
            self.name,
            self.prompt.strip(),
            _without_repeats([with_plain_tool_names(each, self.mocks.tools) for each in self.assertions]),
            known_failure=self.known_failure,
            files=self.files,
            file=self.node.file,
            line=self.node.line,
            follow_ups=self.follow_ups,
            mocks=self.mocks,
            setup=self.setup,
            imported=True,
            acts=not self._is_trigger_query(),
        )

    def _is_trigger_query(self) -> bool:
        """Whether it is only a prompt, with checks on which skills load."""
        if self.files or self.mocks or self.setup or self.unread:
            return False
        return all(check.type == "triggered" for check in self.assertions)


class Cases:
    """The cases of one suite, gathered from its files.

    `others` names the repository's skills, and `taken` the fixtures that the suite has already.
    """

    def __init__(
        self, tree: FileTree, skill: Subject, others: Collection[str], taken: Collection[str], problems: Problems
    ) -> None:
        self.tree = tree
        self.skill = skill
        self.others = others
        self.problems = problems
        self.fixtures: list[Fixture] = []
        self.not_evaluated: list[NotEvaluated] = []
        self.files: list[CaseFile] = []
        self._taken = set(taken)
        self._share: Share | None = None
        self._first_file: dict[tuple[str, ...], str] = {}

    @property
    def own_names(self) -> set[str]:
        """What a file may call the skill."""
        return {self.skill.name, self.skill.folder.rpartition("/")[2]} - {""}

    def is_own(self, name: str) -> bool:
        """Whether a name, which may begin with `plugin:`, is that of the skill."""
        return name.strip().lower().rpartition(":")[2] in map(str.lower, self.own_names)

    def begin_file(self, file: str, format_name: str, share: Share | None = None) -> None:
        """Count the cases that follow under this file."""
        self.files.append(CaseFile(file, format_name))
        self._share = share

    def takes(self, skill_names: Iterable[str]) -> bool:
        """Whether a case that names these skills belongs to this suite."""
        return self._share is None or (self._share.owner(skill_names) or self._share.takes_rest) is self.skill

    def has_skill_for(self, skill_names: Iterable[str]) -> bool:
        """Whether it is known which skill a case with these names tests."""
        return self._share is None or self._share.rest_is_bound or self._share.owner(skill_names) is not None

    @contextmanager
    def case(self, name: str, node: Node) -> Iterator[ImportedCase]:
        """Read one case. After an InputError in the block it is not evaluated, and the next one is read."""
        case = ImportedCase(name, node, self.tree, self.skill)
        try:
            yield case
            self._keep(case)
        except StrayCaseError as error:
            cause = error.problems[0]
            self.problems.warn(cause.file, cause.line, f"case {quoted(name)} is not read: {cause.message}", cause.fix)
            self.files[-1] = replace(self.files[-1], stray=self.files[-1].stray + 1)
        except InputError as error:
            cause = error.problems[0]
            if not cause.line:
                cause = replace(cause, file=node.file, line=node.line)
            self._add(case, None, [Unread("", cause)])

    def _keep(self, case: ImportedCase) -> None:
        fixture = case.fixture()
        self._add(case, fixture if fixture.assertions else None, case.unread)

    def _add(self, case: ImportedCase, fixture: Fixture | None, unread: list[Unread]) -> None:
        account = self.files[-1]
        # Copies of a skill repeat each other's cases.
        content = [fixture.digest, *(each.key for each in fixture.assertions)] if fixture else [case.name, case.prompt]
        content += [check.name for check in unread]
        if self._first_file.setdefault(tuple(content), account.file) != account.file:
            self.files[-1] = replace(account, repeated=account.repeated + 1)
            return
        name = self._unique(case.name)
        self.files[-1] = replace(account, cases=(*account.cases, name))
        if fixture:
            self.fixtures.append(replace(fixture, name=name))
        for check in unread:
            cause, why = check.cause, check.known_failure or case.known_failure
            self.not_evaluated.append(
                NotEvaluated(name, check.name, cause.message, cause.fix, cause.file, cause.line, why)
            )

    def add_unread_file(self, cause: Problem) -> None:
        """Add a file of the suite whose cases cannot be told apart. It stands for them under its own name."""
        self.not_evaluated.append(NotEvaluated(cause.file, "", cause.message, cause.fix, cause.file, cause.line))

    def _unique(self, name: str) -> str:
        unique, copy = name, 1
        while unique in self._taken:
            copy += 1
            unique = f"{name}-{copy}"
        self._taken.add(unique)
        return unique


def _without_repeats(assertions: list[Assertion]) -> tuple[Assertion, ...]:
    """Each check once. Of its copies, one that is a known failure stands."""
    by_key: dict[str, Assertion] = {}
    for assertion in assertions:
        if assertion.key not in by_key or assertion.known_failure:
            by_key[assertion.key] = assertion
    return tuple(by_key.values())
