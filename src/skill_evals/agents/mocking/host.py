"""Answers one trial's mocked calls from other processes, and keeps those that nothing matched."""

import json
import os
import re
import shutil
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace
from typing import Any

from skill_evals.agents.mocking import shims
from skill_evals.agents.mocking.channel import answering
from skill_evals.agents.mocking.servers import channel_of, plainly_named, server_names, server_of
from skill_evals.agents.tracing import Trace
from skill_evals.agents.workspace import Workspace
from skill_evals.domain import limits
from skill_evals.domain.errors import TrialError
from skill_evals.domain.mocks import (
    UNMATCHED_EXIT_CODE,
    Mocks,
    answer_to_command,
    answer_to_tool,
    arguments_text,
    command_text,
)
from skill_evals.domain.transcript import Obstacle, ToolUse, Transcript
from skill_evals.models.chat import parse_arguments

_CANNOT_RUN = 126
_PROGRAMS_SHELLS = ("Bash", "bash", "exec_command")
_NAME_OR_PATH = re.compile(r"(?:\.{0,2}/)?[\w.][\w.+/-]{0,1000}", re.ASCII)


class MockHost:
    """What the shims and MCP servers of one trial ask. `path_variable` finds the real programs."""

    def __init__(self, mocks: Mocks, path_variable: str, trace: Trace) -> None:
        self.unmatched: list[ToolUse] = []
        self.error: TrialError | None = None
        self._unlisted = server_names(mocks)
        self._answered: set[tuple[str, str]] = set()
        self._mocks = mocks
        # A call of one of these that no mock matches does not reach the real program.
        self.programs = {name for command in mocks.commands for name in shims.programs_named(command.match)}
        self._matches_any_program = not all(shims.names_its_program(command.match) for command in mocks.commands)
        self._intercepted: set[str] = set()
        self._turns: Counter[str] = Counter()
        self._missing: dict[Obstacle, None] = {}
        self._trace = trace
        self._path_variable = path_variable

    def completed(self, transcript: Transcript) -> Transcript:
        """The transcript with the unmatched calls, and with the mocked tools under their own names."""
        tools = tuple(map(self._as_answered, plainly_named(transcript.tools, self._mocks)))
        unmatched = (*transcript.unmatched, *self.unmatched)
        return replace(transcript, tools=tools, unmatched=unmatched, obstacles=(*transcript.obstacles, *self._missing))

    def intercept(self, line: str, workspace: Workspace) -> None:
        """Brings those calls of a line to the mocks that would pass the shims: by a path, or with another PATH."""
        if not self._mocks.commands:
            return
        for word in set(_NAME_OR_PATH.findall(line)) - self._intercepted - shims.SHELL_BUILTINS:
            is_mocked = word.rpartition("/")[2] in self.programs
            if ("/" in word and (is_mocked or self._matches_any_program)) or (is_mocked and "PATH=" in line):
                workspace.add_to_startup(shims.function_for(workspace.shims, word))
                self._intercepted.add(word)
            elif self._matches_any_program and "/" not in word and shutil.which(word, path=self._path_variable):
                shims.add_shim(workspace.shims, word)

    def check_connected(self, provider: str) -> None:
        """Raises TrialError if the program went on without a server, so that the skill is not blamed for it."""
        if self._unlisted:
            raise TrialError(
                f"{provider} did not connect to the MCP server `{self._unlisted[0]}` of the mocked tools. "
                "If it happens again, lower `concurrency` or give the `server` another name"
            )

    def _as_answered(self, use: ToolUse) -> ToolUse:
        """Programs report a call that got a mock's `error` or `exit_code` as failed. The built-in loop counts it."""
        if use.name in _PROGRAMS_SHELLS and self._mocks.commands:
            return replace(use, succeeded=True)
        arguments = parse_arguments(use.arguments)
        if arguments is not None and (use.name, arguments_text(arguments)) in self._answered:
            return replace(use, succeeded=True)
        return use

    def answer(self, question: Mapping[str, Any]) -> object:
        if "server" in question:
            return self._list_tools(question["server"])
        try:
            if "tool" in question:
                return self._call_tool(question["tool"], question["arguments"])
            return self._run_command(question["command"])
        except TrialError as error:
            # This is not the trial's thread, and the caller waits for an answer of either kind.
            self.error = error
            return {"text": "failed", "is_error": True, "stdout": "", "stderr": "", "code": _CANNOT_RUN}

    def _list_tools(self, server: str) -> list[dict[str, object]]:
        self._unlisted = [name for name in self._unlisted if name != server]
        return [
            {"name": tool.name, "description": tool.description, "inputSchema": json.loads(tool.parameters)}
            for tool in self._mocks.tools
            if server_of(tool) == server
        ]

    def _call_tool(self, name: str, arguments: Mapping[str, object]) -> dict[str, object]:
        tool = next((tool for tool in self._mocks.tools if tool.name == name), None)
        if tool and (result := answer_to_tool(tool, arguments)):
            self._answered.add((name, arguments_text(arguments)))
            return {"text": result.text, "is_error": result.is_error}
        self._keep_unmatched(name, arguments_text(arguments))
        return {"text": f"{name} has no result for these arguments", "is_error": True}

    def _run_command(self, words: Sequence[str]) -> dict[str, object]:
        called, *arguments = words
        name = called.rpartition("/")[2]
        self._trace.saw([name, *arguments])
        if command := answer_to_command(self._mocks.commands, words, self._turns):
            return {"stdout": command.stdout, "stderr": "", "code": command.exit_code}
        if name not in self.programs or shims.runs_unmocked([name, *arguments]):
            if "/" in called:
                return {"program": called}
            if program := shutil.which(name, path=self._path_variable):
                return {"program": program}
            if len(self._missing) < limits.MOCKS:
                self._missing[Obstacle("program", name.encode(errors="replace").decode())] = None
        text = command_text(words)
        self._keep_unmatched("shell", text)
        return {"stdout": "", "stderr": f"{text}: not available here\n", "code": UNMATCHED_EXIT_CODE}

    def _keep_unmatched(self, name: str, text: str) -> None:
        # An argument that is not UTF-8 arrives with surrogates, which no report could hold.
        use = ToolUse(name, text.encode(errors="replace").decode(), succeeded=False)
        if use not in self.unmatched and len(self.unmatched) < limits.MOCKS:
            self.unmatched.append(use)


@contextmanager
def hosting(mocks: Mocks, workspace: Workspace) -> Iterator[MockHost]:
    """Serves the mocks for as long as the block lasts, with the shims first on the PATH of `workspace.environ`.

    Raises TrialError at its end if a pattern ran past its time limit.
    """
    real_path = workspace.environ["PATH"]
    host = MockHost(mocks, real_path, workspace.trace)
    if not mocks:
        yield host
        return
    channel, folder = channel_of(workspace), workspace.shims
    with answering(channel, host.answer):
        shims.write_shims(folder, host.programs, channel)
        if mocks.commands:
            workspace.add_to_startup(shims.function_for(folder, "command_not_found_handle", passes_name=False))
        workspace.environ["PATH"] = os.pathsep.join(filter(None, [str(folder), real_path]))
        shims.keep_path_at_login(workspace.home, workspace.environ["PATH"])
        try:
            yield host
        finally:
            workspace.dismiss_agent()
            # A script check comes next, and gets the real programs.
            workspace.environ["PATH"] = real_path
    if host.error:
        raise host.error
