"""Made-up trials that look like a suite's record. The gate is run on them to learn what it would spend."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from random import Random

from skill_evals.domain.score import Score

# The pass rates that a check may have, and how common each is in published suites.
USUAL_WITH = {0.02: 0.04, 0.15: 0.03, 0.4: 0.04, 0.6: 0.07, 0.85: 0.14, 0.97: 0.38, 0.999: 0.30}
USUAL_WITHOUT = {0.002: 0.2, 0.05: 0.15, 0.15: 0.1, 0.4: 0.05, 0.6: 0.05, 0.85: 0.1, 0.97: 0.2, 0.999: 0.15}
# The usual rates count as this many checks beside the suite's own.
_USUAL_WEIGHT = 3
_FITTING_ROUNDS = 40
# The chance that a check shares its answer's luck, which makes two checks correlate at 0.3.
_SHARED_LUCK = 0.55
BROKEN_RATE = 0.02

# A fixture's name and a check's key.
Place = tuple[str, str]
Rates = dict[Place, float]


class Belief:
    """What the record says of each check's pass rate in one mode.

    Five passes say little of one check, but sixty such checks say that the suite is steady. So the spread of rates is
    fitted to the whole suite first.
    """

    def __init__(self, records: Mapping[Place, Score], usual: Mapping[float, float]) -> None:
        self._records = records
        self._rates = list(usual)
        spread = _fitted(Counter(record for record in records.values() if record.total), usual)
        self._weights = {record: _posterior(record, spread) for record in set(records.values())}

    def draw(self, random: Random, *, deterministic: bool) -> Rates:
        """One guess at every check's true rate."""
        rates = {}
        for place, record in self._records.items():
            (rates[place],) = random.choices(self._rates, self._weights[record])
            if deterministic:
                rates[place] = float(random.random() < (record.rate if record.total else rates[place]))
        return rates


def _posterior(record: Score, spread: Mapping[float, float]) -> list[float]:
    fails = record.total - record.passed
    weights = [share * rate**record.passed * (1 - rate) ** fails for rate, share in spread.items()]
    total = sum(weights)
    return [weight / total for weight in weights]


def _fitted(records: Counter[Score], usual: Mapping[float, float]) -> Mapping[float, float]:
    """The share of the suite's checks at each rate, by expectation-maximisation."""
    spread = usual
    for _ in range(_FITTING_ROUNDS):
        counts = {rate: share * _USUAL_WEIGHT for rate, share in usual.items()}
        for record, checks in records.items():
            for rate, share in zip(usual, _posterior(record, spread), strict=True):
                counts[rate] += checks * share
        spread = counts
    return spread


@dataclass(frozen=True)
class World:
    """The true rates of one simulated run."""

    base: Rates
    head: Rates
    without_skill: Rates

    def with_one_check_broken(self, random: Random) -> "World":
        passing = [place for place, rate in self.head.items() if rate > 1 / 2]
        if not passing:
            return self
        return World(self.base, self.head | {random.choice(passing): BROKEN_RATE}, self.without_skill)

    def with_text_lost(self, share: float, random: Random) -> "World":
        """Each check loses the skill's help, with a chance of the share of its text that the edit took away."""
        head = dict(self.head)
        for place, unaided in self.without_skill.items():
            if random.random() < share:
                head[place] = min(head[place], unaided)
        return World(self.base, head, self.without_skill)


def draw_results(rates: Rates, fixture: str, keys: Iterable[str], random: Random) -> dict[str, bool]:
    """Whether each check passes in one trial."""
    shared = random.random()
    results = {}
    for key in keys:
        luck = shared if random.random() < _SHARED_LUCK else random.random()
        results[key] = luck < rates[fixture, key]
    return results
