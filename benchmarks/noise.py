"""Simulated pull requests through the product's gate.

    python -m benchmarks.noise [--pull-requests 1000] [--seed 1] [--only TEXT] [--processes N]

The pass rates are made up; no model is involved. Exits 1 if a row misses its target.
"""

import argparse
import random
import sys
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import partial
from math import ceil, inf
from statistics import fmean
from typing import Literal

from benchmarks import worlds
from benchmarks.worlds import drifted, emptied, gaining, harmless, loading, one_check, scaled, with_delta
from skill_evals.check.changes.cases import first_look
from skill_evals.domain.score import Score
from skill_evals.domain.transcript import Trial, majority
from skill_evals.record.accepting import own_threshold
from skill_evals.record.repeat_policy import next_recording_step
from skill_evals.settings.values import Settings
from skill_evals.stats import delta
from skill_evals.stats.decide import decide, share_false_alarms
from skill_evals.stats.evidence import Case, Check, Decision, Observed, Rules
from skill_evals.store.tally import TALLY_LENGTH

THRESHOLD = Settings().min_delta
AT_ONCE = 8
# The trials in each check's tally: after a plain `run`, and in a settled suite.
RECORDS = (1, TALLY_LENGTH)
MOST_WRONG_BOUNDS = 0.05
# The mean over all rows.
MOST_ROUNDS = 17.6


@dataclass(frozen=True)
class Row:
    """A kind of pull request. A pair of targets is for one trial on record and for a settled suite."""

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
    # How the team lives with its delta. Where it accepts it, the suite with one trial on record has no threshold.
    threshold: Literal["accepted", "default", "off"] = "accepted"
    suites: int = 1

    @property
    def name(self):
        return f"{self.edit_name}, {self.suite}"

    @property
    def target(self):
        limits = " / ".join(dict.fromkeys("any" if most == inf else str(most) for most in self.most_calls))
        calls = "" if limits == "any" else f"; calls ≤ {limits}"
        if any(self.least_red):
            return "≥ " + " / ".join(dict.fromkeys(f"{least:.0%}" for least in self.least_red if least)) + calls
        return f"≤ {self.most_red * 100:g}%{calls}" if self.most_red < 1 else "none"


JUDGED = ("STRONG", "HARD", "TINY")
MOST_CALLS = {"STRONG": (175, 100), "HARD": (360, 195), "TINY": (120, 65), "REF": (45, 40)}
_EMPTIED_CALLS = {"STRONG": 140, "HARD": 175, "TINY": inf}
_ALMOST_ALL = (0.98, 0.98)
_BROKEN = one_check(0.97, 0.02)
ROWS = [
    # These targets are for the cost of the pairs alone, as in the cost benchmark.
    *(
        Row("harmless, no threshold", suite, most_red=0.01, most_calls=calls, threshold="off")
        for suite, calls in MOST_CALLS.items()
    ),
    *(Row("harmless", suite, most_red=0.01) for suite in (*MOST_CALLS, "MEASURED", "RARE", "COIN")),
    *(
        Row(f"harmless, delta {points}", "TAU", gaining(points / 100), most_red=0.01, most_calls=(120, 120))
        for points in (10, 20, 25, 30, 35, 45)
    ),
    Row("harmless description", "NEG", most_red=0.01, edits_description=True),
    Row("harmless, 20 suites at once", "REF", most_red=0.01, suites=20),
    *(Row("one check .97 → .02", suite, _BROKEN, least_red=(0.9, 0.9), culprit=0) for suite in JUDGED),
    Row("the same beside a failing one", "HARD", one_check(0.97, 0.02, neighbour=0), least_red=(0.9, 0.9), culprit=0),
    *(Row("the same, thorough", suite, _BROKEN, least_red=(0, 0.98), culprit=0, thorough=True) for suite in JUDGED),
    Row("one fixture .99 → .02", "REF", one_check(0.99, 0.02), least_red=(0.95, 0.95), culprit=0),
    Row("one fixture .9 → .02", "REF", one_check(0.9, 0.02, 6), least_red=(0.95, 0.95), culprit=6),
    *(
        Row("body emptied", suite, emptied, least_red=_ALMOST_ALL, most_calls=(calls, calls))
        for suite, calls in _EMPTIED_CALLS.items()
    ),
    *(Row("never loads", suite, loading(0), least_red=_ALMOST_ALL) for suite in JUDGED),
    Row("loads half the time", "HARD", loading(0.5), least_red=(0.9, 0.9), most_calls=(400, 400)),
    Row("must-not-fire 1 → .6", "NEG", one_check(1, 0.6, 5), least_red=(0.6, 0.6), edits_description=True),
    Row("drift .99 → 0", "REF", drifted, least_red=(0.8, 0.95), culprit=0, outcome="drifted"),
    *(Row("every rate × 0.6", suite, scaled(0.6), least_red=(0.8, 0.8)) for suite in ("REF", "REF × 5")),
    Row("delta 15 points above", "REF", with_delta(THRESHOLD + 0.15), most_red=0.001, threshold="default"),
    Row(
        "delta 15 points below",
        "REF",
        with_delta(THRESHOLD - 0.15),
        least_red=_ALMOST_ALL,
        most_calls=(250, 250),
        threshold="default",
    ),
    Row(
        "delta 10, not accepted", "TAU", gaining(0.1), least_red=_ALMOST_ALL, most_calls=(inf, 120), threshold="default"
    ),
    Row("delta 45 → 15", "TAU", gaining(0.45, lost=0.3), least_red=_ALMOST_ALL, threshold="default"),
    Row("one check .9 → .5, thorough", "HARD", one_check(0.9, 0.5), least_red=(0.7, 0.7), thorough=True),
    # No target but for the bound that a green states.
    *(Row("every rate × 0.85", suite, scaled(0.85)) for suite in ("REF", "HARD")),
    Row("one check .9 → .5", "HARD", one_check(0.9, 0.5)),
]


@dataclass(frozen=True)
class Gated:
    """One suite of one pull request."""

    red: bool
    calls: int
    rounds: int
    bound_is_wrong: bool


def run_trial(request, truth, chance):
    """The trial, and its calls: 2 for an answer that loads the skill, 1 for one that does not, 1 to judge it."""
    passes, loaded = truth.draw(chance, has_skill=request.series != "without_skill")
    checks = {str(index): passed for index, passed in enumerate(passes)}
    if request.checks:
        checks = {key: checks[key] for key in request.checks}
    return Trial("pass" if all(checks.values()) else "fail", checks=checks), 1 + loaded + truth.judged


def record(suite, rules, least_rounds, chance):
    """The trials of a baseline, as `run` takes them."""
    evidence = {case.name: Observed() for case in rules.cases}
    while requests := next_recording_step(rules, evidence, least_rounds):
        for request in requests:
            seen = evidence[request.fixture]
            while len(seen.series(request.series)) < request.total:
                seen.add(request.series, run_trial(request, suite[int(request.fixture)], chance)[0])
    return evidence


def recorded_case(case, seen, row):
    checks = []
    for key in seen.trials["with_skill"][0].checks:
        passes = [trial.checks[key] for trial in seen.trials["with_skill"]]
        tally = Score(sum(passes[-TALLY_LENGTH:]), len(passes[-TALLY_LENGTH:]))
        checks.append(Check(key, record=tally, committed=majority(sum(passes), len(passes))))
    case = replace(case, committed=all(check.committed for check in checks), may_drift=True, checks=tuple(checks))
    return first_look(case, 1, thorough=row.thorough, catalog_changed=row.edits_description)


def baseline(row, suite, on_record, chance):
    """The gate's rules after a plain `run`, `run --settle` or `run --accept`, and the recorded trials."""
    cases = [Case(str(index), not truth.must_not_fire) for index, truth in enumerate(suite)]
    names = [case.name for case in cases if case.in_delta]
    is_settled = on_record > 1
    settling = THRESHOLD if is_settled and row.threshold == "default" else None
    recording = Rules(tuple(replace(case, least_trials=on_record) for case in cases), min_delta=settling)
    recorded = record(suite, recording, ceil(delta.TRIALS_ON_RECORD / len(names)) if is_settled else 1, chance)

    rules = Rules(tuple(recorded_case(case, recorded[case.name], row) for case in cases), min_delta=THRESHOLD)
    accepts = row.threshold == "accepted"
    if row.threshold == "off" or (accepts and not is_settled):
        rules = replace(rules, min_delta=None)
    elif accepts and (points := own_threshold(delta.measure(rules, recorded), THRESHOLD)) is not None:
        rules = replace(rules, min_delta=points / 100)
    passes = [[recorded[name].series(mode) for name in names] for mode in ("with_skill", "without_skill")]
    return replace(rules, recorded_delta=delta.on_record(rules, *passes)), recorded


def gate_suite(row, versions, on_record, false_alarm, chance):
    rules, recorded = baseline(row, versions.recorded, on_record, chance)
    rules = replace(rules, false_alarm=false_alarm)
    evidence = {case.name: Observed() for case in rules.cases}
    calls = rounds = 0
    while not isinstance(step := decide(rules, evidence), Decision):
        paid = 0
        for request in step:
            seen = evidence[request.fixture]
            truth = (versions.base if request.series == "base" else versions.head)[int(request.fixture)]
            stored = recorded[request.fixture].trials[request.series] if request.series == "without_skill" else []
            for slot in range(len(seen.series(request.series)), request.total):
                trial, cost = (stored[slot], 0) if slot < len(stored) else run_trial(request, truth, chance)
                calls += cost
                paid += cost > 0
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
    parser.add_argument("--processes", type=int, help="one for each core by default")
    parser.add_argument("--only", default="", help="run only the rows whose name holds one of these texts, split by |")
    options = parser.parse_args()
    chosen = [index for index, row in enumerate(ROWS) if any(text in row.name for text in options.only.split("|"))]
    print("| edit | suite | target | red | calls | rounds |\n|---|---|--:|--:|--:|--:|")
    all_met, results = True, []
    with ProcessPoolExecutor(options.processes) as pool:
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
