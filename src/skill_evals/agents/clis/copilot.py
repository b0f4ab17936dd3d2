"""GitHub Copilot CLI."""

import json
import shlex
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from skill_evals.agents.agent import Task
from skill_evals.agents.clis.confinement import Confinement, program_environ, program_home
from skill_evals.agents.clis.driver import Launch, ProgramSetup
from skill_evals.agents.clis.events import Activity, check_catalog, events, failure, text_of, unfinished
from skill_evals.agents.clis.install import COPILOT, locate
from skill_evals.agents.clis.sessions import Exchange, added_since, session_id
from skill_evals.agents.clis.staging import staged
from skill_evals.agents.layout import Layout
from skill_evals.agents.mocking.servers import config_file, copilot_tools, server_of
from skill_evals.agents.processes import Finished
from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import KeyRefusedError, OutageError
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.spending import Usage
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Tokens, Transcript
from skill_evals.models.chat import no_answer
from skill_evals.models.usage import read_usage
from skill_evals.settings.tool_names import COPILOT_TOOLS

_BUILT_IN_SKILLS = ("customize-cloud-agent", "github-pr-media")
_EMPTY_REPLY = "No response was returned"
_USAGE_FILE = "usage.json"


class Copilot:
    """The adapter for Copilot CLI and its stream of JSON events."""

    relays_provider = True

    def __init__(self, setup: ProgramSetup) -> None:
        self._setup = setup
        self._program = locate(COPILOT, setup)
        # Shared, or every trial would unpack 235 MB into its new home.
        self._cache = setup.processes.shared_folder() / "copilot"
        self._base_environ = {"COPILOT_AUTO_UPDATE": "false", "COPILOT_CACHE_HOME": str(self._cache)}

    def prepare(self, task: Task, workspace: Workspace, walls: Confinement) -> Launch:
        workspace.add_skills(staged(task.skills, task.rights))
        if task.persona and task.persona.kind == "agent":
            (persona,) = staged([task.persona], task.rights)
            workspace.add_agent(persona)
        own_settings = {"disabledSkills": _BUILT_IN_SKILLS, "disableAllHooks": task.rights.shell != "open"}
        (program_home(workspace) / ".copilot").mkdir()
        (program_home(workspace) / ".copilot/settings.json").write_text(json.dumps(own_settings))
        environ = program_environ(workspace) | self._environ()
        if task.rights.shell != "none":
            environ["BASH_ENV"] = _handover(workspace)
        self._cache.mkdir(exist_ok=True)
        return Launch(self._argv(task, workspace), environ, _prompt(task, workspace), writable=[self._cache])

    def resume(self, first: Launch, earlier: Sequence[Exchange], prompt: str, workspace: Workspace) -> Launch:
        session = session_id("Copilot", earlier, "sessionId")
        return replace(first, argv=[*first.argv, f"--resume={session}"], stdin=prompt)

    def _argv(self, task: Task, workspace: Workspace) -> list[str]:
        tools = [*COPILOT_TOOLS.always, *copilot_tools(task.mocks)]
        if task.rights.write != "none":
            tools += COPILOT_TOOLS.writing
            permissions = ["--allow-tool=write"]
        else:
            permissions = ["--deny-tool=write"]
        if task.rights.shell != "none":
            tools += COPILOT_TOOLS.shell
            permissions += ["--allow-tool=shell", "--bash-env=on"]
        argv = [self._program, "--output-format=json", f"--available-tools={','.join(tools)}"]
        argv += ["--no-ask-user", "--disallow-temp-dir", "--disable-builtin-mcps"]
        argv += [f"--usage-output-file={program_home(workspace) / _USAGE_FILE}", *permissions]
        argv += _mcp_flags(task.mocks, workspace)
        # Not COPILOT_MODEL, with which another model answers in place of one that is unavailable.
        if model := self._setup.settings.model:
            argv.append(f"--model={model}")
        if effort := self._setup.settings.reasoning_effort:
            argv.append(f"--reasoning-effort={effort}")
        # Both modes of an instruction file run without this flag, so that they differ only in the file.
        if not (task.subject and task.subject.kind == "instructions"):
            argv.append("--no-custom-instructions")
        if task.persona and task.persona.kind == "agent":
            argv.append(f"--agent={task.persona.name}")
        return argv

    def _environ(self) -> dict[str, str]:
        setup, settings = self._setup, self._setup.settings
        environ = dict(self._base_environ)
        if settings.base_url:
            environ["COPILOT_OFFLINE"] = "true"
            environ["COPILOT_PROVIDER_BASE_URL"] = settings.base_url
            if key := setup.current_key():
                environ["COPILOT_PROVIDER_API_KEY"] = key
            if setup.access.headers:
                environ["COPILOT_PROVIDER_HEADERS"] = setup.access.header_lines
        else:
            environ["COPILOT_GITHUB_TOKEN"] = setup.current_key()
            environ |= setup.inherited("GH_HOST", "COPILOT_GH_HOST")
        return environ

    def read(self, done: Finished, task: Task, workspace: Workspace) -> Transcript:
        activity = Activity(task)
        answer = catalog = None
        started: dict[str, Any] = {}
        error: dict[str, Any] = {}
        for skill in task.preloaded:
            activity.load(skill.name)
        for event in events(done.stdout):
            kind, data = event.get("type"), event.get("data") or {}
            if kind == "session.skills_loaded":
                catalog = [skill["name"] for skill in data["skills"] if skill.get("enabled", True)]
            elif kind == "tool.execution_start":
                started[data["toolCallId"]] = data
            elif kind == "tool.execution_complete" and (call := started.pop(data["toolCallId"], None)):
                _record_tool(call, data, activity)
            elif kind == "assistant.message" and not event.get("agentId"):
                activity.said.append(str(data.get("content") or ""))
                # A message that asks for a tool is never the last one.
                answer = None if data.get("toolRequests") else activity.said[-1]
            elif kind == "session.error":
                error = data
        for call in started.values():
            activity.use(call["toolName"], call.get("arguments"), succeeded=False)
        if done.code or answer is None:
            transcript = unfinished(activity.transcript(), self._failure(done, error, has_begun=bool(activity.said)))
        else:
            transcript = activity.transcript(answer)
        check_catalog("Copilot", task, catalog, lambda skill: self._why_dropped(skill, workspace))
        model, _ = _usage(workspace)
        return replace(transcript, model=model)

    def usage(self, done: Finished, workspace: Workspace, before: Usage) -> Usage:
        model, tokens = _usage(workspace)
        return Usage(added_since(before.tokens, tokens), model)

    def _failure(self, done: Finished, error: dict[str, Any], *, has_begun: bool) -> Exception:
        if has_begun and not done.code and not error:
            return OutageError("Copilot's output ended after a tool call, before any answer")
        if str(error.get("message")).startswith(_EMPTY_REPLY):
            return no_answer()
        setup = self._setup
        found = failure(
            "Copilot", done, str(error.get("message", "")), error.get("statusCode"), has_key=bool(setup.key_variable)
        )
        refused = error.get("statusCode") in (401, 403) or "authenticat" in str(found).lower()
        if refused and not setup.settings.base_url:
            return KeyRefusedError(
                f"{found}. In a workflow, grant `copilot-requests: write`; "
                "elsewhere use a fine-grained token with the Copilot Requests permission"
            )
        return found

    def _why_dropped(self, skill: Subject, workspace: Workspace) -> str:
        environ = {**program_environ(workspace), **self._base_environ, "COPILOT_OFFLINE": "true"}
        listed = self._setup.processes.run([self._program, "skill", "list", "--json"], workspace.root, environ, 60)
        lines = listed.stderr.replace(f"{workspace.root}/", "").splitlines()
        return " ".join(line for line in lines if f"/{skill.name}/" in line)


def _handover(workspace: Workspace) -> str:
    """Copilot always starts /bin/bash. This start-up file turns that into the trial's shell before the command runs."""
    file = workspace.provided / "handover.bash"
    shell = shlex.quote(str(workspace.shell))
    file.write_text(f'exec {shell} --norc --noprofile -c "$BASH_EXECUTION_STRING"\n', encoding="utf-8")
    return str(file)


def _prompt(task: Task, workspace: Workspace) -> str:
    """Copilot takes `/NAME` for a call only in a terminal, so the skill is added in the form in which it loads one."""
    if task.invocation is None:
        return task.prompt
    skill = task.invocation.skill
    layout = Layout.of(skill, task, root=str(workspace.root))
    context = f"Base directory for this skill: {layout.told_folder}\n\n{layout.body()}"
    return f'{task.invocation.spelled("/")}\n\n<skill-context name="{skill.name}">\n{context}\n</skill-context>'


def _record_tool(call: dict[str, Any], completion: dict[str, Any], activity: Activity) -> None:
    succeeded = bool(completion.get("success"))
    output = (completion.get("result") or {}).get("content") or (completion.get("error") or {}).get("message")
    activity.use(call["toolName"], call.get("arguments"), succeeded=succeeded, output=text_of(output))
    if succeeded and call["toolName"] == "skill":
        activity.load(call["arguments"]["skill"])


def _usage(workspace: Workspace) -> tuple[str, Tokens]:
    """The model and the tokens that Copilot's usage file names, if it can be read."""
    with suppress(OSError, ValueError, LookupError, TypeError, AttributeError):
        metrics = json.loads((program_home(workspace) / _USAGE_FILE).read_bytes())["modelMetrics"]
        counts = [read_usage(each["usage"]) for each in metrics.values()]
        return next(iter(metrics), ""), sum(counts, Tokens())
    return "", Tokens()


def _mcp_flags(mocks: Mocks, workspace: Workspace) -> list[str]:
    if not mocks.tools:
        return []
    allowed = [f"--allow-tool={server_of(tool)}({tool.name})" for tool in mocks.tools]
    return [f"--additional-mcp-config=@{config_file(mocks, workspace, tools=['*'])}", *allowed]
