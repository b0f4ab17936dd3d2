"""Any other agent: the prompt on standard input, the answer on standard output."""

import json
import shutil
from contextlib import suppress
from typing import Any

from skill_evals.agents.agent import Task
from skill_evals.agents.clis.driver import Launch, Setup
from skill_evals.agents.clis.events import failure, unfinished
from skill_evals.agents.processes import Finished
from skill_evals.agents.workspace import Workspace
from skill_evals.core.errors import HaltError, TrialError
from skill_evals.core.spending import Usage
from skill_evals.core.transcript import ToolUse, Transcript
from skill_evals.files.writing import file_named
from skill_evals.models.chat import only_set


class Command:
    """The adapter for the program that the `command` setting names."""

    relays_provider = False

    def __init__(self, setup: Setup) -> None:
        self._setup = setup
        # It runs in the workspace, so a script of the repository needs its whole path.
        words = [str(file_named(word, setup.root) or word) for word in setup.settings.command]
        program = shutil.which(words[0], path=setup.environ.get("PATH", ""))
        if not program:
            raise HaltError(f"the command's program {words[0]} is missing or not executable")
        self._argv = [program, *words[1:]]

    def prepare(self, task: Task, workspace: Workspace) -> Launch:
        setup, settings = self._setup, self._setup.settings
        workspace.add_skills(task.skills)
        environ = only_set(
            SKILL_EVALS_API_KEY=setup.current_key(),
            SKILL_EVALS_HEADERS=setup.access.header_lines,
            SKILL_EVALS_MODEL=settings.model,
            SKILL_EVALS_BASE_URL=settings.base_url,
            SKILL_EVALS_ALLOW_WRITE="true" if setup.may_write(task) else "",
            SKILL_EVALS_ALLOW_SHELL="true" if setup.may_run(task) else "",
        )
        return Launch(self._argv, environ, task.prompt)

    def read(self, done: Finished, task: Task, workspace: Workspace) -> Transcript:
        if done.code:
            return unfinished(Transcript(tools_unknown=True), failure("the command", done, "", None, has_key=True))
        reply: object = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(done.stdout)
        # Other JSON is an answer like any other, as for a skill that writes JSON.
        if not isinstance(reply, dict) or "answer" not in reply:
            return Transcript(done.stdout, tools_unknown=True)
        return _reported_transcript(reply)

    def usage(self, done: Finished, workspace: Workspace) -> Usage:
        return Usage()


def _reported_transcript(reply: dict[str, Any]) -> Transcript:
    """The transcript of a command that reports in JSON. What it leaves out is unknown, not empty."""
    loaded = reply.get("skills_loaded")
    tools = reply.get("tools_called") or []
    if not isinstance(reply["answer"], str) or not _is_names(loaded or []) or not _is_names(tools):
        raise TrialError("the command's `answer` must be text, and `skills_loaded` and `tools_called` lists of names")
    return Transcript(
        answer=reply["answer"],
        skills_loaded=None if loaded is None else tuple(loaded),
        tools=tuple(ToolUse(name) for name in tools),
        tools_unknown="tools_called" not in reply,
    )


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
