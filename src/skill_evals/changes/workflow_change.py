"""What a change does to the gate's settings in a workflow.

Inputs reach a run as flags do, the same for both versions. Only the workflows' text shows what the base would have got.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field

from skill_evals.changes.workflows import WORKFLOWS, Step, Typed
from skill_evals.settings.table import DECIDING_SETTINGS, SETTINGS, Values
from skill_evals.settings.values import Settings

_REPEATABLE = (*DECIDING_SETTINGS, "profile")
# The base is never run with these as it had them: only today's caller grants a permission or names a program.
_CALLERS_OWN = ("allow_write", "allow_shell", "command", "skills_dirs")
_DECIDING = (*_REPEATABLE, *_CALLERS_OWN)
_LAX_VALUES = {
    **dict.fromkeys(("on_drift", "on_unevaluated"), "warn"),
    **dict.fromkeys(("trust_recorded", "allow_write", "allow_shell"), True),
}
_MOVE_THE_BAR = ("provider", "profile", "judge_provider", "judge_model", "command", "skills_dirs")


@dataclass(frozen=True)
class Occasion:
    """What is known of this run, to tell which step started it. Outside a workflow, `event` is empty."""

    given: Values
    folder: str = ""
    event: str = ""
    file: str = ""


@dataclass(frozen=True)
class WorkflowChange:
    """`base_given` is what the base's workflow gives in place of this run's inputs."""

    base_given: Values = field(default_factory=dict)
    # Something changed that the base side cannot be given.
    unrepeatable: bool = False
    # The settings that both versions spell out alike, and those that both compute alike.
    spelled_out: frozenset[str] = frozenset()
    computed: frozenset[str] = frozenset()
    loosened: tuple[str, ...] = ()


def compare_workflows(base: Sequence[Step], head: Sequence[Step], occasion: Occasion) -> WorkflowChange:
    pairs = [(old, new) for new in head if (old := _ancestor(new, base, head))]
    possible = [(old, new) for old, new in pairs if _could_be_running(new, occasion)]
    running = min(possible, key=lambda pair: _unlikeliness(pair[0], pair[1], occasion), default=None)
    compared = [(old, new) for old, new in pairs if old.place == new.place or (old, new) == running]
    loosened = tuple(line for old, new in compared for line in _lax(old, new))
    if running is None:
        return WorkflowChange(occasion.given, loosened=loosened)
    old, new = running
    changed = _changed(old, new)
    repeated = [name for name in changed if name in _REPEATABLE and not old.typed(name).reads]
    given = {name: value for name, value in occasion.given.items() if name not in repeated}
    given |= {name: old.settings[name].value for name in repeated if name in old.settings}
    alike = {name: each for name, each in new.settings.items() if name not in changed and not each.differs_by_run}
    computed = frozenset(name for name, each in alike.items() if each.reads)
    return WorkflowChange(given, repeated != changed, frozenset(alike) - computed, computed, loosened)


def _ancestor(step: Step, base: Sequence[Step], head: Sequence[Step]) -> Step | None:
    """The step in the same place; else one that is gone, as after a rename."""
    places = {each.place for each in head}
    candidates = [each for each in base if each.place == step.place] or [
        each for each in base if each.place not in places
    ]
    return min(candidates, key=lambda old: (old.job != step.job, len(_changed(old, step))), default=None)


def _changed(old: Step, new: Step) -> list[str]:
    return [name for name in _DECIDING if old.typed(name).meaning != new.typed(name).meaning]


def _could_be_running(step: Step, occasion: Occasion) -> bool:
    on_this_event = not step.events or (occasion.event or "pull_request") in step.events
    started = "workflow_call" in step.events or (on_this_event and occasion.file in ("", step.file))
    return started and all(
        bool(occasion.event) if each.reads else name in occasion.given and occasion.given[name] == each.value
        for name, each in step.settings.items()
        if name in _DECIDING
    )


def _unlikeliness(old: Step, new: Step, occasion: Occasion) -> tuple[object, ...]:
    unexplained = [name for name in _DECIDING if name in occasion.given and name not in new.settings]
    return new.folder != occasion.folder, len(unexplained), len(_changed(old, new))


def _lax(old: Step, new: Step) -> Iterator[str]:
    for name in ("min_delta", *_LAX_VALUES, *_MOVE_THE_BAR):
        was, now = old.typed(name), new.typed(name)
        if was.meaning != now.meaning and was.text != now.text and _may_loosen(name, was, now):
            yield f"{WORKFLOWS}/{new.file}: {SETTINGS[name].flag} changed from {was.text} to {now.text}"


def _may_loosen(name: str, was: Typed, now: Typed) -> bool:
    if was.reads or now.reads or name in _MOVE_THE_BAR:
        return True
    if name in _LAX_VALUES:
        return now.value == _LAX_VALUES[name]
    before, after = (Settings.min_delta if each == Typed() else each.value for each in (was, now))
    return isinstance(before, float) and not (isinstance(after, float) and after >= before)
