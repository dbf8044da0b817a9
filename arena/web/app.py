"""Runs a site on an address, with the headers that every answer carries."""

import socket
from collections.abc import Callable
from typing import Any

import uvicorn
from starlette.types import ASGIApp

from arena.errors import CannotRun
from arena.web.templating import content_policy

_HEADERS = [
    ("Content-Security-Policy", content_policy(served=True)),
    ("X-Content-Type-Options", "nosniff"),
    ("Referrer-Policy", "same-origin"),
    ("Cache-Control", "no-cache"),
]


def run_site(
    app: ASGIApp, host: str, port: int, announce: Callable[[str], None], **options: Any
) -> None:
    """Until it is interrupted. `announce` is given the URL once that can be opened.

    `options` are uvicorn's, such as for TLS.
    """
    config = uvicorn.Config(
        app,
        log_level="error",
        headers=_HEADERS,
        server_header=False,
        lifespan="off",
        ws="none",
        timeout_graceful_shutdown=2,
        **options,
    )
    with _listen(host, port) as listener:
        scheme, name = "https" if config.is_ssl else "http", f"[{host}]" if ":" in host else host
        announce(f"{scheme}://{name}:{listener.getsockname()[1]}/")
        uvicorn.Server(config).run([listener])


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, TypeError) as error:  # the second is for a name that cannot be encoded
        why = (getattr(error, "strerror", "") or str(error)).partition(" (while")[0]
        flags = "--port" if host == "127.0.0.1" else "--host or --port"
        raise CannotRun(
            f"cannot listen on {host}, port {port}: {why}. Choose another {flags}."
        ) from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
