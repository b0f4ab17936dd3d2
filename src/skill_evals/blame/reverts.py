"""Trials with some hunks of a change reverted, and what they show of a broken check. Hunks are numbered from 0."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate
from math import ceil, exp, lgamma, log

from skill_evals.domain.score import Score
from skill_evals.stats.bets import log_odds

Hunks = frozenset[int]

# The odds at which fresh trials show that a version passes like the base, or fails like the head.
_SHOWN_ODDS = 500
# The odds that must remain when every rate that the gate's pairs allow is counted. Pairs that went red overstate a
# small fall, and a run of mixed results would otherwise pass for the base's.
_DOUBTING_ODDS = 100
# A bisection only proposes what to confirm, so it may stop early.
_LOCATED_CHANCE = 0.9
# The gate's pairs were picked for looking bad, so no rate is taken to be nearer than this to 0 or 1.
_LEAST_NOISE = 0.1
_DETERMINISTIC_NOISE = 1e-9
_MOST_AT_ONCE = 8
# A check is given up after this many trials in a row that could not decide it.
_MOST_BLANKS = 3


@dataclass(frozen=True)
class Broken:
    """A check that regressed, with its passes in the gate's pairs."""

    fixture: str
    check: str
    base: Score
    head: Score


@dataclass(frozen=True)
class Probe:
    """One new trial of a fixture on the head with these hunks reverted. Only the named checks need grading."""

    fixture: str
    reverted: Hunks
    checks: frozenset[str]
    # Counts the trials of this fixture with these hunks reverted, from 0.
    slot: int = 0


class Reverts:
    """The results so far, by check and by the hunks that were reverted."""

    def __init__(self, *, deterministic: bool) -> None:
        self._deterministic = deterministic
        self._all: dict[tuple[Broken, Hunks], list[bool]] = defaultdict(list)
        self._fresh: dict[tuple[Broken, Hunks], list[bool]] = defaultdict(list)
        self._blanks: Counter[Broken] = Counter()

    def add(self, broken: Broken, reverted: Hunks, *, passed: bool | None, confirming: bool) -> None:
        if passed is None:
            self._blanks[broken] += 1
            return
        self._blanks[broken] = 0
        self._all[broken, reverted].append(passed)
        if confirming or self._deterministic:
            self._fresh[broken, reverted].append(passed)

    def can_tell(self, broken: Broken) -> bool:
        """Whether further trials could say anything of this check."""
        return self.contrast(broken) > 0 and self._blanks[broken] < _MOST_BLANKS

    def contrast(self, broken: Broken) -> float:
        before, after = self._rates(broken)
        return before - after

    def score(self, broken: Broken, reverted: Hunks) -> Score:
        """The passes in the confirming trials. Those that led to the choice of these hunks are left out."""
        results = self._fresh[broken, reverted]
        return Score(sum(results), len(results))

    def restores(self, broken: Broken, reverted: Hunks) -> bool | None:
        """Whether reverting these hunks restores the check; None until the confirming trials show it either way."""
        if not reverted:
            return False
        weight = self._weight(broken, self._fresh[broken, reverted])
        if abs(weight) < log(_SHOWN_ODDS):
            return None
        restored = weight > 0
        if self._deterministic:
            return restored
        fresh = self.score(broken, reverted)
        doubting = _log_chance(fresh, given=broken.base) - _log_chance(fresh, given=broken.head)
        if abs(doubting) < log(_DOUBTING_ODDS) or restored != (doubting > 0):
            return None
        return restored

    def trials_lacking(self, broken: Broken, reverted: Hunks) -> int:
        """The fewest trials after which `restores` could answer. Running them at once therefore wastes none."""
        weight = self._weight(broken, self._fresh[broken, reverted])
        passes = (log(_SHOWN_ODDS) - weight) / self._weight(broken, [True])
        failures = (-log(_SHOWN_ODDS) - weight) / self._weight(broken, [False])
        return max(1, min(ceil(passes), ceil(failures), _MOST_AT_ONCE))

    def turning_point(self, broken: Broken, chain: Sequence[Hunks], *, to_passing: bool) -> tuple[int, bool]:
        """Bisects versions along which the check turns once, at the last one if not before.

        Gives the first version that has turned and True, or the version to try next and False.
        """
        sign = 1 if to_passing else -1
        weights = [sign * self._weight(broken, self._all.get((broken, version), ())) for version in chain]
        if self._deterministic and max(weights) > 0:
            # Such a model may turn back further on, and no repeat would settle that. The first turn is the one to find.
            weights = weights[: weights.index(max(weights)) + 1]
        exponents = list(accumulate(reversed(weights)))[::-1]
        largest = max(exponents)
        masses = [exp(exponent - largest) for exponent in exponents]
        total = sum(masses)
        if max(masses) >= _LOCATED_CHANCE * total:
            return masses.index(max(masses)), True
        imbalances = [abs(mass - total / 2) for mass in accumulate(masses[:-1])]
        return imbalances.index(min(imbalances)), False

    def _weight(self, broken: Broken, results: Sequence[bool]) -> float:
        """The log of the odds that these results come from the base's pass rate rather than the head's."""
        return log_odds(Score(sum(results), len(results)), *self._rates(broken))

    def _rates(self, broken: Broken) -> tuple[float, float]:
        if self._deterministic:
            return 1 - _DETERMINISTIC_NOISE, _DETERMINISTIC_NOISE
        return _rate(broken.base), _rate(broken.head)


def _rate(score: Score) -> float:
    estimate = (score.passed + 1) / (score.total + 2)
    return min(max(estimate, _LEAST_NOISE), 1 - _LEAST_NOISE)


def _log_chance(fresh: Score, *, given: Score) -> float:
    """How likely a run of results is at a rate of which only an earlier score is known."""
    both = Score(fresh.passed + given.passed, fresh.total + given.total)
    return _log_beta(both) - _log_beta(given)


def _log_beta(score: Score) -> float:
    return lgamma(score.passed + 1) + lgamma(score.total - score.passed + 1) - lgamma(score.total + 2)
