"""What a run is likely to cost: the gate's own decisions, on many simulated runs."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from random import Random
from statistics import fmean
from typing import get_args

from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.scope import Reach
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.estimate.rehearsal import Bill, NextTrials, Purpose, Rehearsal
from skill_evals.models.prices import Prices
from skill_evals.settings.providers import provider_of

# The share of edits that are taken to break a check.
CHANCE_OF_A_BREAK = 0.1
# Above the nine in ten that is promised, since real runs vary in ways that simulated ones do not.
_HIGH = 0.96
# A large repository gets fewer runs of each suite, since their errors cancel in the sum.
_SIMULATED_FIXTURES, _FEWEST_RUNS, _MOST_RUNS = 1500, 2, 60
# A run takes longer with each check, so a fixture with many counts as several.
_CHECKS_OF_A_FIXTURE = 6
# Fewer runs can miss the dear ones, so the high figure is then raised.
_MARGIN_OF_FEWER_RUNS = 1.25
_SUMS = 200


@dataclass(frozen=True)
class Range:
    """A mean, and a figure that nine runs in ten stay under even if the change breaks a check."""

    expected: float = 0.0
    high: float = 0.0


@dataclass(frozen=True)
class Figures:
    """What something is likely to take. `cost` is in dollars, and None where a model has no price."""

    calls: Range
    tokens: Range
    cost: Range | None


def figures_of(usual: Sequence[Bill], dearer: Sequence[Bill] = ()) -> Figures:
    """The mean of the usual bills, and the highest of them all."""
    bills = [*usual, *dearer]

    def range_of(amount: Callable[[Bill], float]) -> Range:
        return Range(fmean(map(amount, usual)), max(map(amount, bills)))

    cost = range_of(lambda bill: bill.dollars) if all(bill.priced for bill in bills) else None
    return Figures(range_of(lambda bill: sum(bill.calls.values())), range_of(lambda bill: bill.tokens), cost)


@dataclass(frozen=True)
class Estimate(Figures):
    """The price of one suite or of a whole run."""

    # The expected calls, by what they are for.
    purposes: Mapping[Purpose, float]
    # Those of the calls that a person carries to a chat.
    pastes: int
    # How many fixtures have no pass rates, and how many no token counts, on record.
    assumed_rates: int = 0
    assumed_sizes: int = 0
    assumed_caching: bool = False


@dataclass(frozen=True)
class _Plays:
    """One suite's simulated bills: as things are likely to go, and with one more check broken where one can be."""

    rehearsal: Rehearsal
    likely: list[Bill]
    broken: list[Bill]

    @property
    def pastes(self) -> float:
        """The calls that a person carries. Nobody is asked for repeats, so every run has as many."""
        head = self.rehearsal.run.plan.head
        calls = self.likely[0].calls
        judged = calls.get("judge", 0)
        pastes = 0.0
        if provider_of(head.settings).asks_a_person:
            pastes += sum(calls.values()) - judged
        if provider_of(head.judge).asks_a_person:
            pastes += judged
        return pastes


def estimate(runs: Sequence[SuiteRun], step: NextTrials, prices: Prices) -> tuple[Estimate, dict[str, Estimate]]:
    """The estimate for the whole run, and for each suite by name. The same input gives the same figures."""
    random = Random(0)
    cases = [case for run in runs if run.plan.scope.reach is Reach.WHOLE for case in run.plan.rules.cases]
    weight = max(len(cases), sum(len(case.checks) for case in cases) // _CHECKS_OF_A_FIXTURE)
    count = _runs_for(weight)
    margin = _MARGIN_OF_FEWER_RUNS if count < _runs_for(len(cases)) else 1.0
    plays = {}
    for run in runs:
        is_whole = run.plan.scope.reach is Reach.WHOLE
        plays[run.plan.suite.name] = _play(Rehearsal(run, step, prices), count if is_whole else _FEWEST_RUNS, random)
    total = _combined(list(plays.values()), margin, random)
    return total, {name: _combined([each], margin, random) for name, each in plays.items()}


def _runs_for(fixtures: int) -> int:
    return max(_FEWEST_RUNS, min(_SIMULATED_FIXTURES // max(fixtures, 1), _MOST_RUNS))


def _play(rehearsal: Rehearsal, count: int, random: Random) -> _Plays:
    plan = rehearsal.run.plan
    can_break = plan.scope.reach is Reach.WHOLE and any(case.base == "differs" for case in plan.rules.cases)
    lost = _share_of_text_lost(plan)
    likely, broken = [], []
    for number in range(count):
        world = rehearsal.harmless_world(random)
        # The more of a skill an edit takes away, the likelier it does harm, and the more checks it harms.
        if (number + 1 / 2) / count < lost:
            world = world.with_text_lost(lost, random)
        likely.append(rehearsal.play(world, random))
        if can_break and plan.base:
            broken.append(rehearsal.play(world.with_one_check_broken(random), random))
    return _Plays(rehearsal, likely, broken)


def _share_of_text_lost(plan: PlannedSuite) -> float:
    """By how much the subject's instructions shrank, in words. A rewording of the same length loses nothing."""
    if plan.base is None:
        return 0.0
    before, after = len(plan.base.suite.skill.body.split()), len(plan.suite.skill.body.split())
    return max(before - after, 0) / max(before, 1)


def _combined(suites: Sequence[_Plays], margin: float, random: Random) -> Estimate:
    """Of several edited suites, one at most is taken to break."""
    breakable = [suite for suite in suites if suite.broken]
    weighted: list[tuple[float, Bill]] = []
    for suite in suites:
        chance = CHANCE_OF_A_BREAK / len(breakable) if suite.broken else 0.0
        weighted += [((1 - chance) / len(suite.likely), bill) for bill in suite.likely]
        weighted += [(chance / len(suite.broken), bill) for bill in suite.broken]
    expected = {name: sum(share * bill.calls.get(name, 0) for share, bill in weighted) for name in get_args(Purpose)}
    sums = [_one_sum(suites, random.choice(breakable) if breakable else None, random) for _ in range(_SUMS)]
    cost = None
    if all(bill.priced for _, bill in weighted):
        cost = _range(sum(share * bill.dollars for share, bill in weighted), [bill.dollars for bill in sums], margin)
    return Estimate(
        calls=_range(sum(expected.values()), [sum(bill.calls.values()) for bill in sums], margin),
        tokens=_range(sum(share * bill.tokens for share, bill in weighted), [bill.tokens for bill in sums], margin),
        cost=cost,
        purposes=expected,
        pastes=round(sum(suite.pastes for suite in suites)),
        assumed_rates=sum(len(suite.rehearsal.unrecorded) for suite in suites),
        assumed_sizes=sum(len(suite.rehearsal.sizes.assumed) for suite in suites),
        assumed_caching=any(suite.rehearsal.reads_cache for suite in suites),
    )


def _one_sum(suites: Sequence[_Plays], broken: _Plays | None, random: Random) -> Bill:
    total = Bill()
    for suite in suites:
        total.add(random.choice(suite.broken if suite is broken else suite.likely))
    return total


def _range(expected: float, totals: list[float], margin: float) -> Range:
    return Range(expected, max(expected, margin * sorted(totals)[int(_HIGH * len(totals))]))
