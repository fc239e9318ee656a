"""Listening sockets, for the commands that start a server."""

import socket

from skillqg.errors import SkillQGError


def listen(host: str, port: int = 0) -> socket.socket:
    """Port 0 is any free one."""
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror or error).partition(" (")[0]
        raise SkillQGError(
            f"cannot listen on {host}, port {port}: {cause}; choose another --host or --port"
        ) from None


def free_port(host: str, port: int = 0) -> int:
    """For a server that opens its own socket, and would start all else before it failed."""
    with listen(host, port) as probe:
        return int(probe.getsockname()[1])
