"""The referee's end of the `grpc` transport."""

import asyncio
import os
import secrets
from collections import deque
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from typing import TYPE_CHECKING

# gRPC's fork handlers can crash the children of a serving process. This must precede the import.
os.environ["GRPC_ENABLE_FORK_SUPPORT"] = "0"

import grpc as grpc

from referee.core.protocol import Fault, protocol_error
from referee.core.reasons import Code, Reason
from referee.session import Session, now
from referee.transports.codec import Garbage, parse_binary
from referee.transports.discovery import add_discovery
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

# gRPC drops a stream that breaks its own size limit without telling the handler why. So that limit
# is well above the protocol's, and most messages that are too long get a fault that says so.
_OPTIONS = {"grpc.so_reuseport": 0, "grpc.max_receive_message_length": 16 << 20}
_NEVER = 2**31 - 1
_FOR_LAUNCHED = {
    # By default gRPC hangs up on a bot whose keepalive pings come while it thinks,
    "grpc.http2.max_ping_strikes": 0,
    # and on one that is paused and so leaves the server's own pings or settings unanswered.
    "grpc.http2.bdp_probe": 0,
    "grpc.keepalive_time_ms": _NEVER,
    "grpc.http2.ping_timeout_ms": _NEVER,
    "grpc.http2.settings_timeout": _NEVER,
}
_MAX_UNREAD = 1000
_GONE = grpc.aio.BaseError
"""What a read or a write raises when the bot has gone."""

if TYPE_CHECKING:
    Context = grpc.aio.ServicerContext[bytes, bytes]


def play_server(
    play: Callable[[AsyncIterator[bytes], "Context"], Awaitable[None]], options: Mapping[str, int]
) -> grpc.aio.Server:
    server = grpc.aio.server(options=list({**_OPTIONS, **options}.items()))
    # No deserializer: bytes that do not parse must reach the session as a fault.
    handler: grpc.RpcMethodHandler[bytes, bytes] = grpc.stream_stream_rpc_method_handler(play)
    server.add_generic_rpc_handlers(
        [grpc.method_handlers_generic_handler("referee.v1.Referee", {"Play": handler})]
    )
    return server


def bearer_token(context: "Context") -> str:
    header = str(dict(context.invocation_metadata() or ()).get("authorization", ""))
    scheme, _, token = header.partition(" ")
    return token if scheme.lower() == "bearer" else ""


class RpcServer:
    """Gives each caller its session, by its token. A token is good for one stream."""

    def __init__(self) -> None:
        self._invited: dict[str, RpcLink] = {}
        self._server = play_server(self._play, _FOR_LAUNCHED)

    async def start(self, address: str) -> str:
        """Listens on `host:0` or `unix:///path`, and returns the address for bots."""
        await add_discovery(self._server)
        port = self._server.add_insecure_port(address)
        await self._server.start()
        return address if address.startswith("unix:") else f"{address.removesuffix(':0')}:{port}"

    async def stop(self) -> None:
        await self._server.stop(None)

    def invite(self, session: Session) -> str:
        """The token with which a bot takes this session."""
        token = secrets.token_urlsafe(24)
        self._invited[token] = RpcLink(session, lambda: self._invited.pop(token, None))
        return token

    async def _play(self, _: AsyncIterator[bytes], context: "Context") -> None:
        link = self._invited.pop(bearer_token(context), None)
        if link is None:
            await context.abort(
                grpc.StatusCode.UNAUTHENTICATED,
                "send the metadata 'authorization: Bearer TOKEN' with the value of ARENA_TOKEN; "
                "a token opens one stream",
            )
        await link.serve(context)


class RpcLink:
    def __init__(self, session: Session, on_close: Callable[[], object] = lambda: None) -> None:
        self._session = session
        self._on_close = on_close
        self._outbox: deque[bytes] = deque()
        self._closing = False
        self._wake: asyncio.Future[None] | None = None
        """What the writer waits for while it has nothing to do. Cheaper than a Queue."""
        session.connect(self)

    def send(self, message: RefereeMessage) -> int:
        self._outbox.append(message.SerializeToString())
        self._wake_writer()
        if len(self._outbox) > _MAX_UNREAD:
            self._session.fail(protocol_error("does not read its stream", Code.NOT_READING))
        return now()

    def close(self) -> None:
        self._on_close()
        self._closing = True
        self._wake_writer()

    async def serve(self, context: "Context") -> None:
        """Writes until the link is closed and all is sent, or the bot has gone."""
        loop, outbox, reader = asyncio.get_running_loop(), self._outbox, None
        try:
            # Some clients wait for the headers before they send anything.
            await context.send_initial_metadata(())
            reader = asyncio.create_task(self._read(context))
            while outbox or not self._closing:
                if outbox:
                    await context.write(outbox.popleft())
                else:
                    self._wake = loop.create_future()
                    await self._wake
        except _GONE:
            pass
        finally:
            if reader:
                reader.cancel()
            self._hang_up()

    def _wake_writer(self) -> None:
        if self._wake and not self._wake.done():
            self._wake.set_result(None)

    async def _read(self, context: "Context") -> None:
        session = self._session
        try:
            while not session.fault and isinstance(data := await context.read(), bytes):
                arrived = now()
                session.deliver(parse_binary(BotMessage, data), arrived)
        except Garbage as garbage:
            session.fail(protocol_error(f"sent {garbage}"))
        except _GONE:
            pass
        self._hang_up()

    def _hang_up(self) -> None:
        self._session.fail(Fault(Reason.DISCONNECT, "closed its stream", Code.CLOSED))
