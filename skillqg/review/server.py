"""Serving a study."""

import secrets
import socket

import uvicorn

from skillqg import ports
from skillqg.review.app import review_app
from skillqg.review.store import Store
from skillqg.serving.access import key_digest, require_key_for


def listen(host: str, port: int) -> socket.socket:
    """Port 0 is any free one."""
    require_key_for(host, key_digest())
    listener = ports.listen(host, port)
    # asyncio sets this only on sockets that it made; without it, each reply waits for an ACK.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


class StudyServer(uvicorn.Server):
    """`run([listener])` serves until a signal comes, or `should_exit` is set."""

    def __init__(self, store: Store, listener: socket.socket) -> None:
        report_key = secrets.token_urlsafe(16)
        app = review_app(store, key_digest(), report_key)
        super().__init__(
            uvicorn.Config(
                app,
                log_level="warning",
                ws="none",
                proxy_headers=False,
                timeout_graceful_shutdown=5,
            )
        )
        host, port = listener.getsockname()[:2]
        if host in ("0.0.0.0", "::"):
            host = socket.gethostname()
        self.url = f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"
        self.report_url = f"{self.url}#report={report_key}"
