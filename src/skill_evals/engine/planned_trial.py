"""A trial that is yet to run."""

from dataclasses import dataclass, replace

from skill_evals.domain.facts import Fact
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Trial
from skill_evals.engine.answers.source import Work
from skill_evals.engine.arm import Arm
from skill_evals.engine.runner import JudgeAccess, TrialRunner


@dataclass(frozen=True)
class Lane:
    """An arm, the runner of its trials, and the account that pays for them."""

    arm: Arm
    runner: TrialRunner
    account: Account

    def work(self, fixture: Fixture, slot: int) -> Work:
        return self.runner.source.work(self.arm, fixture, slot)

    def plan(self, fixture: Fixture, slot: int, label: Fact | None = None) -> "PlannedTrial":
        return PlannedTrial(self, fixture, slot, self.work(fixture, slot), label)


@dataclass(frozen=True)
class PlannedTrial:
    """One slot of a fixture on a lane, with the work that it takes. Without a `label`, the progress leaves it out."""

    lane: Lane
    fixture: Fixture
    slot: int
    work: Work
    label: Fact | None

    @property
    def is_paid(self) -> bool:
        return self.work in ("route", "call")

    def perform(self) -> Trial:
        with self.lane.runner.caller.meter.charging(self.lane.account):
            return self.lane.runner.run(self.lane.arm, self.fixture, self.slot)

    def stored(self) -> Trial:
        """The trial, where its answer is stored. The judge is not asked, so a check may stay undecided."""
        runner = replace(self.lane.runner, judge=JudgeAccess(self.lane.runner.judge.identity))
        return runner.run(self.lane.arm, self.fixture, self.slot)


def narrowed(fixture: Fixture, checks: frozenset[str]) -> Fixture:
    """The fixture with only these checks, or with all if none is named."""
    if not checks:
        return fixture
    return replace(fixture, assertions=tuple(each for each in fixture.assertions if each.key in checks))
