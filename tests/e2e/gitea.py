"""A real forge on loopback, with one private repository and one pull request."""

import base64
import shutil
import socket
import subprocess
import tempfile
import time
from contextlib import contextmanager, suppress
from pathlib import Path

import requests

from tests.runner import merge_pull_request, pull_request_event, shallow_checkout

_SETTINGS = """\
RUN_USER = nobody
WORK_PATH = {folder}
[server]
HTTP_ADDR = 127.0.0.1
HTTP_PORT = {port}
ROOT_URL = http://127.0.0.1:{port}/
OFFLINE_MODE = true
DISABLE_SSH = true
[database]
DB_TYPE = sqlite3
[security]
INSTALL_LOCK = true
[cron.update_checker]
ENABLED = false
"""


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_up(url, process, seconds=60):
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and process.poll() is None:
        with suppress(requests.ConnectionError):
            if requests.get(url, timeout=30).ok:
                return
        time.sleep(0.2)
    raise AssertionError(f"{url} did not come up")


class Forge:
    repository = "ci/skills"

    def __init__(self, origin, token):
        self.origin, self.token = origin, token
        self.api_url, self.url = f"{origin}/api/v1", f"{origin}/{self.repository}"
        basic = base64.b64encode(f"x-access-token:{token}".encode()).decode()
        self.credentials = (f"http.{origin}/.extraheader", f"Authorization: Basic {basic}")
        self._number = None
        self._checkouts = 0
        self.call("POST", "/user/repos", {"name": "skills", "private": True})

    def call(self, method, path, body=None):
        reply = requests.request(
            method, self.api_url + path, json=body, headers={"Authorization": f"Bearer {self.token}"}, timeout=30
        )
        assert reply.ok, reply.text
        return reply.json()

    def push(self, author, persist_credentials=False):
        """Pushes the author's branch as a pull request. Returns the runner's checkout and the event."""
        head, signed_in = merge_pull_request(author), ("-c", "=".join(self.credentials))
        # Gitea makes no test merge, so ours travels as a branch.
        author.git(
            *signed_in, "push", "-q", "--force", self.url, "main", "change", "refs/pull/7/merge:refs/heads/merged"
        )
        deadline = time.monotonic() + 30
        while self._number is None:
            try:
                pull = {"head": "change", "base": "main", "title": "Edit the skill"}
                self._number = self.call("POST", f"/repos/{self.repository}/pulls", pull)["number"]
            except AssertionError:
                # Gitea learns of new branches a moment after the push.
                if time.monotonic() > deadline:
                    raise
                time.sleep(0.3)
        self._checkouts += 1
        top = author.root.parent / f"checkout{self._checkouts}"
        checkout = shallow_checkout(top / "workspace", top / "home", self.url, "merged", *signed_in)
        if persist_credentials:
            checkout.git("config", *self.credentials)
        return checkout, pull_request_event(author.base, head, self._number, self.repository)

    @property
    def comments(self):
        return self.call("GET", f"/repos/{self.repository}/issues/{self._number}/comments")


@contextmanager
def gitea():
    with tempfile.TemporaryDirectory() as name:
        folder, port = Path(name), free_port()
        (folder / "app.ini").write_text(_SETTINGS.format(folder=folder, port=port))
        # A copy, since `nobody` may not be allowed into the folder that it was installed in.
        shutil.copy(shutil.which("gitea"), folder / "gitea")
        subprocess.run(["chown", "-R", "nobody:nogroup", folder], check=True)
        command = [
            "setpriv",
            "--reuid=nobody",
            "--regid=nogroup",
            "--clear-groups",
            folder / "gitea",
            "-c",
            folder / "app.ini",
        ]
        options = {"cwd": folder, "env": {"PATH": "/usr/bin:/bin", "HOME": name, "USER": "nobody"}, "text": True}

        def admin(line):
            return subprocess.run([*command, *line.split()], check=True, capture_output=True, **options).stdout

        admin("migrate")
        admin(
            "admin user create --username ci --random-password --email ci@example.invalid --must-change-password=false"
        )
        token = admin(
            "admin user generate-access-token -u ci -t ci --scopes write:repository,write:issue,write:user --raw"
        )
        server = subprocess.Popen([*command, "web"], stdout=subprocess.DEVNULL, **options)
        try:
            wait_until_up(f"http://127.0.0.1:{port}/api/healthz", server)
            yield Forge(f"http://127.0.0.1:{port}", token.split()[-1])
        finally:
            server.kill()
            server.wait()
