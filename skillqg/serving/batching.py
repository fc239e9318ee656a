"""What the model deployments share: batches across requests, on the replica's cores."""

import asyncio
import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AsyncExitStack
from typing import Any, NamedTuple

import torch
from ray import serve

from skillqg.engine.hardware import GPU_FACTOR
from skillqg.engine.lanes import lane_count, map_on_lanes
from skillqg.serving.cores import FreeCores
from skillqg.serving.faults import log_fault
from skillqg.stages.toolkit import Toolkit

# About eight passages to generate from. More would add to the wait, and little to the speed.
BATCH_TOKENS = 8192
# A step reads all the weights whatever its rows, so batches are not split below this.
_SMALLEST_SHARE = 4
# How long a batch stays open. A busy replica's clients come back together, but not at once.
_IDLE_WAIT_SECONDS, _BUSY_WAIT_SECONDS = 0.005, 0.05


class Ticket(NamedTuple):
    work: Any
    # Those that the model will read and write, roughly.
    tokens: int
    # Asks for a batch of its own.
    solo: bool = False


class Failure(NamedTuple):
    """A result, not an exception, so that it reaches one caller and Serve does not log it."""

    kind: str


class BatchingReplica(ABC):
    """Under load, each lane runs its own batch. A batch that finds the replica idle gets them all.

    Serve takes a request that is cancelled out of the queue. One that fails is found by running
    its batch again, item by item.
    """

    def __init__(self, toolkit: Toolkit, threads: int) -> None:
        torch.set_num_threads(threads)
        self._device, self._threads = toolkit.device, threads
        self._lanes = lane_count(self._device)
        self._free_lanes, self._turn = asyncio.Semaphore(self._lanes), asyncio.Lock()
        self._pool = ThreadPoolExecutor(self._lanes)
        self._present, self._free_cores = 0, FreeCores()
        budget = BATCH_TOKENS * (GPU_FACTOR if self._device.type == "cuda" else 1)

        def size(tickets: list[Ticket]) -> int:
            # One that took more than its lane's share would leave the others nearly empty.
            if len(tickets) > max(_SMALLEST_SHARE, math.ceil(self._present / self._lanes)):
                return budget + 1
            return sum(budget if each.solo else min(each.tokens, budget) for each in tickets)

        # Decorated here, since the budget and the lanes depend on the device.
        @serve.batch(
            max_batch_size=budget,
            batch_size_fn=size,
            batch_wait_timeout_s=_IDLE_WAIT_SECONDS,
            max_concurrent_batches=self._lanes,
        )
        async def batched(tickets: list[Ticket]) -> list[Any]:
            return await self._run_batch([each.work for each in tickets])

        self._batched: Any = batched

    @abstractmethod
    def process(self, works: Sequence[Any]) -> Sequence[Any]:
        """A result for each piece of work, in order. Several threads call it at once."""

    async def __call__(self, ticket: Ticket) -> Any:
        wait = _BUSY_WAIT_SECONDS if self._present else _IDLE_WAIT_SECONDS
        self._batched.set_batch_wait_timeout_s(wait)
        self._present += 1
        try:
            return await self._batched(ticket)
        finally:
            self._present -= 1

    async def _run_batch(self, works: list[Any]) -> list[Any]:
        lanes = self._lanes if self._present <= len(works) else 1
        # Threads with work of their own do not wait for each other, so they need no free core.
        threads = min(
            self._threads * lanes // self._lanes,
            max(self._free_cores.count(), min(lanes, len(works))),
        )
        async with AsyncExitStack() as held:
            # In turn, or two batches that each want every lane could wait on half each.
            async with self._turn:
                for _ in range(lanes):
                    await held.enter_async_context(self._free_lanes)
            loop = asyncio.get_running_loop()
            return await loop.run_in_executor(self._pool, self._spread, works, threads)

    def _spread(self, works: list[Any], threads: int) -> list[Any]:
        # Setting it empties oneDNN's caches.
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)
        size = -(-len(works) // lane_count(self._device))
        parts = [works[start : start + size] for start in range(0, len(works), size)]
        return [each for part in map_on_lanes(self._isolated, parts, self._device) for each in part]

    def _isolated(self, works: list[Any]) -> Sequence[Any]:
        try:
            return self.process(works)
        except Exception as error:
            if len(works) == 1:
                log_fault(error)
                return [Failure(type(error).__name__)]
        return [self._isolated([work])[0] for work in works]
