"""Answers straight from the agent, which are never stored."""

from contextlib import suppress
from dataclasses import replace

from skill_evals.domain.errors import SkillDroppedError, UnknownModelError
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Sample, Transcript
from skill_evals.engine.answers.source import Answer, Work
from skill_evals.engine.arm import Arm
from skill_evals.engine.caller import Caller

_TRIES_OF_THE_OLD_MODEL = 3


class LiveAnswers:
    """Calls the agent for every answer."""

    def __init__(self, caller: Caller) -> None:
        self._caller = caller

    def work(self, arm: Arm, fixture: Fixture, slot: int) -> Work:
        return "call"

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        transcript = self._caller.answer(arm.settings, arm.task(fixture), suite=arm.suite)
        return Answer(self._sample(arm, fixture, transcript))

    def probe(self, arm: Arm, fixture: Fixture, expected: frozenset[str] | None) -> Sample | None:
        """A new answer, or None if the agent could be stopped once exactly the expected skills had loaded."""
        transcript = self._caller.probe(arm.settings, arm.task(fixture), expected, suite=arm.suite)
        if transcript is None:
            return None
        return self._sample(arm, fixture, transcript)

    def _sample(self, arm: Arm, fixture: Fixture, written: Transcript) -> Sample:
        kept = self._caller.conceal(written, fixture, arm.conditions.skill_set.by_name)
        return Sample(kept, arm.conditions.answer(fixture, kept), responder=arm.responder)

    def keep(self, arm: Arm, fixture: Fixture, slot: int, sample: Sample) -> None:
        pass


class BaseAnswers(LiveAnswers):
    """Live answers of the base version, whose faults must not block the change that mends them.

    A team often moves to `todays_model` because the old one is gone. Then the base gets today's too.
    """

    def __init__(self, caller: Caller, todays_model: str) -> None:
        super().__init__(caller)
        self.model_retired = False
        self._todays_model = todays_model

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        try:
            return self._from_a_served_model(arm, fixture, slot)
        except SkillDroppedError:
            return Answer(Sample(Transcript(skills_loaded=())), status="fail")

    def _from_a_served_model(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        if arm.settings.model != self._todays_model and not self.model_retired:
            for _ in range(_TRIES_OF_THE_OLD_MODEL):
                with suppress(UnknownModelError):
                    return super().answer(arm, fixture, slot)
            self.model_retired = True
        moved = replace(arm, settings=replace(arm.settings, model=self._todays_model))
        return super().answer(moved, fixture, slot)
