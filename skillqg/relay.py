"""Letting Ray workers call an object in the driver, so that they need no shared disk."""

import asyncio
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import Any

import ray
from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

_Call = tuple[str, tuple[Any, ...]]


class _Switchboard:
    def __init__(self) -> None:
        self._waiting: asyncio.Queue[tuple[_Call, asyncio.Future[Any]]] = asyncio.Queue()
        self._current: asyncio.Future[Any] | None = None

    async def call(self, call: _Call) -> Any:
        reply = asyncio.get_running_loop().create_future()
        self._waiting.put_nowait((call, reply))
        return await reply

    async def next_call(self, last_reply: Any) -> _Call:
        if self._current and not self._current.done():
            self._current.set_result(last_reply)
        call, self._current = await self._waiting.get()
        return call


class Relay:
    """Can be sent to workers. Calls run one at a time, on a thread of the driver."""

    def __init__(self, switchboard: Any) -> None:
        self._switchboard = switchboard

    def call(self, method: str, *arguments: Any) -> Any:
        value, error = ray.get(self._switchboard.call.remote((method, arguments)))
        if error:
            raise error
        return value


@contextmanager
def relayed(target: object) -> Iterator[Relay]:
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    actor: Any = ray.remote(_Switchboard)
    switchboard = actor.options(
        num_cpus=0, max_concurrency=100_000, scheduling_strategy=here
    ).remote()

    def answer() -> None:
        reply: tuple[Any, Exception | None] | None = None
        with suppress(ray.exceptions.RayError):
            while True:
                method, arguments = ray.get(switchboard.next_call.remote(reply))
                try:
                    reply = getattr(target, method)(*arguments), None
                except Exception as error:
                    reply = None, error

    answering = threading.Thread(target=answer, daemon=True)
    answering.start()
    try:
        yield Relay(switchboard)
    finally:
        ray.kill(switchboard)
        answering.join()
