"""The answers that a suite already has, in reports and in the cache."""

from dataclasses import dataclass, replace

from skill_evals.core.suite import Fixture, Mode
from skill_evals.core.transcript import Sample
from skill_evals.grading.grade import is_model_judged
from skill_evals.pipeline.plan import SuitePlan
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Cache, Entry

# Marks a cached check of routing that stopped before there was an answer.
NO_ANSWER = "routing only"


@dataclass(frozen=True)
class Stored:
    sample: Sample
    # False when the catalog has changed since: the answer stands only if the same skills still load.
    routed: bool
    # It comes from the change's own reports, so only its author vouches for it.
    recorded: bool = False


class Stock:
    def __init__(self, plan: SuitePlan, cache: Cache | None) -> None:
        self._plan = plan
        self._cache = cache if plan.recorded is None else None
        self._slots: dict[tuple[str, Mode], dict[int, Stored]] = {}

    def slots(self, fixture: Fixture, mode: Mode) -> dict[int, Stored]:
        if (fixture.name, mode) not in self._slots:
            self._slots[fixture.name, mode] = {} if self._plan.head.settings.fresh else self._gather(fixture, mode)
        return self._slots[fixture.name, mode]

    def _from_report(self, baseline: Baseline, fixture: Fixture, mode: Mode) -> dict[int, Stored]:
        conditions, detail = self._plan.head.conditions[mode], baseline.detail(fixture, mode)
        routed = detail is not None and detail.fingerprint.routing == conditions.routing
        return {slot: Stored(sample, routed) for slot, sample in enumerate(baseline.samples(fixture, conditions))}

    def _gather(self, fixture: Fixture, mode: Mode) -> dict[int, Stored]:
        plan, conditions = self._plan, self._plan.head.conditions[mode]
        slots = self._from_report(plan.baseline, fixture, mode)
        for slot, offered in self._from_report(plan.recorded, fixture, mode).items() if plan.recorded else ():
            held = slots.get(slot)
            # The author's copy may hold verdicts on a criterion that the base never judged.
            if offered.routed and (not held or not held.routed or (is_model_judged(fixture) and held != offered)):
                slots[slot] = replace(offered, recorded=True)
        entries = (
            self._cache.get(plan.suite.name, conditions.cache_key(plan.suite.name, fixture)) if self._cache else []
        )
        for entry in reversed(entries):
            offered, held = Stored(entry.sample, entry.routing == conditions.routing), slots.get(entry.slot)
            if entry.sample.fingerprint == NO_ANSWER:
                usable = plan.routing_only and offered.routed and fixture.name not in plan.answers_needed
            else:
                usable = conditions.still_gives(fixture, entry.sample)
            if usable and (not held or (offered.routed and not held.routed)):
                slots[entry.slot] = offered
            elif usable and held and held.sample.transcript == entry.sample.transcript:
                judgements = {**entry.sample.judgements, **held.sample.judgements}
                slots[entry.slot] = replace(held, sample=replace(held.sample, judgements=judgements))
        return slots

    def keep(self, fixture: Fixture, mode: Mode, slot: int, sample: Sample) -> None:
        if self._cache:
            suite, conditions = self._plan.suite.name, self._plan.head.conditions[mode]
            self._cache.put(suite, conditions.cache_key(suite, fixture), Entry(slot, conditions.routing, sample))
