"""Headless Chromium."""

import os
import subprocess
import tempfile

_QUIET = ("gpu", "quic", "background-networking", "component-update", "sync")


def chromium(page, *options):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as profile:
        command = ["chromium", "--headless", "--no-first-run", "--hide-scrollbars", f"--user-data-dir={profile}"]
        command += [f"--disable-{feature}" for feature in _QUIET]
        command += ["--no-sandbox"] if os.geteuid() == 0 else []
        return subprocess.run(
            [*command, *options, page.as_uri()], check=True, capture_output=True, text=True, timeout=120
        ).stdout
