"""What a site that takes requests from strangers checks before it acts on one."""

import ipaddress
import math
import time
from urllib.parse import urlsplit

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.text import counted


class SameOrigin:
    """Middleware that refuses a change which a page of another site has asked for.

    A browser says where a request comes from, and no page can alter that. A request that does not
    say is no browser's, so it carries no visitor's cookies.
    """

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        changes = scope["type"] == "http" and scope["method"] not in ("GET", "HEAD")
        if changes and _is_foreign(Headers(scope=scope)):
            refusal = PlainTextResponse("Refused: this request came from another site.", 403)
            await refusal(scope, receive, send)
        else:
            await self._app(scope, receive, send)


def _is_foreign(headers: Headers) -> bool:
    if site := headers.get("Sec-Fetch-Site"):  # which browsers send only over TLS or to loopback
        return site not in ("same-origin", "none")
    try:
        return "Origin" in headers and urlsplit(headers["Origin"]).netloc != headers.get("Host")
    except ValueError:
        return True


def client_of(request: Request) -> str:
    """Its address. In IPv6 it is the network, since one subscriber has all of a /64."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class RateLimit:
    """At most `count` for each key in `seconds`. `what` names them, as in "requests"."""

    def __init__(self, count: int, seconds: int, what: str) -> None:
        self._limit = RateLimitItemPerSecond(count, seconds)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._what = what

    def check(self, key: str) -> None:
        """Counts one. Raises HTTPException if that is too many."""
        if not self._limiter.hit(self._limit, key):
            reset = self._limiter.get_window_stats(self._limit, key).reset_time
            wait = max(1, math.ceil(reset - time.time()))
            words = f"Too many {self._what}. Try again in {counted(wait, 'second')}."
            raise HTTPException(429, words, {"Retry-After": str(wait)})
