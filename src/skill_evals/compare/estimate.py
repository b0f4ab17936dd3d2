"""`compare --dry-run`: the method's own decisions on made-up trials, from where the cache ends."""

from collections.abc import Iterator
from dataclasses import dataclass
from random import Random

from skill_evals.compare.plan import ComparePlan, Contestant
from skill_evals.compare.text import identical_sentence
from skill_evals.compare.trials import ComparisonTrials
from skill_evals.domain.suite import WITH
from skill_evals.domain.text import plural
from skill_evals.domain.transcript import Trial
from skill_evals.engine.planned_trial import PlannedTrial
from skill_evals.engine.project import Project
from skill_evals.estimate.rehearsal import Bill, trial_bill
from skill_evals.estimate.text import closing_lines, price_text
from skill_evals.estimate.totals import Figures, figures_of
from skill_evals.estimate.trial_sizes import TrialSizes
from skill_evals.models.prices import Prices
from skill_evals.render.escaping import defuse
from skill_evals.render.wording import name, names
from skill_evals.stats.contest import MOST_PAIRS, is_decided

_PLAYS = 20
# The pass rates that are played with the subject: a usual one, and the one that takes the most pairs.
_USUAL_RATE, _NOISIEST_RATE = 0.85, 0.5
_UNAIDED_RATE = 0.3


@dataclass(frozen=True)
class ComparePreview:
    """A comparison that was not made."""

    plan: ComparePlan
    price: Figures
    max_calls: int | None
    max_cost: float | None


def preview_comparison(project: Project, plan: ComparePlan, margin: float) -> ComparePreview:
    """What `run_comparison` would call and cost. The same input gives the same figures."""
    usual = noisy = [Bill()]
    if not plan.is_identical:
        rehearsal = _ComparisonRehearsal(plan, project.prices())
        usual = [rehearsal.play(margin, _USUAL_RATE) for _ in range(_PLAYS)]
        noisy = [rehearsal.play(margin, _NOISIEST_RATE) for _ in range(_PLAYS)]
    return ComparePreview(plan, figures_of(usual, noisy), project.settings.max_calls, project.settings.max_cost)


class _ComparisonRehearsal:
    """Plays the comparison with stored trials where there are some, and with two equal arms from there on."""

    def __init__(self, plan: ComparePlan, prices: Prices) -> None:
        self._plan = plan
        self._prices = prices
        self._random = Random(0)
        self._contestants = {
            each.arm: each for matchup in (*plan.matchups, *plan.on_other_model) for each in matchup.arms
        }
        self._bills: dict[tuple[Contestant, str], Bill] = {}
        self._stored: dict[tuple[Contestant, str, int], Trial] = {}

    def play(self, margin: float, rate: float) -> Bill:
        bill = Bill()
        ComparisonTrials(self._plan, lambda jobs: [self._trial(job, rate, bill) for job in jobs]).play(margin)
        return bill

    def _trial(self, job: PlannedTrial, rate: float, bill: Bill) -> Trial:
        contestant, fixture = self._contestants[job.lane.arm], job.fixture
        if job.work == "reuse":
            place = (contestant, fixture.name, job.slot)
            if place not in self._stored:
                self._stored[place] = job.stored()
            if is_decided(self._stored[place]):
                return self._stored[place]
        if (contestant, fixture.name) not in self._bills:
            sizes, version, mode = TrialSizes(contestant.plan), contestant.plan.head, contestant.arm.mode
            self._bills[contestant, fixture.name] = trial_bill(sizes, version, fixture, mode, self._prices)
        bill.add(self._bills[contestant, fixture.name])
        passes = self._random.random() < (rate if contestant.arm.mode == WITH else _UNAIDED_RATE)
        return Trial("pass" if passes else "fail", checks={check.key: passes for check in fixture.assertions})


def preview_lines(preview: ComparePreview) -> Iterator[str]:
    plan, price = preview.plan, preview.price
    is_exact = all(matchup.is_exact for matchup in plan.matchups)
    pairs = "one pair of trials each" if is_exact else f"at most {MOST_PAIRS} pairs of trials for a verdict"
    if plan.is_identical:
        yield defuse(identical_sentence(plan.subject, plan.against))
    else:
        fixtures = plural(len(plan.matchups), "fixture")
        yield defuse(f"{name(plan.subject.name)} against {name(plan.against)}: {fixtures}, {pairs}.")
    if plan.left_out:
        yield defuse(f"Left out, as they cannot be decided on both arms: {names(plan.left_out)}.")
    yield "Nothing was called."
    yield ""
    if not price.calls.high:
        yield "Expected: no calls."
        return
    if is_exact:
        yield f"Expected: {price_text(price, high=False)}."
    else:
        yield f"Expected: {price_text(price, high=False)}, if both arms pass {_USUAL_RATE:.0%} of their trials."
        yield f"High: {price_text(price, high=True)}, if they pass half."
    yield from closing_lines(price, preview.max_calls, preview.max_cost, "the comparison may stay undecided")
