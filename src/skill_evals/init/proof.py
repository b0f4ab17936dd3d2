"""Decides whether a draft depends on a section, from trials with the section and without it."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto

from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.bets import fall_growth
from skill_evals.stats.comparison import Pair, is_graded

# A draft that ignores the section passes this rule at most 0.2% of the time, whatever its own pass rate.
# The bet reaches its goal after five clean pairs, and each slip takes two more.
_RATE_WITH, _RATE_WITHOUT, _GOAL = 0.95, 0.05, 200
_MOST_SLIPS = 2
CLEAN_PAIRS, MOST_PAIRS = 5, 5 + 2 * _MOST_SLIPS


class Proof(Enum):
    """What the trials of a draft show."""

    GUARDS = auto()
    FAILS_WITH = auto()
    PASSES_WITHOUT = auto()
    UNSTEADY = auto()
    UNGRADED = auto()


@dataclass(frozen=True)
class Tally:
    """A draft's trials so far. A pair is one trial with the section and one without."""

    pairs: int = 0
    passed_with: int = 0
    passed_without: int = 0
    # Why it last failed with the section, or why it could not be graded.
    last_failure: str = ""

    def plus(self, whole: Trial, lacking: Trial) -> "Tally":
        passed_with = self.passed_with + (whole.status == "pass")
        passed_without = self.passed_without + (lacking.status == "pass")
        return Tally(self.pairs + 1, passed_with, passed_without, whole.reason or self.last_failure)

    @property
    def failed_with(self) -> int:
        return self.pairs - self.passed_with

    @property
    def slips(self) -> int:
        """The trials that went the wrong way."""
        return self.failed_with + self.passed_without


def proof_of(pairs: Sequence[Pair], *, deterministic: bool) -> tuple[Proof, Tally] | None:
    """None while more pairs are needed."""
    tally = Tally()
    for pair in pairs:
        if ungraded := next((trial for trial in pair if not is_graded(trial)), None):
            return Proof.UNGRADED, Tally(last_failure=ungraded.reason)
        tally = tally.plus(*pair)
    finding = finding_of(tally, deterministic=deterministic)
    return (finding, tally) if finding else None


def finding_of(tally: Tally, *, deterministic: bool) -> Proof | None:
    """None while more pairs are needed. A model that always answers alike needs only one."""
    if deterministic and not tally.slips:
        return Proof.GUARDS
    if not deterministic and tally.slips <= _MOST_SLIPS:
        whole, lacking = Score(tally.passed_with, tally.pairs), Score(tally.passed_without, tally.pairs)
        return Proof.GUARDS if fall_growth(whole, lacking, _RATE_WITH, _RATE_WITHOUT) >= _GOAL else None
    if not tally.passed_without:
        return Proof.FAILS_WITH
    if not tally.failed_with:
        return Proof.PASSES_WITHOUT
    return Proof.UNSTEADY
