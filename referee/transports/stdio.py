"""The referee's end of the transports on standard streams."""

import asyncio
import os
from collections.abc import Callable, Iterable
from contextlib import suppress

from referee.core.protocol import Fault, protocol_error
from referee.core.reasons import Code, Reason
from referee.session import Session, now
from referee.transports.codec import SHORT_READ, Garbage, JsonCodec, Misfit, PipeCodec, codec_for
from referee.transports.engine import Engine
from referee.transports.gtp import Gtp
from referee.transports.uci import Uci
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

Codec = JsonCodec[BotMessage] | PipeCodec[BotMessage] | Engine

ENGINES: dict[str, type[Engine]] = {"uci": Uci, "gtp": Gtp}
MAX_UNREAD = 4 << 20
"""The most bytes that are held for a bot that answers without reading its input."""
_LONG_READ = 16384
_CURE = "; standard output is only for messages, so print to standard error"


class StdioLink:
    """Owns two descriptors: the bot's standard output, and its standard input."""

    _least_read = SHORT_READ

    def __init__(self, session: Session, codec: Codec, from_bot: int, to_bot: int) -> None:
        self._session = session
        self._codec = codec
        self._feed: Callable[[bytes], Iterable[BotMessage]] = codec.feed
        self._from_bot = from_bot
        self._to_bot = to_bot
        self._unsent = bytearray()
        self._read_size = SHORT_READ
        self._loop = asyncio.get_running_loop()
        os.set_blocking(to_bot, False)
        self._loop.add_reader(from_bot, self._read)
        session.connect(self)

    def send(self, message: RefereeMessage) -> int:
        return self._send(self._codec.encode(message))

    def _send(self, data: bytes) -> int:
        sent_at = now()
        if not self._unsent:
            data = data[self._write(data) :]
            if not data:
                return sent_at
            self._loop.add_writer(self._to_bot, self._flush)
        self._unsent += data
        if len(self._unsent) > MAX_UNREAD:
            self._session.fail(protocol_error("does not read its input", Code.NOT_READING))
        return sent_at

    def close(self) -> None:
        self._loop.remove_reader(self._from_bot)
        self._loop.remove_writer(self._to_bot)
        os.close(self._from_bot)
        os.close(self._to_bot)

    def stray_output(self) -> str:
        """Words to add to a loss on time, if the bot's output has stopped within a message.

        Printed text can pass for the start of a long message, whose end then never comes.
        """
        held = bytes(self._codec.unfinished[:60])
        return f", and left a message unfinished: {held!r}{_CURE}" if held else ""

    def last_words(self) -> bytes:
        """Any output to add to the log of a bot that has gone wrong."""
        return b""

    def _write(self, data: bytes | bytearray) -> int:
        try:
            return os.write(self._to_bot, data)
        except BlockingIOError:
            return 0
        except BrokenPipeError:
            self._session.fail(Fault(Reason.DISCONNECT, "closed its input", Code.CLOSED))
            return len(data)

    def _flush(self) -> None:
        del self._unsent[: self._write(self._unsent)]
        if not self._unsent:
            self._loop.remove_writer(self._to_bot)

    def _read(self) -> None:
        session = self._session
        data = os.read(self._from_bot, self._read_size)
        arrived = now()
        self._read_size = self._least_read if len(data) < SHORT_READ else _LONG_READ
        try:
            for message in self._feed(data):
                session.deliver(message, arrived)
        except Garbage as garbage:
            cure = "" if isinstance(garbage, Misfit) else _CURE
            session.fail(protocol_error(f"sent {garbage}{cure}"))
        except Fault as fault:
            session.fail(fault)
        if not data:
            session.fail(Fault(Reason.DISCONNECT, "closed its output", Code.CLOSED))
        if session.fault:
            self._loop.remove_reader(self._from_bot)


class EngineLink(StdioLink):
    _least_read = _LONG_READ

    def __init__(self, session: Session, engine: Engine, from_bot: int, to_bot: int) -> None:
        super().__init__(session, engine, from_bot, to_bot)
        self._engine, self._feed, self._tail = engine, self._hear, b""
        session.note_text("to_bot", engine.greeting)
        self._send(engine.greeting)

    def send(self, message: RefereeMessage) -> int:
        try:
            data = self._codec.encode(message)
        except Fault as fault:
            self._session.fail(fault)
            return now()
        self._session.note_text("to_bot", data)
        return self._send(data)

    def close(self) -> None:
        with suppress(OSError):
            os.write(self._to_bot, b"quit\n")
        super().close()

    def stray_output(self) -> str:
        return ""

    def last_words(self) -> bytes:
        """Engines give their errors on standard output."""
        return self._tail and b"arena: the end of its standard output:\n" + self._tail

    def _read(self) -> None:
        StdioLink._read(self)  # cheaper than super()
        if question := self._engine.follow_up:
            self._engine.follow_up = b""
            self._session.note_text("to_bot", question)
            sent_at = self._send(question)
            if self._session.on_follow_up:
                self._session.on_follow_up(sent_at)

    def _hear(self, data: bytes) -> Iterable[BotMessage]:
        self._tail = (self._tail + data)[-1000:]
        self._session.note_text("from_bot", data)
        return self._codec.feed(data)


def link_for(session: Session, transport: str, from_bot: int, to_bot: int) -> StdioLink:
    if transport in ENGINES:
        return EngineLink(session, ENGINES[transport](), from_bot, to_bot)
    return StdioLink(session, codec_for(transport, BotMessage), from_bot, to_bot)
