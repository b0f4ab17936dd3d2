"""Answers for a suite that only another skill's change can have harmed, by taking its prompts."""

from collections.abc import Collection
from dataclasses import replace

from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Sample, Transcript
from skill_evals.engine.answers.reused import ReusedAnswers, is_routed
from skill_evals.engine.answers.source import Answer, AnswerSource, Work, skills_loaded
from skill_evals.engine.arm import Arm
from skill_evals.store.baseline import Baseline
from skill_evals.store.cache import Entry

# The fingerprint of a cached check of routing that stopped before there was an answer.
NO_ANSWER = "routing only"


class RoutingAnswers:
    """Asks only whether the same skills load as before, except of the fixtures named in `answers_needed`.

    `answers` gives what is stored. `prober` checks the routing of the rest, and is None in a run that cannot call.
    """

    def __init__(
        self, answers: AnswerSource, prober: ReusedAnswers | None, baseline: Baseline, answers_needed: Collection[str]
    ) -> None:
        self._answers = answers
        self._prober = prober
        self._baseline = baseline
        self._answers_needed = answers_needed

    def work(self, arm: Arm, fixture: Fixture, slot: int) -> Work:
        work = self._answers.work(arm, fixture, slot)
        if work != "call" or fixture.name in self._answers_needed:
            return work
        return "reuse" if self._earlier_probe(arm, fixture, slot) else "route"

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        if fixture.name in self._answers_needed:
            return self._answers.answer(arm, fixture, slot)
        expected = self._skills_before(arm, fixture)
        if self._prober and self._answers.work(arm, fixture, slot) == "call":
            answer = self._probe(self._prober, arm, fixture, slot, expected)
        else:
            answer = self._answers.answer(arm, fixture, slot)
        if answer.sample.transcript.breakdown:
            return answer
        loads_the_same = expected is not None and skills_loaded(answer.sample.transcript) == expected
        if (
            loads_the_same and self._loads_at_known_turns(fixture, answer.sample)
        ) or answer.sample.fingerprint == NO_ANSWER:
            return replace(answer, status="skip")
        return answer

    def keep(self, arm: Arm, fixture: Fixture, slot: int, sample: Sample) -> None:
        self._answers.keep(arm, fixture, slot, sample)

    def _probe(
        self, prober: ReusedAnswers, arm: Arm, fixture: Fixture, slot: int, expected: frozenset[str] | None
    ) -> Answer:
        if earlier := self._earlier_probe(arm, fixture, slot):
            return Answer(earlier, "reused")
        if sample := prober.live.probe(arm, fixture, expected):
            prober.keep(arm, fixture, slot, sample)
            return Answer(sample)
        stopped = Sample(Transcript(skills_loaded=tuple(sorted(expected or ()))), NO_ANSWER, responder=arm.responder)
        prober.put_in_cache(arm, fixture, Entry(slot, arm.conditions.routing, stopped))
        return Answer(stopped)

    def _loads_at_known_turns(self, fixture: Fixture, sample: Sample) -> bool:
        """Whether its skills loaded at the same turns as in a recorded trial, or with no record, at the first."""
        known = [each.transcript.loaded_after_turns for each in self._baseline.routes(fixture)]
        return sample.transcript.loaded_after_turns in (known or [{}])

    def _earlier_probe(self, arm: Arm, fixture: Fixture, slot: int) -> Sample | None:
        for entry in self._prober.cached(arm, fixture) if self._prober else ():
            if entry.slot == slot and entry.sample.fingerprint == NO_ANSWER and is_routed(entry, arm):
                return entry.sample
        return None

    def _skills_before(self, arm: Arm, fixture: Fixture) -> frozenset[str] | None:
        """The skills that should load. A trial that was routed wrongly is no standard, or its mistake would pass."""
        subject = arm.subject
        for sample in self._baseline.routes(fixture):
            loaded = skills_loaded(sample.transcript)
            if loaded is None or not subject.is_skill or (subject.name in loaded) != fixture.must_not_fire:
                return loaded
        if not subject.is_skill or fixture.must_not_fire:
            return frozenset(subject.preloads)
        return frozenset([subject.name])
