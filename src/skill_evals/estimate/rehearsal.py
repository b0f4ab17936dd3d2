"""One suite's run, played through with made-up trials in place of calls."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from random import Random
from typing import Literal

from skill_evals.blame.command import hunks_to_search
from skill_evals.blame.search import expected_trials
from skill_evals.domain.score import Score
from skill_evals.domain.suite import WITH, WITHOUT, Fixture, Mode
from skill_evals.domain.transcript import Trial
from skill_evals.engine.arm import Version
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.planned_trial import narrowed
from skill_evals.engine.scope import Reach
from skill_evals.engine.suite_run import SeriesTrial, SuiteRun
from skill_evals.estimate.forecast import USUAL_WITH, USUAL_WITHOUT, Belief, Place, World, draw_results
from skill_evals.estimate.trial_sizes import Size, TrialSizes, judged_keys
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.models.prices import Prices
from skill_evals.settings.values import Settings
from skill_evals.stats.decide import decide
from skill_evals.stats.evidence import Decision, Request, Series
from skill_evals.stats.judges import ATTEMPTS

# What a call is for: a fixture's first answers, its routing, repeats for the record or the delta, pairs, the search
# for a red's cause, or the judge.
Purpose = Literal["first", "routing", "repeats", "confirming", "search", "judge"]
# The gate's or the recording's next trials; none once it is done.
NextTrials = Callable[[SuiteRun], list[Request]]
# The share of changed judges that look bad enough to be asked again.
_CHANCE_OF_A_DOUBTED_JUDGE = 0.1


@dataclass
class Bill:
    """What one simulated run spent. `priced` is false once it has called a model with no price."""

    calls: dict[Purpose, float] = field(default_factory=dict)
    tokens: float = 0.0
    dollars: float = 0.0
    priced: bool = True

    def add(self, other: "Bill", times: float = 1) -> None:
        for purpose, calls in other.calls.items():
            self.calls[purpose] = self.calls.get(purpose, 0) + calls * times
        self.tokens += other.tokens * times
        self.dollars += other.dollars * times
        self.priced = self.priced and other.priced


@dataclass(frozen=True)
class _Role:
    """How one trial goes in every simulated run: what is known of it, which checks are left to chance, its price."""

    known: Trial
    open_checks: tuple[str, ...]
    bill: Bill


class Rehearsal:
    """Plays a suite that has not started. Stored answers count as what they are, and the rest is drawn by chance."""

    def __init__(self, run: SuiteRun, step: NextTrials, prices: Prices) -> None:
        self.run = run
        self.sizes = TrialSizes(run.plan)
        # Whether any price so far counts on the provider's cache.
        self.reads_cache = False
        self._step = step
        self._prices = prices
        self._roles: dict[tuple[str, Series, int, int], _Role] = {}
        self._bills: dict[tuple[str, Series, Purpose, frozenset[str]], Bill] = {}
        plan = run.plan
        records = {(case.name, check.key): check.record for case in plan.rules.cases for check in case.checks}
        self.unrecorded = {name for (name, _), record in records.items() if not record.total}
        self._with_skill = Belief(records, USUAL_WITH)
        self._without_skill = Belief(_unaided_records(plan), USUAL_WITHOUT)

    def harmless_world(self, random: Random) -> World:
        deterministic = self.run.plan.rules.deterministic
        rates = self._with_skill.draw(random, deterministic=deterministic)
        return World(rates, rates, self._without_skill.draw(random, deterministic=deterministic))

    def play(self, world: World, random: Random) -> Bill:
        run, bill = self.run.restarted(), Bill()
        rates = {WITH: world.head, "head": world.head, "base": world.base, WITHOUT: world.without_skill}
        while requests := self._step(run):
            for job in [job for request in requests for job in run.jobs(request)]:
                role = self._role(job)
                bill.add(role.bill)
                drawn = draw_results(rates[job.series], job.fixture.name, role.open_checks, random)
                run.record(job, _completed(role.known, drawn))
        if run.plan.changes_only_text:
            bill.add(self._search_bill(run))
        if self._scoring_bill.calls:
            bill.add(self._scoring_bill, ATTEMPTS if random.random() < _CHANCE_OF_A_DOUBTED_JUDGE else 1)
        return bill

    @cached_property
    def _scoring_bill(self) -> Bill:
        """What it takes to ask the new judge and the old one about the base's labels, once."""
        bill, plan = Bill(), self.run.plan
        if (guard := plan.judge_guard) and not plan.authors_reports:
            for version in filter(None, (plan.head, guard.old)):
                bill.add(self._priced(self.sizes.scoring(guard.after, version.judge), version.judge, "judge"))
        return bill

    @cached_property
    def _hunks(self) -> int:
        return hunks_to_search(self.run.plan)

    def _search_bill(self, run: SuiteRun) -> Bill:
        """What it takes to name one cause of the checks that regressed in a finished run."""
        bill, rules = Bill(), run.rules
        decision = decide(rules, run.evidence)
        assert isinstance(decision, Decision)
        broken = {name: checks for name, checks in decision.checks.items() if "regressed" in checks.values()}
        if not broken or self._hunks <= 1:
            return bill
        trials = expected_trials(self._hunks, len(broken), deterministic=rules.deterministic)
        for name, checks in broken.items():
            keys = frozenset(key for key, outcome in checks.items() if outcome == "regressed")
            fixture = narrowed(run.fixtures[name], keys)
            # A variant is taken to be as large as the base.
            bill.add(self._bill(fixture, "base", "search"), trials / len(broken))
            if criteria := judged_keys(fixture):
                bill.add(self._bill(fixture, "base", "judge", criteria), trials / len(broken))
        return bill

    def _role(self, job: SeriesTrial) -> _Role:
        place = (job.fixture.name, job.series, job.number, hash(job.fixture.assertions))
        if place not in self._roles:
            self._roles[place] = self._cast(job)
        return self._roles[place]

    def _cast(self, job: SeriesTrial) -> _Role:
        fixture, plan, mode = job.fixture, self.run.plan, _mode(job.series)
        purpose = self._purpose(job)
        bill, known = Bill(), Trial("pass")
        if job.is_paid:
            bill.add(self._bill(fixture, job.series, purpose))
        if purpose == "routing" and plan.scope.reach is not Reach.WHOLE and fixture.name not in plan.scope.borrowers:
            return _Role(Trial("skip"), (), bill)
        if job.work == "reuse":
            known = job.stored()
        elif job.work == "route" and (recorded := _regraded(plan, fixture, mode)[job.number :]):
            known = recorded[0]
        if known.status == "skip":
            return _Role(known, (), bill)
        keys = [each.key for each in fixture.assertions if mode == WITH or each.type != "triggered"]
        open_checks = tuple(key for key in keys if known.checks.get(key) is None)
        if criteria := judged_keys(fixture).intersection(open_checks):
            bill.add(self._bill(fixture, job.series, "judge", criteria))
        return _Role(known, open_checks, bill)

    def _purpose(self, job: SeriesTrial) -> Purpose:
        if job.work == "route":
            return "routing"
        if job.series in ("base", "head"):
            return "confirming"
        return "first" if job.number < self.run.plan.rules.trials else "repeats"

    def _bill(self, fixture: Fixture, series: Series, purpose: Purpose, criteria: frozenset[str] = frozenset()) -> Bill:
        head, mode = self.run.plan.head, _mode(series)
        key = (fixture.name, series, purpose, criteria)
        if key in self._bills:
            return self._bills[key]
        if purpose == "judge":
            bill = self._priced(self.sizes.judging(fixture, mode, criteria), head.judge, purpose)
        elif purpose == "routing":
            bill = self._priced(self.sizes.routing_check(fixture, mode), head.settings, purpose)
        else:
            size = self.sizes.answer(fixture, mode, of_base=series == "base")
            bill = self._priced(size, head.settings, purpose)
        self._bills[key] = bill
        return bill

    def _priced(self, size: Size, settings: Settings, purpose: Purpose) -> Bill:
        self.reads_cache = self.reads_cache or size.each.cached > 0
        return bill_for(size, settings, purpose, self._prices)


def bill_for(size: Size, settings: Settings, purpose: Purpose, prices: Prices) -> Bill:
    cost = prices.cost(settings.provider, settings.model, size.each, settings.base_url)
    tokens = size.calls * (size.each.input + size.each.output)
    return Bill({purpose: size.calls}, tokens, size.calls * (cost or 0.0), priced=cost is not None)


def trial_bill(sizes: TrialSizes, version: Version, fixture: Fixture, mode: Mode, prices: Prices) -> Bill:
    """One new answer, with the judge's verdicts on it."""
    bill = bill_for(sizes.answer(fixture, mode), version.settings, "first", prices)
    if criteria := judged_keys(fixture):
        bill.add(bill_for(sizes.judging(fixture, mode, criteria), version.judge, "judge", prices))
    return bill


def _mode(series: Series) -> Mode:
    return WITHOUT if series == WITHOUT else WITH


def _completed(known: Trial, drawn: dict[str, bool]) -> Trial:
    if not drawn:
        return known
    checks = {**known.checks, **drawn}
    return Trial("pass" if all(checks.values()) else "fail", checks=checks)


def _regraded(plan: PlannedSuite, fixture: Fixture, mode: Mode) -> list[Trial]:
    """The baseline's answers under today's assertions, with the verdicts that are on record."""
    trials = []
    for sample in plan.baseline.recorded(fixture, mode):
        judge = RememberingJudge(plan.head.judge_identity, sample.judgements)
        trials.append(grade(fixture, mode, plan.suite.skill.name, sample.transcript, judge))
    return trials


def _unaided_records(plan: PlannedSuite) -> dict[Place, Score]:
    """Each check's passes without the skill."""
    records = {}
    for fixture in plan.fixtures:
        if not (fixture.in_delta and plan.rules.measures_delta):
            continue
        trials = _regraded(plan, fixture, WITHOUT)
        for assertion in fixture.assertions:
            results = [trial.checks.get(assertion.key) for trial in trials]
            if assertion.type != "triggered":
                records[fixture.name, assertion.key] = Score(results.count(True), len(results) - results.count(None))
    return records
