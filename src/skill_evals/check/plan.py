"""Plans a run of the gate: the rules for each suite that the change can have harmed."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from skill_evals.agents.providers import Agents
from skill_evals.check.changes.breakage import runnable_for_check
from skill_evals.check.changes.cases import build_case, comparable_totals, first_look
from skill_evals.check.changes.change import Change
from skill_evals.check.changes.comparison import RepositoryChange
from skill_evals.check.changes.labels import under_base_labels
from skill_evals.check.changes.recorded_delta import recorded_delta
from skill_evals.check.judge_guard import plan_guard
from skill_evals.domain.errors import InputError, MissingKeyError, Problems
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import Result, Stopped
from skill_evals.domain.suite import Suite
from skill_evals.domain.text import digest
from skill_evals.engine.arm import Version, versions_of
from skill_evals.engine.base_commit import Base
from skill_evals.engine.plan import JudgeGuard, Plan, PlannedSuite, take_shard
from skill_evals.engine.ready.decidable import decidable
from skill_evals.engine.ready.validation import check_versions
from skill_evals.engine.scope import Reach, Scope
from skill_evals.settings.table import PRIVATE_SETTINGS, REPRODUCING_SETTINGS, SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.stats.decide import share_false_alarms
from skill_evals.stats.evidence import Rules
from skill_evals.stats.promise import FALSE_ALARM, SHARE_OF_JUDGES
from skill_evals.store.baseline import Baseline
from skill_evals.suites.repository import Repository
from skill_evals.suites.skill_file import SKILL_FILE
from skill_evals.suites.skills import enabled_folder


def plan_check(
    head: Repository,
    base: Base | None,
    names: tuple[str, ...],
    agents: Agents,
    *,
    keyless: bool = False,
    withheld: bool = False,
    assume_key: bool = False,
) -> Plan:
    """`keyless` is for an endpoint that turned out to want a key.

    With `withheld` the run gets no secrets or variables, so a missing address is no mistake but a missing key.
    """
    finds_key = partial(_finds_key, agents, assume_key=assume_key, withheld=withheld)

    def replays(settings: Settings) -> bool:
        return keyless or not (settings.provider and finds_key(settings))

    head = decidable(head, agents, base.repository if base else None, replays)
    if base:
        base = replace(base, repository=decidable(base.repository, agents, replays=replays))
    runnable = runnable_for_check(head, base, names, agents)
    head, base = runnable.head, runnable.base
    if base:
        head = under_base_labels(head, base.repository)
    problems = Problems()
    problems.extend(runnable.warnings)
    versions = versions_of(head, agents)
    if _check_runnable(head, versions, problems, withheld=withheld):
        keyless = True
    comparison = RepositoryChange(head, versions, base, agents)
    for change in comparison.changes.values():
        change.check_reports(problems)
    if base:
        _refuse_renamed_skills(head, base.repository, problems)
    problems.raise_errors()

    selected, settings = head.select(names), head.settings()
    reached = comparison.scopes(selected, named=bool(names))
    scopes = {suite: scope for suite, scope in reached.items() if scope.fixtures(suite) or scope.not_evaluated(suite)}
    unreadable = _neighbours_with_broken_baselines(comparison, scopes)
    scopes = {suite: scope for suite, scope in scopes.items() if suite not in unreadable}
    shares = share_false_alarms({suite.name: scope.reach is Reach.WHOLE for suite, scope in scopes.items()})
    guards = {suite: guard for suite, scope in scopes.items() if (guard := _guard(comparison.changes[suite], scope))}
    if guards:
        shares = {name: share * (1 - SHARE_OF_JUDGES) for name, share in shares.items()}
        of_each = FALSE_ALARM * SHARE_OF_JUDGES / len(guards)
        guards = {suite: replace(guard, false_alarm=of_each) for suite, guard in guards.items()}
    mine = take_shard(list(scopes), settings.shard)
    suites = []
    for suite, scope in scopes.items():
        with problems.collect():
            # Of every shard's suites, so that all shards stop at the same broken baseline.
            comparison.changes[suite].usable_baseline()
            if suite in mine:
                lacks_key = keyless or not finds_key(versions[suite].settings, pasted=versions[suite].asks_a_person)
                planned = _plan_suite(comparison, suite, scope, shares[suite.name], keyless=lacks_key)
                suites.append(replace(planned, judge_guard=guards.get(suite)))
    problems.raise_errors()

    loosened = tuple(comparison.loosened())
    starving = comparison.starving()
    gated = [
        (suite.name, suite.skill.version, len(suite.fixtures) - len(scope.deferred), versions[suite].identity)
        for suite, scope in scopes.items()
    ]
    untested = tuple(head.label(skill) for skill in runnable.untested if comparison.edits(skill))
    outline = Result(
        format=1,
        base=base.commit if base else "",
        left_out=tuple(suite.name for suite in selected if suite not in reached),
        untested=untested,
        untested_blocks=bool(untested) and settings.on_untested == "fail",
        stopped=(*runnable.stopped, *unreadable.values()),
        loosened=loosened,
        warnings=comparison.warnings(problems, scopes),
        touched=bool(reached or loosened or comparison.edited or comparison.touches_reports),
        unevaluated_blocks=bool(starving) or _unevaluated_blocks(head, base, suites),
        starving=starving,
        profile=settings.profile,
        shard=settings.shard,
        plan=digest(base and base.commit, gated, shares),
        routing_deferred=sum(len(scope.deferred) for scope in reached.values()),
    )
    return Plan(tuple(suites), outline, tuple(_reproducing_flags(head, base)))


def _guard(change: Change, scope: Scope) -> JudgeGuard | None:
    return plan_guard(change) if scope.reach is Reach.WHOLE else None


def _refuse_renamed_skills(head: Repository, base: Repository, problems: Problems) -> None:
    """Most agents go on loading a skill that is renamed to `_disabled-NAME`, and it would be tested no more."""
    gone = {skill.folder for skill in base.all_skills} - {skill.folder for skill in head.all_skills}
    for folder in head.disabled:
        if enabled_folder(folder) in gone:
            message = "this change renames the skill away, so it is not tested, but most agents still load it"
            fix = f"rename the folder back to {enabled_folder(folder)}, or delete it"
            problems.error(f"{folder}/{SKILL_FILE}", 1, message, fix)


def _check_runnable(head: Repository, versions: Mapping[Suite, Version], problems: Problems, *, withheld: bool) -> bool:
    """Raises for errors. Returns whether it excused the lack of a flag that a fork's run cannot be given."""
    found = Problems()
    check_versions(head, versions.values(), found)
    excused = [problem for problem in found if withheld and problem.source == "flag"]
    problems.extend(problem for problem in found if problem not in excused)
    problems.raise_errors()
    return bool(excused)


def _neighbours_with_broken_baselines(
    comparison: RepositoryChange, scopes: Mapping[Suite, Scope]
) -> dict[Suite, Stopped]:
    """Suites that only another skill's change reaches. Their bad report is not that change's to mend."""
    stopped = {}
    for suite, scope in scopes.items():
        if scope.reach is Reach.WHOLE:
            continue
        try:
            comparison.changes[suite].usable_baseline()
        except InputError as error:
            stopped[suite] = Stopped(suite.name, error.problems[0])
    return stopped


def _finds_key(
    agents: Agents, settings: Settings, *, pasted: bool = False, assume_key: bool = False, withheld: bool = False
) -> bool:
    """Whether these settings have a key, or need none. None is assumed for answers that are `pasted`."""
    try:
        credential = agents.credential(settings)
    except MissingKeyError:
        return assume_key and not pasted
    return assume_key or not (withheld and credential.signs_in)


def _plan_suite(
    comparison: RepositoryChange, suite: Suite, scope: Scope, false_alarm: float, *, keyless: bool
) -> PlannedSuite:
    change = comparison.changes[suite]
    head, settings = change.head, change.head.settings
    baseline, repaired = change.usable_baseline()
    fixtures, totals = scope.fixtures(suite), comparable_totals(change, baseline)
    is_whole = scope.reach is Reach.WHOLE
    cases = [
        build_case(change, baseline, fixture, comparison.edited, keyless=keyless, on_base=comparison.on_base)
        for fixture in fixtures
    ]
    if is_whole and not settings.deterministic:
        look = partial(first_look, thorough=settings.thorough, catalog_changed=change.rewords_description)
        cases = [look(case, settings.trials) for case in cases]
    rules = Rules(
        cases=tuple(cases),
        trials=settings.trials if is_whole else 1,
        min_delta=settings.min_delta,
        measures_delta=is_whole,
        seeks_regressions=bool(change.old or baseline.newest() or repaired),
        false_alarm=false_alarm,
        deterministic=settings.deterministic,
        drift_blocks=settings.on_drift == "fail",
        baseline_failures=totals.failed if totals else None,
        trusts_recorded=settings.trust_recorded,
    )
    if not keyless:
        rules = replace(rules, recorded_delta=recorded_delta(change, baseline, rules))
    return PlannedSuite(
        head=head,
        fixtures=fixtures,
        rules=rules,
        scope=scope,
        baseline=baseline,
        base=change.base_side,
        authors_reports=change.committed if keyless else None,
        notes=tuple(baseline_notes(change, baseline, repaired, scope.reach)),
        sides=comparison.sides,
        changes_only_text=change.is_only_of_text,
        not_evaluated=scope.not_evaluated(suite),
        old_judge=change.old_judge.judge_identity if change.old_judge else "",
        pending_labels=change.labels.pending if change.labels else 0,
    )


def _unevaluated_blocks(head: Repository, base: Base | None, suites: Sequence[PlannedSuite]) -> bool:
    if head.settings().on_unevaluated == "fail":
        return True
    # With no key, a change that relaxed this itself would pass with nothing evaluated.
    if base is None or all(map(_has_key, suites)):
        return False
    return base.repository.settings().on_unevaluated == "fail"


def _has_key(plan: PlannedSuite) -> bool:
    if plan.authors_reports or not _finds_key(plan.head.agents, plan.head.settings):
        return False
    return bool(plan.head.agents.credential(plan.head.settings).variable)


def _reproducing_flags(head: Repository, base: Base | None) -> Iterator[str]:
    if base:
        yield f"--base {base.commit[:12]}"
    for name in REPRODUCING_SETTINGS:
        value = head.given.get(name, False)
        if value is True:
            yield f"--{SETTINGS[name].flag}"
        elif value is not False:
            yield f"--{SETTINGS[name].flag} {shlex.quote(_as_typed(value))}"
    # Addresses and commands may be private, so the comment only says where they go.
    for name in PRIVATE_SETTINGS:
        if name in head.given:
            yield f'--{SETTINGS[name].flag} "${SETTINGS[name].variable}"'


def _as_typed(value: object) -> str:
    if value is None:
        return "off"
    return ",".join(value) if isinstance(value, tuple) else str(value)


def baseline_notes(change: Change, baseline: Baseline, repaired: str, reach: Reach) -> Iterator[Fact]:
    """`repaired` names a report that cannot be read at the base, and that this change mends."""
    suite, report = change.head.suite, baseline.report()
    if repaired:
        yield Fact.of(Code.BASELINE_REPAIRED, file=repaired)
    elif report is None and reach is Reach.WHOLE:
        yield _no_baseline(change)
    if report:
        if report.provider not in ("", change.head.settings.provider):
            yield Fact.of(Code.BASELINE_OF_OTHER_PROVIDER, provider=report.provider)
        if change.unrepeatable:
            yield Fact.of(Code.BASE_UNREPEATABLE, cause=change.unrepeatable)
        if not baseline.fits(suite):
            yield Fact.of(Code.TOTALS_DIFFER, total=report.total, fixtures=len(suite.fixtures))


def _no_baseline(change: Change) -> Fact:
    suite, settings = change.head.suite, change.head.settings
    has_delta = settings.min_delta is not None and any(fixture.in_delta for fixture in suite.fixtures)
    gated = Code.ONLY_DELTA_GATED if has_delta else Code.NOTHING_GATED
    return Fact.of(
        Code.BASELINE_UNCOMMITTED if change.after.names else Code.BASELINE_MISSING,
        gated=Code.BASE_TEXT_GATED if change.old else gated,
        folder=f"{change.after.folder}/",
        suite=suite.name,
        profile=settings.profile,
    )
