"""Drives the method of `improve` on made-up trials, and prints how often it offers each kind of edit.

No model is involved. It exits 1 if a figure misses its bound.
"""

import argparse
import sys
from dataclasses import dataclass
from random import Random
from statistics import fmean

from skill_evals.domain.suite import Assertion, Fixture, Subject
from skill_evals.domain.transcript import Trial
from skill_evals.improve.method import EDITS, NEW_TASKS, broken_checks, confirm, race
from skill_evals.improve.weakness import SuiteFixture, find_weaknesses, steady_checks, take_survey

FIXTURES, WEAK_FIXTURES, CHECKS, SPECIAL_EDITS = 12, 4, 5, 2
# One loads the skill, one answers, and one judges.
CALLS_OF_A_TRIAL = 3
WEAK_RATE, GOOD_RATE, JUDGE_ERROR = 0.3, 0.95, 0.03
# The checks of one answer then correlate at about 0.3.
SHARED_LUCK = 0.55
MOST_CALLS = 450
SUBJECT = Subject("skill", "", "", "SKILL.md", "", "")
WEAK_CHECK = Assertion("judge", "weak")
HARMED_CHECK = Assertion("judge", "2 1")


@dataclass(frozen=True)
class Edit:
    """The weak check's pass rate on the old tasks and on new ones, and that of one good check."""

    on_old: float = WEAK_RATE
    on_new: float = WEAK_RATE
    harmed: float = GOOD_RATE


@dataclass(frozen=True)
class Row:
    """`least` and `most` bound the share of runs that offer the edit. `reruns` follow each run that offers none."""

    name: str
    edit: Edit
    least: float = 0.0
    most: float = 1.0
    reruns: int = 0


ROWS = (
    Row("all edits are equal", Edit(), most=0.05),
    Row("a real gain, .3 → .9", Edit(0.9, 0.9), least=0.95),
    Row("a real gain, .3 → .7", Edit(0.7, 0.7), least=0.8),
    Row("a real gain, .3 → .5", Edit(0.5, 0.5)),
    Row("keyed to the fixture's wording", Edit(0.95), most=0.05),
    Row("pastes the expected answer", Edit(1.0), most=0.05),
    Row("helps one check and breaks another", Edit(0.9, 0.9, 0.05), most=0.02),
    Row("helps one check and weakens another to .6", Edit(0.9, 0.9, 0.6)),
    Row("all edits are equal, and it is run ten times", Edit(), most=0.1, reruns=9),
)


def fixture(number):
    checks = [Assertion("judge", f"{number} {each}") for each in range(CHECKS)]
    if number < WEAK_FIXTURES:
        checks[0] = WEAK_CHECK
    return SuiteFixture("suite", Fixture(f"old {number}", "", tuple(checks)), exact=False)


OLD = [fixture(number) for number in range(FIXTURES)]


class World:
    """One suite and its proposed edits. The gate is paid for, but taken to catch nothing."""

    def __init__(self, special, random):
        self.random = random
        self.edits = [special] * SPECIAL_EDITS + [Edit()] * (EDITS - SPECIAL_EDITS)
        random.shuffle(self.edits)
        self.calls = self.attempts = 0
        self.survey = take_survey(OLD, lambda slots: self.run([(None, each) for each, _ in slots]))
        self.survey_calls, self.calls = self.calls, 0

    def run(self, jobs):
        self.calls += CALLS_OF_A_TRIAL * len(jobs)
        return [self.trial(Edit() if edit is None else self.edits[edit], each.fixture) for edit, each in jobs]

    def trial(self, edit, fixture):
        rates = {WEAK_CHECK.key: edit.on_new if fixture.draft else edit.on_old, HARMED_CHECK.key: edit.harmed}
        chance, checks = self.random.random, {}
        shared = chance()
        for check in fixture.assertions:
            luck = shared if chance() < SHARED_LUCK else chance()
            checks[check.key] = (luck < rates.get(check.key, GOOD_RATE)) != (chance() < JUDGE_ERROR)
        return Trial("pass" if all(checks.values()) else "fail", checks=checks)

    def improve(self):
        """The edit that is offered, or None."""
        weakness = next(iter(find_weaknesses(SUBJECT, self.survey)), None)
        if weakness is None:
            return None
        # The requests for tasks and for edits.
        self.calls += 2
        edit = race(weakness, EDITS, self.run)
        if edit is None:
            return None
        self.attempts += 1
        drafts = [Fixture(f"new {number}", "", (weakness.check,), draft=True) for number in range(NEW_TASKS)]
        tasks = [SuiteFixture("suite", draft, exact=False) for draft in drafts]
        confirmed = confirm(edit, tasks, self.run, self.attempts, str(self.random.random()))
        if not confirmed.is_shown or broken_checks(edit, steady_checks(self.survey), self.run):
            return None
        # The gate's first round: every fixture with the edit, and the added ones without the skill too.
        self.calls += CALLS_OF_A_TRIAL * (FIXTURES + 2 * len(confirmed.passed))
        return self.edits[edit]


def simulate(row, random):
    """Whether the row's edit was offered, the calls of one run, and those of finding the weakness."""
    world = World(row.edit, random)
    offered, calls = world.improve(), world.calls
    for _ in range(row.reruns):
        offered = offered or world.improve()
    return offered == row.edit, calls, world.survey_calls


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--runs", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=2)
    options = parser.parse_args()
    print("| the edit | offered | mean calls | more with no stored trial |")
    print("|---|--:|--:|--:|")
    all_met = True
    for row in ROWS:
        random = Random(f"{options.seed} {row.name}")
        offered, calls, survey = map(fmean, zip(*(simulate(row, random) for _ in range(options.runs)), strict=True))
        met = row.least <= offered <= row.most and calls <= MOST_CALLS
        all_met &= met
        print(f"| {row.name} | {offered:.1%} | {calls:.0f} | {survey:.0f} |{'' if met else ' (missed)'}", flush=True)
    sys.exit(not all_met)


if __name__ == "__main__":
    main()
