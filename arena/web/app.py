"""Makes and runs the web application. Every site is a list of routes that is given to it."""

import asyncio
import socket
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import uvicorn
from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.middleware import Middleware
from starlette.middleware.gzip import GZipMiddleware
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, Response
from starlette.routing import BaseRoute, Mount
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp, ExceptionHandler

from arena.errors import CannotRun
from arena.web.connections import Connection, Loop
from arena.web.guards import Guard, OwnAddress
from arena.web.templating import STATIC, content_policy, render

PRIVATE = {"Cache-Control": "no-store", "X-Frame-Options": "DENY"}
"""The headers of an answer that is meant for one visitor alone."""
_HEADERS = [
    ("Content-Security-Policy", content_policy(served=True)),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-cache"),
]


def application(
    routes: Sequence[BaseRoute],
    address: OwnAddress | None,
    middleware: Sequence[Middleware] = (),
    by_status: Mapping[int, ExceptionHandler] | None = None,
) -> Starlette:
    """Without an `address`, it answers to any host name, which suits only public, read-only pages.

    `by_status` has the handlers that replace the error page for some statuses.
    """
    # Pages link to static/ relatively, as they do in a report, so every folder has it.
    static = StaticFiles(directory=STATIC)
    return Starlette(
        routes=[Mount("/static", static), Mount("/{folder:path}/static", static), *routes],
        middleware=[
            Middleware(Guard, address),
            Middleware(GZipMiddleware, compresslevel=1),
            *middleware,
        ],
        exception_handlers={HTTPException: error_page, **(by_status or {})},
    )


async def error_page(request: Request, error: Exception) -> Response:
    """A route may set `request.state.back` to the address and the words of the page's link."""
    assert isinstance(error, HTTPException)
    headers = {**PRIVATE, **(error.headers or {})}
    if request.scope["path"].startswith("/api/"):
        return JSONResponse({"error": error.detail}, error.status_code, headers)
    root = "../" * (request.scope["raw_path"].count(b"/") - 1)
    back = getattr(request.state, "back", (root or "./", "To the front page"))
    html = render("error.html", error=error, root=root, back=back, served=True)
    return HTMLResponse(html, error.status_code, headers)


def run_site(
    app: ASGIApp, host: str, port: int, announce: Callable[[str], None], **options: Any
) -> None:
    """Runs until it is interrupted. `announce` is given the URL once that can be opened.

    `options` go to uvicorn, such as those for TLS.
    """
    config = uvicorn.Config(
        app,
        log_config=None,  # so that its errors reach the arena's log
        log_level="error",
        headers=_HEADERS,
        server_header=False,
        lifespan="off",
        http=Connection,
        ws="none",
        timeout_graceful_shutdown=2,
        **options,
    )
    with _listen(host, port) as listener:
        scheme, name = "https" if config.is_ssl else "http", f"[{host}]" if ":" in host else host
        announce(f"{scheme}://{name}:{listener.getsockname()[1]}/")
        with asyncio.Runner(loop_factory=Loop) as runner:
            runner.run(uvicorn.Server(config).serve([listener]))


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # TypeError means a name that cannot be encoded
        why = (getattr(error, "strerror", "") or str(error)).partition(" (while")[0]
        flags = "--port" if host == "127.0.0.1" else "--host or --port"
        raise CannotRun(
            f"cannot listen on {host}, port {port}: {why}. Choose another {flags}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
