"""The outcome of a gate run: all that any report shows, and what `merge` and `comment` read back."""

from dataclasses import dataclass
from typing import Literal

from skill_evals.core.errors import ExitCode, Problem
from skill_evals.core.transcript import Failure, Status, Tokens, Transcript

Verdict = Literal["pass", "fail", "not_evaluated"]
Outcome = Literal["passed", "fixed", "regressed", "drifted", "failing", "flaky", "known_failure", "not_evaluated"]
DeltaState = Literal["above", "below", "unsettled", "not_gated"]


@dataclass(frozen=True)
class Score:
    passed: int = 0
    total: int = 0

    @property
    def rate(self) -> float:
        return self.passed / self.total if self.total else 0.0

    def __str__(self) -> str:
        return f"{self.passed}/{self.total}"


@dataclass(frozen=True)
class Delta:
    """Pass rates over the fixtures that run in both modes. `margin` is half the 95% interval."""

    with_skill: Score
    without_skill: Score
    fixtures: int
    margin: float = 0.0
    state: DeltaState = "not_gated"

    @property
    def value(self) -> float:
        return round(self.with_skill.rate - self.without_skill.rate, 9)


@dataclass(frozen=True)
class Answer:
    """One trial, chosen to stand for a fixture in one mode."""

    status: Status
    transcript: Transcript = Transcript()
    failures: tuple[Failure, ...] = ()
    error: str = ""

    @property
    def reason(self) -> str:
        return self.error or "; ".join(map(str, self.failures))


@dataclass(frozen=True)
class FixtureResult:
    name: str
    outcome: Outcome
    file: str = ""
    line: int = 0
    prompt: str = ""
    known_failure: str = ""
    model_judged: bool = False
    with_skill: Answer | None = None
    without_skill: Answer | None = None
    before: Answer | None = None
    # The fresh trials that confirmed or cleared a suspect.
    base_trials: Score = Score()
    head_trials: Score = Score()
    taken_by: tuple[str, ...] = ()
    # Whether the baseline has it as passing, if it says.
    committed: bool | None = None


@dataclass(frozen=True)
class HistoryPoint:
    date: str
    model: str = ""
    with_skill: Score | None = None
    without_skill: Score | None = None
    delta: float | None = None


@dataclass(frozen=True)
class SkillResult:
    name: str
    verdict: Verdict
    file: str = ""
    profile: str = ""
    provider: str = ""
    model: str = ""
    answered_by: tuple[str, ...] = ()
    # Only another skill changed. With `borrowed_only`, just the fixtures whose answers load that one were run.
    routing_only: bool = False
    borrowed_only: bool = False
    recorded: bool = False
    fixtures: tuple[FixtureResult, ...] = ()
    broad_loss: bool = False
    drift_blocks: bool = True
    # The baseline's model is gone, so drift is the change of model.
    model_retired: bool = False
    delta: Delta | None = None
    min_delta: float | None = None
    base_delta: float | None = None
    baseline: str = ""
    notes: tuple[str, ...] = ()
    # Why the suite could not be decided, with the next step.
    unevaluated: str = ""
    catalog_tokens: int = 0
    body_tokens: int = 0
    # The flags with which `check` repeats this suite's run.
    flags: tuple[str, ...] = ()
    history: tuple[HistoryPoint, ...] = ()

    def having(self, *outcomes: Outcome) -> list[FixtureResult]:
        return [fixture for fixture in self.fixtures if fixture.outcome in outcomes]

    @property
    def label(self) -> str:
        return f"{self.name} ({self.profile})" if self.profile else self.name

    @property
    def delta_failed(self) -> bool:
        return self.delta is not None and self.delta.state == "below"


@dataclass(frozen=True)
class Shard:
    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass(frozen=True)
class Result:
    format: Literal[1]
    skills: tuple[SkillResult, ...] = ()
    base: str = ""
    left_out: tuple[str, ...] = ()
    untested: tuple[str, ...] = ()
    loosened: tuple[str, ...] = ()
    warnings: tuple[str, ...] = ()
    # Bad input: nothing was run.
    problems: tuple[Problem, ...] = ()
    # Why the run as a whole is incomplete, such as a missing shard.
    gaps: tuple[str, ...] = ()
    # Whether the change touches any skill, suite or report.
    touched: bool = True
    calls: int = 0
    reused: int = 0
    tokens: Tokens = Tokens()
    unevaluated_blocks: bool = True
    profile: str = ""
    # The folder of the repository that holds the skills, if not its top.
    folder: str = ""
    shard: Shard | None = None
    # The same in all shards of one run.
    plan: str = ""

    @property
    def verdict(self) -> Verdict:
        verdicts = {skill.verdict for skill in self.skills}
        if "fail" in verdicts:
            return "fail"
        return "not_evaluated" if self.problems or self.gaps or "not_evaluated" in verdicts else "pass"

    @property
    def exit_code(self) -> ExitCode:
        if self.verdict == "fail":
            return ExitCode.FAILED
        if self.problems:
            return ExitCode.BAD_INPUT
        if self.gaps or (self.verdict == "not_evaluated" and self.unevaluated_blocks):
            return ExitCode.NOT_EVALUATED
        return ExitCode.PASSED
