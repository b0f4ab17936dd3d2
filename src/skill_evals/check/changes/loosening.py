"""Everything in a change that makes the gate easier to pass. It takes effect, and the reviewer is told."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

from skill_evals.domain.check_names import describe
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.suite import Fixture, Suite
from skill_evals.grading.grade import check_name
from skill_evals.settings.table import SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline

# These have sentences of their own. Every other row of the table that can loosen the rules shares one.
_WORDED_APART = ("on_unevaluated", "skills_dirs", "min_delta", "on_drift", "judge_provider", "judge_model", "provider")


def _loosens(name: str, before: Settings, after: Settings) -> bool:
    return SETTINGS[name].loosens(getattr(before, name), getattr(after, name))


def _loosened_rows(place: str, reach: str, before: Settings, after: Settings) -> Iterator[Fact]:
    for name, setting in SETTINGS.items():
        if setting.reach == reach and name not in _WORDED_APART and _loosens(name, before, after):
            was, now = _as_written(getattr(before, name)), _as_written(getattr(after, name))
            yield Fact.of(Code.SETTING_LOOSENED, place=place, setting=name, before=was, after=now)


def _as_written(value: object) -> str:
    if value is None:
        return "unset"
    return str(value).lower().removesuffix(".0")


def loosened_run(config: str, before: Settings, after: Settings) -> Iterator[Fact]:
    """In the settings that apply to the whole run. `config` is their file."""
    if _loosens("on_unevaluated", before, after):
        yield Fact.of(Code.UNEVALUATED_RELAXED, file=config)
    if _loosens("skills_dirs", before, after):
        yield Fact.of(Code.SKILLS_DIRS_CHANGED, file=config, folders=", ".join(after.skills_dirs))
    yield from _loosened_rows(config, "config", before, after)


def loosened_settings(suite: str, before: Settings, after: Settings) -> Iterator[Fact]:
    """In one suite's settings."""
    if _loosens("min_delta", before, after):
        yield Fact.of(Code.THRESHOLD_LOWERED, suite=suite, before=before.min_delta, after=after.min_delta)
    if _loosens("on_drift", before, after):
        yield Fact.of(Code.DRIFT_RELAXED, suite=suite)
    if _loosens("judge_provider", before, after) or _loosens("judge_model", before, after):
        judge = after.judge_model or after.judge_provider
        yield Fact.of(Code.JUDGE_CHANGED if judge else Code.JUDGE_UNSET, suite=suite, judge=judge)
    if before.provider and _loosens("provider", before, after):
        yield Fact.of(Code.PROVIDER_CHANGED, suite=suite, before=before.provider, after=after.provider)
    yield from _loosened_rows(suite, "suite", before, after)


def loosened_fixtures(suite: Suite, old: Suite, earlier: Mapping[str, Fixture]) -> Iterator[Fact]:
    """`earlier` maps a fixture's name to its ancestor in `old`."""
    kept = {fixture.name for fixture in earlier.values()} | {check.fixture for check in suite.not_evaluated}
    for fixture in old.fixtures:
        if fixture.name not in kept:
            yield Fact.of(Code.FIXTURE_REMOVED, suite=suite.name, fixture=fixture.name)
    for fixture in suite.fixtures:
        before = earlier.get(fixture.name)
        if fixture.known_failure and not (before and before.known_failure):
            yield Fact.of(Code.KNOWN_FAILURE_ADDED, suite=suite.name, fixture=fixture.name, why=fixture.known_failure)
        yield from _accepted_checks(suite.name, before, fixture)
        # The checks that a partial fixture lacks are named as not evaluated.
        if before is not None and before is not fixture and not fixture.is_partial:
            yield from _loosened_fixture(suite.name, before, fixture)
    yield from _accepted_unevaluated(suite, old)


def _accepted_unevaluated(suite: Suite, old: Suite) -> Iterator[Fact]:
    accepted = {(each.fixture, each.check) for each in old.not_evaluated if each.known_failure}
    for each in suite.not_evaluated:
        if each.known_failure and (each.fixture, each.check) not in accepted:
            code = Code.KNOWN_CHECK_ADDED if each.check else Code.KNOWN_FAILURE_ADDED
            yield Fact.of(code, suite=suite.name, fixture=each.fixture, check=each.check, why=each.known_failure)


def _accepted_checks(suite: str, before: Fixture | None, after: Fixture) -> Iterator[Fact]:
    accepted = set()
    if before:
        accepted = {each.key for each in before.assertions if each.known_failure or before.known_failure}
    for assertion in after.assertions:
        if assertion.known_failure and assertion.key not in accepted:
            check, why = check_name(assertion), assertion.known_failure
            yield Fact.of(Code.KNOWN_CHECK_ADDED, suite=suite, fixture=after.name, check=check, why=why)


def _loosened_fixture(suite: str, before: Fixture, after: Fixture) -> Iterator[Fact]:
    edited = before.script_checks.keys() - after.script_checks.keys() if after.script_checks else set()
    if edited or before.setup != after.setup:
        yield Fact.of(Code.SCRIPTS_CHANGED, suite=suite, fixture=after.name)
        # So that the same edit is not listed again below.
        others = tuple(assertion for assertion in before.assertions if assertion.key not in edited)
        before = replace(before, setup=after.setup, assertions=others)
    if before.turns != after.turns:
        yield Fact.of(Code.PROMPT_CHANGED, suite=suite, fixture=after.name)
    elif (before.files, before.staged) != (after.files, after.staged):
        yield Fact.of(Code.FILES_CHANGED, suite=suite, fixture=after.name)
    if before.mocks != after.mocks:
        yield Fact.of(Code.MOCKS_CHANGED, suite=suite, fixture=after.name)
    kept = {assertion.key for assertion in after.assertions}
    if lost := [describe(assertion) for assertion in before.assertions if assertion.key not in kept]:
        yield Fact.of(Code.ASSERTION_LOST, suite=suite, fixture=after.name, assertions="; ".join(lost))
    if before.in_delta and not after.in_delta:
        yield Fact.of(Code.LEFT_THE_DELTA, suite=suite, fixture=after.name)


def loosened_reports(suite: Suite, before: Baseline, after: Baseline) -> Iterator[Fact]:
    """In the committed reports: passes that later changes would no longer be held to."""
    old, new = before.newest(), after.newest()
    if not (old and new):
        return
    for fixture in suite.fixtures:
        was, now = before.detail(fixture), after.detail(fixture)
        if was is None or was.status != "pass":
            continue
        if now and now.status != "pass":
            yield Fact.of(Code.PASS_OVERWRITTEN, suite=suite.name, fixture=fixture.name, status=now.status)
        elif not now and not fixture.known_failure:
            yield Fact.of(Code.PASS_MISSING, suite=suite.name, fixture=fixture.name, file=new.file)
    if not old.report.details and new.report.passed < old.report.passed:
        yield Fact.of(Code.TOTAL_FELL, suite=suite.name, before=old.report.score, after=new.report.score)


def starving_settings(before: Settings, after: Settings) -> Iterator[str]:
    """The names of the limits that were lowered, and of whatever now sends the calls elsewhere."""
    # A change that sets the gate up has no earlier gate to starve.
    if not before.provider:
        return
    for name, setting in SETTINGS.items():
        if setting.starves(getattr(before, name), getattr(after, name)):
            yield name
