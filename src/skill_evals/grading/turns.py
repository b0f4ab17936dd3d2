"""Narrows a conversation to the turn that an assertion looks at."""

from dataclasses import replace

from skill_evals.domain.errors import TrialError
from skill_evals.domain.suite import Fixture
from skill_evals.domain.transcript import Transcript


def until_turn(transcript: Transcript, turn: int) -> Transcript:
    """The transcript as it stood when a turn ended. A turn that a breakdown kept from starting has no answer yet."""
    reached = len(transcript.earlier_answers) + 1
    if turn == reached:
        return transcript
    if turn > reached and transcript.cut_by:
        return replace(transcript, answer="", routing_open=True)
    if turn > reached:
        raise TrialError(f"the agent answered only {reached} of the conversation's turns")
    loaded = transcript.skills_loaded
    if loaded is not None:
        loaded = tuple(name for name in loaded if transcript.loaded_after_turns.get(name, 0) < turn)
    return Transcript(
        answer=transcript.earlier_answers[turn - 1],
        earlier_answers=transcript.earlier_answers[: turn - 1],
        skills_loaded=loaded,
        tools=tuple(use for use in transcript.tools if use.after_turns < turn),
        tools_unknown=transcript.tools_unknown,
        files_in_prompt=transcript.files_in_prompt,
        redacted=transcript.redacted,
    )


def with_calls_of_turn(transcript: Transcript, turn: int) -> Transcript:
    """The transcript with only the tool calls that were made during one turn."""
    return replace(transcript, tools=tuple(use for use in transcript.tools if use.after_turns == turn - 1))


def fixture_until_turn(fixture: Fixture, turn: int) -> Fixture:
    """The fixture cut after a turn, with only that turn's assertions, which a judge can be asked about together."""
    assertions = tuple(each for each in fixture.assertions if fixture.turn_of(each) == turn)
    return replace(fixture, follow_ups=fixture.follow_ups[: turn - 1], assertions=assertions)
