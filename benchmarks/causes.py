"""Sends simulated regressions through the product's gate and its search for the hunk, and prints the table.

No model is involved. The exit code is 1 if a row misses its target.
"""

import argparse
import random
import sys
from dataclasses import dataclass
from math import inf
from statistics import fmean, quantiles

from skill_evals.blame.reverts import Broken
from skill_evals.blame.search import Search
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.decide import decide
from skill_evals.stats.evidence import Case, Check, Decision, Observed, Rules


@dataclass(frozen=True)
class Row:
    """A kind of change. It has a cause of each size in `causes`, whose hunks break the check when all are present."""

    name: str
    hunks: int
    before: float = 0.9
    after: float = 0.05
    causes: tuple[int, ...] = (1,)
    least_named: float = 0
    most_wrong: float = 0.01
    most_trials: float = inf

    @property
    def target(self):
        parts = []
        if self.least_named:
            parts.append(f"named ≥ {self.least_named:.0%}")
        if self.most_wrong < 1:
            parts.append(f"wrong ≤ {self.most_wrong:.0%}")
        if self.most_trials < inf:
            parts.append(f"trials ≤ {self.most_trials}")
        return "; ".join(parts) or "none"


ROWS = [
    Row("one culprit among 8 hunks, .9 → .05", 8, least_named=0.95, most_trials=18),
    Row("one among 32", 32, least_named=0.95, most_trials=24),
    Row("one among 8, .8 → .2", 8, before=0.8, after=0.2),
    Row("two of 8 that act only together", 8, causes=(2,)),
    Row("the same, .8 → .2", 8, before=0.8, after=0.2, causes=(2,)),
    Row("two of 8 that each break the check", 8, causes=(1, 1)),
    # No target: it shows the limit.
    Row("one among 8, .97 → .55", 8, before=0.97, after=0.55, most_wrong=1),
]


@dataclass(frozen=True)
class Searched:
    """One search. It is `named` if it gave exactly the true causes, and `wrong` if it claimed anything untrue."""

    named: bool
    wrong: bool
    trials: int
    rounds: int


@dataclass(frozen=True)
class Measured:
    named: float
    wrong: float
    trials: float
    high_trials: float
    rounds: float

    def meets(self, row):
        return self.named >= row.least_named and self.wrong <= row.most_wrong and self.trials <= row.most_trials


def gated(row, source):
    """The broken check as the gate hands it over. Its pairs went red, so they overstate the fall as real ones do."""
    while True:
        record = [source.random() < row.before for _ in range(5)]
        check = Check("check", record=Score(sum(record), len(record)), committed=record[0])
        rules = Rules((Case("fixture", committed=record[0], checks=(check,)),), measures_delta=False)
        seen = Observed()
        while not isinstance(step := decide(rules, {"fixture": seen}), Decision):
            for request in step:
                rate = row.before if request.series == "base" else row.after
                while len(seen.series(request.series)) < request.total:
                    passed = source.random() < rate
                    seen.add(request.series, Trial("pass" if passed else "fail", checks={"check": passed}))
        if step.checks["fixture"]["check"] == "regressed":
            return Broken("fixture", "check", *seen.paired_scores("check"))


def search_once(row, source):
    harmful = iter(source.sample(range(row.hunks), sum(row.causes)))
    truth = {frozenset(next(harmful) for _ in range(size)) for size in row.causes}

    def is_restored(reverted):
        return all(not cause.isdisjoint(reverted) for cause in truth)

    search = Search(row.hunks, [gated(row, source)])
    trials = rounds = 0
    while probes := search.next_probes():
        trials += len(probes)
        rounds += 1
        for probe in probes:
            rate = row.before if is_restored(probe.reverted) else row.after
            search.record(probe, {"check": source.random() < rate})
    causes = search.causes()
    named = {frozenset(cause.hunks) for cause in causes if cause.kind != "undecided"}
    cures = [effect.reverted for cause in causes for effect in cause.effects if effect.reverted]
    is_true = named <= truth and all(map(is_restored, cures))
    return Searched(named == truth, not is_true, trials, rounds)


def simulate(row, regressions, seed):
    source = random.Random(f"{seed} {row.name}")
    searches = [search_once(row, source) for _ in range(regressions)]
    trials = [each.trials for each in searches]
    return Measured(
        named=fmean(each.named for each in searches),
        wrong=fmean(each.wrong for each in searches),
        trials=fmean(trials),
        high_trials=quantiles(trials, n=20)[-1],
        rounds=fmean(each.rounds for each in searches),
    )


def table_row(row, measured):
    named = f"**{measured.named:.1%}**"
    if not measured.meets(row):
        named += " (missed)"
    trials = f"{measured.trials:.1f} | {measured.high_trials:.0f}"
    return f"| {row.name} | {row.target} | {named} | {measured.wrong:.1%} | {trials} | {measured.rounds:.1f} |"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--regressions", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=3)
    options = parser.parse_args()
    print("| change | target | named | wrong | mean trials | 95th percentile | rounds |\n|---|---|--:|--:|--:|--:|--:|")
    all_met = True
    for row in ROWS:
        measured = simulate(row, options.regressions, options.seed)
        print(table_row(row, measured), flush=True)
        all_met &= measured.meets(row)
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
