"""Plans a `run`: every chosen fixture, against the reports on disk."""

from contextlib import suppress
from dataclasses import replace

from skill_evals.agents.providers import Agents
from skill_evals.domain.errors import InputError, Problem, Problems, bad_input
from skill_evals.domain.facts import Code
from skill_evals.domain.result import Result, Stopped
from skill_evals.domain.suite import MODES, WITH, Fixture, Subject, Suite
from skill_evals.domain.text import normalize, quoted, suggest
from skill_evals.engine.arm import Version, versions_of
from skill_evals.engine.cases import BaselineFacts, case_from
from skill_evals.engine.plan import Plan, PlannedSuite, take_shard
from skill_evals.engine.ready.decidable import decidable
from skill_evals.engine.ready.isolation import runnable_for_recording
from skill_evals.engine.ready.validation import check_versions
from skill_evals.engine.scope import Scope
from skill_evals.files.tree import FileTree, is_within
from skill_evals.stats.evidence import Case, Rules
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.store.tally import TALLY_LENGTH, CheckRecord
from skill_evals.suites.repository import Repository
from skill_evals.suites.stopping import files_of, stops_everything


def plan_recording(
    repository: Repository,
    base: FileTree | None,
    names: tuple[str, ...],
    fixture_names: tuple[str, ...],
    *,
    settle: bool,
    agents: Agents,
) -> Plan:
    runnable = runnable_for_recording(decidable(repository, agents), names, agents)
    repository = runnable.head
    problems = Problems()
    problems.extend(runnable.warnings)
    versions = versions_of(repository, agents)
    check_versions(repository, versions.values(), problems)
    problems.raise_errors()
    selected = repository.select(names)
    known = {fixture.name: None for suite in selected for fixture in suite.fixtures}
    known |= {check.fixture: None for suite in selected for check in suite.not_evaluated}
    wanted = set(map(normalize, fixture_names))
    if unknown := sorted(wanted - known.keys()):
        raise bad_input("--fixture", 0, f"there is no fixture {quoted(unknown[0])}", suggest(unknown[0], known))
    settings = repository.settings()
    mine = take_shard(selected, settings.shard)
    suites, stopped, errors = [], list(runnable.stopped), list(runnable.errors)
    for suite in selected:
        fixtures = tuple(fixture for fixture in suite.fixtures if not wanted or fixture.name in wanted)
        not_evaluated = tuple(check for check in suite.unaccepted if not wanted or check.fixture in wanted)
        if not (fixtures or not_evaluated) or suite not in mine:
            continue
        try:
            planned = _plan_suite(
                versions[suite], fixtures, repository.tree, base, settle=settle, narrowed=bool(wanted)
            )
            suites.append(replace(planned, not_evaluated=not_evaluated))
        except InputError as error:
            stopped.append(Stopped(suite.name, error.problems[0]))
            errors += error.problems
    if errors and (names or not suites):
        raise InputError(*errors)
    warnings = tuple(str(each) for each in problems if not names or _concerns(each, selected))
    outline = Result(1, warnings=warnings, profile=settings.profile, stopped=tuple(stopped), problems=tuple(errors))
    return Plan(tuple(suites), outline)


def _concerns(warning: Problem, suites: list[Suite]) -> bool:
    """Whether a warning bears on a run of only these suites. `lint` lists the others."""
    if stops_everything(warning):
        return True
    for suite in suites:
        places = (suite.folder, suite.skill.folder, *files_of(suite))
        if not suite.skill.folder or any(is_within(warning.file, place) for place in places):
            return True
    return False


def _may_have_passed(record: Baseline, fixture: Fixture) -> bool:
    if detail := record.detail(fixture):
        return detail.status == "pass"
    # Totals do not say which fixtures passed.
    report = record.report()
    return report is not None and len(report.details) < report.total


def _passed_before(fixture: Fixture, on_disk: Baseline, at_base: Baseline) -> bool | None:
    """The base counts too: after one `run` the disk says "fail", and the gate will still compare with "pass"."""
    with suppress(InputError):
        if _may_have_passed(on_disk, fixture) or _may_have_passed(at_base, fixture):
            return True
    detail = on_disk.detail(fixture)
    return False if detail and detail.status == "fail" else None


def _plan_suite(
    version: Version,
    fixtures: tuple[Fixture, ...],
    tree: FileTree,
    base: FileTree | None,
    *,
    settle: bool,
    narrowed: bool,
) -> PlannedSuite:
    suite, settings = version.suite, version.settings
    on_disk = Baseline(Results(tree, suite, settings.profile), settings, {})
    # A broken report raises here, and so stops its suite before any call.
    for mode in MODES:
        on_disk.newest(mode)
    at_base = Baseline(Results(base, suite, settings.profile) if base else None, settings, {})
    cases = []
    for fixture in fixtures:
        case = _case(version, fixture, on_disk, at_base, narrowed=narrowed)
        if settle and not settings.deterministic:
            case = replace(case, least_trials=_trials_to_settle(version, fixture, on_disk))
        cases.append(case)
    min_delta = settings.min_delta if settle else None
    rules = Rules(tuple(cases), settings.trials, min_delta, deterministic=settings.deterministic)
    return PlannedSuite(version, fixtures, rules, Scope(Code.ASKED_FOR), on_disk)


def _case(version: Version, fixture: Fixture, on_disk: Baseline, at_base: Baseline, *, narrowed: bool) -> Case:
    # A narrowed run records nothing, so it need not be sure.
    if narrowed:
        return case_from(fixture, BaselineFacts(), {})
    committed = _passed_before(fixture, on_disk, at_base)
    records = on_disk.records(fixture, version.suite.skill.name, version.judge_identity)
    with suppress(InputError):
        # The base's record is the one that a gate with no key will hold these answers against.
        records = at_base.records(fixture, version.suite.skill.name, version.judge_identity) or records
    if committed and not records:
        records = {assertion.key: CheckRecord.by_hand(passes=True) for assertion in fixture.assertions}
    return replace(case_from(fixture, BaselineFacts(), records), committed=committed)


def earlier_tallies(version: Version, baseline: Baseline, fixture: Fixture) -> dict[str, str]:
    """The tallies that a new report carries on: those of this provider and model, for today's checks."""
    report, settings = baseline.report(), version.settings
    if report is None or (report.provider, report.model) != (settings.provider, settings.model):
        return {}
    records = baseline.records(fixture, version.suite.skill.name, version.judge_identity)
    return {key: record.tally for key, record in records.items() if record.tally}


def _trials_to_settle(version: Version, fixture: Fixture, baseline: Baseline) -> int:
    """How many trials fill every check's tally. The recorded trials that still stand are in it already."""
    tallies = earlier_tallies(version, baseline, fixture)
    standing = baseline.standing(fixture, version.conditions[WITH], version.judge_identity)
    kept = 0 if version.settings.fresh else len(standing)
    shortest = min(len(tallies.get(assertion.key, "")) or kept for assertion in fixture.assertions)
    return kept + max(TALLY_LENGTH - shortest, 0)


def only_subject(plan: Plan, name: str) -> Subject:
    subjects = {planned.suite.skill.file: planned.suite.skill for planned in plan.suites}
    if not subjects:
        raise bad_input("command line", 0, f"no fixture of {quoted(name)} can be run", "see `skill-evals lint`")
    if len(subjects) > 1:
        message = f"{quoted(name)} names {len(subjects)} skills"
        raise bad_input("command line", 0, message, f"name one by its path, such as {min(subjects)}")
    return next(iter(subjects.values()))
