"""Plans a `run`: every chosen fixture, against the reports on disk."""

from contextlib import suppress

from skill_evals.agents.providers import Agents
from skill_evals.changes.comparison import versions_of
from skill_evals.changes.scope import Scope
from skill_evals.core.errors import InputError, Problems, bad_input
from skill_evals.core.facts import Code
from skill_evals.core.result import Result
from skill_evals.core.suite import MODES, Fixture
from skill_evals.core.text import normalize, quoted, suggest
from skill_evals.files.tree import FileTree
from skill_evals.gate.evidence import Case, Rules
from skill_evals.pipeline.plan import Plan, PlannedSuite, take_shard
from skill_evals.pipeline.validation import check_repository, check_versions
from skill_evals.store.baseline import Baseline
from skill_evals.store.results import Results
from skill_evals.suites.repository import Repository
from skill_evals.trials.arm import Version


def plan_recording(
    repository: Repository,
    base: FileTree | None,
    names: tuple[str, ...],
    fixture_names: tuple[str, ...],
    *,
    settle: bool,
    agents: Agents,
) -> Plan:
    problems = Problems()
    check_repository(repository, problems)
    versions = versions_of(repository, agents)
    check_versions(repository, versions.values(), problems)
    problems.raise_errors()
    selected = repository.select(names)
    known = {fixture.name: None for suite in selected for fixture in suite.fixtures}
    wanted = set(map(normalize, fixture_names))
    for name in wanted - known.keys():
        raise bad_input("--fixture", 0, f"there is no fixture {quoted(name)}", suggest(name, known))
    settings = repository.settings()
    mine = take_shard(selected, settings.shard)
    suites = []
    for suite in selected:
        fixtures = tuple(fixture for fixture in suite.fixtures if not wanted or fixture.name in wanted)
        if fixtures and suite in mine:
            with problems.collect():
                suites.append(
                    _plan_suite(versions[suite], fixtures, repository.tree, base, settle=settle, narrowed=bool(wanted))
                )
    problems.raise_errors()
    outline = Result(1, warnings=tuple(map(str, problems)), profile=settings.profile)
    return Plan(tuple(suites), outline)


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
    for mode in MODES:
        on_disk.newest(mode)
    at_base = Baseline(Results(base, suite, settings.profile) if base else None, settings, {})
    cases = []
    for fixture in fixtures:
        # A narrowed run records nothing, so it need not be sure.
        committed = None if narrowed else _passed_before(fixture, on_disk, at_base)
        cases.append(Case(fixture.name, fixture.in_delta, bool(fixture.known_failure), committed))
    min_delta = settings.min_delta if settle else None
    rules = Rules(tuple(cases), settings.trials, min_delta, deterministic=settings.deterministic)
    return PlannedSuite(version, fixtures, rules, Scope(Code.ASKED_FOR), on_disk)
