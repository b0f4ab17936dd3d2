"""The run's end of a pair of named pipes, over which shims and MCP servers ask for their answers.

The mocks thus stay in memory, where no agent can read them. A socket or a log file would not do, since Codex's
read-only sandbox allows neither.
"""

import json
import os
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import IO, Any

from skill_evals.agents.mocking.client import ANSWERS, LOCK, QUESTIONS, open_to_write
from skill_evals.domain import limits

Answerer = Callable[[Any], object]
_CLOSING_SECONDS = 5.0


@contextmanager
def answering(folder: Path, answer: Answerer) -> Iterator[None]:
    """Makes the channel in a new folder, and answers its questions one at a time for as long as the block lasts."""
    folder.mkdir()
    (folder / LOCK).touch()
    os.mkfifo(folder / QUESTIONS)
    os.mkfifo(folder / ANSWERS)
    # While we hold a writing end, the reader sees no end of file between two callers.
    with os.fdopen(os.open(folder / QUESTIONS, os.O_RDWR), "wb"):
        questions = (folder / QUESTIONS).open("rb")
        thread = threading.Thread(target=_serve, args=(questions, folder / ANSWERS, answer), daemon=True)
        thread.start()
        yield
    thread.join(_CLOSING_SECONDS)


def _serve(questions: IO[bytes], answers: Path, answer: Answerer) -> None:
    with questions:
        while line := questions.readline(limits.RESPONSE_BYTES):
            ticket, _, question = line.partition(b" ")
            # The agent can write anything here, and a caller can be gone before its answer.
            with suppress(OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError):
                reply = json.dumps(answer(json.loads(question))).encode()
                with os.fdopen(open_to_write(answers), "wb") as pipe:
                    pipe.write(b"\n%s %s\n" % (ticket, reply))
