"""A pool that an interrupt does not have to wait for."""

import queue
import threading
from collections.abc import Callable, Iterator, Sequence
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


def run_all(work: Callable[[Item], Done], items: Sequence[Item], concurrency: int) -> Iterator[tuple[int, Done]]:
    """Yields each item's index and result as it finishes.

    Daemon threads, because the standard executor joins its workers on exit, in-flight requests and all.
    """
    waiting: queue.SimpleQueue[int] = queue.SimpleQueue()
    finished: queue.SimpleQueue[tuple[int, Done] | BaseException] = queue.SimpleQueue()
    abandoned = threading.Event()
    for index in range(len(items)):
        waiting.put(index)

    def drain() -> None:
        while not abandoned.is_set():
            try:
                index = waiting.get_nowait()
            except queue.Empty:
                return
            try:
                finished.put((index, work(items[index])))
            except BaseException as error:
                finished.put(error)

    try:
        for _ in range(min(concurrency, len(items))):
            threading.Thread(target=drain, daemon=True).start()
        for _ in items:
            result = _next(finished)
            if isinstance(result, BaseException):
                raise result
            yield result
    finally:
        abandoned.set()


def _next(finished: "queue.SimpleQueue[Item]") -> Item:
    # A signal may land on a worker thread; waking up now and then lets its handler run.
    while True:
        try:
            return finished.get(timeout=0.2)
        except queue.Empty:
            continue
