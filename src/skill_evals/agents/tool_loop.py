"""The built-in loop with `routing: tools`: the model loads skills and acts by calling tools."""

from collections.abc import Sequence
from dataclasses import replace

from skill_evals.agents.agent import Task
from skill_evals.agents.dialogue import Dialogue
from skill_evals.agents.endings import broken_off
from skill_evals.agents.toolbox import Toolbox
from skill_evals.domain.errors import BreakdownError
from skill_evals.domain.transcript import Transcript
from skill_evals.models.chat import CachePoint, Chat, ChatModel, Message, Reply, Turn


class ToolLoop:
    """One trial. `can_act` says that the tools reach more than the skills, so that many calls are likely."""

    def __init__(
        self, model: ChatModel, task: Task, toolbox: Toolbox, system: str, max_turns: int, *, can_act: bool
    ) -> None:
        self._dialogue = Dialogue(model)
        self._task = task
        self._toolbox = toolbox
        self._system = system
        self._max_turns = max_turns
        self._runs_long = can_act or bool(task.follow_ups)
        self._history: list[Turn] = []

    def run(self, expected: frozenset[str] | None) -> Transcript | None:
        """The transcript, or None once exactly the expected skills have loaded."""
        try:
            for turns_over, message in enumerate(self._task.turns):
                self._toolbox.turns_over = turns_over
                if not self._answer(message, expected):
                    return None
        except BreakdownError as error:
            return broken_off(self._transcript(), error.breakdown)
        return self._transcript()

    def _answer(self, message: str, expected: frozenset[str] | None) -> bool:
        """Lets the model work until it answers the user. False if it was stopped before that."""
        self._dialogue.begin_turn()
        self._history.append(Message("user", message))
        for _ in range(self._max_turns):
            points = self._cache_points(may_stop=bool(expected))
            reply = self._dialogue.ask(Chat(self._system, self._history, self._toolbox.tools, cache_points=points))
            if reply.truncated:
                raise BreakdownError(reply.breakdown or "token_cap", "the reply was cut")
            # Providers refuse a history that holds an empty message.
            if not reply.is_blank:
                self._history.append(reply)
            if not reply.calls:
                return True
            self._history.append(tuple(self._toolbox.call(call) for call in reply.calls))
            if expected and expected == set(self._toolbox.loaded):
                return False
        raise BreakdownError("turn_limit", "the model was still calling tools")

    def _transcript(self) -> Transcript:
        return replace(
            self._dialogue.transcript(),
            skills_loaded=tuple(self._toolbox.loaded),
            loaded_after_turns=self._toolbox.loaded_after_turns,
            tools=tuple(self._toolbox.used),
            unmatched=tuple(self._toolbox.unmatched),
            turns=self._dialogue.longest_turn,
        )

    def _cache_points(self, *, may_stop: bool) -> Sequence[CachePoint]:
        """The prefixes of a request that another is likely to read. Writing any other to the cache only costs more."""
        task = self._task
        points = [CachePoint()]
        may_load_subject = task.subject in task.listed and not task.invocation
        if not may_stop and (may_load_subject or self._runs_long):
            points.append(CachePoint(0))
        later_ends = [index for index, turn in enumerate(self._history) if index and not isinstance(turn, Reply)]
        # In a short trial, the answer usually follows the first tool result.
        if self._runs_long or len(later_ends) > 1:
            # The one before the last is where the previous request wrote.
            points += [CachePoint(index) for index in later_ends[-2:]]
        return points
