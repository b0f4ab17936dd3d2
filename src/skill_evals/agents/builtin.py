"""Our own agent loop, over any chat model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager

from skill_evals.agents import harness
from skill_evals.agents.agent import Task
from skill_evals.agents.dialogue import Dialogue
from skill_evals.agents.endings import with_files
from skill_evals.agents.granted_tools import withheld_tools
from skill_evals.agents.instructions import persona_text
from skill_evals.agents.layout import Layout
from skill_evals.agents.mocking.host import MockHost, hosting
from skill_evals.agents.processes import Finished, Processes
from skill_evals.agents.prompt_routing import PromptRouting
from skill_evals.agents.tool_loop import ToolLoop
from skill_evals.agents.toolbox import Toolbox
from skill_evals.agents.workspace import Workspace, open_workspace
from skill_evals.domain import limits
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Transcript
from skill_evals.models.chat import Chat, ChatModel, Message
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
            chat = Chat("", [Message("user", task.prompt)], reply_schema=task.reply_schema)
            reply = Dialogue(self._model).ask(chat, aside=True)
            return Transcript(
                reply.text, skills_loaded=(), truncated=reply.truncated, model=reply.model, tokens=reply.tokens
            )
        with self._workspace(task) as workspace:
            if self._settings.routing == "prompt":
                return self._route_then_answer(task, workspace, expected)
            return self._use_tools(task, workspace, expected)

    @contextmanager
    def _workspace(self, task: Task) -> Iterator[Workspace | None]:
        """A workspace for the trial, or None where there is nothing to read and nothing may be done."""
        if task.starts_with_files or task.rights.acts:
            with open_workspace(task, self._path_variable, self._processes) as workspace:
                yield workspace
        else:
            yield None

    def _use_tools(self, task: Task, workspace: Workspace | None, expected: frozenset[str] | None) -> Transcript | None:
        root = str(workspace.root) if workspace and task.rights.shell != "none" else ""
        toolbox = Toolbox(task, root)
        prompt = _system_prompt(task, task.preloaded, toolbox.text_of)
        if task.listed:
            prompt += "\n\n" + harness.catalog_prompt(task.listed)
        can_act = bool(workspace or task.mocks)
        loop = ToolLoop(self._model, task, toolbox, prompt, self._settings.max_turns, can_act=can_act)
        if not workspace:
            return loop.run(expected)
        # The toolbox answers the mocked tools itself.
        with hosting(Mocks(task.mocks.commands), workspace) as host:
            self._equip(toolbox, workspace, task, host)
            transcript = loop.run(expected)
        return transcript and with_files(host.completed(transcript), workspace)

    def _equip(self, toolbox: Toolbox, workspace: Workspace, task: Task, host: MockHost) -> None:
        toolbox.offer_reading(workspace)
        if task.rights.write != "none":
            toolbox.offer_writing(workspace)
        if task.rights.shell != "none":
            workspace.add_skills(task.skills)
            toolbox.offer_shell(lambda line: self._run_line(line, workspace, host))

    def _run_line(self, line: str, workspace: Workspace, host: MockHost) -> Finished:
        if len(line.encode(errors="replace")) > limits.SHELL_LINE_BYTES:
            raise ValueError(f"the line is longer than the limit of {limits.SHELL_LINE_BYTES:,} bytes")
        host.intercept(line, workspace)
        # One stream, so that errors stand where they happened.
        argv = ["/bin/sh", "-c", 'exec "$0" -c "$1" 2>&1', str(workspace.shell), line]
        return workspace.run(argv, workspace.environ, max(_SHELL_SECONDS, self._settings.timeout or 0))

    def _route_then_answer(
        self, task: Task, workspace: Workspace | None, expected: frozenset[str] | None
    ) -> Transcript | None:
        def system_with(loaded: Sequence[Subject]) -> str:
            return _system_prompt(task, loaded, lambda skill: Layout.of(skill, task).body())

        # Here the files are part of the prompt, which stands in for reading them.
        is_blind = {harness.READ_FILE.name, harness.SHELL.name} <= withheld_tools(task.persona, ())
        transcript = PromptRouting(self._model, task, None if is_blind else workspace, system_with).run(expected)
        return with_files(transcript, workspace) if transcript and workspace else transcript


def _system_prompt(task: Task, loaded: Sequence[Subject], text_of: Callable[[Subject], str]) -> str:
    parts = [harness.ROLE]
    if task.persona:
        parts.append(persona_text(task.persona, task))
    parts += [harness.instructions(text_of(skill)) for skill in loaded]
    return "\n\n".join(parts)
