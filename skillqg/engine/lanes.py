"""Spreading independent jobs over the cores of one process.

Decoding is many small operations, which torch's own threads share badly. A few Python threads,
each with its own job, do better: torch releases the GIL while it computes.
"""

from collections.abc import Callable, Iterable, Iterator
from functools import partial
from itertools import chain, islice
from typing import TypeVar

import torch

from skillqg.ahead import map_on_threads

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
    try:
        share = partial(torch.set_num_threads, threads // lanes)
        yield from map_on_threads(work, chain(first, jobs), lanes, share)
    finally:
        # The lanes also changed the count that threads started later would inherit.
        torch.set_num_threads(threads)
