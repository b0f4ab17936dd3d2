"""What an agent did with one prompt, and how it was graded."""

from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass, field
from typing import Literal, NamedTuple

from skill_evals.domain import limits

Status = Literal["pass", "fail", "error", "skip"]
# Where an answer came from: a call, the store, the store after a check of its routing, or the author's own reports.
Origin = Literal["called", "reused", "rerouted", "recorded"]
# Why a run did not finish, where the cause is what the agent was given or did.
Breakdown = Literal["turn_limit", "overflow", "token_cap", "refusal", "content_filter", "time_limit", "size_limit"]
# A command: its program, then its arguments.
Words = tuple[str, ...]


@dataclass(frozen=True)
class Tokens:
    """Token counts, as the provider reports them. `input` is the total, of which the cache's share is a part."""

    input: int = 0
    output: int = 0
    # Read from the provider's prompt cache, and written to it.
    cached: int = 0
    cache_write: int = 0

    def __add__(self, other: "Tokens") -> "Tokens":
        return Tokens(
            self.input + other.input,
            self.output + other.output,
            self.cached + other.cached,
            self.cache_write + other.cache_write,
        )


@dataclass(frozen=True)
class ToolUse:
    """One tool call, with its arguments as JSON."""

    name: str
    arguments: str = ""
    succeeded: bool = True
    # What the agent got back, without any text of a skill. Unless a judge reads it, only its start is stored.
    result: str = ""
    # How many turns of the conversation were over when it was made.
    after_turns: int = 0
    # The commands that a shell ran for it, after expansion. None where only the typed line is known.
    commands: tuple[Words, ...] | None = None
    # There were too many to keep them all.
    commands_cut: bool = False

    @property
    def has_cut_arguments(self) -> bool:
        return len(self.arguments) == limits.KEPT_ARGUMENT_CHARACTERS and self.arguments.endswith("…")

    @property
    def has_cut_result(self) -> bool:
        return len(self.result) == limits.KEPT_RESULT_CHARACTERS and self.result.endswith("…")

    @property
    def is_cut(self) -> bool:
        return self.has_cut_arguments or self.has_cut_result


@dataclass(frozen=True)
class Obstacle:
    """Something that the machine lacks or the sandbox refuses. `name` is the program, module or path."""

    kind: Literal["program", "python_module", "node_module", "network", "path"]
    name: str = ""


@dataclass(frozen=True)
class Finding:
    """The result of one check in one trial. `passed` is None when a breakdown hides the outcome.

    A check or a judge gives `passed` and `reason`. The grader adds the rest to those that it lists in a trial.
    """

    passed: bool | None = None
    reason: str = field(default="", metadata={"always_stored": True})
    _: KW_ONLY
    # The check in words, its key, and its line in the fixture's file.
    assertion: str = ""
    check: str = ""
    line: int = 0
    model_judged: bool = False
    # A person's label decided it, in the judge's place.
    labelled: bool = False

    @classmethod
    def unless(cls, *, undecided: bool, passed: bool, reason: str = "") -> "Finding":
        """A finding of `passed`, unless the outcome is still `undecided`."""
        return cls(None if undecided else passed, reason)

    def __str__(self) -> str:
        return f"{self.assertion}{' (model-judged)' if self.model_judged else ''}: {self.reason}"


@dataclass(frozen=True)
class Transcript:
    """All that an agent did with one prompt."""

    answer: str = ""
    _: KW_ONLY
    # None when the agent does not say.
    skills_loaded: tuple[str, ...] | None = None
    tools: tuple[ToolUse, ...] = ()
    tools_unknown: bool = False
    # What the agent changed in its workspace; None is a deleted file.
    files: Mapping[str, str | None] = field(default_factory=dict)
    truncated: bool = False
    # The run was cut short while the agent could still have loaded a skill or used a tool.
    routing_open: bool = False
    model: str = ""
    tokens: Tokens = Tokens()
    # What ended the run early. A cut by the token cap is told by `truncated`.
    breakdown: Breakdown | None = None
    # How many turns counted against `max_turns`; 0 where that is not known.
    turns: int = 0
    # Results that the text cannot give, by their checks' keys: those of scripts, and those found before a key was cut.
    findings: Mapping[str, Finding] = field(default_factory=dict)
    # What the agent wrote besides its answer, in earlier turns. It is shown, and not graded.
    said: tuple[str, ...] = ()
    # Those of `files` that are not text. Their entries there are empty.
    binary_files: tuple[str, ...] = ()
    # In a conversation, the answer to each turn before the one that `answer` is to.
    earlier_answers: tuple[str, ...] = ()
    # The calls that no mock answered: a command as it was matched, or a tool with its arguments.
    unmatched: tuple[ToolUse, ...] = ()
    # For each of `skills_loaded` that the first turn did not load, how many turns were over when it loaded.
    loaded_after_turns: Mapping[str, int] = field(default_factory=dict)
    # For each path that a check looks at, the text of the files that `setup` left there. A binary file has None.
    prepared: Mapping[str, Mapping[str, str | None]] = field(default_factory=dict)
    # The time limit at which a `script` check was stopped, if one was.
    script_stopped_after: float = 0.0
    # The workspace's files went into the prompt, so no call shows what the agent read.
    files_in_prompt: bool = False
    # A secret was removed from it, so no check may be decided from its text.
    redacted: bool = False
    # What the agent's commands and the `script` checks ran into.
    obstacles: tuple[Obstacle, ...] = ()

    @property
    def has_cut_calls(self) -> bool:
        return any(use.is_cut for use in self.tools)

    @property
    def cut_by(self) -> Breakdown | None:
        """What kept the answer from its end, the token cap included."""
        if self.truncated and not self.breakdown:
            return "token_cap"
        return self.breakdown


@dataclass(frozen=True)
class Responder:
    """What answers besides the model: a hash of the server's address, and an agent program's version."""

    server: str = ""
    version: str = ""

    def agrees_with(self, other: "Responder") -> bool:
        """Whether they are the same in all that both know. An empty part is not known."""
        parts = ((self.server, other.server), (self.version, other.version))
        return all(ours == theirs for ours, theirs in parts if ours and theirs)


@dataclass(frozen=True)
class Sample:
    """One answer as it is stored. It holds no verdict, so that edited assertions can grade it again."""

    transcript: Transcript
    fingerprint: str = ""
    judgements: Mapping[str, Finding] = field(default_factory=dict)
    # It stands in for an answer of which a report keeps only the results, as the transcript's `findings`.
    tallied: bool = False
    responder: Responder = Responder()
    # Who gave the `judgements`, and the model that its replies named.
    judge: Responder = Responder()
    judge_model: str = ""


@dataclass(frozen=True)
class Trial:
    """One run of a fixture. `checks` holds each check's result by its key, and None for one left undecided."""

    status: Status
    sample: Sample | None = None
    failures: tuple[Finding, ...] = ()
    error: str = ""
    checks: Mapping[str, bool | None] = field(default_factory=dict)
    origin: Origin = "called"
    # What failed the checks that were still undecided, if any were.
    breakdown: Breakdown | None = None
    # The checks that the judge or a label passed, each with the reason.
    judged_passes: tuple[Finding, ...] = ()

    @property
    def has_label(self) -> bool:
        """Whether a label decided any of its checks."""
        return any(finding.labelled for finding in (*self.failures, *self.judged_passes))

    @property
    def transcript(self) -> Transcript:
        return self.sample.transcript if self.sample else Transcript()

    @property
    def reason(self) -> str:
        return self.error or "; ".join(map(str, self.failures))


def majority(passed: int, total: int) -> bool:
    """Whether most trials passed. A tie fails."""
    return 2 * passed > total


class BreakdownKind(NamedTuple):
    """A breakdown's plain name, and the setting to raise. `setting` is empty where none would help."""

    name: str
    setting: str = ""


BREAKDOWNS: Mapping[Breakdown, BreakdownKind] = {
    "turn_limit": BreakdownKind("turn limit", "max_turns"),
    "overflow": BreakdownKind("context overflow"),
    "token_cap": BreakdownKind("token cap", "max_tokens"),
    "refusal": BreakdownKind("refusal"),
    "content_filter": BreakdownKind("content filter"),
    "time_limit": BreakdownKind("time limit", "timeout"),
    "size_limit": BreakdownKind("size limit"),
}
