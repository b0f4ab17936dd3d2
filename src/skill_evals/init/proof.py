"""Decides whether a draft depends on a section, from trials with the section and without it."""

from dataclasses import dataclass
from enum import Enum, auto

from skill_evals.domain.transcript import Trial

# A draft that ignores the section passes this rule at most 0.2% of the time, whatever its own pass rate.
_CLEAN_PAIRS = 5
_PAIRS_PER_SLIP = 2
_MOST_SLIPS = 2


class Proof(Enum):
    """What the trials of a draft show."""

    GUARDS = auto()
    FAILS_WITH = auto()
    PASSES_WITHOUT = auto()
    UNSTEADY = auto()


@dataclass(frozen=True)
class Tally:
    """A draft's trials so far. A pair is one trial with the section and one without."""

    pairs: int = 0
    passed_with: int = 0
    passed_without: int = 0
    # Why it last failed with the section.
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


def finding_of(tally: Tally, *, deterministic: bool) -> Proof | None:
    """None while more pairs are needed. A model that always answers alike needs only one."""
    most_slips = 0 if deterministic else _MOST_SLIPS
    needed = 1 if deterministic else _CLEAN_PAIRS + _PAIRS_PER_SLIP * tally.slips
    if tally.slips <= most_slips:
        return Proof.GUARDS if tally.pairs >= needed else None
    if not tally.passed_without:
        return Proof.FAILS_WITH
    if not tally.failed_with:
        return Proof.PASSES_WITHOUT
    return Proof.UNSTEADY
