"""A fixture's conversation as reports show it: turn by turn, or the one answer that went wrong."""

import shlex
from dataclasses import dataclass

from skill_evals.domain.result import FixtureResult
from skill_evals.domain.transcript import ToolUse, Transcript


@dataclass(frozen=True)
class TurnShown:
    """One turn: what the user said, and what the agent did and answered."""

    number: int
    message: str
    tools: tuple[ToolUse, ...]
    answer: str


def exchanges(fixture: FixtureResult, transcript: Transcript) -> list[TurnShown]:
    """The turns that a trial reached."""
    answers = (*transcript.earlier_answers, transcript.answer)
    found = []
    for turns_over, (message, answer) in enumerate(zip(fixture.turns, answers, strict=False)):
        tools = tuple(use for use in transcript.tools if use.after_turns == turns_over)
        found.append(TurnShown(turns_over + 1, message, tools, answer))
    return found


def turn_to_show(fixture: FixtureResult) -> int:
    """The first turn with a check that went wrong, else the last that the trial shown reached."""
    trial = fixture.with_skill or fixture.without_skill
    if trial is None:
        return len(fixture.turns)
    wrong = fixture.checks_having("regressed", "drifted")
    if not wrong:
        wrong = [check for check in fixture.checks if trial.checks.get(check.key) is False]
    reached = len(trial.transcript.earlier_answers) + 1
    return min([reached, *(check.turn for check in wrong if check.turn)])


def answer_to_show(fixture: FixtureResult, transcript: Transcript) -> str:
    """A trial's answer to the turn that is shown, so that base and head are compared at the same one."""
    turn = turn_to_show(fixture)
    if turn <= len(transcript.earlier_answers):
        return transcript.earlier_answers[turn - 1]
    return transcript.answer


def turn_label(fixture: FixtureResult) -> str:
    """The words that follow "answer" to say which one is shown. A single prompt needs none."""
    return f" at turn {turn_to_show(fixture)}" if fixture.follow_ups else ""


def is_cut(fixture: FixtureResult) -> bool:
    """Whether the token cap cut the head's answer that is shown."""
    if fixture.with_skill is None:
        return False
    transcript = fixture.with_skill.transcript
    return transcript.truncated and turn_to_show(fixture) > len(transcript.earlier_answers)


def skills_loaded(transcript: Transcript) -> str:
    """The names of the loaded skills, each with its turn if that was not the first."""
    names = []
    for name in transcript.skills_loaded or ():
        turns_over = transcript.loaded_after_turns.get(name)
        names.append(f"{name} (at turn {turns_over + 1})" if turns_over else name)
    return ", ".join(names) or "none"


def commands_run(use: ToolUse) -> str:
    """The commands that a shell call ran, one to a line."""
    return "\n".join(map(shlex.join, use.commands or ()))
