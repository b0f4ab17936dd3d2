"""Made-up suites with known pass rates, and edits to them. No model is involved."""

from dataclasses import dataclass, replace
from math import sqrt
from statistics import fmean

# How alike the checks of one answer are.
CORRELATION = 0.3
JUDGE_ERROR, LOAD_RATE = 0.03, 0.98


@dataclass(frozen=True)
class Truth:
    """One fixture: each check's pass rate when the skill loads, and when it does not."""

    rates: tuple
    unaided: tuple
    judged: bool = False
    loads: float = 1.0
    must_not_fire: bool = False
    judge_error: float = JUDGE_ERROR

    @property
    def score(self):
        """The share of its checks that pass, as the judge sees it."""
        rate = self.loads * fmean(self.rates) + (1 - self.loads) * fmean(self.unaided)
        return rate * (1 - self.judge_error) + (1 - rate) * self.judge_error if self.judged else rate

    def draw(self, chance, has_skill=True):
        """Whether each check passed in one trial, and whether the skill loaded."""
        loaded = has_skill and chance() < self.loads
        shared, error = chance(), self.judge_error if self.judged else 0
        passes = []
        for rate in self.rates if loaded else self.unaided:
            luck = shared if chance() < sqrt(CORRELATION) else chance()
            passes.append((luck < rate) != (chance() < error))
        return passes, loaded and not self.must_not_fire


def mechanical(rates, unaided=0.02):
    return lambda random: [Truth((rate,), (unaided,)) for rate in rates]


def judged(fixtures, checks, rates, kept_unaided):
    """`rates` and `kept_unaided` map each value to how common it is."""

    def make(random):
        suite = []
        for _ in range(fixtures):
            own = random.choices(list(rates), list(rates.values()), k=checks)
            kept = random.choices(list(kept_unaided), list(kept_unaided.values()), k=checks)
            unaided = tuple(rate * share for rate, share in zip(own, kept, strict=True))
            suite.append(Truth(tuple(own), unaided, judged=True, loads=LOAD_RATE))
        return suite

    return make


REFERENCE_RATES = [0.99] * 6 + [0.9] * 2 + [0.7, 0.5]
_HARD_RATES, _HARD_KEPT = {0.97: 50, 0.85: 25, 0.6: 15, 0.15: 10}, {0.9: 1, 0.2: 1}
# How many of 50 tau2 tasks passed 0, 1, … 10 of 10 trials, in a public run of gpt-oss-120b (skillberry-ai/cap-evolve).
_TAU_TASKS = (5, 1, 3, 0, 2, 3, 2, 7, 4, 6, 17)


def tau(random):
    """Ten tasks of that run. Their rates are drawn from what ten trials leave likely, so none is quite 0 or 1."""
    passes = random.choices(range(len(_TAU_TASKS)), _TAU_TASKS, k=10)
    return [Truth((random.betavariate(count + 0.5, 10 - count + 0.5),), (0.02,)) for count in passes]


SUITES = {
    "TAU": tau,
    "REF": mechanical(REFERENCE_RATES),
    "REF × 5": mechanical(REFERENCE_RATES * 5),
    "COIN": mechanical([0.5] * 10),
    "STRONG": judged(12, 5, {0.995: 90, 0.85: 7, 0.4: 3}, {1: 55, 0.1: 45}),
    "HARD": judged(10, 6, _HARD_RATES, _HARD_KEPT),
    "TINY": judged(3, 6, _HARD_RATES, _HARD_KEPT),
    "NEG": lambda random: [Truth((0.99,), (0.02,))] * 5 + [Truth((1.0,), (1.0,), must_not_fire=True)] * 5,
    "MEASURED": mechanical([1, 1, 0.75, 0.75, 0.75, 0.5, 0.38, 0.04, 0.02, 0.02], 0),
    "RARE": mechanical([0.1] * 20, 0),
}


@dataclass(frozen=True)
class Versions:
    """A suite as it was recorded, at the base, and on the head."""

    recorded: list
    base: list
    head: list


def with_rate(suite, fixture, check, rate):
    rates = list(suite[fixture].rates)
    rates[check] = rate
    return [*suite[:fixture], replace(suite[fixture], rates=tuple(rates)), *suite[fixture + 1 :]]


def harmless(suite):
    return Versions(suite, suite, suite)


def one_check(before, after, fixture=0, neighbour=None):
    """The fixture's first check falls. `neighbour` is the rate of its second on both versions."""

    def edit(suite):
        suite = with_rate(suite, fixture, 0, before)
        if neighbour is not None:
            suite = with_rate(suite, fixture, 1, neighbour)
        return Versions(suite, suite, with_rate(suite, fixture, 0, after))

    return edit


def every_fixture(change):
    return lambda suite: Versions(suite, suite, [change(truth) for truth in suite])


def scaled(factor):
    return every_fixture(lambda truth: replace(truth, rates=tuple(rate * factor for rate in truth.rates)))


def loading(rate):
    return every_fixture(lambda truth: replace(truth, loads=rate))


emptied = every_fixture(lambda truth: replace(truth, rates=truth.unaided))


def drifted(suite):
    today = with_rate(suite, 0, 0, 0)
    return Versions(suite, today, today)


def with_delta(delta):
    """One rate without the skill for all fixtures, which is the noisiest way to reach a given delta."""

    def edit(suite):
        unaided = fmean(truth.score for truth in suite) - delta
        return harmless([replace(truth, unaided=(unaided,)) for truth in suite])

    return edit


def gaining(delta, lost=0.0):
    """The skill lifts every fixture by one factor, to this delta. The edit takes `lost` of it away."""

    def edit(suite):
        score = fmean(truth.score for truth in suite)
        unaided = max(1 - delta / score, 0)
        suite = [replace(truth, unaided=(truth.score * unaided,)) for truth in suite]
        return scaled(1 - min(lost / score, 1))(suite)

    return edit
