"""Simulated pull requests through the product's gate, beside two simple rules.

    python -m benchmarks.noise [--pull-requests 4000] [--seed 1]

The pass rates are made up; no model is involved. Exits 1 if a row misses its target.
"""

import argparse
import random
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial

from skill_evals.gate.decide import next_step, share_false_alarms
from skill_evals.gate.evidence import Case, Decision, Observed, Rules

THRESHOLD = 0.3
REFERENCE = [0.99] * 6 + [0.9] * 2 + [0.7, 0.5]
MOST_TRIALS = 2.2


@dataclass(frozen=True)
class Row:
    name: str
    most_red: float = 1.0
    least_red: float = 0.0
    suites: int = 1
    flat_rate: float | None = None
    # The fixture with this pass rate falls to 0.02.
    broken: float | None = None
    factor: float = 1.0
    # The true delta after the edit; by default the model passes 2% of trials without the skill.
    delta: float | None = None
    threshold: float | None = THRESHOLD

    @property
    def target(self):
        return f"≥ {self.least_red:.0%}" if self.least_red else f"≤ {self.most_red * 100:g}%"


HARMLESS = Row("harmless edit", most_red=0.01)
ROWS = [
    HARMLESS,
    Row("harmless, every fixture at 0.5", most_red=0.01, flat_rate=0.5),
    Row("harmless, 20 suites at once", most_red=0.01, suites=20),
    # With no threshold, so that only a confirmed regression can turn these red.
    Row("one fixture 0.99 → 0.02, named", least_red=0.95, broken=0.99, threshold=None),
    Row("one fixture 0.9 → 0.02, named", least_red=0.95, broken=0.9, threshold=None),
    Row("every pass rate × 0.6", least_red=0.8, factor=0.6, threshold=None),
    Row("delta 15 points above the threshold", most_red=0.001, delta=THRESHOLD + 0.15),
    Row("delta 15 points below the threshold", least_red=0.98, delta=THRESHOLD - 0.15),
]


def pass_rates(row, size):
    base = [row.flat_rate or rate for rate in REFERENCE * (size // len(REFERENCE))]
    head = [rate * row.factor for rate in base]
    culprit = base.index(row.broken) if row.broken else None
    if culprit is not None:
        head[culprit] = 0.02
    # One rate for all fixtures is the noisiest way to reach a given delta.
    without = [0.02 if row.delta is None else sum(head) / size - row.delta] * size
    return {"base": base, "head": head, "with_skill": head, "without_skill": without}, culprit


def our_gate(row, rates, culprit, false_alarm, chance: Callable[[], float]):
    """Returns whether the suite went red, and the trials spent on the regression decision."""
    committed = [chance() < rate for rate in rates["base"]]
    cases = tuple(Case(str(i), committed=passed, may_drift=passed) for i, passed in enumerate(committed))
    rules = Rules(cases, min_delta=row.threshold, false_alarm=false_alarm)
    evidence = {case.name: Observed() for case in cases}
    while not isinstance(step := next_step(rules, evidence), Decision):
        for request in step:
            outcomes = evidence[request.fixture].series(request.series)
            rate = rates[request.series][int(request.fixture)]
            outcomes += [chance() < rate for _ in range(request.total - len(outcomes))]
    red = step.verdict == "fail" and (culprit is None or step.outcomes[str(culprit)] == "regressed")
    return red, sum(1 + len(seen.base) + len(seen.head) for seen in evidence.values())


def simple_rule(row, rates, culprit, trials, chance):
    """Red on any pass-to-fail flip of the majority, or on a measured delta below the threshold."""
    base, head, without = (
        [2 * sum(chance() < rate for _ in range(trials)) > trials for rate in rates[series]]
        for series in ("base", "head", "without_skill")
    )
    flips = [before and not after for before, after in zip(base, head, strict=True)]
    if culprit is not None:
        return flips[culprit]
    return any(flips) or (row.threshold is not None and (sum(head) - sum(without)) / len(head) < row.threshold)


@dataclass(frozen=True)
class Measured:
    row: Row
    size: int
    red: float
    trials: float
    one_trial: float
    majority_of_5: float

    @property
    def on_target(self):
        cheap_enough = self.row != HARMLESS or self.trials <= MOST_TRIALS
        return self.row.least_red <= self.red <= self.row.most_red and cheap_enough


def simulate(row, size, pull_requests, seed):
    chance = random.Random(f"{seed} {row.name} {size}").random
    rates, culprit = pass_rates(row, size)
    shares = share_false_alarms({str(suite): True for suite in range(row.suites)}).values()
    red = spent = 0
    simple = {1: 0, 5: 0}
    for _ in range(pull_requests):
        suites = [our_gate(row, rates, culprit, share, chance) for share in shares]
        red += any(failed for failed, _ in suites)
        spent += sum(trials for _, trials in suites)
        for trials in simple:
            simple[trials] += any(simple_rule(row, rates, culprit, trials, chance) for _ in shares)
    fractions = [count / pull_requests for count in (red, spent / size / row.suites, simple[1], simple[5])]
    return Measured(row, size, *fractions)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pull-requests", type=int, default=4000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    rows, sizes = zip(*((row, size) for row in ROWS for size in (10, 50)), strict=True)
    print("| case | fixtures | target | red | trials per fixture | one trial | majority of 5 |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    missed = False
    with ProcessPoolExecutor() as pool:
        for each in pool.map(partial(simulate, pull_requests=options.pull_requests, seed=options.seed), rows, sizes):
            missed |= not each.on_target
            print(
                f"| {each.row.name} | {each.size} | {each.row.target} "
                f"| **{each.red:.2%}**{'' if each.on_target else ' (missed)'} | {each.trials:.2f} "
                f"| {each.one_trial:.1%} | {each.majority_of_5:.1%} |",
                flush=True,
            )
    sys.exit(missed)


if __name__ == "__main__":
    main()
