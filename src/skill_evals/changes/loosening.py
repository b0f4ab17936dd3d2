"""Everything in a change that makes the gate easier to pass. It takes effect; the reviewer is told."""

from collections.abc import Iterator, Mapping

from skill_evals.core.suite import Fixture, Suite
from skill_evals.core.text import quoted
from skill_evals.grading.grade import describe
from skill_evals.settings.values import Settings
from skill_evals.store.baseline import Baseline


def _threshold(value: float | None) -> str:
    return "off" if value is None else f"{value * 100:g}%"


def loosened_settings(before: Settings, after: Settings) -> Iterator[str]:
    if before.min_delta is not None and (after.min_delta is None or after.min_delta < before.min_delta):
        yield f"min_delta lowered from {_threshold(before.min_delta)} to {_threshold(after.min_delta)}"
    if (before.on_drift, after.on_drift) == ("fail", "warn"):
        yield "on_drift relaxed to warn"
    if (before.judge_provider, before.judge_model) != (after.judge_provider, after.judge_model):
        yield f"judge changed to {after.judge_model or after.judge_provider or 'the model under test'}"
    if before.provider and before.provider != after.provider:
        yield f"provider changed from {before.provider} to {after.provider}"


def loosened_fixtures(suite: Suite, old: Suite, earlier: Mapping[str, Fixture]) -> Iterator[str]:
    kept = {fixture.name for fixture in earlier.values()}
    yield from (f"fixture {quoted(each.name)} removed" for each in old.fixtures if each.name not in kept)
    for fixture in suite.fixtures:
        before = earlier.get(fixture.name)
        if before is fixture:
            continue
        name = quoted(fixture.name)
        if fixture.known_failure and not (before and before.known_failure):
            yield f"known_failure added to {name}: {fixture.known_failure}"
        if before is None:
            continue
        if before.digest != fixture.digest:
            yield f"{'prompt' if before.prompt != fixture.prompt else 'files'} of {name} changed"
        if lost := [describe(each) for each in before.assertions if each not in fixture.assertions]:
            yield f"assertion of {name} changed or removed: {'; '.join(lost)}"
        if before.in_delta and not fixture.in_delta:
            yield f"{name} no longer counts in the delta"


def loosened_reports(suite: Suite, before: Baseline, after: Baseline) -> Iterator[str]:
    old, new = before.filed(), after.filed()
    if not (old and new):
        return
    for fixture in suite.fixtures:
        was, now = before.detail(fixture), after.detail(fixture)
        if was and was.status == "pass" and now and now.status != "pass":
            yield f"committed pass of {quoted(fixture.name)} turned into {now.status}"
        elif was and was.status == "pass" and not now and not fixture.known_failure:
            yield f"committed pass of {quoted(fixture.name)} is missing from {new.file}"
    if not old.report.details and new.report.passed < old.report.passed:
        yield f"committed total fell from {old.report.score} to {new.report.score}"
