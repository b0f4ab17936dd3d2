"""Builds the Dockerfile with buildah, on a Debian 13 stand-in for its base image, and runs it as a runner would."""

import hashlib
import json
import os
import subprocess
import sys

from tests.repo import ROOT, Ran
from tests.runner import inputs

RUNNER_USER = 1001
PACKAGES = "python3,python3-venv,python-is-python3,git,jq,libseccomp2,ca-certificates"


def _run(*command, **options):
    done = subprocess.run(list(map(str, command)), capture_output=True, text=True, **options)
    assert done.returncode == 0, f"{command}\n{done.stdout}{done.stderr}"
    return done.stdout.strip()


class Image:
    def __init__(self, folder):
        self.folder = folder
        self._buildah = ["buildah", "--root", folder / "store", "--runroot", folder / "run", "--storage-driver", "vfs"]
        self._env = {**os.environ, "BUILDAH_ISOLATION": "chroot"}
        self._build()
        self.container = self.buildah("from", "--pull-never", "localhost/skill-evals")
        config = json.loads(self.buildah("inspect", "--type", "image", "localhost/skill-evals"))["Docker"]["config"]
        self.entrypoint = config["Entrypoint"]
        self.jobs = 0

    def buildah(self, *arguments):
        return _run(*self._buildah, *arguments, env=self._env)

    def _build(self):
        digest = hashlib.sha256(PACKAGES.encode()).hexdigest()[:8]
        base, wheels = ROOT / f".tools/debian-13-{digest}.tar", self.folder / "wheels"
        if not base.exists():
            packages = f"--include={PACKAGES}"
            base.parent.mkdir(exist_ok=True)
            _run("mmdebstrap", "--mode=root", "--variant=apt", packages, "trixie", base.with_name("partial.tar"))
            base.with_name("partial.tar").rename(base)
        scratch = self.buildah("from", "--pull-never", "scratch")
        self.buildah("add", "-q", scratch, base, "/")
        self.buildah("config", "--env", "PATH=/usr/local/bin:/usr/local/sbin:/usr/sbin:/usr/bin:/sbin:/bin", scratch)
        self.buildah("commit", "-q", "--rm", scratch, "localhost/base")
        download = ["download", "-q", "-d", wheels, "--python-version", "3.13", "--only-binary=:all:", "--no-deps"]
        _run(sys.executable, "-m", "pip", *download, "-r", ROOT / "requirements.txt")
        arguments = ["BASE=localhost/base", "PIP_NO_INDEX=1", "PIP_FIND_LINKS=/wheels"]
        self.buildah(
            "build",
            "--pull-never",
            "--format",
            "docker",
            *(f"--build-arg={each}" for each in arguments),
            "-v",
            f"{wheels}:/wheels:ro",
            "-t",
            "localhost/skill-evals",
            ROOT,
        )

    def run(self, checkout, forge, event, mounts=(), env=None, **given):
        """Returns what the action printed, and its outputs."""
        self.jobs += 1
        files = self.folder / f"job{self.jobs}"
        files.mkdir()
        (files / "event.json").write_text(json.dumps(event))
        for name in ("output", "summary"):
            (files / name).touch()
        _run("chown", "-R", f"{RUNNER_USER}:{RUNNER_USER}", checkout.root)
        environ = {
            "HOME": "/github/home",
            "GITHUB_ACTIONS": "true",
            "GITHUB_EVENT_NAME": "pull_request",
            "GITHUB_EVENT_PATH": "/github/file_commands/event.json",
            "GITHUB_OUTPUT": "/github/file_commands/output",
            "GITHUB_STEP_SUMMARY": "/github/file_commands/summary",
            "GITHUB_WORKSPACE": "/github/workspace",
            "GITHUB_REPOSITORY": forge.repository,
            "GITHUB_SERVER_URL": forge.origin,
            "GITHUB_API_URL": forge.api_url,
            **inputs(given, forge.token),
            **(env or {}),
        }
        (home := self.folder / "home").mkdir(exist_ok=True)
        mounts = [
            f"{checkout.root}:/github/workspace",
            f"{files}:/github/file_commands",
            f"{home}:/github/home",
            *mounts,
        ]
        command = [
            *self._buildah,
            "run",
            "--network",
            "host",
            "--workingdir",
            "/github/workspace",
            *(f"--volume={mount}" for mount in mounts),
            *(f"--env={key}={value}" for key, value in environ.items()),
            self.container,
            "--",
            *self.entrypoint,
        ]
        done = subprocess.run(command, env=self._env, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        outputs = dict(line.split("=", 1) for line in (files / "output").read_text().splitlines())
        return Ran(done.returncode, done.stdout, done.stderr), outputs
