"""What a run will do, fixed before any model is called."""

from collections.abc import Sequence
from dataclasses import dataclass

from skill_evals.domain.facts import Fact
from skill_evals.domain.labels import Label
from skill_evals.domain.not_evaluated import NotEvaluated
from skill_evals.domain.result import Result, Shard
from skill_evals.domain.suite import WITH, Fixture, Mode, Suite
from skill_evals.domain.transcript import Trial
from skill_evals.engine.arm import Version
from skill_evals.engine.scope import Scope
from skill_evals.stats.evidence import Rules
from skill_evals.store.baseline import Baseline
from skill_evals.suites.repository import Repository


@dataclass(frozen=True)
class Sides:
    """The repository before and after a change."""

    base: Repository
    head: Repository


@dataclass(frozen=True, kw_only=True)
class JudgeGuard:
    """The base's labels on which a change is scored: as they were, and in the same order with today's criteria."""

    before: tuple[Label, ...]
    after: tuple[Label, ...]
    # Has the base's judge, where this run can ask it.
    old: Version | None
    false_alarm: float = 0.0


@dataclass(frozen=True, eq=False)
class PlannedSuite:
    """The fixtures of one suite that will run, the gate's rules for them, and where their answers may come from."""

    head: Version
    fixtures: tuple[Fixture, ...]
    rules: Rules
    scope: Scope
    baseline: Baseline
    base: Version | None = None
    # With no key: the reports that the change itself commits, which stand in for every call.
    authors_reports: Baseline | None = None
    notes: tuple[Fact, ...] = ()
    # What a red's cause is looked for in.
    sides: Sides | None = None
    # The base runs with the same model and settings, so that only the text of skills tells it from the head.
    changes_only_text: bool = False
    # A recording takes at least this many trials of each fixture of the delta, in each mode.
    least_rounds: int = 0
    not_evaluated: tuple[NotEvaluated, ...] = ()
    # The identity of the base's judge.
    old_judge: str = ""
    judge_guard: JudgeGuard | None = None
    pending_labels: int = 0

    @property
    def suite(self) -> Suite:
        return self.head.suite

    def regraded(self, fixture: Fixture, mode: Mode = WITH) -> list[Trial]:
        """The baseline's trials of a fixture under the head's assertions, with no call to the judge."""
        return self.baseline.regraded(fixture, self.suite.skill.name, self.head.judge_identity, mode)


@dataclass(frozen=True)
class Plan:
    """A whole run. `outline` is its result without the suites, and `flags` are those that repeat it."""

    suites: tuple[PlannedSuite, ...]
    outline: Result
    flags: tuple[str, ...] = ()


def take_shard(suites: Sequence[Suite], shard: Shard | None) -> set[Suite]:
    """One shard's suites. They are dealt largest first, each to the shard with the fewest fixtures so far."""
    if shard is None:
        return set(suites)
    loads, mine = [0] * shard.count, set()
    for suite in sorted(suites, key=lambda suite: (-len(suite.fixtures), suite.name)):
        lightest = loads.index(min(loads))
        loads[lightest] += len(suite.fixtures)
        if lightest == shard.index - 1:
            mine.add(suite)
    return mine
