"""What every request passes before a route sees it: the key, the load and the body's size."""

import asyncio
from contextlib import suppress

from starlette.datastructures import MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from skillqg.serving import limits
from skillqg.serving.access import authorize
from skillqg.serving.faults import fault_response, log_fault, try_later
from skillqg.serving.load import Load

# These hold nothing of any user's, and the page must load to ask for the key.
_PUBLIC = {"", "page", "docs", "openapi.json", "healthz", "readyz"}
_LARGE_BODIES = {"/v1/passages", "/v1/export"}
_POLICY = "default-src 'self'; img-src 'self' data:; base-uri 'none'; frame-ancestors 'none'"
# Swagger UI starts from an inline script.
_DOCS_POLICY = f"{_POLICY}; script-src 'self' 'unsafe-inline'; style-src 'self' 'unsafe-inline'"


class Guard:
    def __init__(self, app: ASGIApp, key_digest: str | None, load: Load) -> None:
        self._app, self._key_digest, self._load = app, key_digest, load

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return
        path = scope["path"].removeprefix(scope.get("root_path", ""))
        has_started = False

        async def send_safely(message: Message) -> None:
            nonlocal has_started
            if message["type"] == "http.response.start":
                has_started = True
                headers = MutableHeaders(scope=message)
                headers["Content-Security-Policy"] = _DOCS_POLICY if path == "/docs" else _POLICY
                headers["X-Content-Type-Options"] = "nosniff"
                headers["Cache-Control"] = "no-store" if path.startswith("/v1") else "no-cache"
            await send(message)

        try:
            with suppress(ClientDisconnect):
                await self._admit(Request(scope, receive), path, send_safely)
        except HTTPException as fault:
            await fault_response(fault)(scope, receive, send_safely)
        except Exception as error:
            # Serve would log the message, and with it perhaps the user's text.
            log_fault(error)
            if not has_started:
                failed = HTTPException(500, f"the service failed ({type(error).__name__})")
                await fault_response(failed)(scope, receive, send_safely)

    async def _admit(self, request: Request, path: str, send: Send) -> None:
        if path.removeprefix("/").partition("/")[0] not in _PUBLIC:
            authorize(request, self._key_digest)
        if not (request.method == "POST" and path.startswith("/v1/")):
            await self._app(request.scope, request.receive, send)
            return
        if self._load.is_full:
            raise try_later(429, "the service is busy")
        with self._load.one_more():
            limit = limits.LARGE_BODY_BYTES if path in _LARGE_BODIES else limits.BODY_BYTES
            unread = [{"type": "http.request", "body": await _read_body(request, limit)}]

            async def receive() -> Message:
                return unread.pop() if unread else await request.receive()

            await self._app(request.scope, receive, send)


async def _read_body(request: Request, limit: int) -> bytes:
    too_large = HTTPException(413, f"the body is over {limit >> 20} MiB; send less at a time")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    try:
        async with asyncio.timeout(limits.BODY_SECONDS):
            async for chunk in request.stream():
                body += chunk
                if len(body) > limit:
                    raise too_large
    except TimeoutError:
        raise HTTPException(408, f"the body took over {limits.BODY_SECONDS} seconds") from None
    return bytes(body)
