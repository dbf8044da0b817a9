"""Drops a client that holds a connection without asking for anything.

uvicorn waits for a request's headers for ever, and for a TLS handshake for a minute.
"""

import asyncio
from typing import Any

import h11
import uvloop
from uvicorn.protocols.http.h11_impl import H11Protocol

HEADERS_SECONDS = 10.0
"""For a TLS handshake, and then again for the headers of each request."""
LINGER_SECONDS = 60.0
"""For closing TLS, and for the rest of a refused body, which a browser sends before it reads."""


class Connection(H11Protocol):
    _timer: asyncio.TimerHandle | None = None

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._expect_request(HEADERS_SECONDS)

    def on_response_complete(self) -> None:
        is_sending = self.conn.their_state is h11.SEND_BODY
        self._expect_request(LINGER_SECONDS if is_sending else HEADERS_SECONDS)
        super().on_response_complete()

    def connection_lost(self, exc: Exception | None) -> None:
        if self._timer:
            self._timer.cancel()
        super().connection_lost(exc)

    def _expect_request(self, seconds: float) -> None:
        if self._timer:
            self._timer.cancel()
        self._timer = self.loop.call_later(seconds, self._drop_if_idle)

    def _drop_if_idle(self) -> None:
        if self.cycle is None:
            self.transport.abort()  # closing TLS politely would wait for the client again
        elif self.cycle.response_complete:
            self.transport.close()  # which first sends what is left of the last answer


class Loop(uvloop.Loop):
    async def create_server(self, *given: Any, **options: Any) -> asyncio.AbstractServer:  # type: ignore[override]
        if options.get("ssl"):
            options["ssl_handshake_timeout"] = HEADERS_SECONDS
            options["ssl_shutdown_timeout"] = LINGER_SECONDS
        return await super().create_server(*given, **options)
