"""The built-in loop with `routing: prompt`: for each turn, one request picks a skill and another answers."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from skill_evals.agents import harness
from skill_evals.agents.agent import Task
from skill_evals.agents.dialogue import Dialogue
from skill_evals.agents.endings import broken_off
from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import BreakdownError
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Transcript
from skill_evals.files.encoding import readable
from skill_evals.models.chat import CachePoint, Chat, ChatModel, Message


class PromptRouting:
    """One trial. `system_with` gives the system prompt that holds some loaded skills."""

    def __init__(
        self, model: ChatModel, task: Task, workspace: Workspace | None, system_with: Callable[[Sequence[Subject]], str]
    ) -> None:
        self._dialogue = Dialogue(model)
        self._task = task
        self._workspace = workspace
        self._system_with = system_with
        self._loaded = task.preloaded
        self._loaded_after_turns: dict[str, int] = {}
        self._history: list[Message] = []

    def run(self, expected: frozenset[str] | None) -> Transcript | None:
        """The transcript, or None if routing loaded exactly the expected skills."""
        for turns_over, message in enumerate(self._task.turns):
            self._dialogue.begin_turn()
            try:
                self._route(message, turns_over)
            except BreakdownError as error:
                return broken_off(self._transcript(), error.breakdown)
            if expected == frozenset(skill.name for skill in self._loaded):
                return None
            transcript = self._answer(message)
            if transcript.cut_by:
                return replace(transcript, routing_open=turns_over < len(self._task.follow_ups))
        return transcript

    def _route(self, message: str, turns_over: int) -> None:
        if not self._has_a_choice(turns_over):
            return
        listed = self._task.listed
        choice = self._dialogue.ask(harness.routing_chat(message, listed), aside=True)
        if choice.truncated and not choice.text.strip():
            raise BreakdownError(choice.breakdown or "token_cap", "the reply was cut before the model chose a skill")
        skill = harness.routed_skill(choice.text, listed)
        if skill and skill not in self._loaded:
            self._loaded.append(skill)
            if turns_over:
                self._loaded_after_turns[skill.name] = turns_over

    def _has_a_choice(self, turns_over: int) -> bool:
        if turns_over:
            return any(skill not in self._loaded for skill in self._task.listed)
        return bool(self._task.listed) and not self._task.invocation

    def _answer(self, message: str) -> Transcript:
        if self._workspace and not self._history:
            message = "\n\n".join([message, *_describe(self._task, self._workspace)])
        self._history.append(Message("user", message))
        chat = Chat(self._system_with(self._loaded), self._history, cache_points=self._cache_points())
        try:
            reply = self._dialogue.ask(chat)
        except BreakdownError as error:
            return replace(self._transcript(), breakdown=error.breakdown)
        # Providers refuse a history that holds an empty message.
        if not reply.is_blank:
            self._history.append(Message("assistant", reply.text))
        return self._transcript()

    def _cache_points(self) -> list[CachePoint]:
        """The system prompt, the end of the previous request, and the end of this one if another will follow."""
        ends = [index for index, message in enumerate(self._history) if message.role == "user"]
        if len(ends) == len(self._task.turns):
            return [CachePoint(), *map(CachePoint, ends[-2:-1])]
        return [CachePoint(), *map(CachePoint, ends[-2:])]

    def _transcript(self) -> Transcript:
        names = tuple(skill.name for skill in self._loaded)
        return replace(
            self._dialogue.transcript(),
            skills_loaded=names,
            loaded_after_turns=self._loaded_after_turns,
            files_in_prompt=bool(self._task.files or self._task.staged),
        )


def _describe(task: Task, workspace: Workspace) -> Iterator[str]:
    """The whole workspace as text, for a model that has no tools to look at it."""
    for path, data in workspace.given_files().items():
        if path not in task.staged and (text := readable(data)) is not None:
            yield f"{path}:\n{text}"
    if task.staged:
        yield f"git diff --cached:\n{workspace.staged_diff()}"
