"""Names the hunks behind a regression, once every verdict is in. It adds to a result, and changes no verdict."""

from collections.abc import Callable, Collection, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace

from skill_evals.changes.reverting import Reverter
from skill_evals.core.causes import Blame, BrokenCheck, Cause, Finding, Hunk, Unexplained
from skill_evals.core.errors import HaltError, InputError
from skill_evals.core.meter import Meter
from skill_evals.core.result import SkillResult
from skill_evals.core.secrets import Redactor
from skill_evals.core.transcript import Trial
from skill_evals.gate.search import Broken, Effect, Kind, Probe, Search
from skill_evals.pipeline.plan import PlannedSuite
from skill_evals.pipeline.suite_run import PlannedTrial, SuiteRun
from skill_evals.trials.arm import Arm

Perform = Callable[[Sequence[PlannedTrial]], list[Trial]]

_FINDINGS: dict[Kind, Finding] = {"alone": "named", "together": "together", "undecided": "smallest_set"}


def find_causes(run: SuiteRun, result: SkillResult, perform: Perform, meter: Meter) -> Blame | None:
    """None where no check regressed, or where no text that the agent sees has changed."""
    names = {(each.name, check.key): check for each in result.fixtures for check in each.checks_having("regressed")}
    plan = run.plan
    if not names or result.verdict != "fail":
        return None
    reverter = _reverter(plan, _skills_loaded(run, {fixture for fixture, _ in names}))
    if reverter is None or not reverter.hunks:
        return None
    hunks = len(reverter.hunks)
    if why := _obstacle(plan):
        return Blame(hunks=hunks, unexplained=why)
    if not reverter.leads_to_the_base:
        return Blame(hunks=hunks, unexplained="not_only_text")
    # A check that was only held against its record says nothing of the hunks.
    paired = {case.name for case in plan.rules.cases if case.base == "differs"}
    broken = [Broken(*place, check.base, check.head) for place, check in names.items() if place[0] in paired]
    if not broken or (hunks > 1 and plan.head.asks_a_person):
        return None
    search = Search(hunks, broken, deterministic=plan.rules.deterministic)
    trials = _Probing(run, reverter, perform).drive(search, meter)

    def broken_check(effect: Effect) -> BrokenCheck:
        fixture, key = effect.broken.fixture, effect.broken.check
        return BrokenCheck(fixture, names[fixture, key].name, key, effect.score)

    found = search.causes()
    causes = tuple(
        Cause(
            _FINDINGS[each.kind], tuple(reverter.hunks[n] for n in each.hunks), tuple(map(broken_check, each.effects))
        )
        for each in found
        if each.hunks
    )
    answered = sum(trial.status != "error" for trial in trials)
    unexplained: Unexplained = ""
    if any(each.kind == "undecided" for each in found):
        unexplained = "stopped" if meter.stopped or answered < len(trials) else "undecided"
    return Blame(causes, hunks, answered, unexplained)


def without_keys(blame: Blame, redact: Redactor) -> Blame:
    """The findings as they may be kept. A hunk at or beside a key loses its bytes, and so gets no patch."""
    causes = []
    for cause in blame.causes:
        causes.append(replace(cause, hunks=tuple(_hunk_without_keys(hunk, redact) for hunk in cause.hunks)))
    return replace(blame, causes=tuple(causes))


def _hunk_without_keys(hunk: Hunk, redact: Redactor) -> Hunk:
    if raw := hunk.raw:
        text = b"".join(part.data for part in (raw.before, raw.head, raw.base, raw.after)).decode(errors="replace")
        if redact(text) != text:
            hunk = replace(hunk, raw=None)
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


def _skills_loaded(run: SuiteRun, fixtures: Iterable[str]) -> set[str] | None:
    """In any trial of these fixtures. None if the agent does not say."""
    loaded: set[str] = set()
    for fixture in fixtures:
        for series in ("with_skill", "base", "head"):
            for trial in run.evidence[fixture].trials[series]:
                if trial.sample is None:
                    continue
                if trial.sample.transcript.skills_loaded is None:
                    return None
                loaded.update(trial.sample.transcript.skills_loaded)
    return loaded


class _Probing:
    """Runs the trials that a search asks for."""

    def __init__(self, run: SuiteRun, reverter: Reverter, perform: Perform) -> None:
        self._run = run
        self._reverter = reverter
        self._perform = perform
        self._arms: dict[frozenset[int], Arm | None] = {}

    def drive(self, search: Search, meter: Meter) -> list[Trial]:
        trials: list[Trial] = []
        while not meter.stopped and (probes := search.next_probes()):
            jobs = {}
            for probe in probes:
                if arm := self._arm(probe):
                    jobs[probe] = self._run.job_on(arm, probe.fixture, probe.checks, probe.slot)
                else:
                    search.record(probe, dict.fromkeys(probe.checks, False))
            for probe, trial in zip(jobs, self._perform(list(jobs.values())), strict=True):
                search.record(probe, trial.checks)
                trials.append(trial)
        return trials

    def _arm(self, probe: Probe) -> Arm | None:
        """None where the revert leaves a skill that cannot be read, which restores nothing."""
        if probe.reverted not in self._arms:
            try:
                self._arms[probe.reverted] = self._reverter.arm(probe.reverted)
            except InputError:
                self._arms[probe.reverted] = None
        return self._arms[probe.reverted]
