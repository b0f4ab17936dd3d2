"""Turns the method's draws into trials."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial

from skill_evals.compare.plan import ComparePlan, Contestant, Matchup
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.suite import WITH, Fixture
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Trial
from skill_evals.engine.planned_trial import PlannedTrial
from skill_evals.stats.comparison import Comparison, Pair
from skill_evals.stats.contest import Contest, Draw, is_decided

_TRIES = 2


@dataclass(frozen=True)
class Played:
    """A finished contest, and its verdict."""

    contest: Contest
    comparison: Comparison


class ComparisonTrials:
    """The trials of one comparison. Each is run once, however many pairs it stands in."""

    def __init__(self, plan: ComparePlan, perform: Callable[[Sequence[PlannedTrial]], list[Trial]]) -> None:
        self._plan = plan
        self._perform = perform
        self._done: dict[tuple[Contestant, str, int], Trial] = {}
        self._reused: dict[tuple[Contestant, str, int], bool] = {}

    @property
    def reused(self) -> int:
        return sum(self._reused.values())

    @property
    def error(self) -> str:
        """Why the first trial that could not be graded was not, or ""."""
        undecided = [trial for trial in self._done.values() if not is_decided(trial)]
        return next((trial.error or "a check could not be decided" for trial in undecided), "")

    def play(self, margin: float) -> tuple[Played, Played | None]:
        """The working tree against the other arm and, for another model, what the subject adds there."""
        main = self._decide(self._plan.matchups, margin)
        added = self._decide(self._plan.on_other_model, margin) if self._plan.on_other_model else None
        main.contest.confirm_checks()
        return main, added

    def forget_outdated(self) -> bool:
        """Drops the stored answers of a model that no longer replies. Returns whether there was one."""
        by_arm: dict[Contestant, list[Trial]] = {}
        for (contestant, _, _), trial in self._done.items():
            by_arm.setdefault(contestant, []).append(trial)
        news = [contestant.watch.review({WITH: trials}) for contestant, trials in by_arm.items()]
        if not any(news):
            return False
        for contestant in by_arm:
            contestant.answers.forget_outdated()
        self._done = {}
        return True

    def _decide(self, matchups: Sequence[Matchup], margin: float) -> Played:
        checks = [list(dict.fromkeys(check.key for check in each.fixture.assertions)) for each in matchups]
        contest = Contest(checks, partial(self._pairs, matchups), exact=all(each.is_exact for each in matchups))
        return Played(contest, contest.decide(margin, _seed(matchups)))

    def _pairs(self, matchups: Sequence[Matchup], draws: Sequence[Draw]) -> list[Pair]:
        places, fixtures = [], {}
        for number, slot in draws:
            fixture = matchups[number].fixture
            for contestant in matchups[number].arms:
                place = (contestant, fixture.name, 0 if contestant.arm.settings.deterministic else slot)
                places.append(place)
                fixtures[place] = fixture
        meter = self._plan.engine.caller.meter
        for _ in range(_TRIES):
            due = [place for place in fixtures if place not in self._done or not is_decided(self._done[place])]
            jobs = [_job(place[0], fixtures[place], place[2]) for place in due]
            for place, trial in zip(due, self._perform(jobs), strict=True):
                place[0].watch.hear(trial)
                self._done[place] = trial
                if trial.sample:
                    self._reused[place] = self._reused.get(place, True) and trial.origin != "called"
            if meter.halt:
                break
        pairs = []
        for first, second in zip(places[::2], places[1::2], strict=True):
            pair = (self._done[first], self._done[second])
            # The pairs that finished after a halt may be those that failed soonest.
            if meter.halt and not all(map(is_decided, pair)):
                break
            pairs.append(pair)
        return pairs


def _seed(matchups: Sequence[Matchup]) -> str:
    """The same for a second run, which then resumes. One seed for all would always overlook the same fixtures."""
    arms = [(each.arm.subject.digest, each.arm.settings.model) for each in matchups[0].arms]
    return digest(arms, [matchup.fixture.digest for matchup in matchups])


def _job(contestant: Contestant, fixture: Fixture, slot: int) -> PlannedTrial:
    suite, mode = contestant.plan.suite.name, contestant.arm.mode
    label = Fact.of(Code.REPEATED_TRIAL, suite=suite, fixture=fixture.name, series=mode, number=slot + 1)
    return contestant.lane.plan(fixture, slot, label)
