"""What users write: skills, fixtures and assertions."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import astuple, dataclass, field, replace
from functools import cached_property
from typing import Literal

from skill_evals.domain.labels import Label
from skill_evals.domain.links import PLUGIN_VARIABLE
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.scripts import Script, ScriptFiles
from skill_evals.domain.text import content_digest, digest

Mode = Literal["with_skill", "without_skill"]
WITH: Mode = "with_skill"
WITHOUT: Mode = "without_skill"
MODES = (WITH, WITHOUT)
AnswerScope = Literal["answer", "first_line", "code_block", "all_messages"]
# Those that a fixture can name.
SCOPES: tuple[AnswerScope, ...] = ("answer", "first_line", "code_block")
# Each is also the key with which a suite names a subject of that kind.
SubjectKind = Literal["skill", "agent", "instructions"]
_IMPORTED_FLAGS = ("counts_attempts", "counts_folders", "only_made", "tool_is_pattern")
FRONT_MATTER = re.compile(r"(\s*)---[ \t]*\n(.*?)^(?:---|\.\.\.)[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)


def body_of(text: str) -> str:
    """The instructions of a SKILL.md, without its front matter."""
    front_matter = FRONT_MATTER.match(text)
    return text[front_matter.end() if front_matter else 0 :].strip()


@dataclass(frozen=True)
class BundledFile:
    """A file beside a SKILL.md, read only when something needs it."""

    read: Callable[[], bytes]
    executable: bool = False


@dataclass(frozen=True)
class LinkedFile:
    """A file outside a skill's folder that the skill links. `source` is its real path in the repository."""

    source: str
    file: BundledFile


@dataclass(frozen=True)
class RefusedLink:
    """A link to a file that exists, and that the agent is not given."""

    file: str
    line: int
    path: str
    why: str


@dataclass(frozen=True)
class Links:
    """What a skill links. `home` is its folder's real path, and a place is a path from there, such as `../style.md`."""

    home: str = ""
    files: Mapping[str, LinkedFile] = field(default_factory=dict)
    # For each document's place, the place that each path written in it leads to.
    places: Mapping[str, Mapping[str, str]] = field(default_factory=dict)
    refused: tuple[RefusedLink, ...] = ()


@dataclass(frozen=True, eq=False)
class Subject:
    """A subject: a skill, or else a custom agent or an instruction file, whose text joins the system prompt."""

    name: str
    description: str
    body: str
    file: str
    folder: str
    text: str
    front_matter: Mapping[str, object] = field(default_factory=dict)
    files: Mapping[str, BundledFile] = field(default_factory=dict)
    listed: bool = True
    # An instruction file, such as AGENTS.md, has its path as its name, and its `@` imports as its links.
    kind: SubjectKind = "skill"
    preloads: tuple[str, ...] = ()
    # Called only when the links are needed, since it reads every Markdown file of the skill.
    find_links: "Callable[[Subject], Links] | None" = None

    @property
    def is_skill(self) -> bool:
        """Whether it has to be loaded. Any other subject is simply there."""
        return self.kind == "skill"

    @cached_property
    def links(self) -> Links:
        return self.find_links(self) if self.find_links else Links(self.folder)

    @property
    def user_invocable(self) -> bool:
        return str(self.front_matter.get("user-invocable")).lower() != "false"

    @property
    def listing(self) -> str:
        """The description and `when_to_use`, joined as Claude Code's catalog joins them."""
        when = self.front_matter.get("when_to_use")
        if isinstance(when, list):
            when = ", ".join(map(str, when))
        return f"{self.description} - {when}" if when else self.description

    @cached_property
    def names_its_files(self) -> bool:
        """Whether the instructions send the agent to a file or folder of the skill, or to a linked file."""
        tops = {"".join(path.partition("/")[:2]) for path in self.files}
        return bool(self.links.files) or any(top in self.body for top in tops)

    def holds(self, path: str) -> bool:
        """Whether a real path of the repository is this skill's text or one of its bundled files."""
        if self.kind == "agent":
            return path == self.file
        if self.kind == "instructions":
            return path == self.file or any(path == imported.source for imported in self.links.files.values())
        prefix = f"{self.links.home}/".lstrip("/")
        inner = path.removeprefix(prefix)
        return path.startswith(prefix) and (inner == "SKILL.md" or inner in self.files)

    @property
    def all_files(self) -> dict[str, BundledFile]:
        """Its bundled files and those that it links, by their places."""
        return {**self.files, **{place: linked.file for place, linked in self.links.files.items()}}

    @cached_property
    def digest(self) -> str:
        """A fingerprint of all that an agent can read of it."""
        files = {place: content_digest(file.read()) for place, file in self.all_files.items()}
        # A path that is rewritten for the agent changes what it reads, even one into the skill's own folder.
        for places in self.links.places.values():
            files |= {written: place for written, place in places.items() if PLUGIN_VARIABLE.match(written)}
        if self.body == body_of(self.text):
            return digest(self.text, files)
        return digest(self.text, files, self.body)

    @cached_property
    def executables(self) -> list[str]:
        """The places of its files that can be run as programs."""
        return sorted(place for place, file in self.all_files.items() if file.executable)

    @cached_property
    def version(self) -> str:
        """A fingerprint of all that a change can alter. Only a shell can tell two versions with one `digest` apart."""
        return digest(self.digest, self.executables) if self.executables else self.digest


@dataclass(frozen=True)
class PassedOver:
    """A SKILL.md or a file of evals that is not read. `reason` is a clause, such as "it lies in test data"."""

    file: str
    reason: str


@dataclass(frozen=True)
class Step:
    """One call that `tool_order` expects: a tool, and text that its arguments hold."""

    tool: str
    arguments: str = ""
    # Only other tools' suites set these: `arguments` is a pattern for the call's JSON, and the first such call counts.
    is_pattern: bool = False
    never_sooner: bool = False


@dataclass(frozen=True)
class Assertion:
    """One demand on an answer. Which fields count depends on its type."""

    type: str
    value: str | int | bool = ""
    path: str = ""
    arguments: str = ""
    scope: AnswerScope = "answer"
    ignore_case: bool = False
    multiline: bool = False
    line: int = field(default=0, compare=False)
    name: str = ""
    # Why a failure of this check is accepted.
    known_failure: str = ""
    # How many matches or calls it demands.
    at_least: int = 1
    at_most: int | None = None
    # The turn of the conversation that it looks at, from 1. With 0 it is the last.
    turn: int = 0
    # The calls that `tool_order` expects.
    steps: tuple[Step, ...] = ()
    # What a `script` check can use. Its command line is the `value`.
    files: ScriptFiles = ScriptFiles()
    # A judge's criterion on the files that the agent writes.
    judges_files: bool = False
    # The expected output that a judge's criterion speaks of.
    expected: str = field(default="", repr=False)
    # Only other tools' suites set the rest. With this, a call that failed or was refused counts too.
    counts_attempts: bool = False
    # An existence check also sees a folder.
    counts_folders: bool = False
    # A file check sees only the files that the agent created.
    only_made: bool = False
    # Where `tool_matches` seeks its pattern: anywhere in a call, in its arguments as compact JSON, or in one of them.
    looks_in: Literal["any", "json", "command", "path"] = "any"
    # The tool's name in `tool_matches` is an unanchored regex that ignores case.
    tool_is_pattern: bool = False
    # Arguments that `tool_matches` demands by name, each with a regex for its text.
    argument_patterns: tuple[tuple[str, str], ...] = ()

    @property
    def paths(self) -> tuple[str, ...]:
        """The globs of the files that it looks at. A folder is known by the files in it."""
        if self.counts_folders:
            return (self.path, f"{self.path.rstrip('/')}/**")
        return (self.path,) if self.path else ()

    @property
    def counts(self) -> bool:
        """Whether it demands another number than "one or more"."""
        return (self.at_least, self.at_most) != (1, None)

    @property
    def is_on_actions(self) -> bool:
        """Whether it looks at calls or at the workspace, and not at the answer or at what was loaded."""
        return bool(self.path) or self.judges_files or self.type == "script" or self.type.startswith("tool_")

    @cached_property
    def key(self) -> str:
        """A fingerprint of what it demands, which tells its check from the fixture's others."""
        content = (self.type, self.value, self.path, self.arguments, self.scope, self.ignore_case, self.multiline)
        # Stored reports know a check that has neither of these by the shorter content.
        added: list[object] = [self.at_least, self.at_most] if self.counts else []
        if self.turn:
            added.append({"turn": self.turn})
        if self.steps:
            added.append([astuple(step) for step in self.steps])
        if self.files.contents:
            added.append(self.files.digest)
        if self.expected:
            added.append({"expected": self.expected})
        added += [flag for flag in _IMPORTED_FLAGS if getattr(self, flag)]
        if self.argument_patterns:
            added.append({"argument_patterns": self.argument_patterns})
        if self.looks_in != "any":
            added.append({"looks_in": self.looks_in})
        return digest(content, *added)[:12]


@dataclass(frozen=True)
class Fixture:
    """A prompt with its assertions, and the files of its workspace. It passes when all its assertions do."""

    name: str
    prompt: str
    assertions: tuple[Assertion, ...]
    known_failure: str = ""
    draft: bool = False
    files: Mapping[str, bytes] = field(default_factory=dict)
    staged: Mapping[str, bytes] = field(default_factory=dict)
    file: str = field(default="", compare=False)
    line: int = field(default=0, compare=False)
    # What the user says after each of the agent's answers. `prompt` is the first turn.
    follow_ups: tuple[str, ...] = ()
    mocks: Mocks = Mocks()
    # Prepares the workspace before the agent starts.
    setup: Script | None = None
    # It is a case of another format.
    imported: bool = field(default=False, compare=False)
    # Another of its checks is not evaluated, so these alone cannot say whether it passes.
    is_partial: bool = False
    # The agent gets a workspace, with file tools and a shell. Otherwise the fixture is a chat.
    acts: bool = False
    # The labels that overrule the judge, by their keys.
    labels: Mapping[str, Label] = field(default_factory=dict, compare=False, repr=False)

    @property
    def turns(self) -> tuple[str, ...]:
        """All that the user says, in order."""
        return (self.prompt, *self.follow_ups)

    @property
    def given_files(self) -> dict[str, bytes]:
        """The files that the workspace starts with, staged or not."""
        return {**self.files, **self.staged}

    def turn_of(self, assertion: Assertion) -> int:
        """The turn that an assertion looks at, from 1."""
        return assertion.turn or len(self.turns)

    @cached_property
    def digest(self) -> str:
        """A fingerprint of what the agent is given, so of neither the name nor the assertions."""
        contents = [{path: content_digest(data) for path, data in files.items()} for files in (self.files, self.staged)]
        # Only what a fixture has is added, so that stored answers to a plain prompt stay valid.
        added = {"follow_ups": self.follow_ups, "mocks": self.mocks and self.mocks.content}
        if self.setup:
            added["setup"] = (self.setup.run, self.setup.files.digest)
        return digest(self.prompt, contents, *([name, part] for name, part in added.items() if part))

    @cached_property
    def script_checks(self) -> Mapping[str, Script]:
        """The script of each `script` check, by the check's key."""
        checks = [check for check in self.assertions if check.type == "script"]
        return {check.key: Script(str(check.value), check.files, check.line) for check in checks}

    @property
    def watched_paths(self) -> tuple[str, ...]:
        """The paths that its checks on files look at."""
        return tuple(dict.fromkeys(path for check in self.assertions for path in check.paths))

    @property
    def scripts(self) -> list[Script]:
        """All of the repository's code that a trial runs."""
        checks = list(self.script_checks.values())
        return [self.setup, *checks] if self.setup else checks

    @cached_property
    def must_not_fire(self) -> bool:
        """Whether the skill must stay unloaded for as long as any check looks."""
        last = max(map(self.turn_of, self.assertions), default=0)
        at_the_end = [check for check in self.assertions if self.turn_of(check) == last]
        on_this_skill = [check for check in at_the_end if check.type == "triggered" and not check.arguments]
        return any(not check.value for check in on_this_skill)

    @cached_property
    def routing_only(self) -> bool:
        return all(check.type == "triggered" for check in self.assertions)

    @property
    def in_delta(self) -> bool:
        return not (self.must_not_fire or self.routing_only or self.is_partial)

    def runs_in(self, mode: Mode) -> bool:
        return mode == WITH or self.in_delta


@dataclass(frozen=True)
class CaseFile:
    """What became of the cases in one file of another format.

    `repeated` counts those that an earlier file gave, and `stray` those that are about no skill that is here.
    """

    file: str
    format: str
    # The names that its cases have in the suite.
    cases: tuple[str, ...] = ()
    repeated: int = 0
    stray: int = 0


@dataclass(frozen=True, eq=False)
class Suite:
    """The fixtures that test one subject, with the settings that its file gives."""

    name: str
    skill: Subject
    fixtures: tuple[Fixture, ...]
    file: str
    settings: Mapping[str, object] = field(default_factory=dict)
    # The checks that are not among `fixtures`, because they cannot be decided.
    not_evaluated: tuple[NotEvaluated, ...] = ()
    case_files: tuple[CaseFile, ...] = ()
    # All that its `labels.yml` holds, even those whose criterion is gone.
    labels: tuple[Label, ...] = ()

    @property
    def unaccepted(self) -> tuple[NotEvaluated, ...]:
        """The checks that keep the suite from a verdict."""
        return tuple(check for check in self.not_evaluated if not check.known_failure)

    def overruled_by(self, labels: Iterable[Label]) -> "Suite":
        """The suite with these labels, and no others, deciding in the judge's place."""
        by_key = {label.key: label for label in labels}
        return replace(self, fixtures=tuple(replace(fixture, labels=by_key) for fixture in self.fixtures))

    def tests(self, subject: Subject) -> bool:
        """Whether this is its subject. Each suite reads its own copy of an instruction file, so the path decides."""
        return self.skill is subject or (subject.kind == "instructions" and self.skill.file == subject.file)

    @property
    def folder(self) -> str:
        return f"evals/{self.name}"
