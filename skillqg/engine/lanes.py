"""Spreading independent jobs over the cores of one process.

Decoding is many small operations, which torch's own threads share badly. A few Python threads,
each with its own job, do better: torch releases the GIL while it computes.
"""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from typing import TypeVar

import torch

Job = TypeVar("Job")
Result = TypeVar("Result")

# Each lane holds a batch in memory, and all of them wait for the one GIL.
_MAX_LANES = 4


def lane_count(device: torch.device) -> int:
    return min(torch.get_num_threads(), _MAX_LANES) if device.type == "cpu" else 1


def map_on_lanes(
    work: Callable[[Job], Result], jobs: Iterable[Job], device: torch.device
) -> Iterator[Result]:
    """Like `map`: results come in order, and only a few jobs are read ahead."""
    jobs = iter(jobs)
    first = list(islice(jobs, lane_count(device)))
    lanes, threads = len(first), torch.get_num_threads()
    if lanes <= 1:
        yield from map(work, chain(first, jobs))
        return
    pool = ThreadPoolExecutor(
        lanes, initializer=torch.set_num_threads, initargs=(threads // lanes,)
    )
    try:
        running: deque[Future[Result]] = deque()
        for job in chain(first, jobs):
            running.append(pool.submit(work, job))
            if len(running) > 2 * lanes:
                yield running.popleft().result()
        while running:
            yield running.popleft().result()
    finally:
        pool.shutdown(cancel_futures=True)
        # The lanes also changed the count that threads started later would inherit.
        torch.set_num_threads(threads)
