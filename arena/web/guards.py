"""What a site that takes requests from strangers checks before it acts on one."""

import ipaddress
import math
import time
from typing import NamedTuple
from urllib.parse import urlsplit

from limits import RateLimitItemPerSecond
from limits.storage import MemoryStorage
from limits.strategies import FixedWindowRateLimiter
from starlette.datastructures import Headers
from starlette.exceptions import HTTPException
from starlette.requests import Request
from starlette.responses import PlainTextResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from arena.config.address import Address
from arena.text import counted


class OwnAddress(NamedTuple):
    """The names that a site answers to, besides those of loopback."""

    host: str = "localhost"
    """The address that it listens on."""
    url: str = ""
    """Its public address."""


class Guard:
    """Middleware that refuses a request for another host, or a change asked for by another site."""

    def __init__(self, app: ASGIApp, address: OwnAddress | None) -> None:
        self._app = app
        self._address = address

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        request = Request(scope)
        refusal = _check_address(request, self._address) if self._address else None
        if not refusal and request.method not in ("GET", "HEAD") and _is_foreign(request.headers):
            refusal = PlainTextResponse("Refused: this request came from another site.", 403)
        await (refusal or self._app)(scope, receive, send)


def _check_address(request: Request, own: OwnAddress) -> Response | None:
    """Without this check, another site could point a name of its own at a site on loopback."""
    try:
        host = urlsplit(f"//{request.headers.get('Host', '')}").hostname or ""
    except ValueError:
        host = ""
    if host not in (own.host, urlsplit(own.url).hostname) and not Address(host, 0).is_loopback:
        words = f"is at {own.url}" if own.url else "has no public url, and answers only on loopback"
        return PlainTextResponse(f"This site {words}", 421)
    is_local = request.client is None or Address(request.client.host, 0).is_loopback
    if request.url.scheme != "https" and not is_local:
        words = f"This site is at {own.url}, and its proxy must send X-Forwarded-Proto."
        return PlainTextResponse(words, 403)
    return None


def _is_foreign(headers: Headers) -> bool:
    """A browser says where a request comes from, and no page can alter that.

    A request that does not say so is not from a browser, and carries no visitor's cookies.
    """
    if site := headers.get("Sec-Fetch-Site"):  # which browsers send only over TLS or to loopback
        return site not in ("same-origin", "none")
    try:
        return "Origin" in headers and urlsplit(headers["Origin"]).netloc != headers.get("Host")
    except ValueError:
        return True


def client_of(request: Request) -> str:
    """The client's IP address. For IPv6 it is the network, since a subscriber has a whole /64."""
    host = request.client.host if request.client else ""
    try:
        address = ipaddress.IPv6Address(host)
    except ValueError:
        return host
    return str(address.ipv4_mapped or ipaddress.IPv6Network((int(address), 64), strict=False))


class RateLimit:
    """Allows each key `count` actions in `seconds`. `what` names the actions, as in "requests"."""

    def __init__(self, count: int, seconds: int, what: str) -> None:
        self._limit = RateLimitItemPerSecond(count, seconds)
        self._limiter = FixedWindowRateLimiter(MemoryStorage())
        self._what = what

    def check(self, key: str) -> None:
        """Counts an action. Raises HTTPException if it is over the limit."""
        if not self._limiter.hit(self._limit, key):
            reset = self._limiter.get_window_stats(self._limit, key).reset_time
            wait = max(1, math.ceil(reset - time.time()))
            words = f"Too many {self._what}. Try again in {counted(wait, 'second')}."
            raise HTTPException(429, words, {"Retry-After": str(wait)})
