"""`improve --dry-run`: the method's own decisions on made-up trials, from where the stored ones end."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from random import Random

from skill_evals.domain.suite import WITH, WITHOUT, Mode
from skill_evals.domain.transcript import Trial
from skill_evals.drafts.asking import drafting_tokens
from skill_evals.engine.project import Project
from skill_evals.estimate.rehearsal import Bill, bill_for, trial_bill
from skill_evals.estimate.text import closing_lines, price_text
from skill_evals.estimate.totals import Figures, figures_of
from skill_evals.estimate.trial_sizes import Size, TrialSizes
from skill_evals.improve.method import EDITS, NEW_TASKS, broken_checks, confirm, race
from skill_evals.improve.plan import ImprovePlan
from skill_evals.improve.requests import edits_request
from skill_evals.improve.text import weakness_sentence
from skill_evals.improve.trials import Trials
from skill_evals.improve.weakness import SuiteFixture, Weakness, find_weaknesses, steady_checks, take_survey
from skill_evals.render.escaping import defuse
from skill_evals.stats.contest import is_decided

_PLAYS = 20
# The weak check's pass rates without the edit and with it, and that of every other check.
_WEAK_RATE, _MENDED_RATE, _STEADY_RATE = 0.3, 0.8, 0.95


@dataclass(frozen=True)
class ImprovePreview:
    """A search that was not made. Its `weakness` is None until stored trials show one."""

    weakness: Weakness | None
    price: Figures


def preview_improvement(project: Project, plan: ImprovePlan) -> ImprovePreview:
    """What it would call and cost to go as far as an offer. The same input gives the same figures."""
    rehearsal = _Rehearsal(project, plan)
    bills = [rehearsal.play() for _ in range(_PLAYS)]
    return ImprovePreview(rehearsal.known_weakness, figures_of(bills))


class _Rehearsal:
    """Plays the search with an edit that helps. A fixture with no stored trial is taken to fail its last check."""

    def __init__(self, project: Project, plan: ImprovePlan) -> None:
        self._plan = plan
        self._prices = project.prices()
        self._trials = Trials(plan)
        self._sizes = {name: TrialSizes(planned) for name, planned in plan.suites.items()}
        self._random = Random(0)
        self._bill = Bill()
        self._is_guess = False
        self.known_weakness: Weakness | None = None

    def play(self) -> Bill:
        self._bill, fixtures = Bill(), self._plan.fixtures
        survey = take_survey(fixtures, lambda slots: [self._recall(each, slot) for each, slot in slots])
        weakness = next(iter(find_weaknesses(self._plan.subject, survey)), None)
        if weakness is None:
            return self._bill
        self.known_weakness = None if self._is_guess else weakness
        settings = self._plan.suites[weakness.worst.suite].head.settings
        requests = Size(2, drafting_tokens(settings, edits_request(self._plan.subject, weakness)))
        self._bill.add(bill_for(requests, settings, "first", self._prices))
        mending = partial(self._run, _MENDED_RATE)
        race(weakness, EDITS, mending)
        tasks = [weakness.worst.checking([weakness.check]) for _ in range(NEW_TASKS)]
        added = confirm(0, tasks, mending, 1, str(self._random.random())).passed
        broken_checks(0, steady_checks(survey), partial(self._run, _STEADY_RATE))
        for each in (*fixtures, *added):
            self._charge(each, WITH)
        for each in (*fixtures, *added) if self._is_guess else added:
            if each.fixture.in_delta:
                self._charge(each, WITHOUT)
        return self._bill

    def _recall(self, each: SuiteFixture, slot: int) -> Trial:
        for known in (slot, 0):
            job = self._trials.survey_job(each, known)
            if job.work == "reuse" and is_decided(stored := job.stored()):
                return stored
            if known == slot:
                self._charge(each, WITH)
        self._is_guess = True
        checks = {check.key: check is not each.fixture.assertions[-1] for check in each.fixture.assertions}
        return Trial("fail", checks=checks)

    def _run(self, edited_rate: float, jobs: Sequence[tuple[int | None, SuiteFixture]]) -> list[Trial]:
        trials = []
        for edit, each in jobs:
            self._charge(each, WITH)
            passes = self._random.random() < (_WEAK_RATE if edit is None else edited_rate)
            checks = {check.key: passes for check in each.fixture.assertions}
            trials.append(Trial("pass" if passes else "fail", checks=checks))
        return trials

    def _charge(self, each: SuiteFixture, mode: Mode) -> None:
        sizes, version = self._sizes[each.suite], self._plan.suites[each.suite].head
        self._bill.add(trial_bill(sizes, version, each.fixture, mode, self._prices))


def preview_lines(project: Project, preview: ImprovePreview) -> Iterator[str]:
    price, settings = preview.price, project.settings
    if preview.weakness:
        yield defuse(weakness_sentence(preview.weakness))
    yield "Nothing was called."
    yield ""
    if not price.calls.high:
        yield "Expected: no calls, since no check fails in most of its stored trials."
        return
    yield f"Expected: {price_text(price, high=False)}."
    yield f"High: {price_text(price, high=True)}."
    yield "The gate adds a routing check for other skills' prompts if the description changes."
    yield from closing_lines(price, settings.max_calls, settings.max_cost, "the search may end with no offer")
