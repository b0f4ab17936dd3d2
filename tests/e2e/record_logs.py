"""Records the session logs that the pinned agent programs keep, for tests/init/test_init_from.py.

The model is scripted.

    python -m tests.e2e.record_logs [FOLDER]

Run it as root after changing a pin. It installs the programs, unless FOLDER holds links to such an install.
"""

import json
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.doubles.model import ModelServer
from tests.doubles.wire import Call, Say
from tests.e2e.agents import PROGRAMS, Dialect, install_programs
from tests.e2e.network import loopback_only
from tests.repo import ROOT

LOGS = ROOT / "tests/logs"
SESSION = "0b0e5c1a-7d0c-4c58-9a55-3f1f6f0a1b2c"
# Of other events only the type is kept. They hold the maker's own instructions and facts about the machine.
KEPT_WHOLE = re.compile(
    r"user|assistant|(user|assistant)\.message|(tool|skill)\..*|session\.start|session_meta|event_msg"
)

_GH = """\
#!/bin/sh
[ "$2" = create ] && echo https://example.com/pull/7 && exit
echo "no checks reported" >&2
exit 8
"""
_TRACKER = """\
import json, sys
for request in map(json.loads, sys.stdin):
    given = request.get("params", {})
    if request["method"] == "initialize":
        result = {"protocolVersion": given["protocolVersion"], "capabilities": {"tools": {}}}
        result["serverInfo"] = {"name": "tracker", "version": "1"}
    elif request["method"] == "tools/list":
        schema = {"type": "object", "properties": {"title": {"type": "string"}}}
        result = {"tools": [{"name": "create_ticket", "description": "Files a ticket.", "inputSchema": schema}]}
    elif request["method"] == "tools/call":
        title = given["arguments"]["title"]
        result = {"content": [{"type": "text", "text": "T-42" if title else "no title"}], "isError": not title}
    else:
        result = {}
    if "id" in request:
        print(json.dumps({"jsonrpc": "2.0", "id": request["id"], "result": result}), flush=True)
"""


def _model_turns(provider, work):
    agent = Dialect(provider)
    load = {"copilot": Call("skill", {"skill": "committer"}), "claude-code": Call("Skill", {"skill": "committer"})}

    def ticket(title):
        return {
            "copilot": Call("tracker-create_ticket", {"title": title}),
            "claude-code": Call("mcp__tracker__create_ticket", {"title": title}),
            "codex": Call("create_ticket", {"title": title}, namespace="mcp__tracker"),
        }[provider]

    return [
        load.get(provider) or agent.read(f"{work}/.agents/skills/committer/SKILL.md"),
        Say("Against which branch?"),
        agent.shell(f"cd {work} && gh pr create --base main --title 'Add a parser'"),
        agent.shell("gh pr checks 7"),
        ticket(""),
        ticket("Review 7"),
        Say("I opened it."),
        Say("Done again."),
    ]


def _launch(provider, url, home, server):
    """The variables, the arguments of the first turn and of later ones, and where the log is."""
    config = json.dumps({"mcpServers": {"tracker": {**server, "tools": ["*"]}}})
    if provider == "copilot":
        environ = {"COPILOT_OFFLINE": "true", "COPILOT_AUTO_UPDATE": "false", "COPILOT_PROVIDER_BASE_URL": url}
        argv = ["--model=scripted", "--allow-all-tools", "--disable-builtin-mcps", f"--additional-mcp-config={config}"]
        return environ, argv, [*argv, "--continue"], ".copilot/session-state/*/events.jsonl"
    if provider == "claude-code":
        environ = {"ANTHROPIC_BASE_URL": url.removesuffix("/v1"), "ANTHROPIC_API_KEY": "dummy"}
        environ["CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC"] = "1"
        argv = ["-p", "--model=scripted", "--permission-mode=dontAsk", "--allowedTools=Skill,Bash,mcp__tracker"]
        argv.append(f"--mcp-config={json.dumps({'mcpServers': {'tracker': server}})}")
        return environ, [*argv, f"--session-id={SESSION}"], [*argv, f"--resume={SESSION}"], ".claude/projects/*/*.jsonl"
    settings = {
        "model": "scripted",
        "model_provider": "custom",
        "approval_policy": "never",
        "sandbox_mode": "danger-full-access",
        "allow_login_shell": False,
        "features.plugins": False,
        "features.apps": False,
        "model_providers.custom.name": "custom",
        "model_providers.custom.base_url": url,
        "mcp_servers.tracker.command": server["command"],
        "mcp_servers.tracker.args": server["args"],
    }
    (home / ".codex").mkdir()
    (home / ".codex/config.toml").write_text("".join(f"{key} = {json.dumps(each)}\n" for key, each in settings.items()))
    return {}, ["exec", "-"], ["exec", "resume", "--last", "-"], ".codex/sessions/*/*/*/*.jsonl"


def _shortened(event):
    if not KEPT_WHOLE.fullmatch(event["type"]):
        return {"type": event["type"]}
    event.get("payload", {}).pop("base_instructions", None)
    return event


def _scrub(text, folder, programs):
    text = text.replace(str(folder), "/scratch").replace(re.sub(r"\W|_", "-", str(folder)), "-scratch")
    text = text.replace(str(programs.parent), "/programs").replace(sys.executable, "python")
    text = re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:8000", text)
    return "".join(json.dumps(_shortened(json.loads(line)), ensure_ascii=False) + "\n" for line in text.splitlines())


def record(programs, provider, folder):
    home, work = folder / "home", folder / "work"
    skill = work / (".claude" if provider == "claude-code" else ".agents") / "skills/committer"
    for each in (home, skill, folder / "bin"):
        each.mkdir(parents=True)
    (skill / "SKILL.md").write_text("---\nname: committer\ndescription: Use for commit.\n---\nAsk for the branch.\n")
    (folder / "bin/gh").write_text(_GH)
    (folder / "bin/gh").chmod(0o755)
    (folder / "tracker.py").write_text(_TRACKER)
    server = {"command": sys.executable, "args": [str(folder / "tracker.py")]}
    call = "$committer" if provider == "codex" else "/committer"
    with loopback_only(), ModelServer() as model:
        turns = iter(_model_turns(provider, work))
        model.brain = lambda seen: next(turns) if seen.tools else Say("A title")
        environ, first, later, log = _launch(provider, model.url, home, server)
        environ |= {"HOME": str(home), "PATH": f"{folder}/bin:/usr/bin:/bin"}
        subprocess.run(["git", "init", "-q", work], env=environ, check=True)
        for argv, prompt in (
            (first, "Ship this commit, please"),
            (later, "Against main"),
            (later, f"{call} once more"),
        ):
            argv = [programs / PROGRAMS[provider].command, *argv]
            subprocess.run(argv, input=prompt, text=True, cwd=work, env=environ, check=True, timeout=120)
    LOGS.mkdir(exist_ok=True)
    (LOGS / f"{provider}.jsonl").write_text(_scrub(next(home.glob(log)).read_text(), folder, programs))


def main(scratch):
    programs = Path(sys.argv[1]).absolute() if sys.argv[1:] else install_programs(scratch)
    for provider in PROGRAMS:
        print(provider, flush=True)
        record(programs, provider, scratch / provider)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
