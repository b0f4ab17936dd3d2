"""A conversation with an agent program, which is started once for each turn and resumes its own session."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from skill_evals.agents.clis.events import events
from skill_evals.agents.processes import Finished
from skill_evals.domain.errors import TrialError
from skill_evals.domain.transcript import Tokens, Transcript


@dataclass(frozen=True)
class Exchange:
    """One turn that is over: what the user said, what the program printed, and what was read from that."""

    prompt: str
    done: Finished
    transcript: Transcript


def session_id(program: str, earlier: Sequence[Exchange], key: str) -> str:
    """The session to resume, which an event of the last turn names under `key`."""
    for event in events(earlier[-1].done.stdout):
        if found := event.get(key):
            return str(found)
    raise TrialError(f"{program} named no session to resume; use its pinned version")


def added_since(before: Tokens, total: Tokens) -> Tokens:
    """What one turn used, for a program that counts from the start of its session. A killed one may count nothing."""
    return Tokens(
        max(0, total.input - before.input),
        max(0, total.output - before.output),
        max(0, total.cached - before.cached),
        max(0, total.cache_write - before.cache_write),
    )


def joined(turns: Sequence[Transcript]) -> Transcript:
    """One transcript from those of the turns. The last of them says how the conversation ended."""
    tools = [replace(use, after_turns=over) for over, turn in enumerate(turns) for use in turn.tools]
    loads: dict[str, int] = {}
    for over, turn in enumerate(turns):
        for name in turn.skills_loaded or ():
            loads.setdefault(name, over)
    # A turn that broke down before it could tell takes nothing from what the others told.
    telling = [turn for turn in turns if not turn.cut_by] or turns
    loads_unknown = any(turn.skills_loaded is None for turn in telling)
    return replace(
        turns[-1],
        earlier_answers=tuple(turn.answer for turn in turns[:-1]),
        skills_loaded=None if loads_unknown else tuple(loads),
        loaded_after_turns={name: over for name, over in loads.items() if over},
        tools=tuple(tools),
        tools_unknown=any(turn.tools_unknown for turn in telling),
        said=tuple(text for turn in turns for text in turn.said),
        model=turns[-1].model or turns[0].model,
        tokens=sum((turn.tokens for turn in turns), Tokens()),
        # `max_turns` bounds each run of the program.
        turns=max(turn.turns for turn in turns),
    )
