"""Who may call the service: anyone with the API key or, without a key, this machine alone."""

import hashlib
import hmac
import ipaddress
import os
import re

from starlette.exceptions import HTTPException
from starlette.requests import HTTPConnection

from skillqg.errors import SkillQGError

KEY_VARIABLE = "SKILLQG_API_KEY"
_SHORTEST_KEY = 16
_HOST_HEADER = re.compile(r"(?:\[(?P<address>.*)\]|(?P<name>[^:]*))(?::\d+)?")


def _digest(key: str) -> str:
    return hashlib.sha256(key.encode()).hexdigest()


def key_digest() -> str | None:
    """Of the key in the environment. Only this goes to Ray, which stores what it is given."""
    key = os.environ.get(KEY_VARIABLE, "").strip()
    if key and not re.fullmatch(rf"[!-~]{{{_SHORTEST_KEY},}}", key):
        raise SkillQGError(
            f"{KEY_VARIABLE} must be at least {_SHORTEST_KEY} ASCII characters, without spaces; "
            "`openssl rand -hex 24` makes one"
        )
    return _digest(key) if key else None


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def require_key_for(host: str, digest: str | None) -> None:
    if digest is None and not is_loopback(host):
        raise SkillQGError(
            f"other machines can reach {host or 'every address'}, so it needs an API key; "
            f"set {KEY_VARIABLE}, or serve on 127.0.0.1"
        )


def authorize(request: HTTPConnection, digest: str | None) -> None:
    if digest is None:
        _require_local(request)
        return
    scheme, _, key = request.headers.get("authorization", "").partition(" ")
    if not (scheme.lower() == "bearer" and hmac.compare_digest(_digest(key.strip()), digest)):
        detail = "the API key is missing or wrong; send it as `Authorization: Bearer KEY`"
        raise HTTPException(401, detail, {"WWW-Authenticate": "Bearer"})


def _require_local(request: HTTPConnection) -> None:
    """Loopback is not enough, since any site can make this machine's browser send to it."""
    host = request.headers.get("host", "")
    named = _HOST_HEADER.fullmatch(host)
    # After DNS rebinding, the header still holds the other site's name.
    is_local = named and is_loopback(named["address"] or named["name"] or "")
    if not (is_local and request.client and is_loopback(request.client.host)):
        raise HTTPException(403, f"without {KEY_VARIABLE}, this service answers only localhost")
    own_origin = f"{request.scope['scheme']}://{host}"
    if request.headers.get("origin", own_origin) != own_origin:
        raise HTTPException(403, "this service does not answer other sites' pages")
