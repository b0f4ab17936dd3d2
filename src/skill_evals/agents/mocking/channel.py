"""The run's end of the named pipes over which `client.py` asks for a mock's answer."""

import json
import os
import stat
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from skill_evals.agents.mocking.client import ANSWERS, LOCK, QUESTIONS
from skill_evals.domain import limits
from skill_evals.domain.errors import TrialError

Answerer = Callable[[Any], object]
_CLOSING_SECONDS = 5.0


@contextmanager
def answering(folder: Path, answer: Answerer) -> Iterator[None]:
    """Makes the channel in a new folder, and answers its questions one at a time for as long as the block lasts."""
    try:
        folder.mkdir()
    except FileExistsError as error:
        raise TrialError(f"`setup` made ../{folder.name}, which the mocks need; give it another name") from error
    (folder / LOCK).touch()
    os.mkfifo(folder / QUESTIONS)
    os.mkfifo(folder / ANSWERS)
    # While we hold a writing end, the reader sees no end of file between two callers.
    with os.fdopen(os.open(folder / QUESTIONS, os.O_RDWR), "wb"):
        questions = (folder / QUESTIONS).open("rb")
        opened = os.open(folder, os.O_RDONLY | os.O_DIRECTORY)
        thread = threading.Thread(target=_serve, args=(questions, opened, answer), daemon=True)
        thread.start()
        yield
    thread.join(_CLOSING_SECONDS)


def _serve(questions: IO[bytes], folder: int, answer: Answerer) -> None:
    with questions, ExitStack() as stack:
        stack.callback(os.close, folder)
        while line := questions.readline(limits.RESPONSE_BYTES):
            ticket, _, question = line.partition(b" ")
            # The agent can write anything here, and a caller can be gone before its answer.
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                reply = json.dumps(answer(json.loads(question))).encode()
                _send(b"\n%s %s\n" % (ticket, reply), folder)


def _send(answer: bytes, folder: int) -> None:
    """Writes to the channel's pipe, and to no link or file that the agent has put in its place."""
    descriptor = os.open(ANSWERS, os.O_WRONLY | os.O_NONBLOCK | os.O_NOFOLLOW, dir_fd=folder)
    with os.fdopen(descriptor, "wb") as pipe:
        if stat.S_ISFIFO(os.fstat(descriptor).st_mode):
            os.set_blocking(descriptor, True)
            pipe.write(answer)
