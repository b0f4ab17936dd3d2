"""What every reader builds its cases with, so that each case and check is either run or accounted for."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from skill_evals.core import limits
from skill_evals.core.errors import InputError, Problems, bad_input
from skill_evals.core.mocks import Mocks
from skill_evals.core.scripts import Script
from skill_evals.core.suite import Assertion, CaseFile, Fixture, LeftOut, Skill
from skill_evals.core.text import normalize, one_line, quoted, slug
from skill_evals.files.encoding import readable
from skill_evals.files.nodes import Node
from skill_evals.files.paths import is_within
from skill_evals.files.tree import FileTree
from skill_evals.settings.values import Settings
from skill_evals.suites.context import check_layout, copy_files, fixture_path
from skill_evals.suites.formats.mocks import with_plain_tool_names
from skill_evals.suites.formats.needs import lack_for_case, lack_for_check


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

    owners: Mapping[str, Skill]
    takes_rest: Skill
    rest_is_bound: bool

    def owner(self, names: Iterable[str]) -> Skill | None:
        return next((self.owners[name] for name in map(bare_name, names) if name in self.owners), None)


@dataclass
class Case:
    """One case while it is being read."""

    name: str
    node: Node
    tree: FileTree
    skill: Skill
    prompt: str = ""
    known_failure: str = ""
    assertions: list[Assertion] = field(default_factory=list)
    files: dict[str, bytes] = field(default_factory=dict)
    left_out: list[InputError] = field(default_factory=list)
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
                    self.leave_out(node, "files and scripts are checked only after the last turn", "move the check")

    @contextmanager
    def check(self) -> Iterator[None]:
        """Read one check. An InputError in the block leaves that check out, and the rest of the case runs."""
        try:
            yield
        except InputError as error:
            self.left_out.append(error)

    def leave_out(self, node: Node, reason: str, fix: str) -> None:
        """Name a check that cannot be run."""
        self.left_out.append(node.error(reason, fix))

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

    def _leave_out_what_lacks(self, settings: Settings) -> None:
        wanted, self.assertions = self.assertions, []
        for assertion in wanted:
            if lack := lack_for_check(assertion, settings):
                self.left_out.append(bad_input(self.node.file, self.node.line, *lack))
            else:
                self.add(with_plain_tool_names(assertion, self.mocks.tools))

    def fixture(self, settings: Settings) -> Fixture:
        """The case as a fixture. Raises InputError if it cannot be run, at all or with these settings."""
        self._leave_out_what_lacks(settings)
        if not self.prompt.strip():
            raise self.node.error("it has no prompt", "add `prompt`")
        if not self.assertions and self.left_out:
            raise self.left_out[0]
        if not self.assertions:
            raise self.node.error("it has nothing to check", "add a check")
        check_layout(self.files, self.node)
        fixture = Fixture(
            self.name,
            self.prompt.strip(),
            _without_repeats(self.assertions),
            known_failure=self.known_failure,
            files=self.files,
            file=self.node.file,
            line=self.node.line,
            follow_ups=self.follow_ups,
            mocks=self.mocks,
            setup=self.setup,
        )
        if lack := lack_for_case(fixture, settings):
            raise self.node.error(*lack)
        return fixture


class Cases:
    """The cases of one suite, gathered from its files.

    `others` names the repository's skills, and `taken` the fixtures that the suite has already.
    """

    def __init__(
        self,
        tree: FileTree,
        skill: Skill,
        others: Collection[str],
        taken: Collection[str],
        problems: Problems,
        settings: Settings,
    ) -> None:
        self._settings = settings
        self.tree = tree
        self.skill = skill
        self.others = others
        self.problems = problems
        self.fixtures: list[Fixture] = []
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
    def case(self, name: str, node: Node) -> Iterator[Case]:
        """Read one case. An InputError in the block names the case as not runnable, and the next one is read."""
        case = Case(name, node, self.tree, self.skill)
        try:
            yield case
            self._keep(case)
        except InputError as error:
            self._refuse(case, error)

    def _keep(self, case: Case) -> None:
        fixture = case.fixture(self._settings)
        account = self.files[-1]
        # Copies of a skill repeat each other's cases.
        content = (fixture.digest, *(each.key for each in fixture.assertions))
        if self._first_file.setdefault(content, account.file) != account.file:
            self.files[-1] = replace(account, repeated=account.repeated + 1)
            return
        name = self._unique(case.name)
        self.fixtures.append(replace(fixture, name=name))
        left_out = list(account.checks_left_out)
        for error in case.left_out:
            cause = error.problems[0]
            left_out.append(LeftOut(name, cause.file, cause.line, cause.message))
            message = f"a check of case {quoted(name)} is left out: {cause.message}"
            self.problems.warn(cause.file, cause.line, message, cause.fix)
        self.files[-1] = replace(account, read=account.read + 1, checks_left_out=tuple(left_out))

    def _refuse(self, case: Case, error: InputError) -> None:
        cause = error.problems[0]
        account = self.files[-1]
        entry = LeftOut(case.name, case.node.file, case.node.line, cause.message)
        self.files[-1] = replace(account, unrunnable=(*account.unrunnable, entry))
        message = f"case {quoted(case.name)} cannot be run: {cause.message}"
        place = cause if cause.line else entry
        self.problems.warn(place.file, place.line, message, cause.fix)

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
