"""Why a suite is run, and how much of it."""

from dataclasses import dataclass
from enum import Enum, auto

from skill_evals.domain.facts import Code
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.suite import Fixture, Suite

_WITHOUT_AN_EDIT = (Code.FRESH_RUN, Code.SUITE_NAMED, Code.BASE_ITSELF, Code.NO_BASE, Code.ASKED_FOR)


class Reach(Enum):
    """How much of a suite is run."""

    # Every fixture, in both modes.
    WHOLE = auto()
    # The catalog changed: every fixture's routing, and the answers of those that load an edited skill.
    ROUTING = auto()
    # Only the fixtures that load an edited skill.
    BORROWERS = auto()


@dataclass(frozen=True)
class Scope:
    """Why a suite is gated, and how far. `borrowers` names its fixtures that load another suite's edited skill.

    `deferred` names those whose routing is left to the scheduled run.
    """

    why: Code
    reach: Reach = Reach.WHOLE
    borrowers: frozenset[str] = frozenset()
    deferred: frozenset[str] = frozenset()

    @property
    def is_edited(self) -> bool:
        """Whether the suite is gated for a change of its own."""
        return self.reach is Reach.WHOLE and self.why not in _WITHOUT_AN_EDIT

    def fixtures(self, suite: Suite) -> tuple[Fixture, ...]:
        if self.reach is Reach.BORROWERS:
            return tuple(fixture for fixture in suite.fixtures if fixture.name in self.borrowers)
        return tuple(fixture for fixture in suite.fixtures if fixture.name not in self.deferred)

    def not_evaluated(self, suite: Suite) -> tuple[NotEvaluated, ...]:
        """The checks within this scope that cannot be decided, and that the team has not accepted."""
        if self.reach is Reach.BORROWERS:
            return tuple(check for check in suite.unaccepted if check.fixture in self.borrowers)
        return tuple(check for check in suite.unaccepted if check.fixture not in self.deferred)
