"""Any other agent: the prompt on standard input, the answer on standard output."""

import json
import shutil
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skill_evals.agents.agent import Task
from skill_evals.agents.clis.confinement import Confinement
from skill_evals.agents.clis.driver import Launch, ProgramSetup
from skill_evals.agents.clis.events import Activity, failure, unfinished
from skill_evals.agents.clis.sessions import Exchange
from skill_evals.agents.mocking.servers import config_file
from skill_evals.agents.processes import Finished, file_named
from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import HaltError, TrialError
from skill_evals.domain.spending import Usage
from skill_evals.domain.transcript import ToolUse, Transcript
from skill_evals.models.chat import only_set

_HISTORY_FILE = "history.json"


class Command:
    """The adapter for the program that the `command` setting names."""

    relays_provider = False

    def __init__(self, setup: ProgramSetup) -> None:
        self._setup = setup
        # It runs in the workspace, so a script of the repository needs its whole path.
        words = [str(file_named(word, setup.root) or word) for word in setup.settings.command]
        program = shutil.which(words[0], path=setup.environ.get("PATH", ""))
        if not program:
            raise HaltError(f"the command's program {words[0]} is missing or not executable")
        self._argv = [program, *words[1:]]

    def prepare(self, task: Task, workspace: Workspace, walls: Confinement) -> Launch:
        setup, settings = self._setup, self._setup.settings
        workspace.add_skills(task.skills)
        environ = only_set(
            SKILL_EVALS_API_KEY=setup.current_key(),
            SKILL_EVALS_HEADERS=setup.access.header_lines,
            SKILL_EVALS_INSTRUCTIONS=task.persona.file if task.persona else "",
            SKILL_EVALS_MODEL=settings.model,
            SKILL_EVALS_BASE_URL=settings.base_url,
            SKILL_EVALS_MCP_CONFIG=config_file(task.mocks, workspace),
            SKILL_EVALS_ALLOW_WRITE="true" if task.rights.write == "open" else "",
            SKILL_EVALS_ALLOW_SHELL="true" if task.rights.shell == "open" else "",
        )
        if task.follow_ups:
            environ |= _conversation_so_far([], workspace)
        return Launch(self._argv, environ, task.prompt)

    def resume(self, first: Launch, earlier: Sequence[Exchange], prompt: str, workspace: Workspace) -> Launch:
        return replace(first, environ={**first.environ, **_conversation_so_far(earlier, workspace)}, stdin=prompt)

    def read(self, done: Finished, task: Task, workspace: Workspace) -> Transcript:
        if done.code:
            return unfinished(Transcript(tools_unknown=True), failure("the command", done, "", None, has_key=True))
        reply: object = None
        with suppress(ValueError, RecursionError):
            reply = json.loads(done.stdout)
        # Other JSON is an answer like any other, as for a skill that writes JSON.
        if not isinstance(reply, dict) or "answer" not in reply:
            return Transcript(done.stdout, tools_unknown=True)
        return _reported_transcript(reply, task)

    def usage(self, done: Finished, workspace: Workspace, before: Usage) -> Usage:
        return Usage()


def _conversation_so_far(earlier: Sequence[Exchange], workspace: Workspace) -> dict[str, str]:
    """Write the earlier turns as chat messages, and give the variables that tell the command of them."""
    messages = []
    for exchange in earlier:
        messages.append({"role": "user", "content": exchange.prompt})
        messages.append({"role": "assistant", "content": exchange.transcript.answer.strip()})
    file = workspace.root.with_name(_HISTORY_FILE)
    file.write_text(json.dumps(messages), encoding="utf-8")
    return {"SKILL_EVALS_TURN": str(len(earlier) + 1), "SKILL_EVALS_HISTORY": str(file)}


def _reported_transcript(reply: dict[str, Any], task: Task) -> Transcript:
    """The transcript of a command that reports in JSON. What it leaves out is unknown, not empty."""
    loaded = reply.get("skills_loaded")
    calls = reply.get("tools_called") or []
    if not isinstance(reply["answer"], str) or not _is_names(loaded or []) or not isinstance(calls, list):
        raise TrialError("the command's `answer` must be text, and `skills_loaded` and `tools_called` lists of names")
    activity = Activity(task)
    for call in calls:
        _record_call(call, activity)
    return Transcript(
        answer=reply["answer"],
        skills_loaded=None if loaded is None else tuple(loaded),
        tools=tuple(activity.tools),
        tools_unknown="tools_called" not in reply,
    )


def _record_call(call: object, activity: Activity) -> None:
    """Record an entry of `tools_called`: a tool's name, or an object that says more."""
    if isinstance(call, str):
        activity.tools.append(ToolUse(call))
        return
    if not isinstance(call, dict) or not isinstance(call.get("name"), str):
        raise TrialError("each of the command's `tools_called` must be a name, or an object with a `name`")
    succeeded = call.get("succeeded", True)
    if not isinstance(succeeded, bool):
        raise TrialError("`succeeded` in the command's `tools_called` must be true or false")
    result = call.get("result")
    if not isinstance(result, str | None):
        result = json.dumps(result, ensure_ascii=False)
    activity.use(call["name"], call.get("arguments", {}), succeeded=succeeded, output=result or "")


def _is_names(value: object) -> bool:
    return isinstance(value, list) and all(isinstance(name, str) for name in value)
