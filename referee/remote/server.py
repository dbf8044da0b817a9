"""The gRPC server that remote bots call. Anyone can reach it, so all it offers is capped.

It offers `Play` alone: a call for health or reflection needs no token, and could be held open.
"""

import asyncio
from collections.abc import AsyncIterator
from typing import TYPE_CHECKING
from urllib.parse import unquote

from referee.remote.admission import MAX_CONNECTIONS, Admission, Goodbye, WrongTokens
from referee.transports.codec import MAX_MESSAGE
from referee.transports.grpc_server import RpcLink, bearer_token, grpc, play_server

if TYPE_CHECKING:
    from referee.transports.grpc_server import Context

STRANGER_WAIT = 10
"""The seconds that a connection gets for its handshake, and then for making a call."""
_TICK = 0.1


class RemoteServer:
    def __init__(self, admission: Admission) -> None:
        self._admission = admission
        self._wrong = WrongTokens(0, "")
        self._server = play_server(
            self._play,
            {
                "grpc.max_receive_message_length": 2 * MAX_MESSAGE,
                "grpc.max_allowed_incoming_connections": MAX_CONNECTIONS,
                "grpc.max_concurrent_streams": 64,
                "grpc.server_handshake_timeout_ms": STRANGER_WAIT * 1000,
                "grpc.max_connection_idle_ms": STRANGER_WAIT * 1000,
                # Pings find a connection that was lost but not closed. Bots may send their own.
                "grpc.keepalive_time_ms": 10_000,
                "grpc.keepalive_timeout_ms": 20_000,
                "grpc.http2.ping_timeout_ms": 20_000,
                "grpc.http2.max_pings_without_data": 0,
                "grpc.http2.min_ping_interval_without_data_ms": 1000,
            },
        )

    async def open(self, address: str, identity: tuple[bytes, bytes] | None) -> int:
        """`identity` is a key and its certificate, for TLS. Returns the port."""
        if identity:
            port = self._server.add_secure_port(address, grpc.ssl_server_credentials([identity]))
        else:
            port = self._server.add_insecure_port(address)
        await self._server.start()
        return port

    async def keep_time(self) -> None:
        while True:
            await asyncio.sleep(_TICK)
            self._admission.tick(_TICK)

    async def wrong_tokens(self) -> AsyncIterator[WrongTokens]:
        """The calls that were refused for their token, in batches so that they flood no log."""
        while True:
            wrong, self._wrong = self._wrong, WrongTokens(0, "")
            if wrong.calls:
                yield wrong
            await asyncio.sleep(STRANGER_WAIT if wrong.calls else _TICK)

    async def close(self, *, for_good: bool) -> None:
        """Ends all calls. Bots exit if it is `for_good`, and otherwise wait for a resume."""
        self._admission.close(
            Goodbye("OK", "") if for_good else Goodbye("UNAVAILABLE", "the event is paused")
        )
        if for_good:
            await asyncio.sleep(self._admission.redial_within)
        await self._server.stop(0.5)

    async def _play(self, _: AsyncIterator[bytes], context: "Context") -> None:
        try:
            call = self._admission.admit(bearer_token(context))
        except Goodbye as refusal:
            goodbye = refusal
            if refusal.status == "UNAUTHENTICATED":
                self._wrong = WrongTokens(self._wrong.calls + 1, unquote(context.peer()))
        else:
            await RpcLink(call.session).serve(context)
            goodbye = call.goodbye
        context.set_code(grpc.StatusCode[goodbye.status])
        context.set_details(goodbye.words[:500])
