"""The referee's end of the `json` and `pipe` transports."""

import asyncio
import os

from referee.core.protocol import Fault, protocol_error
from referee.core.reasons import Reason
from referee.session import Session, now
from referee.transports.codec import SHORT_READ, Garbage, Misfit, codec_for
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

MAX_UNREAD = 4 << 20
"""Bytes held for a bot that answers without reading."""
_CURE = "; standard output is only for messages, so print to standard error"


class StdioLink:
    """Owns two descriptors: the bot's standard output, and its standard input."""

    def __init__(self, session: Session, transport: str, from_bot: int, to_bot: int) -> None:
        self._session = session
        self._codec = codec_for(transport, BotMessage)
        self._from_bot = from_bot
        self._to_bot = to_bot
        self._unsent = bytearray()
        self._read_size = SHORT_READ
        self._loop = asyncio.get_running_loop()
        os.set_blocking(to_bot, False)
        self._loop.add_reader(from_bot, self._read)
        session.connect(self)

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
            self._session.fail(protocol_error("does not read its input"))
        return sent_at

    def close(self) -> None:
        self._loop.remove_reader(self._from_bot)
        self._loop.remove_writer(self._to_bot)
        os.close(self._from_bot)
        os.close(self._to_bot)

    def stray_output(self) -> str:
        """Printed text can pass for the start of a long message, whose end then never comes."""
        held = bytes(self._codec.unfinished[:60])
        return f", and left a message unfinished: {held!r}{_CURE}" if held else ""

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._to_bot, data)
        except BlockingIOError:
            return 0
        except BrokenPipeError:
            self._session.fail(Fault(Reason.DISCONNECT, "closed its input"))
            return len(data)

    def _flush(self) -> None:
        del self._unsent[: self._write(self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._to_bot)

    def _read(self) -> None:
        session = self._session
        data = os.read(self._from_bot, self._read_size)
        arrived = now()
        self._read_size = SHORT_READ if len(data) < SHORT_READ else 16384
        try:
            for message in self._codec.feed(data):
                session.deliver(message, arrived)
        except Garbage as garbage:
            session.fail(
                protocol_error(f"sent {garbage}{_CURE * (not isinstance(garbage, Misfit))}")
            )
        if not data:
            session.fail(Fault(Reason.DISCONNECT, "closed its output"))
        if session.fault:
            self._loop.remove_reader(self._from_bot)
