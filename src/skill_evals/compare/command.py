"""The use case `compare --against`: is the working tree better than another version, model or profile?"""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from skill_evals.compare.findings import ArmTotals, Compared, ComparedCheck, ComparedFixture
from skill_evals.compare.plan import ComparePlan, Matchup
from skill_evals.compare.trials import ComparisonTrials
from skill_evals.domain.score import Score
from skill_evals.domain.spending import Account, Usage
from skill_evals.engine.project import Project
from skill_evals.engine.ready.readiness import check_ready, name_unevaluated
from skill_evals.engine.ready.validation import check_prices
from skill_evals.grading.grade import check_name
from skill_evals.models.prices import Prices
from skill_evals.stats.comparison import Comparison
from skill_evals.stats.contest import Contest


def run_comparison(project: Project, plan: ComparePlan, margin: float) -> Compared:
    engine, meter = plan.engine, plan.engine.caller.meter
    alike = Compared(
        subject=plan.subject,
        against=plan.against,
        margin=margin,
        comparison=Comparison("same", 0.0, (0.0, 0.0), 0),
        result=plan.own.outline,
    )
    if plan.is_identical:
        return replace(alike, identical=True)
    _check_ready(project, plan)
    trials = ComparisonTrials(plan, engine.perform)
    main, added = trials.play(margin)
    while trials.forget_outdated():
        main, added = trials.play(margin)
    contest, prices = main.contest, project.prices()
    arms = None
    if contest.sample:
        arms = (_totals(plan.matchups, contest, 0, prices), _totals(plan.matchups, contest, 1, prices))
    return replace(
        alike,
        comparison=main.comparison,
        result=replace(engine.result_of(plan.own, (), ()), reused=trials.reused),
        exact=contest.exact,
        arms=arms,
        fixtures=_fixtures(plan, contest),
        added=added.comparison if added else None,
        left_out=plan.left_out,
        unanswered=tuple(_label(plan, plan.matchups[number]) for number in contest.unanswered),
        lost=contest.lost.total(),
        error=trials.error,
        halt=str(meter.halt or ""),
        is_cap_spent=meter.stopped,
    )


def _check_ready(project: Project, plan: ComparePlan) -> None:
    """Raises for what would waste the calls of one arm on a comparison that the other cannot finish."""
    check_ready(project, plan.own)
    if project.settings.max_cost is not None:
        check_prices(plan.others, project.prices(), project.head.config.file)
    for ours, theirs in zip(plan.own.suites, plan.others, strict=True):
        if ours.head.settings.provider != theirs.head.settings.provider:
            for version in (ours.head, theirs.head):
                version.agents.credential(version.settings)
    name_unevaluated(project, plan.own)


def _totals(matchups: Sequence[Matchup], contest: Contest, arm: int, prices: Prices) -> ArmTotals:
    """From the pairs behind the verdict. The judge's calls are left out, since users do not pay for those."""
    passed, tokens, costs = 0, [], []
    for number, pair in contest.sample:
        settings, transcript = matchups[number].arms[arm].arm.settings, pair[arm].transcript
        account = Account(provider=settings.provider, model=settings.model, url=settings.base_url)
        passed += pair[arm].status == "pass"
        tokens.append(transcript.tokens.input + transcript.tokens.output)
        costs.append(prices.charge(account, Usage(transcript.tokens, transcript.model)))
    known = [cost for cost in costs if cost is not None]
    dollars = fmean(known) if known == costs else None
    return ArmTotals(passes=Score(passed, len(tokens)), tokens=fmean(tokens) or None, dollars=dollars)


def _fixtures(plan: ComparePlan, contest: Contest) -> tuple[ComparedFixture, ...]:
    checks: dict[int, list[ComparedCheck]] = {}
    for scores in contest.scores():
        assertion = next(each for each in plan.matchups[scores.fixture].fixture.assertions if each.key == scores.key)
        check = ComparedCheck(name=check_name(assertion), own=scores.first, other=scores.second, moved=scores.moved)
        checks.setdefault(scores.fixture, []).append(check)
    return tuple(
        ComparedFixture(
            suite=matchup.suite,
            label=_label(plan, matchup),
            fixture=matchup.fixture,
            pairs=tuple(contest.pairs[number]),
            checks=tuple(checks[number]),
        )
        for number, matchup in enumerate(plan.matchups)
        if number in checks
    )


def _label(plan: ComparePlan, matchup: Matchup) -> str:
    if len(plan.own.suites) > 1:
        return f"{matchup.suite}/{matchup.fixture.name}"
    return matchup.fixture.name
