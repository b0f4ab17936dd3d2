"""Runs git."""

import subprocess
from collections.abc import Mapping
from pathlib import Path


class GitError(Exception):
    """Git did not run, or it ended with an error."""


class Git:
    """Git in one folder. It never prompts, and takes no optional locks."""

    def __init__(self, folder: Path, environ: Mapping[str, str]) -> None:
        self.folder = folder
        self.environ = {**environ, "GIT_TERMINAL_PROMPT": "0", "GIT_OPTIONAL_LOCKS": "0", "LC_ALL": "C"}

    def _command(self, arguments: tuple[str, ...]) -> list[str]:
        return ["git", "--literal-pathspecs", "-c", "core.fsmonitor=false", *arguments]

    def run(self, *arguments: str, timeout: float = 600) -> str:
        """The output of a command. Raises GitError if it fails."""
        try:
            done = subprocess.run(
                self._command(arguments),
                cwd=self.folder,
                env=self.environ,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                timeout=timeout,
            )
        except (OSError, ValueError, subprocess.TimeoutExpired) as error:
            raise GitError(f"git did not run: {error}") from error
        if done.returncode:
            raise GitError(done.stderr.decode("utf-8", "replace").strip())
        return done.stdout.decode("utf-8", "surrogateescape").rstrip("\n")

    def ask(self, *arguments: str) -> str:
        """The output, or "" where git says no."""
        try:
            return self.run(*arguments)
        except GitError:
            return ""

    def commit(self, ref: str) -> str:
        """The id of the commit that a ref names, or "" if there is none."""
        return self.ask("rev-parse", "--verify", "--quiet", "--end-of-options", f"{ref}^{{commit}}")

    def is_clean(self) -> bool:
        """Whether the tracked files are as committed."""
        return not self.ask("status", "--porcelain", "--untracked-files=no")

    def start(self, *arguments: str) -> "subprocess.Popen[bytes]":
        """A command that keeps running, with pipes to its input and output."""
        return subprocess.Popen(
            self._command(arguments),
            cwd=self.folder,
            env=self.environ,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
        )

    def configured(self, *settings: tuple[str, str]) -> "Git":
        """A copy with more configuration. That travels in variables, which other processes cannot list."""
        environ = dict(self.environ)
        count = int(environ.get("GIT_CONFIG_COUNT") or 0)
        for index, (key, value) in enumerate(settings, count):
            environ |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
        return Git(self.folder, {**environ, "GIT_CONFIG_COUNT": str(count + len(settings))})
