"""Turns the method's jobs into trials."""

from collections.abc import Sequence
from dataclasses import replace

from skill_evals.domain.errors import HaltError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.spending import Account
from skill_evals.domain.suite import WITH, Subject
from skill_evals.domain.transcript import Trial
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.planned_trial import Lane, PlannedTrial
from skill_evals.improve.plan import ImprovePlan
from skill_evals.improve.weakness import SuiteFixture
from skill_evals.stats.contest import is_decided

_TRIES = 3


class Trials:
    """The trials of one run. Each has every check decided, or else HaltError is raised."""

    def __init__(self, plan: ImprovePlan) -> None:
        self._engine = plan.engine
        self._lanes = {run.plan.suite.name: run.lanes[WITH] for run in plan.engine.start(plan.own)}
        self.reused = 0

    def survey_job(self, each: SuiteFixture, slot: int) -> PlannedTrial:
        return self._lanes[each.suite].plan(each.fixture, slot, _label(each, "as it is"))

    def recall(self, slots: Sequence[tuple[SuiteFixture, int]]) -> list[Trial]:
        """The unedited subject's trials, from the reports and the cache where they stand."""
        trials = self._perform([self.survey_job(each, slot) for each, slot in slots])
        self.reused += sum(trial.origin != "called" for trial in trials)
        return trials

    def run(self, variants: Sequence[Subject], jobs: Sequence[tuple[int | None, SuiteFixture]]) -> list[Trial]:
        """New trials, which are neither read from the cache nor kept in it."""
        planned = []
        for edit, each in jobs:
            stored = self._lanes[each.suite]
            arm = stored.arm if edit is None else stored.arm.variant(variants[edit])
            runner = replace(stored.runner, source=LiveAnswers(self._engine.caller))
            label = _label(each, "as it is" if edit is None else f"with edit {edit + 1}")
            planned.append(Lane(arm, runner, Account(each.suite, "answer")).plan(each.fixture, 0, label))
        return self._perform(planned)

    def _perform(self, jobs: Sequence[PlannedTrial]) -> list[Trial]:
        trials: dict[int, Trial] = {}
        due = list(range(len(jobs)))
        for _ in range(_TRIES):
            trials.update(zip(due, self._engine.perform([jobs[index] for index in due]), strict=True))
            due = [index for index in due if not is_decided(trials[index])]
            if not due:
                return [trials[index] for index in range(len(jobs))]
            if halt := self._engine.caller.meter.halt:
                raise halt
        cause = trials[due[0]].error or "a check could not be decided"
        raise HaltError(f"{jobs[due[0]].fixture.name} got no result in {_TRIES} tries: {cause}")


def _label(each: SuiteFixture, series: str) -> Fact:
    return Fact.of(Code.TRIAL, suite=each.suite, fixture=each.fixture.name, series=series, number=1)
