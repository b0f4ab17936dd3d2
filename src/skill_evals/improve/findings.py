"""What a run of `improve` found."""

from collections import Counter
from dataclasses import dataclass, field
from enum import Enum, auto

from skill_evals.domain.result import Result
from skill_evals.domain.suite import Subject
from skill_evals.improve.edits import Refusal
from skill_evals.improve.method import Checks, Confirmation
from skill_evals.improve.tasks import NewTask
from skill_evals.improve.weakness import Weakness


class Ending(Enum):
    """Where the search ended."""

    OFFERED = auto()
    NOTHING_FAILS = auto()
    SET_UP_FAILS = auto()
    CANNOT_DRAFT = auto()
    TOO_FEW_TASKS = auto()
    NO_EDITS = auto()
    NONE_AHEAD = auto()
    NOT_CONFIRMED = auto()
    BREAKS_A_CHECK = auto()
    GATE_REFUSES = auto()
    CAP_SPENT = auto()
    HALTED = auto()


@dataclass(kw_only=True)
class Findings:
    """Each step adds to it, so that a search that is cut short still tells how far it came."""

    subject: Subject
    # The names of its suites.
    suites: frozenset[str]
    # What the run spent.
    result: Result
    ending: Ending = Ending.HALTED
    halt: str = ""
    weakness: Weakness | None = None
    tasks: list[NewTask] = field(default_factory=list)
    edits: int = 0
    refused: Counter[Refusal] = field(default_factory=Counter)
    finalist: Subject | None = None
    attempt: int = 0
    confirmation: Confirmation | None = None
    broken: Checks = field(default_factory=dict)
    gate: Result | None = None
    patch: bytes = b""

    @property
    def is_offered(self) -> bool:
        return self.ending is Ending.OFFERED

    @property
    def added(self) -> list[NewTask]:
        """The tasks that the patch adds. One that fails with the edit would guard nothing."""
        passed = self.confirmation.passed if self.confirmation else ()
        return [task for task in self.tasks if task.runs in passed]
