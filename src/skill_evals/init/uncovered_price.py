"""`init --uncovered --dry-run`: the price of the coverage, and then of the drafts."""

from collections.abc import Iterator

from skill_evals.coverage.command import plan_coverage
from skill_evals.coverage.estimate import preview_coverage
from skill_evals.domain.suite import WITH
from skill_evals.domain.text import plural
from skill_evals.drafts.asking import drafting_tokens
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.project import Project
from skill_evals.estimate.rehearsal import Bill, bill_for
from skill_evals.estimate.text import NO_PRICE, price_text
from skill_evals.estimate.totals import Figures, figures_of
from skill_evals.estimate.trial_sizes import Size, TrialSizes
from skill_evals.init.proof import CLEAN_PAIRS, MOST_PAIRS
from skill_evals.init.section_drafts import DRAFTS_OF_A_SECTION, section_task
from skill_evals.init.subjects import find_subject
from skill_evals.init.uncovered import SECTIONS_AT_A_TIME, suites_to_guard
from skill_evals.models.prices import Prices


def uncovered_price_lines(project: Project, name: str) -> Iterator[str]:
    folders = tuple(suite.folder for suite in suites_to_guard(project, find_subject(project, name), name))
    plan, _ = plan_coverage(project, folders)
    coverage = preview_coverage(project, folders)
    yield "Nothing was called."
    yield ""
    if not coverage.subjects:
        yield "Expected: no calls."
        return
    if coverage.total.calls.high:
        yield f"Expected for the coverage: {price_text(coverage.total, high=False)}."
    else:
        yield "Expected for the coverage: no calls."
    section = _price_of_a_section(plan.suites[0], project.prices())
    sections = plural(min(coverage.subjects[0].sections, SECTIONS_AT_A_TIME), "section")
    yield f"Expected for each section that no fixture guards: {price_text(section, high=False)}."
    yield f"High for each: {price_text(section, high=True)}. It drafts for at most {sections}."
    if section.cost is None:
        yield NO_PRICE


def _price_of_a_section(plan: PlannedSuite, prices: Prices) -> Figures:
    """One request, and the pairs of its drafts. A draft is taken to cost what the suite's first fixture does."""
    settings, subject = plan.head.settings, plan.suite.skill
    request = Size(1, drafting_tokens(settings, section_task(subject, subject.file, "")))

    def bill(pairs: int) -> Bill:
        total = bill_for(request, settings, "first", prices)
        trials = DRAFTS_OF_A_SECTION * 2 * (1 if settings.deterministic else pairs)
        for fixture in plan.fixtures[:1]:
            total.add(bill_for(TrialSizes(plan).answer(fixture, WITH), settings, "first", prices), trials)
        return total

    return figures_of([bill(CLEAN_PAIRS)], [bill(MOST_PAIRS)])
