"""Our own agent loop, over any chat model."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

from skill_evals.agents import harness
from skill_evals.agents.agent import Task
from skill_evals.agents.endings import broken_off, with_files
from skill_evals.agents.layout import Layout
from skill_evals.agents.processes import Processes
from skill_evals.agents.toolbox import Toolbox
from skill_evals.agents.workspace import Workspace
from skill_evals.core.errors import BreakdownError
from skill_evals.core.suite import Skill
from skill_evals.core.transcript import Breakdown, Tokens, Transcript
from skill_evals.files.encoding import readable
from skill_evals.models.chat import CachePoint, Chat, ChatModel, Message, Reply, Turn, refused
from skill_evals.settings.values import Settings

_SHELL_SECONDS = 120.0


@dataclass
class _Conversation:
    """A model's replies in one trial, which make its transcript however it ends."""

    model: ChatModel
    replies: list[Reply] = field(default_factory=list)

    def ask(self, chat: Chat) -> Reply:
        reply = self.model.reply(chat)
        self.replies.append(reply)
        if reply.refusal:
            raise refused(reply)
        return reply

    def transcript(self, *, skipping: int = 0) -> Transcript:
        """The last reply is the answer, unless it calls a tool or refuses. The first `skipping` only chose a skill."""
        if not self.replies:
            return Transcript()
        spoken = self.replies[skipping:]
        transcript = Transcript(
            model=self.replies[-1].model, tokens=sum((reply.tokens for reply in self.replies), Tokens())
        )
        if spoken and not (spoken[-1].calls or spoken[-1].refusal):
            last = spoken.pop()
            transcript = replace(transcript, answer=last.text, truncated=last.truncated, breakdown=last.breakdown)
        return replace(transcript, said=tuple(reply.text or reply.refusal for reply in spoken))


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
            reply = _Conversation(self._model).ask(chat)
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

    def _use_tools(self, task: Task, workspace: Workspace | None, expected: frozenset[str] | None) -> Transcript | None:
        root = str(workspace.root) if workspace and self._settings.allow_shell else ""
        toolbox = Toolbox(task.listed, task.preloaded, task, root)
        if workspace:
            self._equip(toolbox, workspace, task)
        prompt = _system_prompt(task, task.preloaded, toolbox.text_of)
        if task.listed:
            prompt += "\n\n" + harness.catalog_prompt(task.listed)
        turns: list[Turn] = [Message("user", task.prompt)]
        conversation = _Conversation(self._model)
        breakdown: Breakdown | None = None
        try:
            for _ in range(self._settings.max_turns):
                points = _cache_points(task, len(turns), has_workspace=bool(workspace), may_stop=bool(expected))
                reply = conversation.ask(Chat(prompt, turns, toolbox.tools, cache_points=points))
                if reply.truncated:
                    breakdown = reply.breakdown or "token_cap"
                if reply.truncated or not reply.calls:
                    break
                turns += [reply, tuple(toolbox.call(call) for call in reply.calls)]
                if expected and expected == set(toolbox.loaded):
                    return None
            else:
                breakdown = "turn_limit"
        except BreakdownError as error:
            breakdown = error.breakdown
        transcript = replace(
            conversation.transcript(),
            skills_loaded=tuple(toolbox.loaded),
            tools=tuple(toolbox.used),
            turns=len(conversation.replies),
        )
        if breakdown:
            transcript = broken_off(transcript, breakdown)
        return with_files(transcript, workspace) if workspace else transcript

    def _equip(self, toolbox: Toolbox, workspace: Workspace, task: Task) -> None:
        toolbox.offer_reading(workspace)
        if self._settings.allow_write:
            toolbox.offer_writing(workspace)
        if self._settings.allow_shell:
            workspace.add_skills(task.skills)
            seconds = max(_SHELL_SECONDS, self._settings.timeout or 0)
            toolbox.offer_shell(
                lambda command: self._processes.run(
                    ["/bin/sh", "-c", command], workspace.root, workspace.environ, seconds
                )
            )

    def _route_then_answer(
        self, task: Task, workspace: Workspace | None, expected: frozenset[str] | None
    ) -> Transcript | None:
        loaded = task.preloaded
        conversation = _Conversation(self._model)
        if task.listed and not task.invocation:
            try:
                skill = _choose(conversation, task.prompt, task.listed)
            except BreakdownError as error:
                unrouted = replace(conversation.transcript(skipping=1), skills_loaded=_names(loaded))
                return broken_off(unrouted, error.breakdown)
            if skill and skill not in loaded:
                loaded.append(skill)
        names = _names(loaded)
        if expected == frozenset(names):
            return None
        prompt = task.prompt
        if workspace:
            prompt = "\n\n".join([prompt, *_describe(task, workspace)])
        choices = len(conversation.replies)
        system = _system_prompt(task, loaded, lambda skill: Layout.of(skill, task).body())
        try:
            conversation.ask(Chat(system, [Message("user", prompt)], cache_points=[CachePoint()]))
        except BreakdownError as error:
            return replace(conversation.transcript(skipping=choices), skills_loaded=names, breakdown=error.breakdown)
        return replace(conversation.transcript(skipping=choices), skills_loaded=names)


def _cache_points(task: Task, turns: int, *, has_workspace: bool, may_stop: bool) -> list[CachePoint]:
    """The prefixes of a request that another is likely to read. Writing any other to the cache only costs more."""
    points = [CachePoint()]
    may_load_subject = task.subject in task.listed and not task.invocation
    if not may_stop and (may_load_subject or has_workspace):
        points.append(CachePoint(0))
    # Tool results are the turns with even indexes. Without a workspace, the answer usually follows the first.
    results = range(2, turns, 2)
    if has_workspace or len(results) > 1:
        # The one before the last is where the previous request wrote.
        points += [CachePoint(index) for index in results[-2:]]
    return points


def _choose(conversation: _Conversation, prompt: str, listed: Sequence[Skill]) -> Skill | None:
    choice = conversation.ask(harness.routing_chat(prompt, listed))
    if choice.truncated and not choice.text.strip():
        raise BreakdownError(choice.breakdown or "token_cap", "the reply was cut before the model chose a skill")
    return harness.routed_skill(choice.text, listed)


def _names(skills: Sequence[Skill]) -> tuple[str, ...]:
    return tuple(skill.name for skill in skills)


def _system_prompt(task: Task, loaded: Sequence[Skill], text_of: Callable[[Skill], str]) -> str:
    parts = [harness.ROLE]
    if task.persona:
        parts.append(task.persona.body)
    parts += [harness.instructions(skill, text_of(skill)) for skill in loaded]
    return "\n\n".join(parts)


def _describe(task: Task, workspace: Workspace) -> Iterator[str]:
    """The whole workspace as text, for a model that has no tools to look at it."""
    for path, data in task.files.items():
        if path not in task.staged and (text := readable(data)) is not None:
            yield f"{path}:\n{text}"
    if task.staged:
        yield f"git diff --cached:\n{workspace.staged_diff()}"
