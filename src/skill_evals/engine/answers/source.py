"""The Protocol for where an answer comes from."""

from dataclasses import dataclass
from typing import Literal, Protocol

from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Origin, Sample, Status, Transcript
from skill_evals.engine.arm import Arm

# What an answer takes: nothing, a check of its routing, a whole call, or a key that the run lacks.
Work = Literal["reuse", "route", "call", "missing"]


@dataclass(frozen=True)
class Answer:
    """What a source gives the runner. With a `status` it needs no grading, as when only its routing counts."""

    sample: Sample
    origin: Origin = "called"
    status: Status | None = None


class AnswerSource(Protocol):
    """Gives the answer of one slot. A slot numbers a fixture's trials on an arm, so that none can count twice."""

    def work(self, arm: Arm, fixture: Fixture, slot: int) -> Work:
        """What `answer` would take, found without a call."""

    def answer(self, arm: Arm, fixture: Fixture, slot: int) -> Answer:
        """Raises TrialError when there is none for this trial, and HaltError when there would be none for any."""

    def keep(self, arm: Arm, fixture: Fixture, slot: int, sample: Sample) -> None:
        """Takes an answer back with new verdicts of the judge, to store if this source stores any."""


def skills_loaded(transcript: Transcript) -> frozenset[str] | None:
    """None where the agent does not say."""
    if transcript.skills_loaded is None:
        return None
    return frozenset(transcript.skills_loaded)
