"""Simulated pull requests through the product's gate.

    python -m benchmarks.noise [--pull-requests 1000] [--seed 1] [--only TEXT]

The pass rates are made up; no model is involved. Exits 1 if a row misses its target.
"""

import argparse
import random
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from functools import partial
from math import ceil, inf
from statistics import fmean

from benchmarks import worlds
from benchmarks.worlds import drifted, emptied, harmless, loading, one_check, scaled, with_delta
from skill_evals.check.changes.cases import first_look
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial
from skill_evals.stats.decide import decide, share_false_alarms
from skill_evals.stats.evidence import Case, Check, Decision, Observed, Rules

THRESHOLD = 0.3
AT_ONCE = 8
# The trials of each fixture on record.
RECORDS = (1, 5)
MOST_WRONG_BOUNDS = 0.05
# The mean over all rows.
MOST_ROUNDS = 17.6


@dataclass(frozen=True)
class Row:
    """A kind of pull request. A pair of targets is for one trial on record and for five."""

    edit_name: str
    suite: str
    edit: Callable = harmless
    most_red: float = 1.0
    least_red: tuple = (0.0, 0.0)
    most_calls: tuple = (inf, inf)
    # The first check of this fixture must be named, with this outcome.
    culprit: int | None = None
    outcome: str = "regressed"
    thorough: bool = False
    edits_description: bool = False
    threshold: float | None = None
    suites: int = 1

    @property
    def name(self):
        return f"{self.edit_name}, {self.suite}"

    @property
    def target(self):
        if any(self.least_red):
            return "≥ " + " / ".join(dict.fromkeys(f"{least:.0%}" for least in self.least_red if least))
        calls = "" if inf in self.most_calls else "; calls ≤ {} / {}".format(*self.most_calls)
        return f"≤ {self.most_red * 100:g}%{calls}" if self.most_red < 1 else "none"


JUDGED = ("STRONG", "HARD", "TINY")
MOST_CALLS = {"STRONG": (175, 100), "HARD": (360, 195), "TINY": (120, 65), "REF": (45, 40)}
_BROKEN = one_check(0.97, 0.02)
ROWS = [
    *(
        Row("harmless", suite, most_red=0.01, most_calls=MOST_CALLS.get(suite, (inf, inf)))
        for suite in (*MOST_CALLS, "MEASURED", "RARE", "COIN")
    ),
    Row("harmless description", "NEG", most_red=0.01, edits_description=True),
    Row("harmless, 20 suites at once", "REF", most_red=0.01, suites=20),
    *(Row("one check .97 → .02", suite, _BROKEN, least_red=(0.9, 0.9), culprit=0) for suite in JUDGED),
    Row("the same beside a failing one", "HARD", one_check(0.97, 0.02, neighbour=0), least_red=(0.9, 0.9), culprit=0),
    *(Row("the same, thorough", suite, _BROKEN, least_red=(0, 0.98), culprit=0, thorough=True) for suite in JUDGED),
    Row("one fixture .99 → .02", "REF", one_check(0.99, 0.02), least_red=(0.95, 0.95), culprit=0),
    Row("one fixture .9 → .02", "REF", one_check(0.9, 0.02, 6), least_red=(0.95, 0.95), culprit=6),
    *(Row("body emptied", suite, emptied, least_red=(0.98, 0.98)) for suite in JUDGED),
    *(Row("never loads", suite, loading(0), least_red=(0.98, 0.98)) for suite in JUDGED),
    Row("loads half the time", "HARD", loading(0.5), least_red=(0.9, 0.9)),
    Row("must-not-fire 1 → .6", "NEG", one_check(1, 0.6, 5), least_red=(0.6, 0.6), edits_description=True),
    Row("drift .99 → 0", "REF", drifted, least_red=(0.8, 0.95), culprit=0, outcome="drifted"),
    *(Row("every rate × 0.6", suite, scaled(0.6), least_red=(0.8, 0.8)) for suite in ("REF", "REF × 5")),
    Row("delta 15 points above", "REF", with_delta(THRESHOLD + 0.15), most_red=0.001, threshold=THRESHOLD),
    Row("delta 15 points below", "REF", with_delta(THRESHOLD - 0.15), least_red=(0.98, 0.98), threshold=THRESHOLD),
    # No target but for the bound that a green states.
    *(Row("every rate × 0.85", suite, scaled(0.85)) for suite in ("REF", "HARD")),
    Row("one check .9 → .5", "HARD", one_check(0.9, 0.5)),
    Row("the same, thorough, .9 → .5", "HARD", one_check(0.9, 0.5), thorough=True),
]


@dataclass(frozen=True)
class Gated:
    """One suite of one pull request."""

    red: bool
    calls: int
    rounds: int
    bound_is_wrong: bool


def recorded_case(name, truth, row, on_record, chance):
    trials = [truth.draw(chance)[0] for _ in range(on_record)]
    checks = tuple(
        # The report holds the answer of the first of these trials, and a tally of all.
        Check(str(index), record=Score(sum(passes), on_record), committed=passes[0])
        for index, passes in enumerate(zip(*trials, strict=True))
    )
    case = Case(name, not truth.must_not_fire, committed=all(trials[0]), may_drift=True, checks=checks)
    return first_look(case, 1, thorough=row.thorough, catalog_changed=row.edits_description)


def run_trial(request, truth, chance):
    """The trial, and its calls: 2 for an answer that loads the skill, 1 for one that does not, 1 to judge it."""
    passes, loaded = truth.draw(chance, has_skill=request.series != "without_skill")
    checks = {str(index): passed for index, passed in enumerate(passes)}
    if request.checks:
        checks = {key: checks[key] for key in request.checks}
    return Trial("pass" if all(checks.values()) else "fail", checks=checks), 1 + loaded + truth.judged


def gate_suite(row, versions, on_record, false_alarm, chance):
    cases = [recorded_case(str(index), truth, row, on_record, chance) for index, truth in enumerate(versions.recorded)]
    rules = Rules(tuple(cases), min_delta=row.threshold, false_alarm=false_alarm)
    evidence = {case.name: Observed() for case in cases}
    calls = rounds = 0
    while not isinstance(step := decide(rules, evidence), Decision):
        paid = 0
        for request in step:
            seen = evidence[request.fixture]
            truth = (versions.base if request.series == "base" else versions.head)[int(request.fixture)]
            while len(seen.series(request.series)) < request.total:
                trial, cost = run_trial(request, truth, chance)
                # The first trial without the skill is in the baseline.
                if request.series != "without_skill" or seen.without_skill:
                    calls += cost
                    paid += 1
                seen.add(request.series, trial)
        rounds += ceil(paid / AT_ONCE)
    red = step.verdict == "fail" and (row.culprit is None or step.checks[str(row.culprit)]["0"] == row.outcome)
    loss = fmean(truth.score for truth in versions.base) - fmean(truth.score for truth in versions.head)
    return Gated(red, calls, rounds, step.verdict == "pass" and loss > step.missable_loss)


@dataclass(frozen=True)
class Measured:
    """The means over a row's pull requests. Calls and rounds are for one suite."""

    red: float
    calls: float
    rounds: float
    wrong_bounds: float

    def meets(self, row, on_record):
        which = RECORDS.index(on_record)
        cheap_enough = self.calls <= row.most_calls[which]
        return (
            row.least_red[which] <= self.red <= row.most_red and cheap_enough and self.wrong_bounds <= MOST_WRONG_BOUNDS
        )


def simulate(row, on_record, pull_requests, seed):
    source = random.Random(f"{seed} {row.name} {on_record}")
    shares = share_false_alarms({str(suite): True for suite in range(row.suites)}).values()
    red, gated = 0, []
    for _ in range(pull_requests):
        versions = row.edit(worlds.SUITES[row.suite](source))
        suites = [gate_suite(row, versions, on_record, share, source.random) for share in shares]
        red += any(suite.red for suite in suites)
        gated += suites
    means = [fmean(getattr(suite, name) for suite in gated) for name in ("calls", "rounds", "bound_is_wrong")]
    return Measured(red / pull_requests, *means)


def measure_row(index, pull_requests, seed):
    """By its index, since a row's edit cannot be sent to another process."""
    return [simulate(ROWS[index], on_record, pull_requests, seed) for on_record in RECORDS]


def table_row(row, measured):
    met = all(each.meets(row, on_record) for each, on_record in zip(measured, RECORDS, strict=True))
    red = " / ".join(f"{each.red:.1%}" for each in measured)
    calls = " / ".join(f"{each.calls:.0f}" for each in measured)
    rounds = " / ".join(f"{each.rounds:.1f}" for each in measured)
    cells = [row.edit_name, row.suite, row.target, f"**{red}**" + ("" if met else " (missed)"), calls, rounds]
    return f"| {' | '.join(cells)} |", met


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pull-requests", type=int, default=1000)
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--only", default="", help="run only the rows whose name holds one of these texts, split by |")
    options = parser.parse_args()
    chosen = [index for index, row in enumerate(ROWS) if any(text in row.name for text in options.only.split("|"))]
    print("| edit | suite | target | red | calls | rounds |\n|---|---|--:|--:|--:|--:|")
    all_met, results = True, []
    with ProcessPoolExecutor() as pool:
        measure = partial(measure_row, pull_requests=options.pull_requests, seed=options.seed)
        for index, measured in zip(chosen, pool.map(measure, chosen), strict=True):
            line, met = table_row(ROWS[index], measured)
            print(line, flush=True)
            all_met &= met
            results.append(measured)
    ours = [fmean(measured[which].rounds for measured in results) for which in range(len(RECORDS))]
    wrong = max(each.wrong_bounds for measured in results for each in measured)
    print(f"\nRounds, over all rows: {ours[0]:.1f} / {ours[1]:.1f}. The target is at most {MOST_ROUNDS}.")
    print(f"A green's bound was wrong in at most {wrong:.1%} of a row's pull requests.")
    sys.exit(not all_met or (not options.only and max(ours) > MOST_ROUNDS))


if __name__ == "__main__":
    main()
