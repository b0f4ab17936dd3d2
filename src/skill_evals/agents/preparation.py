"""Runs the `prepare` command, which installs what the skills' scripts need."""

import os
import threading
from collections.abc import Iterable, Mapping
from pathlib import Path

from skill_evals.agents.clis.clouds import cloud_variables
from skill_evals.agents.processes import Installed, Processes, StoppedError
from skill_evals.domain import limits
from skill_evals.domain.errors import HaltError
from skill_evals.domain.text import ending
from skill_evals.redaction.redactor import Redactor, secrets_among
from skill_evals.settings.providers import PROVIDERS, SECRET_VARIABLES
from skill_evals.settings.values import Settings

# Our settings, the action's inputs, and the runner's own tokens.
_WITHHELD_PREFIXES = ("SKILL_EVALS_", "INPUT_", "ACTIONS_")


class Preparation:
    """One run's `prepare`. It runs in `root` when a trial first needs it, and the other trials wait."""

    def __init__(self, root: Path, environ: Mapping[str, str], processes: Processes, redact: Redactor) -> None:
        self._root = root
        self._environ = environ
        self._processes = processes
        self._redact = redact
        self._failure = ""
        self._lock = threading.Lock()

    def complete(self, settings: Settings) -> None:
        """Raises HaltError if the command fails, or has failed."""
        with self._lock:
            if settings.prepare and not (self._processes.installed or self._failure):
                self._failure = self._run(settings)
        if self._failure:
            raise HaltError(self._failure)

    def _run(self, settings: Settings) -> str:
        """What went wrong, or ""."""
        prefix = self._processes.shared_folder() / "installed"
        (prefix / "bin").mkdir(parents=True, exist_ok=True)
        installed = Installed(prefix, self._root.resolve() / "node_modules")
        environ = self._without_keys(settings.pass_env)
        environ |= installed.variables(environ.get("PATH", os.defpath)) | {"npm_config_prefix": str(prefix)}
        environ["UV_CACHE_DIR"] = str(installed.uv_cache)
        argv = ["/bin/sh", "-ec", f"exec 2>&1\n{settings.prepare}"]
        try:
            done = self._processes.run(argv, self._root, environ, limits.PREPARE_SECONDS)
            outcome = f"ended with exit code {done.code}"
        except StoppedError as stopped:
            done, outcome = stopped.done, f"was stopped ({stopped})"
        if done.code == 0:
            self._processes.add_installed(installed)
            return ""
        private = Redactor(secrets_among(self._environ, self._environ))
        output = ending(private(self._redact(done.stdout + done.stderr)).strip(), limits.SCRIPT_OUTPUT_CHARACTERS)
        return f"`prepare` {outcome}, so what needs it did not run. Correct it. Its output: {output or 'none'}"

    def _without_keys(self, passed_on: Iterable[str]) -> dict[str, str]:
        withheld = {*SECRET_VARIABLES, *passed_on}
        for provider in PROVIDERS.values():
            for switch in self._environ.keys() & provider.cloud_switches:
                withheld.update(cloud_variables(switch, self._environ))
        without_keys = self._redact.only_keys()
        return {
            name: value
            for name, value in self._environ.items()
            if name not in withheld and not name.startswith(_WITHHELD_PREFIXES) and without_keys(value) == value
        }
