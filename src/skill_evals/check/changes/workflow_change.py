"""What a change does to the gate's settings in a workflow.

Inputs reach a run as flags do, the same for both versions. Only the workflows' text shows what the base would have got.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from skill_evals.domain.facts import Code, Fact
from skill_evals.engine.base_commit import WorkflowChange
from skill_evals.settings.reading import Values
from skill_evals.settings.setting import LoosenedBy, Setting
from skill_evals.settings.table import CALLERS_OWN_SETTINGS, REPEATABLE_SETTINGS, SETTINGS
from skill_evals.settings.values import Settings
from skill_evals.suites.workflows import WORKFLOWS, WorkflowStep, WorkflowValue

_DECIDING = REPEATABLE_SETTINGS + CALLERS_OWN_SETTINGS
# These choose who answers. Today's key goes only to today's server, so the base is never given the old ones.
_ADDRESSES = ("base_url", "judge_base_url", "headers", "pass_env")
# The settings whose change can loosen the rules, in the order that a report lists them.
_GUARDED = sorted(
    (setting for setting in SETTINGS.values() if setting.loosened_by is not LoosenedBy.NOTHING),
    key=lambda setting: (setting.loosened_by, setting.name in CALLERS_OWN_SETTINGS),
)


@dataclass(frozen=True)
class RunContext:
    """What is known of this run, to tell which step started it. Outside a workflow, `event` is empty."""

    given: Values
    folder: str = ""
    event: str = ""
    file: str = ""


def compare_workflows(
    base: Sequence[WorkflowStep], head: Sequence[WorkflowStep], context: RunContext
) -> WorkflowChange:
    """What changed for the step that started this run, and what was loosened in any step."""
    pairs = []
    for new in head:
        if old := _ancestor(new, base, head):
            pairs.append((old, new))
    possible = [(old, new) for old, new in pairs if _could_be_running(new, context)]
    running = min(possible, key=lambda pair: _unlikeliness(pair[0], pair[1], context), default=None)
    compared = [(old, new) for old, new in pairs if old.place == new.place or (old, new) == running]
    loosened = tuple(line for old, new in compared for line in _lax(old, new))
    if running is None:
        return WorkflowChange(context.given, loosened=loosened)
    old, new = running
    changed = _changed(old, new)
    moved = [name for name in _ADDRESSES if old.typed(name).meaning != new.typed(name).meaning]
    repeated = [name for name in changed if name in REPEATABLE_SETTINGS and not old.typed(name).reads]
    alike = {name for name, value in new.settings.items() if name not in changed and not value.differs_by_run}
    computed = frozenset(name for name in alike if new.settings[name].reads)
    return WorkflowChange(
        base_given=_given_at_base(context.given, old, repeated),
        unrepeatable=repeated != changed or bool(moved),
        moves_address=bool(moved),
        edits_job=any(before.surroundings != after.surroundings for before, after in possible),
        spelled_out=frozenset(alike - computed),
        computed=computed,
        loosened=loosened,
        starving=tuple(name for name in SETTINGS if _may_starve(SETTINGS[name], old.typed(name), new.typed(name))),
    )


def _given_at_base(given: Values, old: WorkflowStep, names: Sequence[str]) -> Values:
    """This run's inputs, with the named ones put back as the base's step had them."""
    values = dict(given)
    for name in names:
        if name in old.settings:
            values[name] = old.settings[name].value
        else:
            values.pop(name, None)
    return values


def _ancestor(step: WorkflowStep, base: Sequence[WorkflowStep], head: Sequence[WorkflowStep]) -> WorkflowStep | None:
    """The base's step in the same place, or else the most similar one that is gone, as after a rename."""
    candidates = [old for old in base if old.place == step.place]
    if not candidates:
        places = {new.place for new in head}
        candidates = [old for old in base if old.place not in places]
    return min(candidates, key=lambda old: (old.job != step.job, len(_changed(old, step))), default=None)


def _changed(old: WorkflowStep, new: WorkflowStep) -> list[str]:
    return [name for name in _DECIDING if old.typed(name).meaning != new.typed(name).meaning]


def _could_be_running(step: WorkflowStep, context: RunContext) -> bool:
    if not _could_have_started(step, context):
        return False
    return all(_fits_run(name, value, context) for name, value in step.settings.items() if name in _DECIDING)


def _could_have_started(step: WorkflowStep, context: RunContext) -> bool:
    if "workflow_call" in step.events:
        return True
    event = context.event or "pull_request"
    if step.events and event not in step.events:
        return False
    return context.file in ("", step.file)


def _fits_run(name: str, written: WorkflowValue, context: RunContext) -> bool:
    """Whether this run's setting can have come from what a step writes. An expression fits any run in a workflow."""
    if written.reads:
        return bool(context.event)
    return name in context.given and context.given[name] == written.value


def _unlikeliness(old: WorkflowStep, new: WorkflowStep, context: RunContext) -> tuple[object, ...]:
    """A sort key that puts first the step most likely to have started this run."""
    unexplained = [name for name in _DECIDING if name in context.given and name not in new.settings]
    elsewhere = [name for name in _ADDRESSES if name in new.settings and not _fits_run(name, new.typed(name), context)]
    return new.folder != context.folder, len(unexplained), len(elsewhere), len(_changed(old, new))


def _lax(old: WorkflowStep, new: WorkflowStep) -> Iterator[Fact]:
    for setting in _GUARDED:
        was, now = old.typed(setting.name), new.typed(setting.name)
        if _may_loosen(setting, was, now):
            file = f"{WORKFLOWS}/{new.file}"
            yield Fact.of(Code.WORKFLOW_SETTING_CHANGED, file=file, flag=setting.flag, before=was.text, after=now.text)


def _may_loosen(setting: Setting, was: WorkflowValue, now: WorkflowValue) -> bool:
    if was.meaning == now.meaning or was.text == now.text:
        return False
    # What an expression yields is unknown here, and so is what the config gives in place of an unset input.
    if was.reads or now.reads or setting.loosened_by is LoosenedBy.ANY_CHANGE:
        return True
    return setting.loosens(_value_or_default(setting, was), _value_or_default(setting, now))


def _may_starve(setting: Setting, was: WorkflowValue, now: WorkflowValue) -> bool:
    if not setting.can_starve:
        return False
    if setting.loosened_by is LoosenedBy.NOTHING:
        return was.meaning != now.meaning
    return _may_loosen(setting, was, now)


def _value_or_default(setting: Setting, written: WorkflowValue) -> object:
    if written == WorkflowValue():
        return getattr(Settings(), setting.name)
    return written.value
