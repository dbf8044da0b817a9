"""The referee's end of the `json` and `pipe` transports."""

import asyncio
import os

from referee.seat import Seat, now
from referee.stream import Fault, protocol_error
from referee.transports.codec import SHORT_READ, Garbage, codec_for
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

MAX_UNREAD = 4 << 20
"""Bytes held for a bot that answers without reading."""


class StdioLink:
    """Owns two descriptors: the bot's standard output, and its standard input."""

    def __init__(self, seat: Seat, transport: str, from_bot: int, to_bot: int) -> None:
        self._seat = seat
        self._codec = codec_for(transport, BotMessage)
        self._from_bot = from_bot
        self._to_bot = to_bot
        self._unsent = bytearray()
        self._read_size = SHORT_READ
        self._loop = asyncio.get_running_loop()
        os.set_blocking(to_bot, False)
        self._loop.add_reader(from_bot, self._read)
        seat.connect(self)

    def send(self, message: RefereeMessage) -> int:
        data = self._codec.encode(message)
        sent_at = now()
        if not self._unsent:
            data = data[self._write(data) :]
            if not data:
                return sent_at
            self._loop.add_writer(self._to_bot, self._flush)
        self._unsent += data
        if len(self._unsent) > MAX_UNREAD:
            self._seat.fail(protocol_error("does not read its input"))
        return sent_at

    def close(self) -> None:
        self._loop.remove_reader(self._from_bot)
        self._loop.remove_writer(self._to_bot)
        os.close(self._from_bot)
        os.close(self._to_bot)

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._to_bot, data)
        except BlockingIOError:
            return 0
        except BrokenPipeError:
            self._seat.fail(Fault("disconnect", "closed its input"))
            return len(data)

    def _flush(self) -> None:
        del self._unsent[: self._write(self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._to_bot)

    def _read(self) -> None:
        seat = self._seat
        data = os.read(self._from_bot, self._read_size)
        arrived = now()
        self._read_size = SHORT_READ if len(data) < SHORT_READ else 16384
        try:
            for message in self._codec.feed(data):
                seat.deliver(message, arrived)
        except Garbage as garbage:
            seat.fail(protocol_error(f"sent {garbage}"))
        if not data:
            seat.fail(Fault("disconnect", "closed its output"))
        if seat.fault:
            self._loop.remove_reader(self._from_bot)
