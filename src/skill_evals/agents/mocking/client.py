"""Asks the run for a mock's answer. As a script, it is the body of every shim.

It is copied beside the shims, and imports only the standard library, so that a mocked command starts quickly.
"""

import fcntl
import json
import os
import signal
import sys
from pathlib import Path
from typing import Any

QUESTIONS, ANSWERS, LOCK = "in", "out", "lock"


def ask(folder: Path, question: object) -> Any:
    """The answer from the channel in this folder. Raises OSError once the trial is over."""
    # A caller that was killed can leave half a question or its answer behind, hence the ticket and the first newline.
    ticket = os.urandom(8).hex().encode()
    with (folder / LOCK).open("rb") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        with os.fdopen(os.open(folder / ANSWERS, os.O_RDWR), "rb") as answers:
            with os.fdopen(open_to_write(folder / QUESTIONS), "wb") as questions:
                questions.write(b"\n%s %s\n" % (ticket, json.dumps(question).encode()))
            line = next(line for line in answers if line.startswith(ticket))
    return json.loads(line.removeprefix(ticket))


def open_to_write(pipe: Path) -> int:
    """A pipe's descriptor. Where nobody reads it, this raises OSError and does not wait."""
    descriptor = os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    os.set_blocking(descriptor, True)
    return descriptor


def main(folder: str, *words: str) -> int:
    answer = ask(Path(folder), {"command": words})
    if "program" in answer:
        # Python ignores this signal, and the program would inherit that. The shell runs a script without `#!` too.
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execv("/bin/sh", ["sh", "-c", 'exec "$0" "$@"', answer["program"], *words[1:]])
    sys.stdout.buffer.write(answer["stdout"].encode(errors="replace"))
    sys.stderr.buffer.write(answer["stderr"].encode(errors="replace"))
    return int(answer["code"])


if __name__ == "__main__":
    sys.exit(main(*sys.argv[1:]))
