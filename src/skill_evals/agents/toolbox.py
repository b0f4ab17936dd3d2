"""The tools of the built-in loop, and the record of their use in one trial."""

import json
from collections.abc import Callable, Sequence

from skill_evals.agents import harness
from skill_evals.agents.agent import Task
from skill_evals.agents.layout import Layout
from skill_evals.agents.processes import Finished
from skill_evals.agents.reading import skills_read
from skill_evals.agents.workspace import Workspace
from skill_evals.core import limits
from skill_evals.core.suite import Skill
from skill_evals.core.text import shorten
from skill_evals.core.transcript import ToolUse
from skill_evals.files.encoding import readable
from skill_evals.models.chat import Tool, ToolCall, ToolResult


class Toolbox:
    """The tools that one trial is offered. It performs their calls, and records the uses and the loaded skills."""

    def __init__(
        self, skills: Sequence[Skill], preloaded: Sequence[Skill], task: Task | None = None, root: str = ""
    ) -> None:
        """`root` is the workspace's path, where a shell can reach the skills in it."""
        self._task = task or Task("", (*skills, *preloaded))
        self._root = root
        self.loaded = [skill.name for skill in preloaded]
        self.loaded_after_turns: dict[str, int] = {}
        # How many turns of the conversation are over.
        self.turns_over = 0
        self.used: list[ToolUse] = []
        self._skills = {skill.name: skill for skill in (*skills, *preloaded)}
        self._tools: dict[str, tuple[Tool, Callable[..., str]]] = {}
        if skills:
            self._offer(harness.SKILL, self._load_skill)
        if skills or any(self._layout(skill).files() for skill in preloaded):
            self._offer(harness.READ_SKILL_FILE, self._read_skill_file)

    def text_of(self, skill: Skill) -> str:
        """What the model reads when the skill is loaded."""
        return harness.loaded_skill(skill, self._layout(skill))

    def _layout(self, skill: Skill) -> Layout:
        return Layout.of(skill, self._task, root=self._root)

    @property
    def tools(self) -> list[Tool]:
        return [tool for tool, _ in self._tools.values()]

    def _offer(self, tool: Tool, action: Callable[..., str]) -> None:
        self._tools[tool.name] = (tool, action)

    def offer_reading(self, workspace: Workspace) -> None:
        def read(path: str) -> str:
            file = workspace.locate(path)
            if not file.is_file():
                return self._read_in_told_folder(path)
            with file.open("rb") as opened:
                return _as_text(opened.read(limits.FILE_BYTES))

        self._offer(harness.LIST_FILES, lambda: "\n".join(workspace.paths()))
        self._offer(harness.READ_FILE, read)
        self._offer(harness.STAGED_DIFF, workspace.staged_diff)

    def offer_writing(self, workspace: Workspace) -> None:
        def write(path: str, content: str) -> str:
            workspace.put(str(workspace.locate(path)), content.encode("utf-8", "replace"))
            return "written"

        self._offer(harness.WRITE_FILE, write)

    def offer_shell(self, run: Callable[[str], Finished]) -> None:
        def shell(command: str) -> str:
            done = run(command)
            return f"{done.stdout}{done.stderr}\n(exit code {done.code})"

        self._offer(harness.SHELL, shell)

    def call(self, call: ToolCall) -> ToolResult:
        """Perform a call. A wrong one is the model's mistake: it is told, and may try again."""
        try:
            text, failed = self._perform(call), False
        except (ValueError, OSError) as error:
            text, failed = f"Error: {getattr(error, 'strerror', None) or error}", True
        use = ToolUse(
            call.name, json.dumps(call.arguments, ensure_ascii=False), not failed, after_turns=self.turns_over
        )
        self.used.append(use)
        if call.name in (harness.READ_FILE.name, harness.SHELL.name):
            for skill in skills_read(self._skills.values(), use.arguments, text, succeeded=use.succeeded):
                self._mark_loaded(skill)
        return ToolResult(call.id, shorten(text, limits.TOOL_RESULT_CHARACTERS) or "(empty)", failed)

    def _perform(self, call: ToolCall) -> str:
        if call.name not in self._tools:
            raise ValueError("there is no such tool")
        tool, action = self._tools[call.name]
        arguments = [(call.arguments or {}).get(name) for name in tool.parameters]
        if not all(isinstance(argument, str) for argument in arguments):
            raise ValueError(f"give a JSON object with the strings {', '.join(tool.parameters)}")
        return action(*arguments)

    def _skill(self, name: str) -> Skill:
        if name.strip() not in self._skills:
            raise ValueError("the catalog has no such skill")
        return self._skills[name.strip()]

    def _mark_loaded(self, skill: Skill) -> None:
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
