"""What the gate is given, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from skill_evals.domain.result import Delta, Outcome, Verdict
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.promise import FALSE_ALARM

# The two modes pick suspects and measure the delta. `base` and `head` are the fresh trials that confirm.
Series = Literal["with_skill", "without_skill", "base", "head"]
SERIES: tuple[Series, ...] = ("with_skill", "without_skill", "base", "head")
# How the version at the base compares with the one under test. With `none` it cannot be run, and its record stands
# in for it; with `unknown` there is no current record either.
Relation = Literal["differs", "same", "none", "unknown"]


@dataclass(frozen=True)
class Check:
    """What is known of one check before any trial."""

    key: str
    known_failure: bool = False
    # Its recent trials in the baseline. They choose what to test, and are never evidence against the change.
    record: Score = Score()
    # Whether the baseline's answers pass it; None when they cannot say.
    committed: bool | None = None
    # An earlier push of this change was red for it.
    was_red: bool = False
    # It demands that the subject loads.
    demands_load: bool = False


@dataclass(frozen=True)
class Case:
    """What is known of a fixture before any trial."""

    name: str
    in_delta: bool = True
    known_failure: bool = False
    # Whether the baseline has it as passing; None when the baseline does not say.
    committed: bool | None = None
    base: Relation = "differs"
    # Whether a check that fails on both versions would contradict a pass in the baseline.
    may_drift: bool = False
    checks: tuple[Check, ...] = ()
    # It gets this many first trials with the skill, where that is more than the rules give every fixture.
    least_trials: int = 1
    # Smaller losses are worth pursuing here, and with `thorough` at a far higher price.
    watched: bool = False
    thorough: bool = False


@dataclass(frozen=True)
class Rules:
    """What the gate is to decide of one suite, and how."""

    cases: tuple[Case, ...]
    trials: int = 1
    min_delta: float | None = None
    measures_delta: bool = True
    # False for a new subject, which has neither a base version nor a baseline to fall short of.
    seeks_regressions: bool = True
    # This suite's share of the run's chance of a false alarm.
    false_alarm: float = FALSE_ALARM
    deterministic: bool = False
    drift_blocks: bool = True
    # How many fixtures fail in a baseline that holds only totals.
    baseline_failures: int | None = None
    trusts_recorded: bool = False
    # The baseline's delta, if it has a verdict that holds for the base with today's model and fixtures.
    recorded_delta: Delta | None = None

    def first_trials(self, case: Case) -> int:
        return max(self.trials, case.least_trials)


@dataclass
class Observed:
    """One fixture's trials so far. `stuck` holds the series that can get no more of them.

    The four lists say whether each graded trial passed as a whole.
    """

    with_skill: list[bool] = field(default_factory=list)
    without_skill: list[bool] = field(default_factory=list)
    base: list[bool] = field(default_factory=list)
    head: list[bool] = field(default_factory=list)
    stuck: set[Series] = field(default_factory=set)
    trials: dict[Series, list[Trial]] = field(default_factory=lambda: {series: [] for series in SERIES})

    def series(self, name: Series) -> list[bool]:
        outcomes: list[bool] = getattr(self, name)
        return outcomes

    def add(self, series: Series, trial: Trial) -> None:
        self.trials[series].append(trial)
        if trial.status == "error":
            self.stuck.add(series)
        else:
            self.series(series).append(trial.status != "fail")

    def score(self, series: Series, check: str, most_trials: int | None = None) -> Score:
        """A check's passes in the trials of a series that decided it."""
        results = [trial.checks.get(check) for trial in self.trials[series][:most_trials]]
        return Score(results.count(True), len(results) - results.count(None))

    @property
    def on_head(self) -> list[Trial]:
        """Every trial of the head with the skill: the first ones, then the fresh ones."""
        return [*self.trials["with_skill"], *self.trials["head"]]

    @property
    def pairs(self) -> list[tuple[Trial, Trial]]:
        """The fresh trials that were started together, the base's first."""
        return list(zip(self.trials["base"], self.trials["head"], strict=False))

    def paired_scores(self, check: str) -> tuple[Score, Score]:
        """A check's passes on the base and on the head, in the pairs that decided it on both."""
        base_passes = head_passes = count = 0
        for base, head in self.pairs:
            on_base, on_head = base.checks.get(check), head.checks.get(check)
            if on_base is not None and on_head is not None:
                base_passes += on_base
                head_passes += on_head
                count += 1
        return Score(base_passes, count), Score(head_passes, count)

    @property
    def recorded(self) -> bool:
        """Whether any answer came from the change's own reports."""
        return any(trial.origin == "recorded" for trials in self.trials.values() for trial in trials)


Evidence = Mapping[str, Observed]


@dataclass(frozen=True)
class Request:
    """Bring one series of one fixture up to `total` trials. Only the named `checks` need grading, or all if none is."""

    fixture: str
    series: Series
    total: int
    checks: frozenset[str] = frozenset()


def wanted(
    evidence: Evidence, fixture: str, series: Sequence[Series], total: int, checks: frozenset[str] = frozenset()
) -> list[Request]:
    """The requests that bring these series up to `total`, leaving out those that have it or are stuck."""
    seen = evidence[fixture]
    lacking = [name for name in series if name not in seen.stuck and len(seen.series(name)) < total]
    return [Request(fixture, name, total, checks) for name in lacking]


@dataclass(frozen=True)
class Decision:
    """The gate's last word on a suite. `outcomes` is by fixture, and `checks` by fixture and check."""

    verdict: Verdict
    outcomes: Mapping[str, Outcome]
    broad_loss: bool
    delta: Delta | None
    checks: Mapping[str, Mapping[str, Outcome]] = field(default_factory=dict)
    # It would pass, but only the change's author vouches for the answers.
    untrusted: bool = False
    # Every trial broke down, on both versions.
    nothing_finished: bool = False
    never_loads: bool = False
    missable_loss: float | None = None
    # Fixtures with a check that passed on record and never does now, where the record is too thin to say more.
    thin_records: tuple[str, ...] = ()
