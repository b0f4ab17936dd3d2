"""A pool that an interrupt does not have to wait for."""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from typing import TypeVar

Item = TypeVar("Item")
Done = TypeVar("Done")


def run_all(work: Callable[[Item], Done], items: Sequence[Item], concurrency: int) -> Iterator[tuple[int, Done]]:
    """Yields each item's index and result as it finishes."""
    pool = ThreadPoolExecutor(concurrency)
    try:
        indexes = {pool.submit(work, item): index for index, item in enumerate(items)}
        for future in as_completed(indexes):
            yield indexes[future], future.result()
    finally:
        # A `with` block would wait for the requests in flight.
        pool.shutdown(wait=False, cancel_futures=True)
