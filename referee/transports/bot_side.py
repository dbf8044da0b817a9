"""The bot's end of all three transports: blocking, and chosen by the environment."""

import os
import sys
from collections.abc import Callable, Iterator

from referee.transports.codec import SHORT_READ, codec_for
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

Send = Callable[[BotMessage], None]
"""It encodes the message at once, so the caller may use it again."""

# From the import on, and not only from `run`, a print must not land among the messages.
if os.environ.get("ARENA_TRANSPORT") in ("json", "pipe"):
    sys.stdout = sys.stderr


def connect(hello: BotMessage) -> tuple[Send, Iterator[RefereeMessage]]:
    """Says hello. Returns a way to send, and the referee's messages until it has no more."""
    transport = os.environ.get("ARENA_TRANSPORT", "grpc")
    if transport in ("json", "pipe"):
        send, messages = _connect_stdio(transport)
        send(hello)
        return send, messages
    if transport != "grpc":
        raise SystemExit(f"ARENA_TRANSPORT is {transport!r}; it must be grpc, json or pipe")
    if "ARENA_ADDRESS" not in os.environ:
        raise SystemExit(
            "This is a bot for Quarena, which starts it: name it in an event file, and use "
            "`arena run`. For a remote event, set ARENA_ADDRESS and ARENA_TOKEN. "
            "To talk to it yourself, set ARENA_TRANSPORT=json."
        )
    # gRPC takes a tenth of a second to load, which bots on standard streams need not spend.
    from referee.transports.grpc_client import GrpcClient

    client = GrpcClient(os.environ, hello)
    return client.send, client.messages()


def _connect_stdio(transport: str) -> tuple[Send, Iterator[RefereeMessage]]:
    codec = codec_for(transport, RefereeMessage)
    # Keep the real output for messages. What libraries and children write goes to the log.
    output = os.dup(1)
    os.dup2(2, 1)

    def send(message: BotMessage) -> None:
        data = codec.encode(message)
        try:
            while data:
                data = data[os.write(output, data) :]
        except BrokenPipeError:  # the input is at its end too
            return

    def receive() -> Iterator[RefereeMessage]:
        data = b""
        while data := os.read(0, SHORT_READ if len(data) < SHORT_READ else 65536):
            yield from codec.feed(data)

    return send, receive()
