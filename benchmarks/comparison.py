"""How often `compare` is right, and how many pairs it takes, with the product's own limits and batch size.

    python -m benchmarks.comparison [--runs N] [--seed N]

No model is involved: each fixture passes at a made-up rate. Exits 1 if a target is missed.
"""

import argparse
import sys
from collections.abc import Callable
from dataclasses import dataclass
from math import inf
from random import Random
from statistics import fmean

from benchmarks.worlds import tau
from skill_evals.domain.transcript import Trial
from skill_evals.stats.contest import Contest

MARGIN, MOST_FALSE, LEAST_COVERED = 0.2, 0.05, 0.95
# Ten fixtures with room for a gain: some steady, some noisy and some that nearly always fail.
MIXED = (0.99, 0.97, 0.9, 0.8, 0.7, 0.55, 0.4, 0.15, 0.03, 0.01)
PASS, FAIL = Trial("pass", checks={"check": True}), Trial("fail", checks={"check": False})


def gaining(gain):
    """The first arm mends the same share of each fixture's failures."""
    mended = gain / (1 - fmean(MIXED))
    return lambda random: [(rate + mended * (1 - rate), rate) for rate in MIXED]


def equal_on_tau(random):
    return [(truth.rates[0], truth.rates[0]) for truth in tau(random)]


def breaking(count):
    return lambda random: [(0.03, 0.97)] * count + [(0.97, 0.97)] * (10 - count)


@dataclass(frozen=True)
class Row:
    """`rates` gives each fixture's pass rate on both arms.

    The verdict must be `claim` in `least` of the runs, and take a mean of at most `most_pairs`.
    """

    name: str
    rates: Callable
    claim: str = "same"
    least: float = 0.0
    most_pairs: float = inf


ROWS = [
    Row("no gain", gaining(0), "same", 0.9, 75),
    Row("a gain of 10", gaining(0.1)),
    Row("a gain of 20", gaining(0.2), "better", 0.9, 70),
    Row("a gain of 30", gaining(0.3), "better", 0.98),
    Row("no gain, on tau2 rates", equal_on_tau),
    Row("1 of 10 steady fixtures breaks", breaking(1)),
    Row("3 of 10 steady fixtures break", breaking(3)),
]


@dataclass(frozen=True)
class Run:
    claim: str
    pairs: int
    # With those that confirm the checks.
    all_pairs: int
    covered: bool
    false_winner: bool
    false_check: bool
    # The share of the checks that changed which are named, or None if none changed.
    named: float | None


def simulate(row, random):
    rates = row.rates(random)

    def run_pairs(draws):
        return [tuple(PASS if random.random() < rate else FAIL for rate in rates[fixture]) for fixture, _ in draws]

    contest = Contest([["check"]] * len(rates), run_pairs, exact=False)
    found = contest.decide(MARGIN, seed=str(random.random()))
    contest.confirm_checks()
    gain = fmean(first - second for first, second in rates)
    changed = {fixture for fixture, (first, second) in enumerate(rates) if first != second}
    named = {check.fixture for check in contest.scores() if check.moved}
    return Run(
        claim=found.claim,
        pairs=found.pairs,
        all_pairs=sum(map(len, contest.pairs)),
        covered=found.interval[0] <= gain <= found.interval[1],
        false_winner=(found.claim == "better" and gain <= 0) or (found.claim == "worse" and gain >= 0),
        false_check=bool(named - changed),
        named=len(named & changed) / len(changed) if changed else None,
    )


def is_met(row, runs):
    return (
        fmean(run.claim == row.claim for run in runs) >= row.least
        and fmean(run.pairs for run in runs) <= row.most_pairs
        and fmean(run.false_winner for run in runs) <= MOST_FALSE
        and fmean(run.false_check for run in runs) <= MOST_FALSE
        and fmean(run.covered for run in runs) >= LEAST_COVERED
    )


def cells_of(runs):
    cells = [f"{fmean(run.claim == claim for run in runs):.1%}" for claim in ("better", "worse", "same", "undecided")]
    cells.append(f"{fmean(run.pairs for run in runs):.0f} ({fmean(run.all_pairs for run in runs):.0f})")
    cells.append(f"{fmean(run.covered for run in runs):.1%}")
    cells.append("–" if runs[0].named is None else f"{fmean(run.named for run in runs):.0%}")
    cells.append(f"{fmean(run.false_check for run in runs):.1%}")
    return cells


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    options = parser.parse_args()
    print("| truth | better | worse | same | undecided | pairs | interval holds | checks named | false check |")
    print("|---|--:|--:|--:|--:|--:|--:|--:|--:|")
    all_met = True
    for row in ROWS:
        random = Random(f"{options.seed} {row.name}")
        runs = [simulate(row, random) for _ in range(options.runs)]
        met = is_met(row, runs)
        all_met &= met
        print(f"| {' | '.join([row.name, *cells_of(runs)])} |{'' if met else ' (missed)'}", flush=True)
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
