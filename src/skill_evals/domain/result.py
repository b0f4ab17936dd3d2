"""The outcome of a gate run: all that any report shows, and what `merge` and `comment` read back."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Literal

from skill_evals.domain.causes import Blame, Cause
from skill_evals.domain.errors import ExitCode, Problem
from skill_evals.domain.facts import Fact
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.score import Score
from skill_evals.domain.spending import Spend, total_cost
from skill_evals.domain.transcript import Breakdown, Tokens, Trial

Verdict = Literal["pass", "fail", "not_evaluated"]
Side = Literal["head", "base", "without_skill"]
# A check is `unconfirmed` if it failed in a wide loss, where the gate stops at the first red.
Outcome = Literal[
    "passed", "fixed", "regressed", "unconfirmed", "drifted", "failing", "flaky", "known_failure", "not_evaluated"
]
DeltaState = Literal["above", "below", "unsettled", "not_gated"]


@dataclass(frozen=True)
class Delta:
    """Pass rates over the fixtures that run in both modes. `margin` is half the 95% interval."""

    with_skill: Score
    without_skill: Score
    fixtures: int
    margin: float = 0.0
    state: DeltaState = "not_gated"
    # It is the baseline's, which this run has carried and not measured again.
    carried: bool = False

    @classmethod
    def between(cls, with_skill: Sequence[Sequence[bool]], without_skill: Sequence[Sequence[bool]]) -> "Delta | None":
        """From each fixture's passes and fails. Only whole rounds count, so that every fixture weighs the same."""
        rounds = min(map(len, [*with_skill, *without_skill]), default=0)
        if not rounds:
            return None
        trials = rounds * len(with_skill)
        passed_with = sum(sum(passes[:rounds]) for passes in with_skill)
        passed_without = sum(sum(passes[:rounds]) for passes in without_skill)
        return cls(Score(passed_with, trials), Score(passed_without, trials), len(with_skill))

    @property
    def value(self) -> float:
        return round(self.with_skill.rate - self.without_skill.rate, 9)


@dataclass(frozen=True)
class CheckResult:
    """One check over all its trials: its outcome, and its passes on each arm."""

    name: str
    outcome: Outcome
    # Its key in `Trial.checks` and `Finding.check`.
    key: str = ""
    line: int = 0
    model_judged: bool = False
    known_failure: str = ""
    # The first trials in each mode, and the baseline's recent trials.
    with_skill: Score = Score()
    without_skill: Score = Score()
    record: Score = Score()
    # The fresh trials that confirmed or cleared it.
    base: Score = Score()
    head: Score = Score()
    # Why it failed in the trial that is shown, or else in another of the head.
    reason: str = ""
    # The turn of the conversation that it names, or 0.
    turn: int = 0


@dataclass(frozen=True)
class BreakdownCount:
    """How many of a fixture's trials on one side broke down in one way."""

    side: Side
    kind: Breakdown
    count: int
    trials: int


@dataclass(frozen=True)
class FixtureResult:
    """One fixture's outcome, with a trial to show for each mode and for the base."""

    name: str
    outcome: Outcome
    file: str = ""
    line: int = 0
    prompt: str = ""
    known_failure: str = ""
    model_judged: bool = False
    with_skill: Trial | None = None
    without_skill: Trial | None = None
    before: Trial | None = None
    # The fresh trials that confirmed or cleared a suspect.
    base_trials: Score = Score()
    head_trials: Score = Score()
    taken_by: tuple[str, ...] = ()
    # Whether the baseline has it as passing, if it says.
    committed: bool | None = None
    # Empty where only the routing was checked.
    checks: tuple[CheckResult, ...] = ()
    breakdowns: tuple[BreakdownCount, ...] = ()
    # The skills that load in the subject's place when it is away, and so may pass for "no skill".
    twins: tuple[str, ...] = ()
    follow_ups: tuple[str, ...] = ()
    # It regressed, and the subject loaded for its prompt in most fresh trials at the base, but not on the head.
    stopped_loading: bool = False

    @property
    def turns(self) -> tuple[str, ...]:
        """All that the user says, in order."""
        return (self.prompt, *self.follow_ups)

    def checks_having(self, *outcomes: Outcome) -> list[CheckResult]:
        return [check for check in self.checks if check.outcome in outcomes]


@dataclass(frozen=True)
class HistoryPoint:
    """The scores of one day and model."""

    date: str
    model: str = ""
    with_skill: Score | None = None
    without_skill: Score | None = None
    delta: float | None = None


@dataclass(frozen=True)
class Gated:
    """Fingerprints of the base and the head that a verdict is about. Equal ones mean the same change."""

    base: str = ""
    head: str = ""


@dataclass(frozen=True, kw_only=True)
class JudgeErrors:
    """A judge's mistakes on the answers that are labelled as `failures`, and on those that are labelled as `passes`."""

    false_passes: int = 0
    failures: int = 0
    false_fails: int = 0
    passes: int = 0


@dataclass(frozen=True)
class ScoredJudge:
    """A changed judge on the base's labels. `before` is None where the base's judge cannot be asked."""

    now: JudgeErrors
    before: JudgeErrors | None = None
    # It is confirmed to be worse, which is red.
    is_worse: bool = False

    @property
    def errs_more(self) -> bool:
        now, before = self.now, self.before
        return before is not None and now.false_passes + now.false_fails > before.false_passes + before.false_fails


@dataclass(frozen=True, kw_only=True)
class Flips:
    """The recorded verdicts that another judge turned round, of those that it gave again."""

    to_pass: int
    to_fail: int
    compared: int


@dataclass(frozen=True)
class SkillResult:
    """One suite's verdict, and all that explains it."""

    name: str
    verdict: Verdict
    _: KW_ONLY
    file: str = ""
    # The subject is an instruction file.
    is_instructions: bool = False
    catalog_tokens: int = 0
    body_tokens: int = 0

    profile: str = ""
    provider: str = ""
    model: str = ""
    answered_by: tuple[str, ...] = ()
    # The judge's provider and model, where the suite has one.
    judge: str = ""
    # The flags with which `check` repeats this suite's run.
    flags: tuple[str, ...] = ()
    # Only another skill changed. With `borrowed_only`, just the fixtures whose answers load that one were run.
    routing_only: bool = False
    borrowed_only: bool = False
    recorded: bool = False
    # A red verdict that was taken from the cache or the comment, as nothing has changed since it was found.
    replayed: bool = False
    gated: Gated = Gated()

    baseline: str = ""
    history: tuple[HistoryPoint, ...] = ()
    # The baseline's model is gone, so drift is the change of model.
    model_retired: bool = False
    # Another server, or another version of the agent program, made the baseline.
    responder_moved: bool = False
    drift_blocks: bool = True

    fixtures: tuple[FixtureResult, ...] = ()
    broad_loss: bool = False
    # For a green: the fall in the share of passing checks that it could have missed. None if nothing was compared.
    missable_loss: float | None = None
    # Which hunks of the change broke the regressed checks. None where there was nothing to look for.
    blame: Blame | None = None

    scored_judge: ScoredJudge | None = None
    flips: Flips | None = None
    # The labels that the change adds or flips, which count only once they are merged.
    pending_labels: int = 0

    delta: Delta | None = None
    # Like `delta`, but counting checks in place of whole fixtures. No threshold applies to it.
    check_delta: Delta | None = None
    min_delta: float | None = None
    # The baseline's delta, only where the gate has shown that the head differs from the base.
    base_delta: float | None = None
    # The baseline's delta is below the threshold too.
    was_below_threshold: bool = False

    # The trials that loaded the subject, of those that should have, on the head and at the base.
    loads: Score = Score()
    base_loads: Score = Score()
    # The subject loads clearly less often than at the base.
    stopped_loading: bool = False
    # A new skill that never loads. That is red, since nothing shows that it works.
    never_loads: bool = False

    # Why the suite could not be decided, with the next step.
    unevaluated: Fact | None = None
    # The checks that the run reached and could not decide, unless the team accepts that.
    not_evaluated: tuple[NotEvaluated, ...] = ()
    # How many checks cannot be decided, and are accepted as such.
    accepted_unevaluated: int = 0
    notes: tuple[Fact, ...] = ()

    def having(self, *outcomes: Outcome) -> list[FixtureResult]:
        return [fixture for fixture in self.fixtures if fixture.outcome in outcomes]

    @property
    def regressed_checks(self) -> dict[tuple[str, str], CheckResult]:
        """The checks that regressed, by their fixture's name and their key."""
        found = {}
        for fixture in self.fixtures:
            for check in fixture.checks_having("regressed"):
                found[fixture.name, check.key] = check
        return found

    @property
    def causes(self) -> tuple[Cause, ...]:
        return self.blame.causes if self.blame else ()

    @property
    def label(self) -> str:
        return f"{self.name} ({self.profile})" if self.profile else self.name

    @property
    def judge_got_worse(self) -> bool:
        return self.scored_judge is not None and self.scored_judge.is_worse

    @property
    def delta_failed(self) -> bool:
        return self.delta is not None and self.delta.state == "below"


@dataclass(frozen=True)
class Shard:
    """One of `count` parts of a run, numbered from 1."""

    index: int
    count: int

    def __str__(self) -> str:
        return f"{self.index}/{self.count}"


@dataclass(frozen=True)
class Stopped:
    """A suite or file that was not run, with the first of its errors."""

    name: str
    problem: Problem


@dataclass(frozen=True)
class Result:
    """A whole run: its suites, what it cost and what kept it from a verdict."""

    format: Literal[1]
    skills: tuple[SkillResult, ...] = ()
    _: KW_ONLY
    base: str = ""
    # The folder of the repository that holds the skills, if not its top.
    folder: str = ""
    profile: str = ""
    shard: Shard | None = None
    # The same in all shards of one run.
    plan: str = ""

    # Whether the change touches any skill, suite or report.
    touched: bool = True
    left_out: tuple[str, ...] = ()
    # The prompts whose routing `routing_checks` left to the scheduled run, in all shards together.
    routing_deferred: int = 0
    # The changed skills that no check tests.
    untested: tuple[str, ...] = ()
    untested_blocks: bool = False
    loosened: tuple[Fact, ...] = ()

    warnings: tuple[str, ...] = ()
    # Bad input. The gate then runs nothing, and `run` only the suites that it leaves whole.
    problems: tuple[Problem, ...] = ()
    stopped: tuple[Stopped, ...] = ()
    # Why the run as a whole is incomplete, such as a missing shard.
    gaps: tuple[Fact, ...] = ()
    unevaluated_blocks: bool = True
    # Why `on_unevaluated: warn` does not excuse this change, if it does not.
    starving: Fact | None = None

    calls: int = 0
    reused: int = 0
    tokens: Tokens = Tokens()
    # `calls` and `tokens` by suite, model and role, with their price.
    spending: tuple[Spend, ...] = ()

    @property
    def cost(self) -> float | None:
        """US dollars at list price. None where a model that was called has no price."""
        return total_cost(self.spending)

    def cost_of(self, skill: SkillResult) -> float | None:
        """One suite's part of `cost`."""
        return total_cost(self.spending_of(skill))

    def spending_of(self, skill: SkillResult) -> list[Spend]:
        return [spend for spend in self.spending if (spend.suite, spend.profile) == (skill.name, skill.profile)]

    @property
    def verdict(self) -> Verdict:
        verdicts = {skill.verdict for skill in self.skills}
        if "fail" in verdicts:
            return "fail"
        if self.problems or self.gaps or self.untested_blocks or "not_evaluated" in verdicts:
            return "not_evaluated"
        return "pass"

    @property
    def exit_code(self) -> ExitCode:
        if self.verdict == "fail":
            return ExitCode.FAILED
        if self.problems:
            return ExitCode.BAD_INPUT
        if self.gaps or self.untested_blocks or (self.verdict == "not_evaluated" and self.unevaluated_blocks):
            return ExitCode.NOT_EVALUATED
        return ExitCode.PASSED
