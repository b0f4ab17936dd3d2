"""One row of the table of settings."""

from dataclasses import KW_ONLY, dataclass
from enum import Enum, IntEnum, auto
from typing import Literal

from skill_evals.settings.value_types import ValueType


class Affects(Enum):
    """What a setting acts on."""

    # The answers, or how they are graded and decided. A change gates the suite again.
    VERDICT = auto()
    # The values of other settings.
    SETTINGS = auto()
    # Which skills are found.
    CATALOG = auto()
    # Whether stored answers are used.
    REUSE = auto()
    # What the agent may do.
    PERMISSIONS = auto()
    # Where requests go, and what gets them in.
    ADDRESS = auto()
    # Which program answers.
    PROGRAM = auto()
    # Only how the run goes: its pace, its limits, its folders and its exit code.
    RUN = auto()


class LoosenedBy(IntEnum):
    """The changes of a setting's value that make the gate easier to pass, in the order that a report lists them."""

    NOTHING = auto()
    # A lower threshold, or `off`.
    LOWERING = auto()
    # `warn` in place of `fail`.
    WARNING = auto()
    ENABLING = auto()
    DISABLING = auto()
    # A lower cap, or a cap where there was none.
    CAPPING = auto()
    # A lower limit. Unset, it is the provider's own, so setting or unsetting it may lower it too.
    LIMITING = auto()
    # Another value sets another bar, and nobody can tell whether it is lower.
    ANY_CHANGE = auto()


@dataclass(frozen=True)
class Setting:
    """A setting: its name and type, where it may be set, and what it affects."""

    name: str
    type: ValueType
    # The least trusted place that may set it. `caller` means flags, variables and inputs.
    reach: Literal["caller", "config", "suite"]
    help: str
    _: KW_ONLY
    affects: Affects = Affects.RUN
    loosened_by: LoosenedBy = LoosenedBy.NOTHING
    # Recording a baseline has no use for it.
    gate_only: bool = False
    # Its value can keep a suite from being evaluated.
    can_starve: bool = False

    @property
    def flag(self) -> str:
        return self.name.replace("_", "-")

    @property
    def variable(self) -> str:
        return f"SKILL_EVALS_{self.name.upper()}"

    def loosens(self, before: object, after: object) -> bool:
        """Whether this change of value makes the gate easier to pass."""
        if before == after or self.loosened_by is LoosenedBy.NOTHING:
            return False
        match self.loosened_by:
            case LoosenedBy.LOWERING:
                return _is_lowered(before, after)
            case LoosenedBy.WARNING:
                return after == "warn"
            case LoosenedBy.ENABLING:
                return after is True
            case LoosenedBy.DISABLING:
                return before is True
            case LoosenedBy.CAPPING:
                return after is not None and (before is None or _is_lowered(before, after))
            case LoosenedBy.LIMITING:
                return before is None or _is_lowered(before, after)
            case LoosenedBy.ANY_CHANGE:
                return True

    def starves(self, before: object, after: object) -> bool:
        """Whether this change of value may be why a suite could not be evaluated."""
        if not self.can_starve:
            return False
        if self.loosened_by is LoosenedBy.NOTHING:
            return before != after
        return self.loosens(before, after)


def _is_lowered(before: object, after: object) -> bool:
    """Whether a threshold fell. None is `off`, which is below every number."""
    if not isinstance(before, int | float):
        return False
    if not isinstance(after, int | float):
        return True
    return after < before
