"""What a comparison found. Wherever there are two of a thing, the working tree's comes first."""

from dataclasses import dataclass

from skill_evals.domain.result import Result
from skill_evals.domain.score import Score
from skill_evals.domain.suite import Fixture, Subject
from skill_evals.stats.comparison import Comparison, Pair


@dataclass(frozen=True, kw_only=True)
class ComparedCheck:
    """One check's passes on each arm. It has `moved` only where chance cannot explain the difference."""

    name: str
    own: Score
    other: Score
    moved: bool

    @property
    def direction(self) -> str:
        return "better" if self.own.passed > self.other.passed else "worse"


@dataclass(frozen=True, kw_only=True)
class ComparedFixture:
    """A fixture with all its graded pairs. `label` names its suite too, where the subject has several."""

    suite: str
    label: str
    fixture: Fixture
    pairs: tuple[Pair, ...]
    checks: tuple[ComparedCheck, ...]

    @property
    def moved(self) -> list[ComparedCheck]:
        return [check for check in self.checks if check.moved]


@dataclass(frozen=True, kw_only=True)
class ArmTotals:
    """An arm's passes, and what one of its answers takes on average. None is a figure that is not known."""

    passes: Score
    tokens: float | None
    dollars: float | None


@dataclass(frozen=True, kw_only=True)
class Compared:
    """A finished comparison. `result` has no suites: it holds what was spent."""

    subject: Subject
    against: str
    margin: float
    comparison: Comparison
    result: Result
    identical: bool = False
    exact: bool = False
    arms: tuple[ArmTotals, ArmTotals] | None = None
    fixtures: tuple[ComparedFixture, ...] = ()
    # For another model: with the subject against without it, on that model.
    added: Comparison | None = None
    # The fixtures that cannot be decided on both arms, and those that never gave a graded pair.
    left_out: tuple[str, ...] = ()
    unanswered: tuple[str, ...] = ()
    # How many pairs could not be graded, and why the first could not.
    lost: int = 0
    error: str = ""
    # Why no more calls could be made, and whether that was a cap.
    halt: str = ""
    is_cap_spent: bool = False

    @property
    def failure(self) -> str:
        """What kept it from a verdict, other than chance or a cap, or ""."""
        if self.comparison.claim != "undecided" or self.is_cap_spent:
            return ""
        return self.halt or (self.error if self.unanswered else "")
