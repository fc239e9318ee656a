"""Health, readiness and Prometheus metrics."""

import asyncio
import time
from collections.abc import Mapping

from fastapi import APIRouter, Response
from prometheus_client import (
    CONTENT_TYPE_LATEST,
    CollectorRegistry,
    Counter,
    Gauge,
    Histogram,
    generate_latest,
)
from ray import serve
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skillqg.serving.faults import try_later
from skillqg.serving.load import Load
from skillqg.tally import Tally

_BUCKETS = (0.05, 0.1, 0.25, 0.5, 1, 1.5, 2.5, 5, 10, 30, 60, 300)
# Anyone may ask for readiness, so the controller is asked no more often than this.
_STATUS_SECONDS = 1


class Monitor:
    """The counts are those of one ingress replica."""

    def __init__(self, load: Load, fewest_replicas: Mapping[str, int]) -> None:
        self._fewest = fewest_replicas
        self._application = serve.get_replica_context().app_name
        self._running: dict[str, int] = {}
        self._asked_at, self._asking = float("-inf"), asyncio.Lock()
        self._registry = registry = CollectorRegistry()
        self.requests = Counter(
            "skillqg_requests", "API requests.", ["route", "status"], registry=registry
        )
        self.seconds = Histogram(
            "skillqg_request_seconds", "To the last byte.", ["route"],
            buckets=_BUCKETS, registry=registry,
        )  # fmt: skip
        self._passages = Counter("skillqg_passages", "Passages asked about.", registry=registry)
        self._kept = Counter("skillqg_questions", "Pairs kept.", ["skill"], registry=registry)
        self._dropped = Counter("skillqg_dropped", "Pairs dropped.", ["reason"], registry=registry)
        self._replicas = Gauge("skillqg_replicas", "Running.", ["deployment"], registry=registry)
        pending = Gauge("skillqg_pending", "Requests and passages in progress.", registry=registry)
        pending.set_function(lambda: load.pending)

    def count(self, tally: Tally) -> None:
        self._passages.inc(tally.processed)
        for metric, counts in ((self._kept, tally.kept), (self._dropped, tally.dropped)):
            for label, count in counts.items():
                metric.labels(label).inc(count)

    async def _running_replicas(self) -> dict[str, int]:
        async with self._asking:
            if time.monotonic() - self._asked_at > _STATUS_SECONDS:
                status = await asyncio.to_thread(serve.status)
                self._running = {
                    name: each.replica_states.get("RUNNING", 0)  # type: ignore[call-overload]
                    for name, each in status.applications[self._application].deployments.items()
                }
                self._asked_at = time.monotonic()
        return self._running

    def routes(self) -> APIRouter:
        router = APIRouter(tags=["Operations"])

        @router.get("/healthz")
        async def health() -> dict[str, str]:
            """The ingress is alive."""
            return {"status": "ok"}

        @router.get("/readyz", responses={503: {"description": "A deployment has no replica."}})
        async def readiness() -> dict[str, str]:
            """Every deployment has a replica, except those that may scale to zero."""
            running = await self._running_replicas()
            if down := [name for name, n in self._fewest.items() if n and not running.get(name)]:
                raise try_later(503, f"no replica of {' or '.join(down)} is running")
            return {"status": "ready"}

        @router.get("/metrics", response_class=Response)
        async def metrics() -> Response:
            """In Prometheus's text format. It needs the API key, if there is one."""
            for name, count in (await self._running_replicas()).items():
                self._replicas.labels(name).set(count)
            return Response(generate_latest(self._registry), media_type=CONTENT_TYPE_LATEST)

        return router


class Measuring:
    """Counts and times the requests for `paths`. Any path would let a client invent labels."""

    def __init__(self, app: ASGIApp, monitor: Monitor, paths: frozenset[str]) -> None:
        self._app, self._monitor, self._paths = app, monitor, paths

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        path = scope.get("path", "").removeprefix(scope.get("root_path", ""))
        if path not in self._paths:
            await self._app(scope, receive, send)
            return
        # The usual code for a client that left before its answer.
        status = 499

        async def note_status(message: Message) -> None:
            nonlocal status
            status = message.get("status", status)
            await send(message)

        try:
            with self._monitor.seconds.labels(path).time():
                await self._app(scope, receive, note_status)
        finally:
            self._monitor.requests.labels(path, status).inc()
