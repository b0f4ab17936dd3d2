"""Finds an agent program, or in the action installs its pinned version."""

import base64
import hashlib
import json
import platform
import shutil
import tarfile
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import IO

import requests

from skill_evals.agents.clis.driver import ProgramSetup
from skill_evals.domain.errors import HaltError
from skill_evals.domain.text import content_digest
from skill_evals.files.writing import Writer
from skill_evals.models.endpoint import open_session

PINS = Path(__file__).with_name("pins")
_REGISTRY = "https://registry.npmjs.org"
_NPM_CPUS = {"x86_64": "x64", "aarch64": "arm64"}
_ATTEMPTS = 3
_SILENT_SECONDS = 60.0
_CHUNK_BYTES = 1 << 20


@dataclass(frozen=True)
class Program:
    """An agent program on npm. `binary` is where npm puts the native program, which then runs without Node."""

    command: str
    package: str
    binary: str

    def read_lock(self) -> bytes:
        """The lock file that pins its version."""
        return (PINS / self.command / "package-lock.json").read_bytes()


COPILOT = Program("copilot", "@github/copilot", "@github/copilot-*/copilot")
CLAUDE = Program("claude", "@anthropic-ai/claude-code", "@anthropic-ai/claude-code-*/claude")
CODEX = Program("codex", "@openai/codex", "@openai/codex-*/vendor/*/bin/codex")


@dataclass(frozen=True)
class _Build:
    """The lock file's entry for the package that holds the native program."""

    # Where npm would unpack it.
    folder: str
    package: str
    version: str
    integrity: str


def locate(program: Program, setup: ProgramSetup) -> str:
    """The program's path. Where it is not on the PATH and the run may install it, the pinned version's."""
    if found := shutil.which(program.command, path=setup.environ.get("PATH", "")):
        return str(Path(found).absolute())
    if not setup.may_install:
        raise HaltError(f"`{program.command}` is not on the PATH. Install it with `npm install -g {program.package}`")
    lock = program.read_lock()
    home = Path(setup.environ.get("HOME") or tempfile.gettempdir())
    home.mkdir(parents=True, exist_ok=True)
    folder = home / ".cache/skill-evals" / f"{program.command}-{content_digest(lock)}"
    if not (folder / "ready").exists():
        # A self-hosted runner clears this home as its own user.
        writer = Writer(home)
        writer.make_folder(folder)
        try:
            _install(_build_for_this_machine(program, lock), folder, setup)
        except OSError as error:
            raise HaltError(f"cannot install {program.package} in {folder} ({error.strerror})") from error
        finally:
            for path in folder.rglob("*"):
                writer.hand_over(path)
    return str(min(folder.glob(f"node_modules/{program.binary}")))


def _build_for_this_machine(program: Program, lock: bytes) -> _Build:
    """The build for this processor on Linux with glibc, which is what the action's image is."""
    cpu = _NPM_CPUS.get(platform.machine(), platform.machine())
    name = f"{program.package}-{platform.system().lower()}-{cpu}"
    folder = f"node_modules/{name}"
    entry = json.loads(lock)["packages"].get(folder)
    if entry is None:
        raise HaltError(f"{program.package} has no build for this machine")
    # Codex publishes its builds as versions of one package, and `name` is then an alias.
    return _Build(folder, entry.get("name", name), entry["version"], entry["integrity"])


def _install(build: _Build, folder: Path, setup: ProgramSetup) -> None:
    """Unpack the build's tarball, once it has the lock file's hash. No script of the package runs."""
    with tempfile.TemporaryFile(dir=folder) as tarball:
        _download(build, tarball, setup)
        if _integrity(tarball) != build.integrity:
            raise HaltError(
                f"cannot install {build.package} {build.version}: the download does not have the pinned hash. "
                "Check the proxy, or the mirror in NPM_CONFIG_REGISTRY"
            )
        tarball.seek(0)
        with tarfile.open(fileobj=tarball, mode="r|gz") as archive:
            archive.extractall(folder / build.folder, filter=_without_top_folder)
    (folder / "ready").touch()


def _download(build: _Build, tarball: IO[bytes], setup: ProgramSetup) -> None:
    registry = setup.environ.get("NPM_CONFIG_REGISTRY") or setup.environ.get("npm_config_registry") or _REGISTRY
    url = f"{registry.rstrip('/')}/{build.package}/-/{build.package.rpartition('/')[2]}-{build.version}.tgz"
    with open_session(1, setup.environ) as session:
        # A mirror may take a login from its URL or from ~/.netrc.
        session.auth = None
        for _ in range(_ATTEMPTS):
            tarball.seek(0)
            tarball.truncate()
            try:
                with session.get(url, stream=True, timeout=_SILENT_SECONDS) as response:
                    if response.ok:
                        tarball.writelines(response.iter_content(_CHUNK_BYTES))
                        return
                    cause = f"HTTP {response.status_code}"
            except requests.RequestException as error:
                # Its message holds the URL, and so perhaps that login.
                cause = type(error).__name__
    raise HaltError(
        f"cannot download {build.package} {build.version} ({cause}). "
        "NPM_CONFIG_REGISTRY names a mirror of npm, and SSL_CERT_FILE a private certificate authority"
    )


def _integrity(tarball: IO[bytes]) -> str:
    """The file's hash, as a lock file writes it."""
    tarball.seek(0)
    digest = hashlib.sha512()
    while chunk := tarball.read(_CHUNK_BYTES):
        digest.update(chunk)
    return f"sha512-{base64.b64encode(digest.digest()).decode()}"


def _without_top_folder(member: tarfile.TarInfo, destination: str) -> tarfile.TarInfo | None:
    """npm packs every file under `package/`."""
    return tarfile.data_filter(member.replace(name=member.name.partition("/")[2]), destination)
