"""The makers' agent programs: how to install them, and how the scripted model speaks to each."""

import os
import re
from dataclasses import dataclass

from skill_evals.agents.clis import install
from skill_evals.agents.clis.driver import ProgramSetup
from skill_evals.agents.processes import Processes
from skill_evals.settings.values import Settings
from tests.doubles.wire import Call, Say
from tests.repo import GOOD, Repo

BODY = "Follow the house rules for messages."
NETWORK = ("NPM_CONFIG_REGISTRY", "SSL_CERT_FILE")
PROGRAMS = {"copilot": install.COPILOT, "claude-code": install.CLAUDE, "codex": install.CODEX}
# The provider that stands for the built-in loop.
BUILT_IN = "openai"


@dataclass
class Dialect:
    """The tool calls with which a model does each thing in one agent."""

    provider: str

    def workspace(self, seen):
        return re.search(r"/[\w/.-]*/trials-\w+/\w+/trial/workspace", seen.text)[0]

    def skill_file(self, seen, name):
        folder = ".claude" if self.provider == "claude-code" else ".agents"
        return f"{self.workspace(seen)}/{folder}/skills/{name}/SKILL.md"

    def read(self, path):
        calls = {"copilot": Call("view", {"path": path}), "claude-code": Call("Read", {"file_path": path})}
        return calls.get(self.provider) or self.shell(f"cat {path}")

    def load(self, seen, name):
        calls = {"copilot": Call("skill", {"skill": name}), "claude-code": Call("Skill", {"skill": name})}
        calls[BUILT_IN] = Call("skill", {"name": name})
        return calls.get(self.provider) or self.read(self.skill_file(seen, name))

    def shell(self, command):
        return {
            BUILT_IN: Call("shell", {"command": command}),
            "copilot": Call("bash", {"command": command, "description": "run"}),
            "claude-code": Call("Bash", {"command": command}),
            "codex": Call("exec_command", {"cmd": command}),
        }[self.provider]

    def mocked_tool(self, server, name, arguments):
        return {
            BUILT_IN: Call(name, arguments),
            "copilot": Call(f"{server}-{name}", arguments),
            "claude-code": Call(f"mcp__{server}__{name}", arguments),
            "codex": Call(name, arguments, namespace=f"mcp__{server}"),
        }[self.provider]

    def write(self, path, text):
        calls = {
            "copilot": Call("create", {"path": path, "file_text": text}),
            "claude-code": Call("Write", {"file_path": path, "content": text}),
        }
        calls[BUILT_IN] = Call("write_file", {"path": path, "content": text})
        return calls.get(self.provider) or self.shell(f"printf {text} > {path}")


def script(model, **steps):
    """For a prompt that ends in one of these names: its tool calls in turn, then the answer."""

    def brain(seen):
        name = re.search(r"commit for (\w+)", seen.text)[1]
        calls = steps[name](seen) if name in steps else []
        return calls[len(seen.results)] if len(seen.results) < len(calls) else Say(GOOD)

    model.brain = brain


def install_programs(folder):
    """Installs the pinned versions afresh, as the action does, and returns the folder to put on the PATH."""
    network = {name: value for name, value in os.environ.items() if name.upper() in NETWORK}
    # With no PATH, so that no agent of this machine can be found.
    environ = {**network, "HOME": str(folder)}
    setup = ProgramSetup(Settings(), "", folder, environ, Processes(), may_install=True)
    (folder / "bin").mkdir()
    for program in PROGRAMS.values():
        (folder / "bin" / program.command).symlink_to(install.locate(program, setup))
    return folder / "bin"


def repository(tmp_path, model, programs, provider):
    repo = Repo(tmp_path / "repo", tmp_path / "home", model.url, own_process=True)
    repo.env["PATH"] = f"{programs}:/usr/bin:/bin"
    repo.config(provider=provider, model="scripted", concurrency=2, retries=0)
    repo.skill(body=BODY)
    repo.skill("rival", body="Do it another way.", word="rivalry")
    return repo
