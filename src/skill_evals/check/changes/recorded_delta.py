"""Whether the baseline's delta can stand in for a measurement of the head's."""

from dataclasses import replace

from skill_evals.check.changes.change import Change
from skill_evals.domain.result import Delta
from skill_evals.domain.suite import WITH, WITHOUT, Fixture
from skill_evals.engine.answers.standing import Standing
from skill_evals.engine.arm import Arm
from skill_evals.grading.grade import grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.stats.delta import on_record
from skill_evals.stats.evidence import Rules
from skill_evals.store.baseline import Baseline


def recorded_delta(change: Change, baseline: Baseline, rules: Rules) -> Delta | None:
    """The delta of the base's own trials, if today's model gave them and the change leaves the fixtures alone."""
    head, base = change.head, change.base_side or change.head
    if not rules.measures_delta or head.suite.fixtures != base.suite.fixtures:
        return None
    if change.base_side and not change.is_only_of_text:
        return None
    # The base's skills, under today's server and judge.
    before = replace(head.arms[WITH], conditions=base.conditions[WITH])
    fixtures = [fixture for fixture in head.suite.fixtures if fixture.in_delta]
    with_skill = [_passes(baseline, before, fixture) for fixture in fixtures]
    without_skill = [_passes(baseline, head.arms[WITHOUT], fixture) for fixture in fixtures]
    delta = on_record(rules, with_skill, without_skill)
    # The change's own reports vouch for nothing, but they are how an author asks for a repair to be measured.
    if delta and delta.state == "below" and change.changed_reports:
        return None
    return delta


def _passes(baseline: Baseline, arm: Arm, fixture: Fixture) -> list[bool]:
    """Whether each recorded trial that stands for this arm passes today's checks."""
    passes = []
    for entry in Standing().in_report(baseline, arm, fixture).values():
        judge = RememberingJudge(arm.judge, entry.sample.judgements)
        trial = grade(fixture, arm.mode, arm.subject.name, entry.sample.transcript, judge)
        if trial.status not in ("pass", "fail"):
            return []
        passes.append(trial.status == "pass")
    return passes
