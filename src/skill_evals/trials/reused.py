"""Answers that were paid for before, from the baseline and the cache."""

import threading
from dataclasses import replace

from skill_evals.core.suite import Fixture
from skill_evals.core.transcript import Sample
from skill_evals.grading.grade import can_be_graded, grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Cache, Entry
from skill_evals.trials.arm import Arm
from skill_evals.trials.live import LiveAnswers
from skill_evals.trials.source import Answer, Work, skills_loaded


def entries_in(baseline: Baseline, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
    """The answers of a report that still stand for this arm, by slot."""
    detail = baseline.detail(fixture, arm.mode)
    if detail is None or arm.settings.fresh:
        return {}
    samples = baseline.standing(fixture, arm.conditions, arm.judge)
    return {slot: Entry(slot, detail.fingerprint.routing, sample) for slot, sample in enumerate(samples)}


def is_routed(entry: Entry | None, arm: Arm) -> bool:
    """Whether there is an entry, made with this arm's catalog. Any other stands only if the same skills still load."""
    return entry is not None and entry.routing == arm.conditions.routing


class ReusedAnswers:
    """Gives a stored answer where one stands. Otherwise it calls the agent, and stores what comes back."""

    def __init__(self, live: LiveAnswers, baseline: Baseline, cache: Cache | None) -> None:
        self.live = live
        self._baseline = baseline
        self._cache = cache
        self._slots: dict[tuple[Arm, str], dict[int, Entry]] = {}
        self._has_finished_one = False
        self._held_back: list[tuple[Arm, Fixture, Entry]] = []
        self._lock = threading.Lock()

    def work(self, arm: Arm, fixture: Fixture, slot: int) -> Work:
        entry = self._entries(arm, fixture).get(slot)
        if entry is None:
            return "call"
        return "reuse" if self._needs_no_routing(arm, fixture, entry) else "route"

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        entry = self._entries(arm, fixture).get(slot)
        if entry is None:
            answer = self.live.answer(arm, fixture, slot)
        elif self._needs_no_routing(arm, fixture, entry):
            return Answer(entry.sample, "reused")
        else:
            answer = self._rerouted(arm, fixture, entry.sample)
        self.keep(arm, fixture, slot, answer.sample)
        return answer

    def _needs_no_routing(self, arm: Arm, fixture: Fixture, entry: Entry) -> bool:
        return is_routed(entry, arm) or (entry.sample.tallied and self._baseline.is_confirmed(fixture, arm.conditions))

    def _rerouted(self, arm: Arm, fixture: Fixture, stored: Sample) -> Answer:
        expected = skills_loaded(stored.transcript)
        new = self.live.probe(arm, fixture, expected)
        if new is None:
            return Answer(stored, "rerouted")
        if new.transcript.breakdown and not stored.transcript.breakdown:
            return Answer(new)
        at_the_same_turns = new.transcript.loaded_after_turns == stored.transcript.loaded_after_turns
        if expected is not None and skills_loaded(new.transcript) == expected and at_the_same_turns:
            return Answer(stored, "rerouted")
        return Answer(new)

    def keep(self, arm: Arm, fixture: Fixture, slot: int, sample: Sample) -> None:
        """Breakdowns reach the cache only once a call has finished.

        When nothing finishes, the cause is often one that no fingerprint covers, such as a server's context size.
        """
        entries, entry = self._entries(arm, fixture), Entry(slot, arm.conditions.routing, sample)
        is_new = slot not in entries or entries[slot].sample.transcript != sample.transcript
        entries[slot] = entry
        broke_down = _broke_down(arm, fixture, sample)
        due = [(arm, fixture, entry)]
        with self._lock:
            if broke_down and not self._has_finished_one:
                self._held_back += due
                return
            if is_new and not broke_down:
                self._has_finished_one = True
                due, self._held_back = self._held_back + due, []
        for each in due:
            self.put_in_cache(*each)

    def put_in_cache(self, arm: Arm, fixture: Fixture, entry: Entry) -> None:
        if self._cache:
            self._cache.put(arm.suite, arm.conditions.cache_key(arm.suite, fixture), entry)

    def cached(self, arm: Arm, fixture: Fixture) -> list[Entry]:
        """All that the cache holds for this arm and fixture, oldest first."""
        if self._cache is None or arm.settings.fresh:
            return []
        return self._cache.get(arm.suite, arm.conditions.cache_key(arm.suite, fixture))

    def _entries(self, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
        with self._lock:
            if (arm, fixture.name) not in self._slots:
                self._slots[arm, fixture.name] = self._gather(arm, fixture)
            return self._slots[arm, fixture.name]

    def _gather(self, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
        entries = entries_in(self._baseline, arm, fixture)
        for offered in reversed(self.cached(arm, fixture)):
            if not arm.conditions.still_gives(fixture, offered.sample):
                continue
            if not can_be_graded(fixture, offered.sample, arm.judge):
                continue
            held = entries.get(offered.slot)
            # A stand-in has no answer to grade, so it is good only as a check of the routing of the report's own.
            if offered.sample.tallied and (held is None or held.sample != offered.sample):
                continue
            if held is None or (is_routed(offered, arm) and not is_routed(held, arm)):
                entries[offered.slot] = offered
            elif held.sample.transcript == offered.sample.transcript:
                judgements = {**offered.sample.judgements, **held.sample.judgements}
                entries[offered.slot] = replace(held, sample=replace(held.sample, judgements=judgements))
        return entries


def _broke_down(arm: Arm, fixture: Fixture, sample: Sample) -> bool:
    """An answer that the token cap cut has finished if it decides every check."""
    transcript = sample.transcript
    if transcript.breakdown or not transcript.truncated:
        return transcript.breakdown is not None
    return grade(fixture, arm.mode, arm.subject.name, transcript, RememberingJudge("", {})).breakdown is not None
