"""Answers one trial's mocked calls from other processes, and keeps those that nothing matched."""

import json
import os
import shutil
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import IO, Any

from skill_evals.agents.mocking import shims
from skill_evals.agents.mocking.client import ANSWERS, LOCK, QUESTIONS, open_to_write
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
from skill_evals.domain.transcript import ToolUse, Transcript
from skill_evals.models.chat import parse_arguments

_CANNOT_RUN = 126
_PROGRAMS_SHELLS = ("Bash", "bash", "exec_command")
Answerer = Callable[[Any], object]
_CLOSING_SECONDS = 5.0


class MockHost:
    """What the shims and MCP servers of one trial ask. `path_variable` finds the real programs."""

    def __init__(self, mocks: Mocks, path_variable: str, trace: Trace) -> None:
        self.unmatched: list[ToolUse] = []
        self.error: TrialError | None = None
        self._unlisted = server_names(mocks)
        self._answered: set[tuple[str, str]] = set()
        self._mocks = mocks
        self._trace = trace
        self._path_variable = path_variable

    def completed(self, transcript: Transcript) -> Transcript:
        """The transcript with the unmatched calls, and with the mocked tools under their own names."""
        tools = tuple(map(self._as_answered, plainly_named(transcript.tools, self._mocks)))
        return replace(transcript, tools=tools, unmatched=(*transcript.unmatched, *self.unmatched))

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
        self._trace.saw(words)
        if command := answer_to_command(self._mocks.commands, words):
            return {"stdout": command.stdout, "stderr": "", "code": command.exit_code}
        if shims.runs_unmocked(words) and (program := shutil.which(words[0], path=self._path_variable)):
            return {"program": program}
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
    programs = {name for command in mocks.commands for name in shims.programs_named(command.match)}
    with answering(channel, host.answer):
        shims.write_shims(folder, programs, channel)
        workspace.environ["PATH"] = os.pathsep.join(filter(None, [str(folder), real_path]))
        shims.keep_path_at_login(workspace.home, workspace.environ["PATH"])
        try:
            yield host
        finally:
            # A script check comes next, and gets the real programs.
            workspace.environ["PATH"] = real_path
    if host.error:
        raise host.error


@contextmanager
def answering(folder: Path, answer: Answerer) -> Iterator[None]:
    """Makes the channel in a new folder, and answers its questions one at a time for as long as the block lasts."""
    folder.mkdir()
    (folder / LOCK).touch()
    os.mkfifo(folder / QUESTIONS)
    os.mkfifo(folder / ANSWERS)
    # While we hold a writing end, the reader sees no end of file between two callers.
    with os.fdopen(os.open(folder / QUESTIONS, os.O_RDWR), "wb"):
        questions = (folder / QUESTIONS).open("rb")
        thread = threading.Thread(target=_serve, args=(questions, folder / ANSWERS, answer), daemon=True)
        thread.start()
        yield
    thread.join(_CLOSING_SECONDS)


def _serve(questions: IO[bytes], answers: Path, answer: Answerer) -> None:
    with questions:
        while line := questions.readline(limits.RESPONSE_BYTES):
            ticket, _, question = line.partition(b" ")
            # The agent can write anything here, and a caller can be gone before its answer.
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                reply = json.dumps(answer(json.loads(question))).encode()
                with os.fdopen(open_to_write(answers), "wb") as pipe:
                    pipe.write(b"\n%s %s\n" % (ticket, reply))
