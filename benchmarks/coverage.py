"""How well the product's coverage method finds the sections that matter, beside leaving out one at a time.

    python -m benchmarks.coverage [--skills N] [--seed N]

No model is involved: each check passes at a made-up rate. Exits 1 if a target is missed.
"""

import argparse
import random
import sys
from dataclasses import dataclass
from statistics import fmean

from skill_evals.coverage.method.evidence import RemovalSurvey
from skill_evals.coverage.method.steps import findings, next_removals

SECTIONS, MATTERING, FIXTURES = 16, 4, 10
HIGH, LOW = 0.95, 0.1
LEAST_FOUND, MOST_WRONG, MOST_TRIALS = 0.9, 0.02, 0.5
# Leaving out one at a time clears a section once passes lead by the first number, and names it once fails lead by
# the second.
RIVALS = [(1, 2), (1, 3), (2, 2), (2, 3)]


@dataclass(frozen=True)
class Row:
    """Of the fixtures, `dependent` need one of the sections that matter, or with `harms` are broken by it."""

    name: str
    dependent: int
    checks: int = 1
    harms: bool = False
    has_target: bool = False


ROWS = [
    Row("each holds up one fixture", MATTERING, has_target=True),
    Row("every fixture needs one of them", FIXTURES),
    Row("each holds up one fixture, of 5 checks", MATTERING, checks=5),
    Row("each breaks one fixture (.1 → .95)", MATTERING, harms=True),
]


class World:
    """One skill. Only the first check of a fixture can depend on a section."""

    def __init__(self, row, source):
        self.row, self.source, self.trials = row, source, 0
        self.mattering = source.sample(range(SECTIONS), MATTERING)
        self.keys = [f"check-{number}" for number in range(row.checks)]

    def trial(self, fixture, removed):
        self.trials += 1
        rates = dict.fromkeys(self.keys, HIGH)
        if fixture < self.row.dependent and (self.mattering[fixture % MATTERING] in removed) != self.row.harms:
            rates[self.keys[0]] = LOW
        return {key: self.source.random() < rate for key, rate in rates.items()}


@dataclass(frozen=True)
class Measured:
    found: float
    wrong: float
    undecided: float
    trials: float


def _measured(world, statuses):
    right = "harmful" if world.row.harms else "protected"
    idle = [status for section, status in enumerate(statuses) if section not in world.mattering]
    found = fmean(statuses[section] == right for section in world.mattering)
    wrong = fmean(status in ("protected", "harmful") for status in idle)
    return Measured(found, wrong, fmean(status == "undecided" for status in idle), world.trials)


def by_the_product(world):
    survey = RemovalSurvey(SECTIONS, {str(fixture): world.keys for fixture in range(FIXTURES)})
    evidence = {fixture: {} for fixture in survey.checks}
    while removals := next_removals(survey, evidence):
        for removal in removals:
            trials = evidence[removal.fixture].setdefault(removal.removed, [])
            while len(trials) < removal.total:
                trials.append(world.trial(int(removal.fixture), removal.removed))
    return _measured(world, [finding.status for finding in findings(survey, evidence)])


def one_at_a_time(world, to_clear, to_name):
    """It is told for free how each check fares with the whole skill, and repeats only what looks changed."""
    statuses = ["no_effect_seen"] * SECTIONS
    for fixture in range(FIXTURES):
        usual = dict.fromkeys(world.keys, True)
        usual[world.keys[0]] = not (world.row.harms and fixture < world.row.dependent)
        for section in range(SECTIONS):
            leads = dict.fromkeys(world.keys, 0)
            while undecided := [key for key, lead in leads.items() if -to_clear < lead < to_name]:
                results = world.trial(fixture, {section})
                for key in undecided:
                    leads[key] += 1 if results[key] != usual[key] else -1
            for key, lead in leads.items():
                if lead == to_name:
                    statuses[section] = "protected" if usual[key] else "harmful"
    return _measured(world, statuses)


def simulate(row, skills, seed, method, *arguments):
    source = random.Random(f"{seed} {row.name}")
    runs = [method(World(row, source), *arguments) for _ in range(skills)]
    return Measured(*(fmean(getattr(run, name) for run in runs) for name in Measured.__annotations__))


def cheapest_rival(row, skills, seed, ours):
    """The cheapest way to leave out one at a time that is as accurate, within a point, or else the most accurate."""
    rivals = [simulate(row, skills, seed, one_at_a_time, *leads) for leads in RIVALS]
    as_good = [each for each in rivals if each.found >= ours.found - 0.01 and each.wrong <= MOST_WRONG]
    return min(as_good, key=lambda each: each.trials, default=rivals[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--skills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=3)
    options = parser.parse_args()
    print("| the 4 sections | found | idle named | idle undecided | trials | one at a time | ratio |")
    print("|---|--:|--:|--:|--:|--:|--:|")
    all_met = True
    for row in ROWS:
        ours = simulate(row, options.skills, options.seed, by_the_product)
        rival = cheapest_rival(row, options.skills, options.seed, ours)
        ratio = ours.trials / rival.trials
        met = ours.found >= LEAST_FOUND and ours.wrong <= MOST_WRONG and ratio <= MOST_TRIALS
        all_met &= met or not row.has_target
        cells = [row.name, f"{ours.found:.1%}", f"{ours.wrong:.1%}", f"{ours.undecided:.1%}", f"{ours.trials:.0f}"]
        cells += [f"{rival.trials:.0f} ({rival.found:.1%} found)", f"{ratio:.2f}"]
        print(f"| {' | '.join(cells)} |{' (missed)' if row.has_target and not met else ''}", flush=True)
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
