"""`map` on threads, for inputs too long to read all at once."""

from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Job = TypeVar("Job")
Result = TypeVar("Result")


def map_on_threads(
    work: Callable[[Job], Result],
    jobs: Iterable[Job],
    threads: int = 8,
    prepare: Callable[[], None] | None = None,
) -> Generator[Result, None, None]:
    """Results come in order, and only a few jobs are read ahead. Each thread calls `prepare`."""
    pool = ThreadPoolExecutor(threads, initializer=prepare)
    try:
        running: deque[Future[Result]] = deque()
        for job in jobs:
            running.append(pool.submit(work, job))
            while running and (running[0].done() or len(running) > 2 * threads):
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
