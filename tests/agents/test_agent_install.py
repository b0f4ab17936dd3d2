"""The action installs an agent program from one tarball, which must have the lock file's hash."""

import base64
import hashlib
import io
import json
import shutil
import tarfile

import pytest

from skill_evals.agents.clis import install
from tests.doubles.http import DROP, LoopbackServer, Raw


class Registry(LoopbackServer):
    def __init__(self):
        super().__init__()
        self.replies, self.requests = [], []

    def respond(self, method, path, headers, body):
        self.requests.append((path, headers.get("authorization")))
        reply = self.replies.pop(0)
        return reply if isinstance(reply, Raw) else Raw(200, lambda stream: stream.write(reply))


@pytest.fixture
def tarball(tmp_path, monkeypatch):
    """A stand-in for Copilot, with a lock file that pins it."""
    script = b"#!/bin/sh\necho No authentication found >&2\nexit 1\n"
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        member = tarfile.TarInfo("package/copilot")
        member.size, member.mode = len(script), 0o755
        archive.addfile(member, io.BytesIO(script))
    integrity = "sha512-" + base64.b64encode(hashlib.sha512(packed.getvalue()).digest()).decode()
    packages = {"node_modules/@github/copilot-linux-x64": {"version": "1.2.3", "integrity": integrity}}
    (tmp_path / "pins/copilot").mkdir(parents=True)
    (tmp_path / "pins/copilot/package-lock.json").write_text(json.dumps({"packages": packages}))
    monkeypatch.setattr(install, "PINS", tmp_path / "pins")
    monkeypatch.setattr(install.platform, "system", lambda: "Linux")
    monkeypatch.setattr(install.platform, "machine", lambda: "x86_64")
    return packed.getvalue()


@pytest.fixture
def registry():
    with Registry() as server:
        yield server


@pytest.fixture
def gate(job, registry, tmp_path):
    # Git alone, so that no agent of this machine can be found.
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/git").symlink_to(shutil.which("git"))
    mirror = registry.origin.replace("//", "//ci:hunter2@") + "/npm/"
    env = {"PATH": tmp_path / "bin", "HOME": tmp_path / "runner", "NPM_CONFIG_REGISTRY": mirror}
    return lambda: job.pull_request(expect=3, env=env, provider="copilot", model="m1", api_key="", base_url="")


def test_it_is_downloaded_once_from_the_mirror_and_started(gate, registry, tarball):
    registry.replies = [DROP, tarball]
    assert "No authentication found" in gate().text
    login = "Basic " + base64.b64encode(b"ci:hunter2").decode()
    gate()
    assert registry.requests == [("/npm/@github/copilot-linux-x64/-/copilot-linux-x64-1.2.3.tgz", login)] * 2


def test_a_download_that_fails_or_differs_is_never_unpacked(gate, registry, tarball, tmp_path):
    registry.replies = [tarball + b"\0"]
    assert "does not have the pinned hash" in gate().text
    registry.replies = [DROP, DROP, Raw(404)]
    said = gate().text
    assert "HTTP 404" in said and "hunter2" not in said
    assert [path for path in (tmp_path / "runner").rglob("*") if path.is_file()] == []
