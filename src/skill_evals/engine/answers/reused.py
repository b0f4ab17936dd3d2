"""Answers that were paid for before, from the baseline and the cache."""

import threading
from collections.abc import Collection, Iterable
from dataclasses import replace

from skill_evals.domain.suite import Fixture, Mode
from skill_evals.domain.text import digest
from skill_evals.domain.transcript import Sample
from skill_evals.engine.answers.live import LiveAnswers
from skill_evals.engine.answers.source import Answer, Work, skills_loaded
from skill_evals.engine.answers.standing import Standing
from skill_evals.engine.arm import Arm
from skill_evals.grading.grade import can_be_graded, grade
from skill_evals.grading.judge import RememberingJudge
from skill_evals.settings.providers import provider_of
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Cache, Entry


def is_routed(entry: Entry | None, arm: Arm) -> bool:
    """Whether there is an entry, made with this arm's catalog. Any other stands only if the same skills still load."""
    return entry is not None and entry.routing == arm.conditions.routing


class ReusedAnswers:
    """Gives a stored answer where one stands. Otherwise it calls the agent, and stores what comes back."""

    def __init__(
        self, live: LiveAnswers, baseline: Baseline, cache: Cache | None, standing: Standing | None = None
    ) -> None:
        self.live = live
        # Whether `fresh` goes on from the answers that a person has given since the last report.
        self.resumes_fresh = False
        self._standing = standing or Standing()
        self._fixtures: dict[str, Fixture] = {}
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
        if stored.transcript.model and new.transcript.model not in ("", stored.transcript.model):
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
        if arm.settings.fresh and provider_of(arm.settings).asks_a_person:
            entry = replace(entry, replaces=self._mark_of_report(arm, fixture))
        elif slot in entries:
            entry = replace(entry, replaces=entries[slot].replaces)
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
        """All that the cache holds for this arm and fixture from whoever answers today, oldest first."""
        return self._in_cache(arm, fixture) if arm.reuses else []

    def _in_cache(self, arm: Arm, fixture: Fixture) -> list[Entry]:
        if self._cache is None:
            return []
        return self._usable(arm, self._cache.get(arm.suite, arm.conditions.cache_key(arm.suite, fixture)))

    def _usable(self, arm: Arm, entries: Iterable[Entry]) -> list[Entry]:
        return [replace(each, sample=sample) for each in entries if (sample := self._standing.usable(arm, each.sample))]

    def forget_outdated(self) -> None:
        """Looks up again what is stored, after a model was found to be gone. This run's own answers stay."""
        for (arm, name), entries in self._slots.items():
            fixture = self._fixtures[name]
            answers = [entry for entry in self._usable(arm, entries.values()) if not entry.sample.tallied]
            staying = {entry.slot: entry for entry in answers if can_be_graded(fixture, entry.sample, arm.judge)}
            self._slots[arm, name] = self._gather(arm, fixture) | staying

    def mark_reported(self, modes: Collection[Mode]) -> None:
        """Notes that reports now hold a person's new answers, so that the next `fresh` run asks for them again."""
        for (arm, name), entries in self._slots.items():
            for entry in entries.values():
                if entry.replaces and arm.mode in modes:
                    self.put_in_cache(arm, self._fixtures[name], replace(entry, replaces=""))

    def _mark_of_report(self, arm: Arm, fixture: Fixture) -> str:
        return digest([sample.transcript.answer for sample in self._baseline.recorded(fixture, arm.mode)])

    def _corrections(self, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
        """The answers that a person has given in place of the report's, and that no report holds yet."""
        if not provider_of(arm.settings).asks_a_person or (arm.settings.fresh and not self.resumes_fresh):
            return {}
        standing = [each for each in self._in_cache(arm, fixture) if arm.conditions.still_gives(fixture, each.sample)]
        newest, mark = {entry.slot: entry for entry in standing}, self._mark_of_report(arm, fixture)
        return {slot: entry for slot, entry in newest.items() if entry.replaces == mark}

    def _entries(self, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
        with self._lock:
            if (arm, fixture.name) not in self._slots:
                self._fixtures[fixture.name] = fixture
                self._slots[arm, fixture.name] = self._gather(arm, fixture)
            return self._slots[arm, fixture.name]

    def _gather(self, arm: Arm, fixture: Fixture) -> dict[int, Entry]:
        entries = self._standing.in_report(self._baseline, arm, fixture)
        if arm.settings.prepare:
            # What such a trial lacked may be installed now.
            entries = {slot: entry for slot, entry in entries.items() if not entry.sample.transcript.obstacles}
        reported_models = {entry.sample.transcript.model for entry in entries.values()} - {""}
        for offered in reversed(self.cached(arm, fixture)):
            if not arm.conditions.still_gives(fixture, offered.sample):
                continue
            if not can_be_graded(fixture, offered.sample, arm.judge):
                continue
            # A cache can be older than the report, and of the model before.
            if reported_models and offered.sample.transcript.model not in ("", *reported_models):
                continue
            held = entries.get(offered.slot)
            # A stand-in has no answer to grade, so it is good only as a check of the routing of the report's own.
            if offered.sample.tallied and (held is None or held.sample != offered.sample):
                continue
            if held is None or (is_routed(offered, arm) and not is_routed(held, arm)):
                entries[offered.slot] = offered
            elif held.sample.transcript == offered.sample.transcript:
                entries[offered.slot] = replace(held, sample=_with_verdicts_of(offered.sample, held.sample))
        return entries | self._corrections(arm, fixture)


def _with_verdicts_of(other: Sample, sample: Sample) -> Sample:
    """The sample with the verdicts that only another copy of its answer holds."""
    if not sample.judgements:
        return replace(sample, judgements=other.judgements, judge=other.judge, judge_model=other.judge_model)
    return replace(sample, judgements={**other.judgements, **sample.judgements})


def _broke_down(arm: Arm, fixture: Fixture, sample: Sample) -> bool:
    """An answer that the token cap cut has finished if it decides every check."""
    transcript = sample.transcript
    if transcript.breakdown or not transcript.truncated:
        return transcript.breakdown is not None
    return grade(fixture, arm.mode, arm.subject.name, transcript, RememberingJudge("", {})).breakdown is not None
