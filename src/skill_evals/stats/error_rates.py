"""How often a judge errs, as a count with exact one-sided bounds (Clopper and Pearson's)."""

from dataclasses import dataclass
from math import ceil, exp, lgamma, log

_RISK = 0.05
_HALVINGS = 40
# A judge is good when each of its two error rates is shown to be under this.
GOOD_RATE = 0.2


@dataclass(frozen=True)
class ErrorRate:
    """`count` errors `of` so many chances to make one. Each bound holds with 95% confidence."""

    count: int = 0
    of: int = 0

    @property
    def at_most(self) -> float:
        return _upper_bound(self.count, self.of)

    @property
    def at_least(self) -> float:
        return 1 - _upper_bound(self.of - self.count, self.of)

    @property
    def is_good(self) -> bool:
        return self.at_most < GOOD_RATE

    @property
    def looks_bad(self) -> bool:
        """Whether the errors seen so far are too many for a good judge."""
        return self.count > 0 and self.count >= GOOD_RATE * self.of

    def more_needed(self) -> int:
        """How many more chances, all without an error, would show that the rate is good."""
        total = max(self.of, ceil(self.count / GOOD_RATE))
        while chance_of_at_most(self.count, total, GOOD_RATE) >= _RISK:
            total += 1
        return total - self.of


def _upper_bound(count: int, total: int) -> float:
    if count == total:
        return 1.0
    low, high = count / total, 1.0
    for _ in range(_HALVINGS):
        middle = (low + high) / 2
        if chance_of_at_most(count, total, middle) > _RISK:
            low = middle
        else:
            high = middle
    return high


def chance_of_at_most(count: int, total: int, rate: float) -> float:
    """The exact binomial chance of at most `count` events in `total` tries."""
    chance = 0.0
    for errors in range(count + 1):
        ways = lgamma(total + 1) - lgamma(errors + 1) - lgamma(total - errors + 1)
        chance += exp(ways + errors * log(rate) + (total - errors) * log(1 - rate))
    return chance
