"""What the gate is given, and what it answers."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal

from skill_evals.core.result import Delta, Outcome, Score, Verdict

# The two modes pick suspects and measure the delta. `base` and `head` are the fresh pairs that confirm.
Series = Literal["with_skill", "without_skill", "base", "head"]
# How the version at the base compares with the one under test. With `none` it cannot be run, and its record stands
# in for it; with `unknown` there is no current record either.
Relation = Literal["differs", "same", "none", "unknown"]


@dataclass(frozen=True)
class Case:
    """What is known of a fixture before any trial."""

    name: str
    in_delta: bool = True
    known_failure: bool = False
    # Whether the baseline has it as passing; None when the baseline does not say.
    committed: bool | None = None
    base: Relation = "differs"
    # Whether a failure on both versions would contradict the baseline.
    may_drift: bool = False
    # The baseline's score, where its answers are the very ones that this run reuses.
    reused_score: Score = Score()


@dataclass(frozen=True)
class Rules:
    """What the gate is to decide of one suite, and how."""

    cases: tuple[Case, ...]
    trials: int = 1
    min_delta: float | None = None
    measures_delta: bool = True
    seeks_regressions: bool = True
    # This suite's share of the run's chance of a false alarm.
    false_alarm: float = 0.01
    deterministic: bool = False
    drift_blocks: bool = True
    # How many fixtures fail in a baseline that holds only totals.
    baseline_failures: int | None = None
    trusts_recorded: bool = False


@dataclass
class Observed:
    """One fixture's outcomes so far. `stuck` holds the series that can get no more of them."""

    with_skill: list[bool] = field(default_factory=list)
    without_skill: list[bool] = field(default_factory=list)
    base: list[bool] = field(default_factory=list)
    head: list[bool] = field(default_factory=list)
    stuck: set[Series] = field(default_factory=set)
    # Some answers came from the change's own reports.
    recorded: bool = False
    # Its answer was not graded, since the same skills loaded as before.
    only_routed: bool = False

    def series(self, name: Series) -> list[bool]:
        outcomes: list[bool] = getattr(self, name)
        return outcomes


Evidence = Mapping[str, Observed]


@dataclass(frozen=True)
class Request:
    """Bring one series of one fixture up to `total` trials."""

    fixture: str
    series: Series
    total: int


def wanted(evidence: Evidence, fixture: str, series: Sequence[Series], total: int) -> list[Request]:
    """The requests that bring these series up to `total`, leaving out those that have it or are stuck."""
    seen = evidence[fixture]
    return [
        Request(fixture, name, total) for name in series if name not in seen.stuck and len(seen.series(name)) < total
    ]


@dataclass(frozen=True)
class Decision:
    """The gate's last word on a suite. `untrusted` marks a pass that only the change's author vouches for."""

    verdict: Verdict
    outcomes: Mapping[str, Outcome]
    broad_loss: bool
    delta: Delta | None
    untrusted: bool = False
