"""Dividing a run's items among its workers."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Protocol, TypeVar

Item_co = TypeVar("Item_co", covariant=True)

# A GPU's batches are this many times a CPU's.
_GPU_FACTOR = 16


class Items(Protocol[Item_co]):
    def __len__(self) -> int: ...
    def __iter__(self) -> Iterator[Item_co]: ...


def shards(items: Items[Item_co], largest: int, workers: int, gpu: bool) -> Iterator[list[Item_co]]:
    """Shards of one size, and as many for each worker, so that all finish together."""
    rounds = math.ceil(len(items) / (largest * (_GPU_FACTOR if gpu else 1) * workers))
    size = math.ceil(len(items) / max(1, rounds * workers))
    remaining = iter(items)
    while shard := list(islice(remaining, size)):
        yield shard
