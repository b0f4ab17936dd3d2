"""The explanations of one noisy check's results, and how likely each is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import lru_cache
from itertools import combinations, product
from math import prod

from skill_evals.coverage.method.evidence import WHOLE, Sections

# The pass rates of a check that no section affects, and how common each is.
_RATES = {0.02: 0.14, 0.15: 0.05, 0.3: 0.05, 0.5: 0.07, 0.7: 0.09, 0.85: 0.15, 0.97: 0.45}
# A check's pass rates with and without a section that it needs. A harmful section has them the other way round.
_FALLS = {(0.96, 0.07): 0.7, (0.8, 0.1): 0.15, (0.55, 0.04): 0.08, (0.96, 0.45): 0.07}
# The odds, against no effect at all, that a check needs some section, needs either of some two, or is harmed by one.
_NEEDS_ONE, _NEEDS_EITHER, _HARMED = 0.7, 0.04, 0.08
# The odds that a check which needs some sections needs one more.
_NEEDS_MORE = 0.3
# The odds that a check needs a section only while some other is in place, as an exception to a rule.
_NEEDS_BESIDE = 0.1
# Only the likeliest few explanations of each size are extended by another section.
_EXTENDED = 5
_NEGLIGIBLE = 1e-4

# The sections that a trial removed, and whether the check passed.
RemovalResult = tuple[Sections, bool]


@dataclass(frozen=True)
class Explanation:
    """One account of a check: it fails without any of `needed` or all of `joint`, or passes only without `harmful`.

    It does not miss what is `needed` while `rule` is removed too.
    """

    needed: Sections = WHOLE
    joint: Sections = WHOLE
    harmful: Sections = WHOLE
    rule: Sections = WHOLE


def reach(removed: int, count: int) -> float:
    """The chance that removing a harmful section shows, when the sections that go with it may be needed."""
    return 1 - (removed - 1) / count


def beliefs(count: int, samples: Sequence[RemovalResult]) -> dict[Explanation, float]:
    """The probability of each explanation that is worth considering."""
    table = _Table(count, samples)
    unaffected = sum(share * _chance(rate, table.passes, table.fails) for rate, share in _RATES.items())
    weights = {Explanation(): unaffected}
    for section in range(count):
        weights[Explanation(harmful=frozenset({section}))] = _HARMED / count * _if_harmful(section, count, samples)
    for first, second in combinations(range(count), 2):
        if_joint = table.if_broken(table.removing[first] & table.removing[second])
        weights[Explanation(joint=frozenset({first, second}))] = _NEEDS_EITHER * 2 / count**2 * if_joint
    weights.update(_exceptions(count, samples, table))
    weights.update(_needs(count, table, unaffected))
    total = sum(weights.values())
    return {explanation: weight / total for explanation, weight in weights.items()}


class _Table:
    """The samples as sets of trials, with one bit for each trial."""

    def __init__(self, count: int, samples: Sequence[RemovalResult]) -> None:
        self.removing = [0] * count
        self.passing = 0
        for trial, (removed, passed) in enumerate(samples):
            self.passing |= passed << trial
            for section in removed:
                self.removing[section] |= 1 << trial
        self.passes = self.passing.bit_count()
        self.fails = len(samples) - self.passes

    def if_broken(self, trials: int) -> float:
        """The chance of the samples, if just these trials lacked something that the check needs."""
        passes = (trials & self.passing).bit_count()
        fails = trials.bit_count() - passes
        return _if_fallen(self.passes - passes, self.fails - fails, passes, fails)


def _needs(count: int, table: _Table, total: float) -> Iterator[tuple[Explanation, float]]:
    """Ever larger sets of needed sections with their weights, until a size adds nothing to the `total` weight."""
    parents = {WHOLE: 0}
    prior = _NEEDS_ONE / count
    for size in range(1, count + 1):
        broken = {
            needed | {section}: trials | table.removing[section]
            for needed, trials in parents.items()
            for section in range(count)
            if section not in needed
        }
        weights = {needed: prior * table.if_broken(trials) for needed, trials in broken.items()}
        yield from ((Explanation(needed=needed), weight) for needed, weight in weights.items())
        added = sum(weights.values())
        total += added
        if size > _EXTENDED and added < _NEGLIGIBLE * total:
            return
        likeliest = sorted(weights, key=weights.__getitem__, reverse=True)[:_EXTENDED]
        parents = {needed: broken[needed] for needed in likeliest}
        prior *= _NEEDS_MORE * (size + 1) / count


def _exceptions(count: int, samples: Sequence[RemovalResult], table: _Table) -> Iterator[tuple[Explanation, float]]:
    """Each section without which alone the check has failed, as the exception to each other, with their weights."""
    suspects = {min(removed) for removed, passed in samples if len(removed) == 1 and not passed}
    for exception, rule in product(sorted(suspects), range(count)):
        if rule != exception:
            if_broken = table.if_broken(table.removing[exception] & ~table.removing[rule])
            explanation = Explanation(needed=frozenset({exception}), rule=frozenset({rule}))
            yield explanation, _NEEDS_BESIDE / count**2 * if_broken


def _if_harmful(section: int, count: int, samples: Sequence[RemovalResult]) -> float:
    shown = [(reach(len(removed), count) if section in removed else 0.0, passed) for removed, passed in samples]
    total = 0.0
    for (high, low), share in _FALLS.items():
        rates = ((low + (high - low) * part, passed) for part, passed in shown)
        total += share * prod(rate if passed else 1 - rate for rate, passed in rates)
    return total


@lru_cache(maxsize=1 << 16)
def _if_fallen(passes_with: int, fails_with: int, passes_without: int, fails_without: int) -> float:
    return sum(
        share * _chance(high, passes_with, fails_with) * _chance(low, passes_without, fails_without)
        for (high, low), share in _FALLS.items()
    )


def _chance(rate: float, passes: int, fails: int) -> float:
    return rate**passes * (1 - rate) ** fails
