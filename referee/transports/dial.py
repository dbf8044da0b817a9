"""The bot's end of all three transports: blocking, and chosen by the environment."""

import os
import queue
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress

from referee.transports.codec import codec_for
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

Send = Callable[[BotMessage], None]

# From the import on, and not only from `run`, a print must not land among the messages.
if os.environ.get("ARENA_TRANSPORT") in ("json", "pipe"):
    sys.stdout = sys.stderr


def dial() -> tuple[Send, Iterator[RefereeMessage]]:
    """A way to send, and the referee's messages until the stream closes."""
    transport = os.environ.get("ARENA_TRANSPORT", "grpc")
    if transport in ("json", "pipe"):
        return _dial_stdio(transport)
    if transport != "grpc":
        raise SystemExit(f"ARENA_TRANSPORT is {transport!r}; it must be grpc, json or pipe")
    if "ARENA_ADDRESS" not in os.environ:
        raise SystemExit(
            "This is a bot for Quarena, which starts it: name it in an event file, and use "
            "`arena run`. To talk to it yourself, set ARENA_TRANSPORT=json."
        )
    return _dial_grpc(os.environ["ARENA_ADDRESS"], os.environ.get("ARENA_TOKEN", ""))


def _dial_stdio(transport: str) -> tuple[Send, Iterator[RefereeMessage]]:
    codec = codec_for(transport, RefereeMessage)
    # Keep the real output for messages. What libraries and children write goes to the log.
    output = os.dup(1)
    os.dup2(2, 1)

    def send(message: BotMessage) -> None:
        data = codec.encode(message)
        with suppress(BrokenPipeError):  # the input is at its end too
            while data:
                data = data[os.write(output, data) :]

    def receive() -> Iterator[RefereeMessage]:
        while data := os.read(0, 65536):
            yield from codec.feed(data)

    return send, receive()


def _dial_grpc(address: str, token: str) -> tuple[Send, Iterator[RefereeMessage]]:
    import grpc  # a tenth of a second that bots on standard streams need not spend

    outbox: queue.SimpleQueue[BotMessage | None] = queue.SimpleQueue()

    def receive() -> Iterator[RefereeMessage]:
        with grpc.insecure_channel(address, [("grpc.enable_http_proxy", 0)]) as channel:
            play = channel.stream_stream(
                "/referee.v1.Referee/Play", BotMessage.SerializeToString, RefereeMessage.FromString
            )
            try:
                yield from play(
                    iter(outbox.get, None), metadata=(("authorization", f"Bearer {token}"),)
                )
            except grpc.RpcError as error:
                raise SystemExit(
                    f"Lost the referee at {address}: {error.code().name}: {error.details()}"
                ) from None
            finally:
                outbox.put(None)

    return outbox.put, receive()
