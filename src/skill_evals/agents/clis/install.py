"""Finds an agent program, or in the action installs its pinned version."""

import shutil
import tempfile
from dataclasses import dataclass
from pathlib import Path

from skill_evals.agents.clis.driver import NETWORK_VARIABLES, Setup
from skill_evals.core.errors import HaltError, TrialError
from skill_evals.core.text import content_digest, one_line
from skill_evals.files.writing import Writer

PINS = Path(__file__).with_name("pins")
_INSTALL_SECONDS = 900.0


@dataclass(frozen=True)
class Program:
    """An agent program on npm. `binary` is where npm puts the native program, which then runs without Node."""

    command: str
    package: str
    binary: str


COPILOT = Program("copilot", "@github/copilot", "@github/copilot-*/copilot")
CLAUDE = Program("claude", "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-*/claude")
CODEX = Program("codex", "@openai/codex", "@openai/codex-*/vendor/*/bin/codex")


def locate(program: Program, setup: Setup) -> str:
    """The program's path. Where it is not on the PATH and the run may install it, the pinned version's."""
    if found := shutil.which(program.command, path=setup.environ.get("PATH", "")):
        return str(Path(found).absolute())
    if not setup.may_install:
        raise HaltError(f"`{program.command}` is not on the PATH. Install it with `npm install -g {program.package}`")
    pins = PINS / program.command
    home = Path(setup.environ.get("HOME") or tempfile.gettempdir())
    home.mkdir(parents=True, exist_ok=True)
    version = content_digest((pins / "package-lock.json").read_bytes())
    folder = home / ".cache/skill-evals" / f"{program.command}-{version}"
    if not (folder / "ready").exists():
        # A self-hosted runner clears this home as its own user.
        writer = Writer(home)
        writer.make_folder(folder)
        try:
            _install(pins, folder, setup)
        finally:
            for path in folder.rglob("*"):
                writer.hand_over(path)
    binaries = sorted(folder.glob(f"node_modules/{program.binary}"))
    if not binaries:
        raise HaltError(f"{program.package} has no build for this machine")
    return str(binaries[0])


def _install(pins: Path, folder: Path, setup: Setup) -> None:
    """Install the pinned version. apt checks Debian's signatures and npm the lock file's hashes; neither gets a key."""
    shutil.copytree(pins, folder, dirs_exist_ok=True)
    mirrors = [name for name in setup.environ if name.lower().startswith("npm_config_")]
    environ = {**setup.inherited("PATH", "HOME", *NETWORK_VARIABLES, *mirrors), "DEBIAN_FRONTEND": "noninteractive"}
    cache = f"--cache={setup.processes.shared_folder() / 'npm'}"
    steps = []
    if not shutil.which("npm", path=environ.get("PATH", "")):
        steps.append(["apt-get", "update", "-qq"])
        steps.append(["apt-get", "install", "-qq", "-y", "--no-install-recommends", "npm"])
    steps.append(["npm", "ci", cache, "--ignore-scripts", "--no-audit", "--no-fund", "--no-update-notifier"])
    for step in steps:
        if cause := _run_step(step, folder, environ, setup):
            raise HaltError(f"cannot install {pins.name}: `{' '.join(step[:2])}` failed ({cause})")
    (folder / "ready").touch()


def _run_step(argv: list[str], folder: Path, environ: dict[str, str], setup: Setup) -> str:
    """Run one command, and return why it failed, or "" where it did not."""
    try:
        done = setup.processes.run(argv, folder, environ, _INSTALL_SECONDS)
    except TrialError as error:
        return str(error)
    if not done.code:
        return ""
    return one_line(done.stderr[-500:], 500) or f"exit code {done.code}"
