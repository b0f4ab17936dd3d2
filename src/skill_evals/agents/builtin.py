"""Our own agent loop, over any chat model."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from skill_evals.agents import harness
from skill_evals.agents.agent import Task
from skill_evals.agents.processes import Processes
from skill_evals.agents.toolbox import Toolbox
from skill_evals.agents.workspace import Workspace
from skill_evals.core.errors import TrialError
from skill_evals.core.suite import Skill
from skill_evals.core.transcript import Tokens, Transcript
from skill_evals.files.encoding import readable
from skill_evals.models.chat import Chat, ChatModel, Message, Reply, Turn, refused
from skill_evals.settings.values import Settings

_SHELL_SECONDS = 120.0


class BuiltinAgent:
    """An agent that lets a chat model pick skills, by calling a tool or by answering a routing question."""

    def __init__(self, model: ChatModel, settings: Settings, processes: Processes, path_variable: str) -> None:
        self._model = model
        self._settings = settings
        self._processes = processes
        self._path_variable = path_variable

    def run(self, task: Task) -> Transcript:
        transcript = self.probe(task, None)
        assert transcript is not None
        return transcript

    def probe(self, task: Task, expected: frozenset[str] | None) -> Transcript | None:
        if task.plain:
            reply = self._ask(Chat("", [Message("user", task.prompt)]))
            return Transcript(reply.text, (), truncated=reply.truncated, model=reply.model, tokens=reply.tokens)
        with self._workspace(task) as workspace:
            if self._settings.routing == "prompt":
                return self._route_then_answer(task, workspace, expected)
            return self._use_tools(task, workspace, expected)

    @contextmanager
    def _workspace(self, task: Task) -> Iterator[Workspace | None]:
        """A workspace for the trial, or None where there is nothing to read and nothing may be done."""
        if task.files or task.staged or self._settings.allow_write or self._settings.allow_shell:
            with self._processes.scratch() as scratch:
                yield Workspace(scratch, task, self._path_variable)
        else:
            yield None

    def _ask(self, chat: Chat) -> Reply:
        reply = self._model.reply(chat)
        if reply.refusal:
            raise refused(reply)
        return reply

    def _use_tools(self, task: Task, workspace: Workspace | None, expected: frozenset[str] | None) -> Transcript | None:
        toolbox = Toolbox(task.listed, task.preloaded)
        if workspace:
            self._equip(toolbox, workspace, task)
        prompt = "\n\n".join([_system_prompt(task, task.preloaded), harness.catalog_prompt(task.listed)])
        turns: list[Turn] = [Message("user", task.prompt)]
        tokens = Tokens()
        for _ in range(self._settings.max_turns):
            reply = self._ask(Chat(prompt, turns, toolbox.tools))
            tokens += reply.tokens
            if reply.calls and reply.truncated:
                raise TrialError("the token cap cut a tool call short; raise `max_tokens`")
            if not reply.calls:
                return Transcript(
                    answer=reply.text,
                    skills_loaded=tuple(toolbox.loaded),
                    tools=tuple(toolbox.used),
                    files=workspace.changes() if workspace else {},
                    truncated=reply.truncated,
                    routing_open=reply.truncated,
                    model=reply.model,
                    tokens=tokens,
                )
            results = tuple(toolbox.call(call) for call in reply.calls)
            turns += [reply, results]
            if expected and expected == set(toolbox.loaded):
                return None
        raise TrialError(f"no answer within the limit of {self._settings.max_turns} turns; see `max_turns`")

    def _equip(self, toolbox: Toolbox, workspace: Workspace, task: Task) -> None:
        toolbox.offer_reading(workspace)
        if self._settings.allow_write:
            toolbox.offer_writing(workspace)
        if self._settings.allow_shell:
            workspace.add_skills(task.skills)
            toolbox.offer_shell(
                lambda command: self._processes.run(
                    ["/bin/sh", "-c", command], workspace.root, workspace.environ, _SHELL_SECONDS
                )
            )

    def _route_then_answer(
        self, task: Task, workspace: Workspace | None, expected: frozenset[str] | None
    ) -> Transcript | None:
        loaded = task.preloaded
        tokens = Tokens()
        if listed := task.listed:
            choice = self._ask(harness.routing_chat(task.prompt, listed))
            tokens = choice.tokens
            if choice.truncated and not choice.text.strip():
                raise TrialError("the token cap fell before the model chose a skill; raise `max_tokens`")
            skill = harness.routed_skill(choice.text, listed)
            if skill and skill not in loaded:
                loaded.append(skill)
        names = tuple(skill.name for skill in loaded)
        if expected == frozenset(names):
            return None
        prompt = task.prompt
        if workspace:
            prompt = "\n\n".join([prompt, *_describe(task, workspace)])
        reply = self._ask(Chat(_system_prompt(task, loaded), [Message("user", prompt)]))
        return Transcript(reply.text, names, truncated=reply.truncated, model=reply.model, tokens=tokens + reply.tokens)


def _system_prompt(task: Task, loaded: Sequence[Skill]) -> str:
    parts = [harness.ROLE]
    if task.persona:
        parts.append(task.persona.body)
    parts += [harness.instructions(skill) for skill in loaded]
    return "\n\n".join(parts)


def _describe(task: Task, workspace: Workspace) -> Iterator[str]:
    """The whole workspace as text, for a model that has no tools to look at it."""
    for path, data in task.files.items():
        if path not in task.staged and (text := readable(data)) is not None:
            yield f"{path}:\n{text}"
    if task.staged:
        yield f"git diff --cached:\n{workspace.staged_diff()}"
