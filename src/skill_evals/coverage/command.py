"""The use case `coverage`: removes sections of each subject, and finds which checks depend on them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from skill_evals.coverage.findings import CoveredCheck, SectionCoverage, SkillCoverage
from skill_evals.coverage.method.evidence import CheckId, SectionFinding, SectionStatus
from skill_evals.coverage.method.steps import findings
from skill_evals.coverage.removals import RemovalRun
from skill_evals.coverage.sections import sections_of
from skill_evals.domain.check_names import name_of
from skill_evals.domain.errors import bad_input
from skill_evals.domain.result import Result
from skill_evals.domain.score import Score
from skill_evals.engine.loop import Engine
from skill_evals.engine.plan import Plan, PlannedSuite
from skill_evals.engine.project import Project
from skill_evals.engine.ready.readiness import check_ready, name_unevaluated
from skill_evals.engine.whole_plan import plan_recording
from skill_evals.grading.types import ASSERTION_TYPES

# Where the suites of a subject disagree on a section, the first of these that one of them found is its status.
_PRECEDENCE: tuple[SectionStatus, ...] = ("protected", "harmful", "undecided", "no_effect_seen")


@dataclass(frozen=True)
class Coverage:
    """A finished `coverage`. `result` has no suites: it holds what was spent, and what was left aside."""

    skills: tuple[SkillCoverage, ...]
    result: Result
    # Why some trials could not be run, such as a spent budget. It is empty if all were.
    cut_short: str = ""


def take_coverage(project: Project, names: tuple[str, ...]) -> Coverage:
    """The coverage of the named skills or suites, or of all that have a suite."""
    return cover(*prepare_coverage(project, names))


def prepare_coverage(project: Project, names: tuple[str, ...]) -> tuple[Plan, Engine]:
    """The plan and the engine of a run that will make calls. Raises InputError for what would keep it from them."""
    plan, engine = plan_coverage(project, names)
    check_ready(project, plan)
    name_unevaluated(project, plan)
    return plan, engine


def plan_coverage(project: Project, names: tuple[str, ...]) -> tuple[Plan, Engine]:
    head = project.head
    if project.settings.shard:
        raise bad_input("--shard", 0, "a skill's coverage needs all its suites", "name the skills for each job instead")
    agents, engine = project.connect()
    plan = plan_recording(head, None, names, (), settle=False, agents=agents)
    for suite in plan.suites:
        if suite.head.asks_a_person:
            message = "coverage takes many trials of skills that exist only in memory, which nobody can paste"
            raise bad_input(suite.suite.file, 1, message, "use another provider than `manual`")
    return plan, engine


def cover(plan: Plan, engine: Engine) -> Coverage:
    """Runs the removals that the method asks for, on every suite of a plan."""
    subjects = start_removals(plan, engine)
    runs = [run for of_subject in subjects for run in of_subject]
    # Under a cap, one subject that is finished is worth more than several that are all undecided.
    for group in subjects if engine.caller.meter.is_capped else [runs]:
        _drive(group, engine)
    result = replace(engine.result_of(plan, (), ()), reused=sum(run.reused for run in runs))
    errors = [error for run in runs for error in run.errors.values()]
    cut_short = str(engine.caller.meter.halt or errors[0]) if errors else ""
    return Coverage(tuple(map(_coverage_of, subjects)), result, cut_short)


def start_removals(plan: Plan, engine: Engine) -> list[list[RemovalRun]]:
    """A run for each suite, grouped by subject."""
    by_subject: dict[str, list[PlannedSuite]] = {}
    for suite in plan.suites:
        by_subject.setdefault(suite.suite.skill.file, []).append(suite)
    subjects = []
    for suites in by_subject.values():
        sections = sections_of(suites[0].suite.skill)
        subjects.append([RemovalRun(suite, sections, engine) for suite in suites])
    return subjects


def _drive(runs: Sequence[RemovalRun], engine: Engine) -> None:
    while asked := [(run, job) for run in runs for job in run.next_trials()]:
        trials = engine.perform([job.planned for _, job in asked])
        for (run, job), trial in zip(asked, trials, strict=True):
            run.record(job, trial)


def _coverage_of(runs: Sequence[RemovalRun]) -> SkillCoverage:
    by_run = {run: findings(run.survey, run.evidence) for run in runs}
    sections = [
        _section_coverage(number, {run: found[number] for run, found in by_run.items()})
        for number in range(len(runs[0].sections))
    ]
    loads = sum((run.loads for run in runs), Score())
    never_loaded = bool(loads.total) and not loads.passed
    if never_loaded:
        sections = [SectionCoverage(section, "undecided") for section in runs[0].sections]
    return SkillCoverage(
        subject=runs[0].plan.suite.skill,
        suites=tuple(run.plan.suite.name for run in runs),
        sections=tuple(sections),
        fixtures=sum(len(run.fixtures) for run in runs),
        trials=sum(run.trials for run in runs),
        never_loaded=never_loaded,
    )


def _section_coverage(number: int, found: dict[RemovalRun, SectionFinding]) -> SectionCoverage:
    """What all the suites of a subject found of one section."""
    sections = next(iter(found)).sections
    status = min((finding.status for finding in found.values()), key=_PRECEDENCE.index)
    holds: list[CoveredCheck] = []
    harms: list[CoveredCheck] = []
    holds_jointly: list[CoveredCheck] = []
    for run, finding in found.items():
        holds += _named(run, finding.holds)
        harms += _named(run, finding.harms)
        holds_jointly += _named(run, finding.holds_jointly)
    if status == "protected":
        return SectionCoverage(sections[number], status, tuple(holds), also_harms=tuple(harms))
    if status == "harmful":
        return SectionCoverage(sections[number], status, tuple(harms))
    if status == "undecided":
        partners = sorted({partner for finding in found.values() for partner in finding.partners})
        others = tuple(sections[partner] for partner in partners)
        return SectionCoverage(sections[number], status, tuple(holds_jointly), partners=others)
    loss = max(finding.missable_loss or 0.0 for finding in found.values())
    return SectionCoverage(sections[number], status, missable_loss=loss)


def _named(run: RemovalRun, checks: Iterable[CheckId]) -> list[CoveredCheck]:
    named = []
    for name, key in checks:
        fixture = run.fixtures[name]
        assertion = next(each for each in fixture.assertions if each.key == key)
        check = name_of(assertion, ASSERTION_TYPES)
        named.append(CoveredCheck(run.plan.suite.name, name, check, fixture.file, assertion.line or fixture.line))
    return sorted(named, key=lambda check: (check.file, check.line))
