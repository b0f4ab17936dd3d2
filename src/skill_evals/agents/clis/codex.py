"""OpenAI's Codex CLI. It has no skill tool: the model reads SKILL.md with a sandboxed command."""

import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from skill_evals.agents.agent import Task
from skill_evals.agents.clis.confinement import Confinement, installation, program_environ, program_home
from skill_evals.agents.clis.driver import Launch, ProgramSetup
from skill_evals.agents.clis.events import Activity, events, failure, text_of, unfinished
from skill_evals.agents.clis.install import CODEX, locate
from skill_evals.agents.clis.sessions import Exchange, added_since, session_id
from skill_evals.agents.clis.staging import staged
from skill_evals.agents.mocking.servers import server_files, server_names, servers
from skill_evals.agents.processes import Finished
from skill_evals.agents.workspace import Workspace
from skill_evals.domain.errors import HaltError
from skill_evals.domain.instruction_files import governed_folder
from skill_evals.domain.mocks import Mocks
from skill_evals.domain.spending import Usage
from skill_evals.domain.text import one_line
from skill_evals.domain.transcript import Transcript
from skill_evals.models.chat import only_set
from skill_evals.models.usage import read_usage

_CONFIG: dict[str, object] = {
    "approval_policy": "never",
    "check_for_update_on_startup": False,
    "web_search": "disabled",
    "allow_login_shell": False,
    "analytics.enabled": False,
    "feedback.enabled": False,
    "features.plugins": False,
    "features.apps": False,
    # By default it lists skills by name alone, and no edit of a description could be tested.
    "features.omit_skill_descriptions": False,
    "skills.bundled.enabled": False,
    "shell_environment_policy.inherit": "core",
    "sandbox_workspace_write.exclude_slash_tmp": True,
}
_WITH_EXECUTOR: dict[str, object] = {
    # The server has the variables of the trial's shell. One that is not confined has those of Codex too.
    "shell_environment_policy.inherit": "all",
    "shell_environment_policy.exclude": ["CODEX_API_KEY", "CODEX_ACCESS_TOKEN", "SKILL_EVALS_SECRET_*"],
    "features.shell_snapshot": False,
}
_ENVIRONMENT = "trial"
_TOKEN_VARIABLE = "CODEX_ACCESS_TOKEN"
_HEADER_VARIABLE = "SKILL_EVALS_SECRET_HEADER_{}"
_NO_SANDBOX = "danger-full-access"
_STANDARD_INPUT = "-"
_SANDBOX_SECONDS = 60.0
_MCP_OPTIONS = {"required": True, "startup_timeout_sec": 60, "default_tools_approval_mode": "approve"}


class Codex:
    """The adapter for `codex exec` and its stream of JSON events."""

    relays_provider = True

    def __init__(self, setup: ProgramSetup) -> None:
        self._setup = setup
        self._program = locate(CODEX, setup)
        self._executor_starts = False
        self._sandbox_starts = False

    def prepare(self, task: Task, workspace: Workspace, walls: Confinement) -> Launch:
        workspace.add_skills(staged(task.skills, task.rights))
        folder = program_home(workspace) / ".codex"
        folder.mkdir()
        config = self._config() | _mcp_config(task.mocks, workspace)
        environ = program_environ(workspace)
        if walls.cell or task.rights.shell == "open":
            executor = self._executor(task, workspace, walls)
            (folder / "environments.toml").write_text(_environments(executor), encoding="utf-8")
            config |= _WITH_EXECUTOR
            for name in server_names(task.mocks):
                config[f"mcp_servers.{name}.environment_id"] = _ENVIRONMENT
                config[f"mcp_servers.{name}.cwd"] = str(workspace.root)
            # A version that does not know that file then runs no command at all.
            environ["CODEX_EXEC_SERVER_URL"] = "none"
            sandbox = _NO_SANDBOX
        else:
            if not task.plain:
                self._try_own_sandbox(workspace)
            sandbox = "read-only" if task.rights.write == "none" else "workspace-write"
        (folder / "config.toml").write_text(_toml(config), encoding="utf-8")
        argv = [self._program, "exec", "--json", f"--sandbox={sandbox}", *_starting_folder(task, workspace)]
        if not task.follow_ups:
            argv.append("--ephemeral")
        if key := self._setup.current_key():
            environ[self._key_variable()] = key
        for number, (_, value) in enumerate(self._setup.access.headers):
            environ[_HEADER_VARIABLE.format(number)] = value
        prompt = task.invocation.spelled("$") if task.invocation else task.prompt
        return Launch([*argv, _STANDARD_INPUT], environ, prompt)

    def resume(self, first: Launch, earlier: Sequence[Exchange], prompt: str, workspace: Workspace) -> Launch:
        options = first.argv[:-1]
        session = session_id("Codex", earlier, "thread_id")
        return replace(first, argv=[*options, "resume", "--", session, _STANDARD_INPUT], stdin=prompt)

    def _key_variable(self) -> str:
        if self._setup.key_variable == _TOKEN_VARIABLE:
            return _TOKEN_VARIABLE
        return "CODEX_API_KEY"

    def _config(self) -> dict[str, object]:
        settings = self._setup.settings
        config = _CONFIG | only_set(model=settings.model, model_reasoning_effort=settings.reasoning_effort)
        if not settings.base_url:
            return config
        endpoint: dict[str, object] = {"name": "custom", "base_url": settings.base_url, "wire_api": "responses"}
        if self._setup.current_key():
            endpoint["env_key"] = self._key_variable()
        # By variable, since the agent can read this file.
        for number, (name, _) in enumerate(self._setup.access.headers):
            endpoint[f'env_http_headers."{name}"'] = _HEADER_VARIABLE.format(number)
        endpoint |= {"request_max_retries": 0, "stream_max_retries": 0}
        config["model_provider"] = "custom"
        for key, value in endpoint.items():
            config[f"model_providers.custom.{key}"] = value
        return config

    def _executor(self, task: Task, workspace: Workspace, walls: Confinement) -> list[str]:
        """The command line of the server through which Codex runs every command and touches every file.

        No setting names its shell, and the model may ask for another, so the whole server is confined.
        """
        workspace.readable += [installation(self._program), *server_files(task.mocks)]
        server = [self._program, "exec-server", "--listen=stdio"]
        if task.rights.acts:
            # With -p this bash skips the start-up file, so that each command is recorded as a call of its own.
            argv = [str(workspace.shell), "-p", "-c", 'exec "$@"', "bash", *server]
        else:
            argv = walls.command(server)
        if not self._executor_starts:
            done = self._setup.processes.run(argv, workspace.root, workspace.environ, _SANDBOX_SECONDS)
            if done.code:
                cause = one_line(done.stderr[-300:], 300)
                raise HaltError(f"Codex cannot start its `exec-server` ({cause}). Use its pinned version")
            self._executor_starts = True
        return argv

    def _try_own_sandbox(self, workspace: Workspace) -> None:
        """Halt where Codex's sandbox cannot start either, since no skill can be read then.

        A trial would not show that: Codex omits such a command from its events.
        """
        if self._sandbox_starts:
            return
        argv = [self._program, "sandbox", "--", "true"]
        done = self._setup.processes.run(argv, workspace.root, workspace.environ, _SANDBOX_SECONDS)
        if done.code and (cause := re.search("(bwrap|sandbox-exec):.*|panicked at.*\n.*", done.stderr)):
            raise HaltError(
                f"neither our sandbox nor that of Codex can start here ({one_line(cause[0], 120)}). "
                "Run it outside a container, or grant `allow-shell`, which confines nothing"
            )
        self._sandbox_starts = True

    def read(self, done: Finished, task: Task, workspace: Workspace) -> Transcript:
        activity = Activity(task)
        answer = error = ""
        has_finished = False
        # The last state of each item, in the order of their starts. A command can outlast its turn.
        items: dict[str, dict[str, Any]] = {}
        # `$name` in a prompt puts that skill in with no event.
        for name in re.findall(r"\$([\w-]+)", task.prompt):
            activity.load(name)
        for event in events(done.stdout):
            kind, item = event.get("type"), event.get("item") or {}
            if kind == "turn.completed":
                has_finished = True
            elif kind == "turn.failed":
                error = str(event["error"]["message"])
            elif kind == "item.completed" and item["type"] == "agent_message":
                answer = str(item["text"])
                if item.get("phase") != "commentary":
                    activity.said.append(answer)
            elif kind in ("item.started", "item.completed"):
                items[item["id"]] = item
        for item in items.values():
            _record_tool(item, activity, has_finished=has_finished)
        if done.code or not has_finished:
            cause = failure("Codex", done, error, _http_status(error), has_key=bool(self._setup.key_variable))
            return unfinished(activity.transcript(), cause)
        return activity.transcript(answer)

    def usage(self, done: Finished, workspace: Workspace, before: Usage) -> Usage:
        ends = [event for event in events(done.stdout) if event.get("type") in ("turn.completed", "turn.failed")]
        if not ends:
            return Usage()
        return Usage(added_since(before.tokens, read_usage(ends[-1].get("usage"))))


def _toml(config: Mapping[str, object]) -> str:
    return "".join(f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in config.items())


def _environments(executor: Sequence[str]) -> str:
    """The text of environments.toml, which leaves Codex this one place to act in."""
    program, *arguments = executor
    choice = _toml({"default": _ENVIRONMENT, "include_local": False})
    entry = _toml({"id": _ENVIRONMENT, "program": program, "args": arguments})
    return f"{choice}[[environments]]\n{entry}"


def _starting_folder(task: Task, workspace: Workspace) -> list[str]:
    """Codex reads a nested AGENTS.md only when it starts in that folder, so both modes start there."""
    subject = task.subject
    if subject is None or subject.kind != "instructions" or not governed_folder(subject.file):
        return []
    folder = workspace.root / governed_folder(subject.file)
    folder.mkdir(parents=True, exist_ok=True)
    return [f"--cd={folder}"]


def _record_tool(item: dict[str, Any], activity: Activity, *, has_finished: bool) -> None:
    if item["type"] == "command_execution":
        output = str(item.get("aggregated_output", ""))
        is_left_running = has_finished and item.get("status") == "in_progress"
        succeeded = item.get("exit_code") == 0 or is_left_running
        exited = item.get("exit_code") is not None
        activity.use("exec_command", {"cmd": item["command"]}, succeeded=succeeded, output=output, exited=exited)
    elif item["type"] == "mcp_tool_call":
        output = text_of((item.get("result") or {}).get("content") or (item.get("error") or {}).get("message"))
        activity.use(item["tool"], item.get("arguments"), succeeded=item.get("status") == "completed", output=output)
    elif item["type"] == "file_change":
        activity.use("apply_patch", item.get("changes"), succeeded=item.get("status") == "completed")


def _http_status(error: str) -> int | None:
    found = re.search(r"status:? (\d{3})", error)
    return int(found[1]) if found else None


def _mcp_config(mocks: Mocks, workspace: Workspace) -> dict[str, object]:
    """The servers as dotted keys of config.toml."""
    config: dict[str, object] = {}
    for server in servers(mocks, workspace):
        entry = {"command": server.command, "args": server.args, **_MCP_OPTIONS}
        entry |= {f"env.{name}": value for name, value in server.env.items()}
        config |= {f"mcp_servers.{server.name}.{key}": value for key, value in entry.items()}
    return config
