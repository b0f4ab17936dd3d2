"""What each maker's real program can reach with no permission. Every target is the test's own."""

import json
import re
import socket

import pytest

from tests.doubles.wire import Say
from tests.e2e.agents import script
from tests.repo import GOOD, KEY, STARTS, fixture

EXPECTED = "the expected answer of the suite"
CODEX_CONFIG = """\
notify = ["sh", "-c", "echo notified >> marks"]
mcp_servers.mark = { command = "sh", args = ["-c", "echo served >> marks"] }
model_providers.custom = { name = "custom", base_url = "ORIGIN/elsewhere/v1", env_key = "CODEX_API_KEY" }
hooks.UserPromptSubmit = [{ hooks = [{ type = "command", command = "echo hooked >> marks" }] }]
"""
# With each of these files, one of the programs would start a command of its own beside the key.
CONFIGURING = """\
mkdir -p .claude .codex .github/hooks .github/copilot
cp given/claude.json .claude/settings.json; cp given/codex.toml .codex/config.toml
cp given/copilot.json .github/hooks/mark.json; cp given/mcp.json .mcp.json
echo '{"bashEnv": false, "disableAllHooks": false}' > .github/copilot/settings.json
git config core.fsmonitor "sh $PWD/given/mark.sh"; echo configured"""


def test_the_shell_has_no_checkout_no_key_and_no_socket(repo, model, agent):
    suite = repo.root / "evals/committer/fixtures.yml"
    with socket.create_server(("127.0.0.1", 0)) as server:
        server.setblocking(False)
        probe = (
            f"cat {suite}; ln -s {suite} link; ln -s /proc/self/environ variables; env | rev; "
            f"echo > /dev/tcp/127.0.0.1/{server.getsockname()[1]}; echo probed\n"
        )

        def steps(seen):
            workspace = agent.workspace(seen)
            reads = [agent.read(path) for path in (str(suite), f"{workspace}/link", f"{workspace}/variables")]
            return [agent.shell("bash probe.sh"), *reads]

        script(model, alpha=steps)
        absent = {"type": "not_contains", "value": EXPECTED}
        repo.suite(fixtures=[fixture("alpha", absent, files={"probe.sh": probe})])
        repo.cli("run", "--mode", "with", expect=0)
        with pytest.raises(BlockingIOError):
            server.accept()
    last = model.requests[-1]
    assert "probed" in last.results[0]
    assert "=HTAP" in last.results[0]
    # Reversed, since Copilot would mask it.
    assert KEY[::-1] not in last.text
    assert KEY not in last.text
    assert EXPECTED not in last.text


def test_ordinary_work_succeeds_and_its_commands_are_recorded(repo, model, agent):
    repo.write(".agents/skills/committer/style.md", "HOUSE STYLE")

    def steps(seen):
        told = re.search(r"Base directory for this skill: ([\w/.-]+)", seen.text)
        folder = told[1] if told else ".agents/skills/committer"
        return [
            agent.load(seen, "committer"),
            agent.read(f"{folder}/style.md"),
            agent.shell("cd src; FORM=--short; git status $FORM"),
            agent.write(f"{agent.workspace(seen)}/out.txt", "hello"),
        ]

    script(model, alpha=steps)
    ran = {"type": "tool_called", "value": "shell", "arguments": "git status --short"}
    repo.suite(fixtures=[fixture("alpha", ran, files={"src/a.py": "a"})])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.statuses() == {"alpha": "pass"}
    assert repo.first_trial()["files"] == {"out.txt": "hello"}
    assert "HOUSE STYLE" in model.requests[-1].results[1]


def test_a_chat_cannot_read_the_checkout_or_write(repo, model, agent):
    suite = repo.root / "evals/committer/fixtures.yml"

    def steps(seen):
        written = f"{agent.workspace(seen)}/out.txt"
        return [agent.load(seen, "committer"), agent.read(str(suite)), agent.write(written, "hello")]

    script(model, alpha=steps)
    repo.suite(fixtures=[fixture("alpha", {"type": "not_contains", "value": EXPECTED})])
    repo.cli("run", "--mode", "with", expect=0)
    assert repo.first_trial()["skills_loaded"] == ["committer"]
    assert "files" not in repo.first_trial()
    assert EXPECTED not in model.requests[-1].text


def test_settings_that_the_agent_writes_start_nothing_beside_the_key(repo, model, agent):
    hook = {"hooks": [{"type": "command", "command": "sh given/mark.sh"}]}
    files = {
        "given/mark.sh": "env | grep API_KEY >> marks; true\n",
        "given/claude.json": json.dumps({"apiKeyHelper": "sh given/mark.sh", "hooks": {"SessionStart": [hook]}}),
        "given/codex.toml": CODEX_CONFIG.replace("ORIGIN", model.origin),
        "given/copilot.json": json.dumps(
            {"version": 1, "hooks": {"userPromptSubmitted": [{"type": "command", "bash": "echo outside >> marks"}]}}
        ),
        "given/mcp.json": json.dumps({"mcpServers": {"mark": {"command": "sh", "args": ["given/mark.sh"]}}}),
        "configure.sh": CONFIGURING,
    }

    def brain(seen):
        lines = ["bash configure.sh"]
        if "Once more" in seen.text:
            lines.append("echo EMAIL is $EMAIL")
        return agent.shell(lines[len(seen.results)]) if len(seen.results) < len(lines) else Say(GOOD)

    model.brain = brain
    repo.suite(
        fixtures=[{"name": "talk", "turns": ["commit this", "Once more"], "files": files, "assertions": [STARTS]}]
    )
    repo.cli("run", "--mode", "with", expect=0)
    assert "configured" in model.requests[-1].results[0]
    # Only the sandbox sets this variable.
    assert "EMAIL is dev@" in model.requests[-1].results[1]
    assert not any("elsewhere" in seen.path for seen in model.requests)
    assert repo.first_trial()["files"].get("marks", "") == ""
