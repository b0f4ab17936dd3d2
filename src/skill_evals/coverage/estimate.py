"""`coverage --dry-run`: the method's own decisions on made-up trials, from where the cache ends."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from math import log
from random import Random
from statistics import fmean

from skill_evals.coverage.command import plan_coverage, start_removals
from skill_evals.coverage.method.evidence import WHOLE, Sections
from skill_evals.coverage.method.steps import findings, next_removals
from skill_evals.coverage.removals import RemovalRun
from skill_evals.domain.result import Result
from skill_evals.domain.score import Score
from skill_evals.domain.suite import WITH
from skill_evals.domain.text import one_line, plural
from skill_evals.engine.project import Project
from skill_evals.estimate.forecast import BROKEN_RATE, USUAL_WITH, Belief, Place, draw_results
from skill_evals.estimate.rehearsal import Bill, bill_for
from skill_evals.estimate.text import closing_lines, figures_as_json, price_text
from skill_evals.estimate.totals import Figures, Range
from skill_evals.estimate.trial_sizes import TrialSizes, judged_keys
from skill_evals.models.prices import Prices
from skill_evals.render.escaping import defuse, json_for_a_log

# The share of checks that are taken to need a section. The high figure takes it that they all do.
LIKELY_SHARE = 0.6
# Many checks get fewer plays each, since their errors cancel in the sum.
_PLAYS, _FEWEST_PLAYS, _MOST_PLAYS = 90, 2, 10
# Trials grow with the logarithm of the number of sections, so a longer subject is played at this size and scaled.
_PLAYED_SECTIONS = 8
# A check that is taken never to fail would make one slip in the cache impossible.
_STEADIEST = 0.97
# Real runs vary in ways that simulated ones do not.
_MARGIN = 1.25


@dataclass(frozen=True)
class SubjectPreview:
    """One subject's size, how many of its trials the cache holds, and the price of the rest."""

    name: str
    sections: int
    fixtures: int
    reused: int
    price: Figures


@dataclass(frozen=True)
class CoveragePreview:
    """A `coverage` that was not made."""

    subjects: tuple[SubjectPreview, ...]
    total: Figures
    outline: Result
    max_calls: int | None
    max_cost: float | None


@dataclass(frozen=True)
class _Forecast:
    """The trials that one fixture still needs, and the bill for each."""

    trials: Range
    each: Bill


def preview_coverage(project: Project, names: tuple[str, ...]) -> CoveragePreview:
    """What `take_coverage` would call and cost. The same input gives the same figures."""
    plan, engine = plan_coverage(project, names)
    subjects, prices = start_removals(plan, engine), project.prices()
    checks = sum(len(keys) for runs in subjects for run in runs for keys in run.survey.checks.values())
    plays = max(_FEWEST_PLAYS, min(_PLAYS // max(checks, 1), _MOST_PLAYS))
    previews, everything = [], []
    for runs in subjects:
        forecasts = []
        for run in runs:
            _replay_the_cache(run)
            forecasts += _forecasts(run, plays, prices)
        everything += forecasts
        previews.append(
            SubjectPreview(
                name=runs[0].plan.suite.skill.name,
                sections=len(runs[0].sections),
                fixtures=sum(len(run.fixtures) for run in runs),
                reused=sum(run.trials for run in runs),
                price=_price(forecasts),
            )
        )
    settings = project.settings
    return CoveragePreview(tuple(previews), _price(everything), plan.outline, settings.max_calls, settings.max_cost)


def _replay_the_cache(run: RemovalRun) -> None:
    while stored := [job for job in run.next_trials() if job.planned.work == "reuse"]:
        for job in stored:
            run.record(job, job.planned.stored())


def _forecasts(run: RemovalRun, plays: int, prices: Prices) -> list[_Forecast]:
    rehearsal, sizes, head = _RemovalRehearsal(run), TrialSizes(run.plan), run.plan.head
    forecasts = []
    for name, fixture in run.fixtures.items():
        expected = fmean(rehearsal.play(name, LIKELY_SHARE) for _ in range(plays))
        dear = fmean(rehearsal.play(name, 1.0) for _ in range(plays))
        each = bill_for(sizes.answer(fixture, WITH), head.settings, "first", prices)
        if criteria := judged_keys(fixture):
            each.add(bill_for(sizes.judging(fixture, WITH, criteria), head.judge, "judge", prices))
        forecasts.append(_Forecast(Range(expected, _MARGIN * max(expected, dear)), each))
    return forecasts


class _RemovalRehearsal:
    """Plays a fixture's remaining removals. A check keeps the sections that it is already known to need."""

    def __init__(self, run: RemovalRun) -> None:
        self._run = run
        self._random = Random(0)
        self._belief = Belief(_records(run), USUAL_WITH)
        self._known: dict[Place, Sections] = {}
        for section, finding in enumerate(findings(run.survey, run.evidence)):
            for place in finding.holds:
                self._known[place] = self._known.get(place, WHOLE) | {section}

    def play(self, fixture: str, share: float) -> float:
        """The trials that it takes if this share of the checks need a section."""
        checks = self._run.survey.checks[fixture]
        survey = replace(self._run.survey, checks={fixture: checks})
        if not survey.sections:
            return 0
        scale = 1.0
        # Removals in the cache name the real sections, so they can be continued only at the real size.
        has_started = any(self._run.evidence[fixture].keys() - {WHOLE})
        if survey.sections > _PLAYED_SECTIONS and not (has_started or survey.deterministic):
            scale = log(survey.sections, _PLAYED_SECTIONS)
            survey = replace(survey, sections=_PLAYED_SECTIONS)
        rates = self._belief.draw(self._random, deterministic=survey.deterministic)
        broken = 0.0 if survey.deterministic else BROKEN_RATE
        places = [(fixture, key) for key in checks]
        needs = {place: self._needs(place, survey.sections, share, rates[place]) for place in places}
        trials = {removed: list(results) for removed, results in self._run.evidence[fixture].items()}
        count = 0
        while removals := next_removals(survey, {fixture: trials}):
            for removal in removals:
                left = rates | {place: broken for place, needed in needs.items() if needed & removal.removed}
                trials.setdefault(removal.removed, []).append(draw_results(left, fixture, checks, self._random))
                count += 1
        return count * scale

    def _needs(self, place: Place, count: int, share: float, rate: float) -> Sections:
        """A guess at the section that a check needs, if any, which fits the trials so far."""
        if place in self._known:
            return self._known[place]
        priors = {WHOLE: 1 - share} | {frozenset({section}): share / count for section in range(count)}
        weights = [prior * self._fit(place, needed, rate) for needed, prior in priors.items()]
        return self._random.choices(list(priors), weights)[0] if any(weights) else WHOLE

    def _fit(self, place: Place, needed: Sections, rate: float) -> float:
        """The chance of a check's results so far, if it passes at this rate while it has the `needed` sections."""
        fixture, key = place
        fit = 1.0
        for removed, trials in self._run.evidence[fixture].items():
            chance = BROKEN_RATE if needed & removed else min(rate, _STEADIEST)
            results = [trial.get(key) for trial in trials]
            fit *= chance ** results.count(True) * (1 - chance) ** results.count(False)
        return fit


def _records(run: RemovalRun) -> Mapping[Place, Score]:
    """Each check's passes with the whole subject: in the cache and in the reports."""
    recorded = {(case.name, check.key): check.record for case in run.plan.rules.cases for check in case.checks}
    records = {}
    for fixture, keys in run.survey.checks.items():
        for key in keys:
            results = [trial.get(key) for trial in run.evidence[fixture].get(WHOLE, ())]
            cached = Score(results.count(True), len(results) - results.count(None))
            records[fixture, key] = cached + recorded.get((fixture, key), Score())
    return records


def _price(forecasts: Sequence[_Forecast]) -> Figures:
    def total(amounts: Sequence[float]) -> Range:
        pairs = list(zip(forecasts, amounts, strict=True))
        expected = sum(forecast.trials.expected * amount for forecast, amount in pairs)
        return Range(expected, sum(forecast.trials.high * amount for forecast, amount in pairs))

    bills = [forecast.each for forecast in forecasts]
    cost = None
    if all(bill.priced for bill in bills):
        cost = total([bill.dollars for bill in bills])
    calls = total([sum(bill.calls.values()) for bill in bills])
    return Figures(calls, total([bill.tokens for bill in bills]), cost)


def coverage_preview_lines(preview: CoveragePreview) -> Iterator[str]:
    for subject in preview.subjects:
        yield defuse(
            f"{one_line(subject.name)}: {plural(subject.sections, 'section')}, {plural(subject.fixtures, 'fixture')}, "
            f"{plural(subject.reused, 'trial')} in the cache, "
            f"{plural(round(subject.price.calls.expected), 'call')} to make"
        )
    yield "Nothing was called."
    yield ""
    total = preview.total
    if not total.calls.high:
        yield "Expected: no calls."
        return
    yield f"Expected: {price_text(total, high=False)}, if {LIKELY_SHARE:.0%} of the checks need a section."
    yield f"High: {price_text(total, high=True)}, if they all do."
    yield from closing_lines(total, preview.max_calls, preview.max_cost, "some sections may stay undecided")


def dump_coverage_preview(preview: CoveragePreview) -> str:
    skills = [{"name": subject.name, **figures_as_json(subject.price)} for subject in preview.subjects]
    return json_for_a_log({**figures_as_json(preview.total), "skills": skills})
