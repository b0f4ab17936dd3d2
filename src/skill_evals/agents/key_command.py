"""A short-lived token, which the program in `key-command` prints."""

import threading
from collections.abc import Mapping, Sequence
from pathlib import Path

from skill_evals.agents.processes import Processes, StoppedError, file_named
from skill_evals.domain.errors import HaltError
from skill_evals.domain.text import one_line
from skill_evals.models.access import Key
from skill_evals.redaction.redactor import Redactor, is_sendable, secrets_among

_SECONDS = 60.0
_LONGEST_TOKEN = 32_000


class CommandKey(Key):
    """Runs the program when a token is first needed, and once for each refused token, however many workers met it."""

    def __init__(
        self, command: Sequence[str], root: Path, environ: Mapping[str, str], processes: Processes, redact: Redactor
    ) -> None:
        super().__init__()
        self._argv = [_with_whole_path(word, root) for word in command]
        self._environ = environ
        self._processes = processes
        self._redact = redact
        self._failure = ""
        self._lock = threading.Lock()

    def current(self) -> str:
        with self._lock:
            if not self._value:
                self._fetch()
            return self._value

    def renew(self, refused: str) -> bool:
        with self._lock:
            if self._value == refused:
                self._fetch()
            return self._value != refused

    def _fetch(self) -> None:
        if not self._failure:
            try:
                self._value = self._run()
            except (HaltError, StoppedError) as error:
                self._failure = f"`key-command` gave no token: {error}"
        if self._failure:
            raise HaltError(self._failure)
        self._redact.add([self._value])

    def _run(self) -> str:
        # Not in the checkout, where `python -m` and the like would load a pull request's files.
        with self._processes.scratch() as folder:
            done = self._processes.run(self._argv, folder, self._environ, _SECONDS)
        if done.code:
            private = Redactor([*done.stdout.split(), *self._argv[1:], *secrets_among(self._environ, self._environ)])
            said = one_line(private(self._redact(done.stderr))[-300:], 300) or "no message"
            raise HaltError(f"it ended with exit code {done.code} ({said}). Try it by itself")
        token = done.stdout.removeprefix("\ufeff").strip().removeprefix("Bearer ")
        if not token:
            raise HaltError("it printed nothing. Make it print the token on standard output")
        if not is_sendable(token) or " " in token or token[0] in '{["' or len(token) > _LONGEST_TOKEN:
            raise HaltError("it printed more than a token. Make it print the token alone, without quotes or JSON")
        return token


def _with_whole_path(word: str, root: Path) -> str:
    """The whole path of a file that the word names. A bare `az` stays, or a pull request's file could replace it."""
    if "/" not in word and "." not in word:
        return word
    return str(file_named(word, root) or word)
