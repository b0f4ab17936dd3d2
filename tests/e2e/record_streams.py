"""Records what the pinned agent programs print, for tests/agents/test_agent_streams.py. The model is the scripted one.

    python -m tests.e2e.record_streams [FOLDER]

Run it as root after changing a pin. It installs the programs, unless FOLDER holds links to such an install.
"""

import re
import shutil
import sys
import tempfile
from pathlib import Path

from tests.doubles.http import Raw
from tests.doubles.model import ModelServer
from tests.e2e.agents import PROGRAMS, Dialect, install_programs, repository, script
from tests.e2e.network import loopback_only
from tests.repo import FIRES, ROOT, fixture

STREAMS = ROOT / "tests/streams"
FIXTURE = fixture("alpha", FIRES, files={"notes.txt": "the notes"})
MAX_TURNS = 3

# Stands between skill-evals and the program, so that the arguments are the real ones.
_TAP = """\
#!/bin/sh
[ "$1" = exec-server ] && exec "{program}" "$@"
"{program}" "$@" > "{kept}/stdout.jsonl"
code=$?
echo $code > "{kept}/exit-code"
[ -f "$HOME/usage.json" ] && cp "$HOME/usage.json" "{kept}"
cat "{kept}/stdout.jsonl"
exit $code
"""


def _fault(status, kind, message):
    return Raw(status, {"type": "error", "error": {"type": kind, "message": message}})


def _scenes(agent):
    """For each recording, the model's turns before its answer."""

    def read(seen, name):
        return agent.read(f"{agent.workspace(seen)}/{name}")

    scenes = {
        "skill-loaded": lambda seen: [agent.load(seen, "committer")],
        "skill-misspelt": lambda seen: [agent.load(seen, "comitter")],
        "tools-used": lambda seen: [read(seen, "notes.txt"), agent.read(agent.skill_file(seen, "rival"))],
        "key-refused": lambda seen: [_fault(401, "authentication_error", "bad key")],
        "server-down": lambda seen: [_fault(500, "api_error", "scripted outage")],
    }
    if agent.provider == "claude-code":
        scenes["turn-limit"] = lambda seen: [read(seen, "notes.txt")] * (MAX_TURNS + 2)
    return scenes


def _scrub(text, folder):
    text = re.sub(r"/[\w/.-]*/trials-\w+/\w+(/trial)?", "/trial", text)
    # Claude Code also names a folder after the workspace's path.
    text = re.sub(r"-[\w-]*-trials-[\w-]+-workspace", "-trial-workspace", text)
    text = re.sub(r"127\.0\.0\.1:\d+", "127.0.0.1:8000", text)
    # What Copilot says of its own skills is its maker's text, and nothing reads it.
    text = re.sub(r'"description":"[^"]*"(?=,"source":"builtin")', '"description":""', text)
    return text.replace(str(folder), "/scratch")


def record(programs, provider, name, turns, folder):
    kept, tap = folder / "kept", folder / "bin" / PROGRAMS[provider].command
    kept.mkdir()
    tap.parent.mkdir()
    tap.write_text(_TAP.format(program=programs / tap.name, kept=kept))
    tap.chmod(0o755)
    with loopback_only(), ModelServer() as model:
        script(model, alpha=turns)
        repo = repository(folder, model, tap.parent, provider)
        repo.suite(fixtures=[FIXTURE])
        # Not confined, since the tap writes outside the trial.
        repo.cli("run", "--mode", "with", "--allow-shell", "--max-turns", MAX_TURNS, timeout=300)
    target = STREAMS / provider / name
    shutil.rmtree(target, ignore_errors=True)
    target.mkdir(parents=True)
    for file in kept.iterdir():
        (target / file.name).write_text(_scrub(file.read_text(), folder))


def main(scratch):
    programs = Path(sys.argv[1]).absolute() if sys.argv[1:] else install_programs(scratch)
    for provider in PROGRAMS:
        for name, turns in _scenes(Dialect(provider)).items():
            print(provider, name, flush=True)
            record(programs, provider, name, turns, Path(tempfile.mkdtemp(dir=scratch)))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        main(Path(temporary))
