"""`run --accept`: writes into each suite's own file what the team agrees to live with."""

from math import floor

from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.result import Delta
from skill_evals.engine.appending import add_setting, append_entries, heading_of, own_file
from skill_evals.engine.plan import Plan
from skill_evals.engine.project import Project
from skill_evals.record.command import Recording

# In percentage points: the room for noise below a recorded delta, and the steps and bounds of a threshold.
_ROOM, _STEP = 15, 5
_LOWEST, _HIGHEST = -100, 30


def accept_unevaluated(project: Project, plan: Plan) -> None:
    """Lists each check that cannot be decided under `known_failures`, with its cause as the reason."""
    for planned in plan.suites:
        if checks := planned.not_evaluated:
            file = own_file(project, planned.suite.folder)
            entries = {(check.fixture, check.check): _entry(check) for check in checks}
            append_entries(project, file, "known_failures", list(entries.values()), heading_of(project, planned.suite))
            project.host.console.tell(Fact.of(Code.CHECKS_ACCEPTED, count=len(checks), file=file))


def accept_deltas(project: Project, recording: Recording) -> None:
    """Gives a threshold of its own to each recorded suite that does not clearly reach the one that it is held to."""
    tell = project.host.console.tell
    for run, skill in zip(recording.runs, recording.result.skills, strict=True):
        suite, delta = run.plan.suite, skill.delta
        if skill.unevaluated or delta is None or skill.min_delta is None:
            continue
        points = own_threshold(delta, skill.min_delta)
        if points is None:
            continue
        file = own_file(project, suite.folder)
        if "min_delta" not in suite.settings:
            add_setting(project, file, "min_delta", f"{points}%", heading_of(project, suite))
            tell(Fact.of(Code.DELTA_ACCEPTED, suite=suite.name, threshold=points / 100, file=file))
            if points <= 0:
                tell(Fact.of(Code.NO_GAIN_DEMANDED, suite=suite.name))
        elif delta.value < skill.min_delta:
            tell(Fact.of(Code.THRESHOLD_KEPT, suite=suite.name, threshold=skill.min_delta, file=file))


def own_threshold(delta: Delta, threshold: float) -> int | None:
    """In points, for a suite whose delta is not clearly above the threshold. The gate must agree that it is."""
    if delta.state == "above" and round(delta.value - delta.margin, 9) >= threshold:
        return None
    steps = floor(round((delta.value * 100 - _ROOM) / _STEP, 6))
    return max(_LOWEST, min(steps * _STEP, _HIGHEST))


def _entry(check: NotEvaluated) -> dict[str, str]:
    if check.check:
        return {"fixture": check.fixture, "check": check.check, "why": check.cause}
    return {"fixture": check.fixture, "why": check.cause}
