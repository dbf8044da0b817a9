"""Messages as bytes on standard streams, for both ends: `json` lines and `pipe` frames."""

import json
import math
import reprlib
from collections.abc import Iterable, Iterator
from typing import Any, Generic, TypeVar

from google.protobuf.message import DecodeError, Message

from referee.transports import plain_json
from referee.v1.referee_pb2 import BotMessage

MAX_MESSAGE = 1 << 20
TOO_LONG = "a message over 1 MiB"

SHORT_READ = 448
"""Bytes to ask for while messages are short. Python allocates so small a buffer faster."""

M = TypeVar("M", bound=Message)


class Garbage(ValueError):
    """Bytes that are no message. The text says what they were."""


class Misfit(Garbage):
    """JSON that was meant as a message, and is not one."""


def parse_binary(kind: type[M], data: bytes) -> M:
    if len(data) > MAX_MESSAGE:
        raise Garbage(TOO_LONG)
    message = kind()
    try:
        message.MergeFromString(data)  # cheaper than FromString
    except DecodeError:
        raise Garbage(f"bytes that are no protobuf message: {data[:60]!r}") from None
    return message


def json_fields(message: Message) -> dict[str, Any]:
    from google.protobuf import json_format  # slow to load, and only `json` and traces need it

    fields = json_format.MessageToDict(
        message, always_print_fields_with_no_presence=True, preserving_proto_field_name=True
    )
    # These are shown only if they were sent.
    for kind, rare in (("move", "policy"), ("hello", "params"), ("end", "board")):
        if kind in fields and not fields[kind][rare]:
            del fields[kind][rare]
    return fields


class PipeCodec(Generic[M]):
    def __init__(self, incoming: type[M]) -> None:
        self._incoming = incoming
        self.unfinished = bytearray()

    def encode(self, message: Message) -> bytes:
        data = message.SerializeToString()
        length = len(data)
        if length < 0x80:
            return length.to_bytes() + data
        prefix = bytearray()
        while length > 0x7F:
            prefix.append(length & 0x7F | 0x80)
            length >>= 7
        prefix.append(length)
        return bytes(prefix) + data

    def feed(self, data: bytes) -> Iterable[M]:
        """The messages that these bytes complete. Raises Garbage."""
        if data and len(data) - 1 == data[0] < 0x80 and not self.unfinished:  # one short message
            return (parse_binary(self._incoming, data[1:]),)
        return self._frames(data)

    def _frames(self, data: bytes) -> Iterator[M]:
        buffer = self.unfinished
        buffer += data
        while buffer:
            length = 0
            for index, byte in enumerate(buffer):
                length |= (byte & 0x7F) << 7 * index
                if length > MAX_MESSAGE or index == 10:
                    raise Garbage(TOO_LONG)
                if byte < 0x80:
                    break
            else:
                return
            end = index + 1 + length
            if len(buffer) < end:
                return
            frame = bytes(buffer[index + 1 : end])
            del buffer[:end]
            yield parse_binary(self._incoming, frame)


class JsonCodec(Generic[M]):
    def __init__(self, incoming: type[M]) -> None:
        self._incoming = incoming
        self._reads_moves = incoming is BotMessage
        self.unfinished = bytearray()

    def encode(self, message: Message) -> bytes:
        return (plain_json.write(message) or json.dumps(json_fields(message)) + "\n").encode()

    def feed(self, data: bytes) -> Iterable[M]:
        """The messages that these bytes complete. Raises Garbage."""
        if self._reads_moves and not self.unfinished and (move := plain_json.read_bare_move(data)):
            return (move,)  # type: ignore[return-value]
        return self._lines(data)

    def _lines(self, data: bytes) -> Iterator[M]:
        *ends, rest = data.split(b"\n")
        for end in ends:
            line = bytes(self.unfinished) + end
            self.unfinished.clear()
            yield self._parse(line)
        self.unfinished += rest
        if len(self.unfinished) > MAX_MESSAGE:
            raise Garbage(TOO_LONG)

    def _parse(self, line: bytes) -> M:
        if len(line) > MAX_MESSAGE:
            raise Garbage(TOO_LONG)
        try:
            text = line.decode().removeprefix("\ufeff").strip()
        except UnicodeDecodeError:
            raise Garbage(f"a line that is not UTF-8: {line[:60]!r}") from None
        try:
            fields = _decode(text or "{}")
        except (ValueError, RecursionError):
            fields = None
        if not isinstance(fields, dict):
            raise Garbage(f"a line that is not a JSON object: {text[:60]!r}")
        if not self._reads_moves:
            return self._by_the_library(fields, text)
        policy = _take_policy(fields.get("move"))
        message: Any = plain_json.read_move(fields) or self._by_the_library(
            _without_unfit_counts(fields), text
        )
        if policy:
            message.move.policy.update(policy)
        return message  # type: ignore[no-any-return]

    def _by_the_library(self, fields: dict[str, Any], text: str) -> M:
        from google.protobuf import json_format

        message = self._incoming()
        for kind in message.DESCRIPTOR.fields_by_name:
            if not isinstance(fields.get(kind), dict | None):
                raise Misfit(f"a {kind} that is not a JSON object: {text[:60]!r}")
        try:
            return json_format.ParseDict(fields, message, ignore_unknown_fields=True)
        except Exception as error:  # the parser lets more than ParseError through
            raise Misfit(f"JSON that does not fit the protocol: {str(error)[:200]!a}") from None


def _number(text: str) -> float | str:
    """ProtoJSON wants infinities and NaN in quotes, and many JSON writers leave those out."""
    return number if math.isfinite(number := float(text)) else json.dumps(number)


def _integer(text: str) -> float | str:
    """Reads a JSON integer, which may be too long for a double or for Python's `int`."""
    return int(text) if len(text) < 300 else _number(text)


_decode = json.JSONDecoder(parse_float=_number, parse_int=_integer, parse_constant=_number).decode


def _without_unfit_counts(fields: dict[str, Any]) -> dict[str, Any]:
    """A `depth` or `mate` is only a note, so a number that it cannot hold is left out."""
    if isinstance(move := fields.get("move"), dict):
        for key in ("depth", "mate"):
            sent = move.get(key)
            is_unfit = isinstance(sent, int | float) and (sent % 1 or abs(sent) >= 2**31)
            if is_unfit or sent in ("Infinity", "-Infinity", "NaN"):
                del move[key]
    return fields


def _take_policy(move: object) -> dict[str, float]:
    """Takes the policy out of a move, since the library would refuse the move for one bad entry.

    A bad entry is kept as a bad weight, which the game then leaves out.
    """
    if not isinstance(move, dict) or (sent := move.pop("policy", None)) is None:
        return {}
    entries = sent if isinstance(sent, dict) else {reprlib.repr(sent): None}
    return {text.encode(errors="replace").decode(): _weight(each) for text, each in entries.items()}


def _weight(sent: Any) -> float:
    try:
        return float(sent)
    except (TypeError, ValueError, OverflowError):
        return math.nan


def codec_for(transport: str, incoming: type[M]) -> JsonCodec[M] | PipeCodec[M]:
    return JsonCodec(incoming) if transport == "json" else PipeCodec(incoming)
