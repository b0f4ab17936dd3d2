"""Names the hunks behind a regression, once every verdict is in. It adds to a result, and changes no verdict."""

from collections import defaultdict, deque
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Protocol

from skill_evals.blame.reverting import Reverter
from skill_evals.blame.reverts import Broken, Probe
from skill_evals.blame.search import Effect, Search, SuspicionKind
from skill_evals.domain.causes import Blame, BrokenCheck, Cause, Certainty, Hunk, Unexplained
from skill_evals.domain.errors import HaltError, InputError
from skill_evals.domain.facts import Code, Fact
from skill_evals.domain.result import SkillResult
from skill_evals.domain.spending import Account
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Trial
from skill_evals.engine.arm import Arm
from skill_evals.engine.plan import PlannedSuite
from skill_evals.engine.planned_trial import Lane, PlannedTrial, narrowed
from skill_evals.engine.suite_run import SuiteRun
from skill_evals.models.meter import Meter
from skill_evals.redaction.redactor import Redactor

Perform = Callable[[Sequence[PlannedTrial]], list[Trial]]

_FINDINGS: dict[SuspicionKind, Certainty] = {"alone": "named", "together": "together", "undecided": "smallest_set"}


@dataclass(frozen=True)
class SearchTrial:
    """One answered trial of a fixture with some hunks reverted, and the results of the checks that it decided."""

    fixture: str
    reverted: tuple[int, ...]
    checks: Mapping[str, bool]


@dataclass(frozen=True)
class SearchRecord:
    """What the search for a red's cause starts from, and its trials so far."""

    # The skills that the broken fixtures loaded in the gate's trials. None if the agent does not say.
    loaded: tuple[str, ...] | None = None
    # A fingerprint of the hunks that the trials refer to by number.
    hunks: str = ""
    trials: tuple[SearchTrial, ...] = ()


class SearchMemory(Protocol):
    """Where the trials of a search are kept between runs."""

    search: SearchRecord

    def remember_search(self, search: SearchRecord) -> None: ...


def search_start(run: SuiteRun, result: SkillResult) -> SearchRecord:
    """What a search needs from the gate's trials, which a replayed red no longer has."""
    loaded: set[str] = set()
    for fixture in result.fixtures:
        if not fixture.checks_having("regressed"):
            continue
        trials = run.evidence[fixture.name].trials
        for trial in (*trials["with_skill"], *trials["base"], *trials["head"]):
            if trial.sample is None:
                continue
            if trial.sample.transcript.skills_loaded is None:
                return SearchRecord()
            loaded.update(trial.sample.transcript.skills_loaded)
    return SearchRecord(tuple(sorted(loaded)))


def find_causes(
    run: SuiteRun, result: SkillResult, memory: SearchMemory, perform: Perform, meter: Meter
) -> Blame | None:
    """None where no check regressed, or where no text that the agent sees has changed.

    A replayed red is searched again with the trials that `memory` holds. A finished search then makes no call, a
    stopped one goes on, and the hunks are always those of the files as they are now.
    """
    plan, regressed = run.plan, result.regressed_checks
    if not regressed or result.verdict != "fail":
        return None
    reverter = _reverter(plan, memory.search.loaded)
    if reverter is None or not reverter.hunks:
        return None
    hunks = len(reverter.hunks)
    if why := _obstacle(plan):
        return Blame(hunks=hunks, unexplained=why)
    if not reverter.leads_to_the_base:
        return Blame(hunks=hunks, unexplained="not_only_text")
    # A check that was only held against its record says nothing of the hunks.
    paired = {case.name for case in plan.rules.cases if case.base == "differs"}
    broken = [Broken(*place, check.base, check.head) for place, check in regressed.items() if place[0] in paired]
    if not broken or (hunks > 1 and plan.head.asks_a_person):
        return None
    search = Search(hunks, broken, deterministic=plan.rules.deterministic)
    probing = _Probing(run, reverter, memory, perform)
    probing.drive(search, meter)

    causes = []
    unexplained: Unexplained = ""
    for found in search.causes():
        if found.kind == "undecided":
            unexplained = "stopped" if probing.cut_short else "undecided"
        if found.hunks:
            named = tuple(reverter.hunks[number] for number in found.hunks)
            checks = tuple(_broken_check(effect, result) for effect in found.effects)
            causes.append(Cause(_FINDINGS[found.kind], named, checks))
    return Blame(tuple(causes), hunks, probing.answered, unexplained)


def _broken_check(effect: Effect, result: SkillResult) -> BrokenCheck:
    fixture, key = effect.broken.fixture, effect.broken.check
    return BrokenCheck(fixture, result.regressed_checks[fixture, key].name, key, effect.score)


def without_keys(blame: Blame, redact: Redactor) -> Blame:
    """The findings as they may be kept. A hunk at or beside a key loses its bytes, and so gets no patch."""
    causes = []
    for cause in blame.causes:
        causes.append(replace(cause, hunks=tuple(_hunk_without_keys(hunk, redact) for hunk in cause.hunks)))
    return replace(blame, causes=tuple(causes))


def _hunk_without_keys(hunk: Hunk, redact: Redactor) -> Hunk:
    if raw := hunk.raw:
        text = b"".join(part.data for part in (raw.before, raw.head, raw.base, raw.after)).decode(errors="replace")
        if redact.scan(text) != text:
            hunk = replace(hunk, raw=None)
    redact = redact.after_scanning(["\n".join(hunk.removed), "\n".join(hunk.added)])
    return replace(hunk, removed=tuple(map(redact, hunk.removed)), added=tuple(map(redact, hunk.added)))


def hunks_to_search(plan: PlannedSuite) -> int:
    """How many hunks a red would be searched among, as far as the baseline tells before any trial."""
    if _obstacle(plan) or plan.head.asks_a_person:
        return 0
    routes = [sample.transcript for fixture in plan.fixtures for sample in plan.baseline.routes(fixture)]
    reverter = _reverter(plan, {name for route in routes for name in route.skills_loaded or ()})
    return len(reverter.hunks) if reverter else 0


def _reverter(plan: PlannedSuite, loaded: Collection[str] | None) -> Reverter | None:
    if plan.sides is None or plan.base is None:
        return None
    # A file that cannot be read costs the search, and must not cost the verdict.
    with suppress(InputError, HaltError):
        return Reverter(plan.sides, plan.base, plan.head, loaded)
    return None


def _obstacle(plan: PlannedSuite) -> Unexplained:
    """Why no hunk of this suite's change can be blamed, or "" if one can."""
    if plan.authors_reports:
        return "no_key"
    return "" if plan.changes_only_text else "not_only_text"


class _Probing:
    """Gives a search the trials that it asks for: those of earlier runs first, and then new ones."""

    def __init__(self, run: SuiteRun, reverter: Reverter, memory: SearchMemory, perform: Perform) -> None:
        self.answered = 0
        # Whether a trial that the search asked for got no answer.
        self.cut_short = False
        self._run = run
        self._reverter = reverter
        self._memory = memory
        self._perform = perform
        self._arms: dict[frozenset[int], Arm | None] = {}
        hunks = digest([(hunk.file, hunk.change, hunk.offset, hunk.diff) for hunk in reverter.hunks])
        self._record = memory.search
        if self._record.hunks != hunks:
            self._record = replace(self._record, hunks=hunks, trials=())
        self._unused: dict[tuple[str, frozenset[int]], deque[SearchTrial]] = defaultdict(deque)
        for trial in self._record.trials:
            self._unused[trial.fixture, frozenset(trial.reverted)].append(trial)

    def drive(self, search: Search, meter: Meter) -> None:
        while probes := search.next_probes():
            jobs = {}
            for probe in probes:
                if earlier := self._unused[probe.fixture, probe.reverted]:
                    search.record(probe, earlier.popleft().checks)
                    self.answered += 1
                elif arm := self._arm(probe):
                    jobs[probe] = self._job(probe, arm)
                else:
                    search.record(probe, dict.fromkeys(probe.checks, False))
            if not jobs:
                continue
            if meter.stopped:
                self.cut_short = True
                return
            for probe, trial in zip(jobs, self._perform(list(jobs.values())), strict=True):
                search.record(probe, trial.checks)
                self._add(probe, trial)
            # After every round, so that cancelling the run loses one round at most.
            self._memory.remember_search(self._record)

    def _job(self, probe: Probe, arm: Arm) -> PlannedTrial:
        # Like the base, a variant may be one that the agent refuses to list, so it has the same runner.
        lane = Lane(arm, self._run.lanes["base"].runner, Account(self._run.plan.suite.name, "search"))
        label = Fact.of(Code.SEARCHING_TRIAL, suite=lane.account.suite, fixture=probe.fixture)
        return lane.plan(narrowed(self._run.fixtures[probe.fixture], probe.checks), probe.slot, label)

    def _add(self, probe: Probe, trial: Trial) -> None:
        if trial.status == "error":
            self.cut_short = True
            return
        self.answered += 1
        decided = {key: passed for key, passed in trial.checks.items() if passed is not None}
        added = SearchTrial(probe.fixture, tuple(sorted(probe.reverted)), decided)
        self._record = replace(self._record, trials=(*self._record.trials, added))

    def _arm(self, probe: Probe) -> Arm | None:
        """None where the revert leaves a skill that cannot be read, which restores nothing."""
        if probe.reverted not in self._arms:
            try:
                self._arms[probe.reverted] = self._reverter.arm(probe.reverted)
            except InputError:
                self._arms[probe.reverted] = None
        return self._arms[probe.reverted]
