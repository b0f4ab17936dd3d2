"""Plans, jobs and stored answers, which had flags where there are now scopes and sources of answers."""

from dataclasses import dataclass
from itertools import count
from typing import Self, cast

from skill_evals.changes.scope import Reach, Scope
from skill_evals.core.facts import Code, Fact
from skill_evals.core.suite import MODES, WITH, WITHOUT, Fixture, Mode
from skill_evals.core.transcript import Sample
from skill_evals.gate.evidence import Rules, Series
from skill_evals.pipeline.plan import PlannedSuite
from skill_evals.pipeline.suite_run import PlannedTrial, SuiteRun
from skill_evals.released.adapters.shapes import OldConstructor, code_for
from skill_evals.reports.sentences import say
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Cache
from skill_evals.trials.arm import Arm, Version
from skill_evals.trials.live import LiveAnswers
from skill_evals.trials.recorded import RecordedAnswers
from skill_evals.trials.reused import ReusedAnswers, is_routed
from skill_evals.trials.routing import RoutingAnswers
from skill_evals.trials.source import AnswerSource, Work


class SuitePlan(PlannedSuite, metaclass=OldConstructor):
    """A suite's plan, with its scope spread over four fields."""

    def __new__(
        cls,
        head: Version,
        fixtures: tuple[Fixture, ...],
        rules: Rules,
        why: str,
        baseline: Baseline,
        base: Version | None = None,
        recorded: Baseline | None = None,
        routing_only: bool = False,
        answers_needed: frozenset[str] = frozenset(),
        borrowed_only: bool = False,
        notes: tuple[str, ...] = (),
    ) -> Self:
        reach = Reach.WHOLE
        if routing_only:
            reach = Reach.BORROWERS if borrowed_only else Reach.ROUTING
        scope = Scope(code_for(why, Code.ASKED_FOR), reach, answers_needed)
        # A result takes sentences as well as facts, and the plan only hands its notes on.
        remarks = cast(tuple[Fact, ...], notes)
        return cast(Self, PlannedSuite(head, fixtures, rules, scope, baseline, base, recorded, remarks))

    @property
    def why(self) -> str:
        return say(Fact.of(self.scope.why))

    @property
    def recorded(self) -> Baseline | None:
        return self.authors_reports

    @property
    def routing_only(self) -> bool:
        return self.scope.reach is not Reach.WHOLE

    @property
    def answers_needed(self) -> frozenset[str]:
        return self.scope.borrowers

    @property
    def borrowed_only(self) -> bool:
        return self.scope.reach is Reach.BORROWERS


@dataclass(frozen=True)
class Stored:
    """An answer that needs no new call, or only a check of its routing."""

    sample: Sample
    routed: bool
    recorded: bool = False


class Stock:
    """A suite's stored answers, by slot."""

    def __init__(self, plan: PlannedSuite, cache: Cache | None) -> None:
        self._arms = plan.head.arms
        # Nothing here asks for an answer that is not stored, so there is no agent behind the source.
        self._source: AnswerSource = ReusedAnswers(cast(LiveAnswers, None), plan.baseline, cache)
        if plan.authors_reports:
            self._source = RecordedAnswers(plan.baseline, plan.authors_reports)

    def slots(self, fixture: Fixture, mode: Mode) -> dict[int, Stored]:
        return _stored_in(self._source, self._arms[mode], fixture)

    def keep(self, fixture: Fixture, mode: Mode, slot: int, sample: Sample) -> None:
        self._source.keep(self._arms[mode], fixture, slot, sample)


def _stored_in(source: AnswerSource, arm: Arm, fixture: Fixture) -> dict[int, Stored]:
    if isinstance(source, RoutingAnswers):
        source = source._answers
    if isinstance(source, ReusedAnswers):
        entries = source._entries(arm, fixture)
        return {slot: Stored(entry.sample, is_routed(entry, arm)) for slot, entry in entries.items()}
    slots = {}
    for slot in count():
        if source.work(arm, fixture, slot) != "reuse":
            break
        answer = source.answer(arm, fixture, slot)
        slots[slot] = Stored(answer.sample, True, answer.origin == "recorded")
    return slots


class RunWithStock(SuiteRun):
    """A suite's run, with a view of the answers that it has."""

    @property
    def stock(self) -> Stock:
        stock = Stock(self.plan, None)
        stock._source = self._lanes[WITH].runner.source
        return stock


class Job(PlannedTrial, metaclass=OldConstructor):
    """A trial to run, given by its stored answer."""

    def __new__(cls, run: SuiteRun, fixture: Fixture, series: Series, slot: int, stored: Stored | None) -> Self:
        work: Work = "call"
        if stored and stored.routed:
            work = "reuse"
        elif stored or _checks_routing_only(run.plan, fixture, series):
            work = "route"
        return cast(Self, PlannedTrial(run, fixture, series, slot, work))

    @property
    def slot(self) -> int:
        return self.number

    @property
    def stored(self) -> Stored | None:
        lane = self.run._lanes[self.series]
        return _stored_in(lane.runner.source, lane.arm, self.fixture).get(lane.first_slot + self.number)

    @property
    def mode(self) -> Mode:
        return WITHOUT if self.series == WITHOUT else WITH

    @property
    def is_pair(self) -> bool:
        return self.series not in MODES

    @property
    def checks_routing_only(self) -> bool:
        return _checks_routing_only(self.run.plan, self.fixture, self.series)


def _checks_routing_only(plan: PlannedSuite, fixture: Fixture, series: Series) -> bool:
    return plan.scope.reach is not Reach.WHOLE and series in MODES and fixture.name not in plan.scope.borrowers
