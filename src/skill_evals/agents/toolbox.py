"""The tools of the built-in loop, and the record of their use in one trial."""

import json
from collections.abc import Callable, Mapping

from skill_evals.agents import harness
from skill_evals.agents.agent import Task
from skill_evals.agents.granted_tools import withheld_tools
from skill_evals.agents.layout import Layout
from skill_evals.agents.processes import Finished
from skill_evals.agents.reading import kept_result, skills_read
from skill_evals.agents.workspace import Workspace
from skill_evals.domain import limits
from skill_evals.domain.mocks import MockedTool, answer_to_tool, arguments_text
from skill_evals.domain.suite import Subject
from skill_evals.domain.text import shorten
from skill_evals.domain.transcript import ToolUse
from skill_evals.files.encoding import readable
from skill_evals.models.chat import Tool, ToolCall, ToolResult


class Toolbox:
    """The tools that one trial is offered. It performs their calls, and records the uses and the loaded skills."""

    def __init__(self, task: Task, root: str) -> None:
        """`root` is the workspace's path, where a shell can reach the skills in it."""
        self._task = task
        self._root = root
        self._readable: Workspace | None = None
        # How many times a skill's text was handed out.
        self._skill_reads = 0
        self.loaded = [skill.name for skill in task.preloaded]
        self.loaded_after_turns: dict[str, int] = {}
        # How many turns of the conversation are over.
        self.turns_over = 0
        self.used: list[ToolUse] = []
        self.unmatched: list[ToolUse] = []
        self._withheld = withheld_tools(task.persona, task.mocks.tools)
        self._mocked = {tool.name: tool for tool in task.mocks.tools if tool.name not in self._withheld}
        self._skills = {skill.name: skill for skill in (*task.listed, *task.preloaded)}
        self._tools: dict[str, tuple[Tool, Callable[..., str]]] = {}
        if task.listed:
            self._offer(harness.SKILL, self._load_skill)
        if task.listed or any(self._layout(skill).files() for skill in task.preloaded):
            self._offer(harness.READ_SKILL_FILE, self._read_skill_file)

    def text_of(self, skill: Subject) -> str:
        """What the model reads when the skill is loaded."""
        return harness.loaded_skill(self._layout(skill))

    def _layout(self, skill: Subject) -> Layout:
        return Layout.of(skill, self._task, root=self._root)

    @property
    def tools(self) -> list[Tool]:
        own = [tool for tool, _ in self._tools.values()]
        mocked = [Tool(tool.name, tool.description, {}, json.loads(tool.parameters)) for tool in self._mocked.values()]
        return own + mocked

    def _offer(self, tool: Tool, action: Callable[..., str]) -> None:
        if tool.name not in self._withheld:
            self._tools[tool.name] = (tool, action)

    def offer_reading(self, workspace: Workspace) -> None:
        self._readable = workspace
        self._offer(harness.LIST_FILES, lambda: "\n".join(workspace.paths()))
        self._offer(harness.READ_FILE, self._read_file)
        self._offer(harness.STAGED_DIFF, workspace.staged_diff)

    def offer_writing(self, workspace: Workspace) -> None:
        def write_file(path: str, content: str) -> str:
            workspace.put(str(workspace.locate(path)), content.encode("utf-8", "replace"))
            return "written"

        self._offer(harness.WRITE_FILE, write_file)

    def offer_shell(self, run: Callable[[str], Finished]) -> None:
        def shell(command: str) -> str:
            done = run(command)
            return f"{done.stdout}{done.stderr}\n(exit code {done.code})"

        self._offer(harness.SHELL, shell)

    def call(self, call: ToolCall) -> ToolResult:
        """Perform a call. A wrong one is the model's mistake: it is told, and may try again."""
        arguments = json.dumps(call.arguments, ensure_ascii=False)
        reads_before = self._skill_reads
        try:
            result, succeeded = self._result_of(call), True
        except (ValueError, OSError) as error:
            result = ToolResult(call.id, f"Error: {getattr(error, 'strerror', None) or error}", is_error=True)
            succeeded = False
        if call.name in (harness.READ_FILE.name, harness.SHELL.name):
            for skill in skills_read(self._skills.values(), arguments, result.text, succeeded=succeeded):
                self._mark_loaded(skill)
        text = shorten(result.text, limits.TOOL_RESULT_CHARACTERS)
        if call.name == harness.SHELL.name:
            kept = kept_result(self._task, arguments, text)
        else:
            kept = text if self._skill_reads == reads_before else ""
        self.used.append(ToolUse(call.name, arguments, succeeded, kept, self.turns_over))
        return ToolResult(call.id, text or "(empty)", result.is_error)

    def _result_of(self, call: ToolCall) -> ToolResult:
        if call.name not in self._mocked:
            return ToolResult(call.id, self._perform(call))
        if call.arguments is None:
            raise ValueError("give a JSON object")
        return self._mocked_result(self._mocked[call.name], call.id, call.arguments)

    def _mocked_result(self, tool: MockedTool, call_id: str, arguments: Mapping[str, object]) -> ToolResult:
        """A call that gets the fixture's `error` was still made as it should be, like a command that exits with 1."""
        answer = answer_to_tool(tool, arguments)
        if answer is None:
            self._keep_unmatched(tool.name, arguments_text(arguments))
            raise ValueError(f"{tool.name} has no result for these arguments")
        # Only one of the wire formats has a flag for an error.
        text = f"Error: {answer.text}" if answer.is_error else answer.text
        return ToolResult(call_id, text, answer.is_error)

    def _keep_unmatched(self, name: str, arguments: str) -> None:
        use = ToolUse(name, arguments, succeeded=False, after_turns=self.turns_over)
        if use not in self.unmatched and len(self.unmatched) < limits.MOCKS:
            self.unmatched.append(use)

    def _read_file(self, path: str) -> str:
        if self._readable and (file := self._readable.locate(path)).is_file():
            return _as_text(self._readable.read(file, limits.FILE_BYTES))
        return self._read_in_told_folder(path)

    def _perform(self, call: ToolCall) -> str:
        if call.name not in self._tools:
            raise ValueError("there is no such tool")
        tool, action = self._tools[call.name]
        arguments = [(call.arguments or {}).get(name) for name in tool.parameters]
        if not all(isinstance(argument, str) for argument in arguments):
            raise ValueError(f"give a JSON object with the strings {', '.join(tool.parameters)}")
        return action(*arguments)

    def _skill(self, name: str) -> Subject:
        if name.strip() not in self._skills:
            raise ValueError("the catalog has no such skill")
        return self._skills[name.strip()]

    def _mark_loaded(self, skill: Subject) -> None:
        self._skill_reads += 1
        if skill.name not in self.loaded:
            self.loaded.append(skill.name)
            if self.turns_over:
                self.loaded_after_turns[skill.name] = self.turns_over

    def _load_skill(self, name: str) -> str:
        skill = self._skill(name)
        self._mark_loaded(skill)
        return self.text_of(skill)

    def _read_skill_file(self, name: str, path: str) -> str:
        skill = self._skill(name)
        layout = self._layout(skill)
        place = layout.place(path)
        if place is None:
            raise ValueError("the skill has no such file")
        # Any of its files can shape the answer, so the skill counts as loaded.
        self._mark_loaded(skill)
        if place == "SKILL.md":
            return layout.text()
        return _as_text(layout.content(place, layout.files()[place]))

    def _read_in_told_folder(self, path: str) -> str:
        """A loaded skill's file. Skills lie in the workspace only for a shell, but the model cannot know that."""
        for name in self.loaded:
            if place := self._layout(self._skills[name]).place_at(path):
                return self._read_skill_file(name, place)
        raise ValueError("there is no such file")


def _as_text(data: bytes) -> str:
    if (text := readable(data)) is None:
        raise ValueError("that file is not text")
    return text
