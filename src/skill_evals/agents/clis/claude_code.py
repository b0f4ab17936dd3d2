"""Claude Code."""

import json
import tempfile
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from skill_evals.agents.agent import Task
from skill_evals.agents.clis.clouds import cloud_variables
from skill_evals.agents.clis.confinement import Confinement, files_named, program_environ, program_home
from skill_evals.agents.clis.driver import Launch, ProgramSetup
from skill_evals.agents.clis.events import Activity, check_catalog, events, failure, text_of, unfinished
from skill_evals.agents.clis.install import CLAUDE, locate
from skill_evals.agents.clis.sessions import Exchange, session_id
from skill_evals.agents.clis.staging import staged, without_keys
from skill_evals.agents.mocking.servers import config_file, server_names
from skill_evals.agents.processes import Finished
from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import BreakdownError
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.spending import Usage
from skill_evals.domain.suite import Subject
from skill_evals.domain.transcript import Tokens, Transcript
from skill_evals.models.usage import read_usage
from skill_evals.settings.providers import ANTHROPIC_TOKEN_VARIABLE
from skill_evals.settings.tool_names import CLAUDE_CODE_TOOLS

_INSTRUCTIONS = ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".claude/rules/**")
# With these a project sets variables and starts programs.
_PROJECT_SETUP = (".mcp.json", "settings.json", "settings.local.json", "agents")
_SHELL_VARIABLE = "CLAUDE_CODE_SHELL"
_SUBSCRIPTION_PREFIX = "sk-ant-oat"
# The model that it names in a message of its own, such as an error.
_OWN_MESSAGE = "<synthetic>"
_MOST_DOLLARS = 10**6
_SWITCHES = {
    "DISABLE_AUTOUPDATER": "1",
    "DISABLE_TELEMETRY": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    # Its own retries take three minutes, on a bad key too.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    # `@/any/path` in a prompt or a skill would attach that file, whatever the permissions say.
    "CLAUDE_CODE_DISABLE_FILE_MENTIONS": "1",
}


class ClaudeCode:
    """The adapter for Claude Code's print mode and its stream of JSON events."""

    relays_provider = True

    def __init__(self, setup: ProgramSetup) -> None:
        self._setup = setup
        self._program = locate(CLAUDE, setup)

    def prepare(self, task: Task, workspace: Workspace, walls: Confinement) -> Launch:
        skills = staged(_callable_skills(task), task.rights)
        workspace.add_skills(skills, ".claude/skills", fills_arguments=False)
        argv = [*self._argv(task, workspace), *_mcp_flags(task.mocks, workspace)]
        environ = self._environ()
        if walls.distrusts_workspace:
            argv += _guarding_flags(workspace, files_named(environ))
        if task.rights.shell != "none":
            environ[_SHELL_VARIABLE] = str(workspace.shell)
            environ |= _shared_temporary_folder(workspace)
        return Launch(argv, program_environ(workspace) | environ, _prompt(task))

    def resume(self, first: Launch, earlier: Sequence[Exchange], prompt: str, workspace: Workspace) -> Launch:
        session = session_id("Claude Code", earlier, "session_id")
        environ = dict(first.environ)
        if _SHELL_VARIABLE in environ:
            environ |= _shared_temporary_folder(workspace)
        return Launch([*first.argv, f"--resume={session}"], environ, _as_text(prompt))

    def _argv(self, task: Task, workspace: Workspace) -> list[str]:
        settings = self._setup.settings
        may_run = task.rights.shell != "none"
        tools = list(CLAUDE_CODE_TOOLS.always)
        # Reading needs no rule inside the workspace, and a rule would allow it everywhere.
        allowed = ["Skill"]
        if task.rights.write != "none":
            tools += CLAUDE_CODE_TOOLS.writing
            allowed.append(f"Edit(/{workspace.root}/**)")
        if may_run:
            tools += CLAUDE_CODE_TOOLS.shell
            allowed.append("Bash")
        own_settings = {
            "disableBundledSkills": True,
            "skillOverrides": {"plugin-authoring": "off"},
            # A hook does not go through the shell that we name.
            "disableAllHooks": task.rights.shell != "open",
            "disableSkillShellExecution": not may_run,
            # It reads instructions from every folder above the workspace, which may lie in the tested repository.
            "claudeMdExcludes": [str(folder / name) for folder in workspace.root.parents for name in _INSTRUCTIONS],
        }
        argv = [self._program, "-p", "--output-format=stream-json", "--verbose", "--setting-sources=project"]
        argv += ["--strict-mcp-config", "--permission-mode=dontAsk"]
        argv += [f"--tools={','.join(tools)}", f"--allowedTools={','.join(allowed)}"]
        argv += [f"--max-turns={settings.max_turns}", f"--settings={json.dumps(own_settings)}"]
        if not task.follow_ups:
            argv.append("--no-session-persistence")
        if settings.model:
            argv.append(f"--model={settings.model}")
        if settings.reasoning_effort:
            argv.append(f"--effort={settings.reasoning_effort}")
        return argv

    def _environ(self) -> dict[str, str]:
        setup = self._setup
        cloud = cloud_variables(setup.key_variable, setup.environ)
        environ = _SWITCHES | (cloud or {self._key_variable(): setup.current_key() or "none"})
        if base_url := setup.settings.base_url:
            environ["ANTHROPIC_BASE_URL"] = base_url.removesuffix("/v1")
        if setup.access.headers:
            environ["ANTHROPIC_CUSTOM_HEADERS"] = setup.access.header_lines
        return environ

    def _key_variable(self) -> str:
        if self._setup.key_variable.startswith(("ANTHROPIC_", "CLAUDE_")):
            return self._setup.key_variable
        if self._setup.current_key().startswith(_SUBSCRIPTION_PREFIX):
            return "CLAUDE_CODE_OAUTH_TOKEN"
        if self._setup.access.is_token:
            return ANTHROPIC_TOKEN_VARIABLE
        return "ANTHROPIC_API_KEY"

    def read(self, done: Finished, task: Task, workspace: Workspace) -> Transcript:
        activity = Activity(task)
        catalog = None
        model = ""
        calls: dict[str, Any] = {}
        result: dict[str, Any] = {}
        # One turn can come as several events, which share its id.
        turns = set()
        for event in events(done.stdout):
            message = event.get("message")
            if event.get("subtype") == "init":
                catalog = event.get("skills")
            elif event.get("type") == "result":
                result = event
            elif isinstance(message, dict) and isinstance(message.get("content"), list):
                model = model or str(message.get("model") or "")
                if event.get("type") == "assistant" and message.get("model") != _OWN_MESSAGE:
                    turns.add(message.get("id"))
                    activity.said += [block["text"] for block in message["content"] if block.get("type") == "text"]
                for block in message["content"]:
                    _record_block(block, calls, activity)
        for call in calls.values():
            activity.use(call["name"], call["input"], succeeded=False)
        if error := self._failure(done, result):
            transcript = unfinished(activity.transcript(), error)
        else:
            transcript = activity.transcript(str(result["result"]))
        if task.subject and _is_announced(task.subject):
            check_catalog("Claude Code", task, catalog, lambda _: "")
        return replace(transcript, model=model, turns=min(len(turns), self._setup.settings.max_turns))

    def usage(self, done: Finished, workspace: Workspace, before: Usage) -> Usage:
        model = ""
        turns: dict[str, Tokens] = {}
        for event in events(done.stdout):
            message = event.get("message")
            if event.get("type") == "result":
                return Usage(read_usage(event.get("usage")), model, _dollars(event.get("total_cost_usd"), before))
            if isinstance(message, dict) and event.get("type") == "assistant" and message.get("model") != _OWN_MESSAGE:
                model = model or str(message.get("model") or "")
                turns[str(message.get("id"))] = read_usage(message.get("usage"))
        # A run that was killed has no closing event, but each of its turns has counts.
        return Usage(sum(turns.values(), Tokens()), model)

    def _failure(self, done: Finished, result: dict[str, Any]) -> Exception | None:
        if result.get("subtype") == "error_max_turns":
            return BreakdownError("turn_limit", "Claude Code ran out of turns")
        if result.get("stop_reason") == "refusal":
            return BreakdownError("refusal", "the model refused to answer")
        # A failed run still says `subtype: success`, with the error's text as its result.
        if done.code or result.get("is_error") or "result" not in result:
            said = str(result.get("result") or "")
            return failure(
                "Claude Code", done, said, result.get("api_error_status"), has_key=bool(self._setup.key_variable)
            )
        return None


def _shared_temporary_folder(workspace: Workspace) -> dict[str, str]:
    """A folder that the shell can write too, since each command ends by noting its working folder there.

    It is new for each turn: Claude Code refuses one that the sandbox has handed to the trial's user.
    """
    return {"TMPDIR": tempfile.mkdtemp(dir=workspace.folder)}


def _guarding_flags(workspace: Workspace, credentials: Sequence[Path]) -> list[str]:
    """Keeps what the agent writes from configuring the program, and its file tools from the key.

    The project's configuration is read from a folder of links to all in the workspace but its settings.
    """
    project = workspace.provided / "project"
    for folder in (".", ".claude"):
        (project / folder).mkdir()
        for entry in (workspace.root / folder).glob("*"):
            if entry.name not in (".claude", ".git", *_PROJECT_SETUP):
                (project / folder / entry.name).symlink_to(entry)
    # A skill that the agent writes can allow itself any path, but no rule outranks a denial.
    denied = ["Read(//proc/**)", f"Edit(/{program_home(workspace)}/**)", *(f"Read(/{file})" for file in credentials)]
    return [
        f"--project-config-root={project}",
        f"--allowedTools=Read(/{project}/**),Read(/{workspace.root}/**)",
        f"--disallowedTools={','.join(denied)}",
    ]


def _callable_skills(task: Task) -> list[Subject]:
    """The skills, with no `paths` on the invoked one, which could not be called until a matching file is read."""
    invoked = task.invocation.skill if task.invocation else None
    return [without_keys(skill, {"paths"}) if skill is invoked else skill for skill in task.skills]


def _prompt(task: Task) -> str:
    if task.invocation:
        return task.invocation.spelled("/")
    return _as_text(task.prompt)


def _as_text(prompt: str) -> str:
    """The prompt as plain text. A leading slash would be a command, even on standard input."""
    if prompt.startswith("/"):
        return " " + prompt
    return prompt


def _is_announced(skill: Subject) -> bool:
    """Whether the opening event lists the skill. It has only those that a user may call at once."""
    return skill.user_invocable and not skill.front_matter.get("paths")


def _dollars(figure: object, before: Usage) -> float | None:
    """What one turn cost. Its tokens are those of the turn, but its dollars are those of the whole session."""
    if isinstance(figure, int | float) and 0 <= figure < _MOST_DOLLARS:
        return max(0.0, figure - (before.dollars or 0))
    return None


def _record_block(block: dict[str, Any], calls: dict[str, Any], activity: Activity) -> None:
    """Record a tool's use once its result arrives. `calls` holds the calls that still wait for one, by id."""
    if block.get("type") == "tool_use":
        calls[block["id"]] = block
    elif block.get("type") == "tool_result" and (call := calls.pop(block["tool_use_id"], None)):
        succeeded = not block.get("is_error")
        output = text_of(block.get("content"))
        exited = call["name"] == "Bash" and output.startswith("Exit code ")
        activity.use(call["name"], call["input"], succeeded=succeeded, output=output, exited=exited)
        if succeeded and call["name"] == "Skill":
            activity.load(call["input"]["skill"])


def _mcp_flags(mocks: Mocks, workspace: Workspace) -> list[str]:
    if not mocks.tools:
        return []
    allowed = ",".join(f"mcp__{name}" for name in server_names(mocks))
    # `alwaysLoad` lists the tools from the first request on, as the other agents do, and not behind a search.
    return [f"--mcp-config={config_file(mocks, workspace, alwaysLoad=True)}", f"--allowedTools={allowed}"]
