"""The bot's end of all three transports: blocking, and chosen by the environment."""

import os
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

from referee.transports import plain_json
from referee.transports.codec import SHORT_READ, codec_for
from referee.v1.referee_pb2 import BotMessage, RefereeMessage


class Connection(NamedTuple):
    send: Callable[[BotMessage], None]
    """It encodes the message at once, so the caller may use it again."""
    send_move: Callable[[int, str], None]
    """A faster way to send a move without notes. It takes the turn's id and the move."""
    messages: Iterator[tuple[str, Any]]
    """The kind and the content of each, until the referee has no more."""


def connect(hello: BotMessage) -> Connection:
    """Connects by the transport that the environment names, and sends `hello`."""
    transport = os.environ.get("ARENA_TRANSPORT", "grpc")
    if transport in ("json", "pipe"):
        connection = _connect_stdio(transport)
        connection.send(hello)
        return connection
    if transport != "grpc":
        raise SystemExit(f"ARENA_TRANSPORT is {transport!r}; it must be grpc, json or pipe")
    # gRPC takes a tenth of a second to load, which bots on standard streams need not spend.
    from referee.transports.grpc_client import GrpcClient

    client = GrpcClient(os.environ, hello)
    return Connection(client.send, _move_sender(client.send), map(_opened, client.messages()))


def _connect_stdio(transport: str) -> Connection:
    codec, is_json = codec_for(transport, RefereeMessage), transport == "json"
    # Keep the real output for messages. What libraries and children write goes to the log.
    output = os.dup(1)
    os.dup2(2, 1)

    def write(data: bytes) -> None:
        try:
            while data:
                data = data[os.write(output, data) :]
        except BrokenPipeError:  # the input is at its end too
            return

    def send(message: BotMessage) -> None:
        write(codec.encode(message))

    def send_json_move(turn_id: int, text: str) -> None:
        write(plain_json.write_move(turn_id, text).encode())

    def receive() -> Iterator[tuple[str, Any]]:
        data = b""
        while data := os.read(0, SHORT_READ if len(data) < SHORT_READ else 65536):
            if is_json and not codec.unfinished and (turn := plain_json.read_turn(data)):
                yield "turn", turn
            else:
                for message in codec.feed(data):
                    yield _opened(message)

    return Connection(send, send_json_move if is_json else _move_sender(send), receive())


def _move_sender(send: Callable[[BotMessage], None]) -> Callable[[int, str], None]:
    message = BotMessage()
    move = message.move

    def send_move(turn_id: int, text: str) -> None:
        move.id, move.text = turn_id, text
        send(message)

    return send_move


def _opened(message: RefereeMessage) -> tuple[str, Any]:
    kind = message.WhichOneof("kind") or ""
    return kind, kind and getattr(message, kind)
