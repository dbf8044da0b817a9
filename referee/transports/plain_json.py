"""ProtoJSON for turns and plain moves, ten times as fast as protobuf's own `json_format`.

Each function gives None for whatever it is not sure of, and that goes to the library. Property
tests hold the two equal.
"""

import json
import re
from math import isfinite
from operator import attrgetter
from types import SimpleNamespace
from typing import Any

from google.protobuf.descriptor import FieldDescriptor

from referee.v1.referee_pb2 import BotMessage, Move, Turn

_TYPES: dict[int, tuple[type, ...]] = {
    FieldDescriptor.TYPE_INT32: (int,),
    FieldDescriptor.TYPE_DOUBLE: (int, float),
    FieldDescriptor.TYPE_STRING: (str,),
}
_OF_A_MOVE = {field.name: _TYPES.get(field.type, ()) for field in Move.DESCRIPTOR.fields}
_BARE_MOVE = re.compile(
    rb'\{"move": ?\{"id": ?([1-9][0-9]{0,8}), ?"text": ?"([\w@]{1,99})"\}\}\r?\n'
)
_NUMBERS = [field.name for field in Turn.DESCRIPTOR.fields if not field.is_repeated]
_numbers_of = attrgetter(*_NUMBERS)
_TURN = (
    '{"turn": {"moves": %s, "board": %s, "legal": %s'
    + "".join(f', "{name}": %d' for name in _NUMBERS)
    + "}}\n"
)
_TURN_START = _TURN.partition("%")[0].encode()
_TURN_FIELDS = frozenset(Turn.DESCRIPTOR.fields_by_name)
_encode = json.JSONEncoder(allow_nan=False).encode
_decode = json.JSONDecoder().raw_decode


def write(message: Any) -> str | None:
    """The message as a line of JSON, or None if the library must write it."""
    kind = message.WhichOneof("kind")
    if kind == "turn":
        turn = message.turn
        lists = _texts(turn.moves[:]), _texts(turn.board[:]), _texts(turn.legal[:])
        return _TURN % (lists + _numbers_of(turn))
    if kind != "move":
        return None
    move, notes = message.move, ""
    for field, value in move.ListFields():
        if field.number > 2:
            if field.is_repeated or (type(value) is float and not isfinite(value)):
                return None
            notes += f', "{field.name}": {_encode(value)}'
    return write_move(move.id, move.text, notes)


def write_move(turn_id: int, text: str, notes: str = "") -> str:
    return f'{{"move": {{"id": {turn_id}, "text": {_encode(text)}{notes}}}}}\n'


def _texts(texts: list[str]) -> str:
    if not texts:
        return "[]"
    if (joined := "".join(texts)).isalnum() and joined.isascii():  # so nothing needs escaping
        return '["' + '", "'.join(texts) + '"]'
    return _encode(texts)


def read_bare_move(line: bytes) -> BotMessage | None:
    if not (found := _BARE_MOVE.fullmatch(line)):
        return None
    message = BotMessage()
    move = message.move
    move.id, move.text = int(found[1]), found[2].decode()
    return message


def read_move(fields: dict[str, Any]) -> BotMessage | None:
    if len(fields) != 1 or type(move := fields.get("move")) is not dict:
        return None
    for key, value in move.items():
        kind = type(value)
        if kind not in _OF_A_MOVE.get(key, ()) or (kind is float and not isfinite(value)):
            return None
    try:
        return BotMessage(move=move)
    except (TypeError, ValueError, OverflowError):
        return None


def read_turn(line: bytes) -> Any:
    """Reads a turn from `write` into an object that is like a Turn, but cheaper to make."""
    if not (line.startswith(_TURN_START) and line.find(b"\n") == len(line) - 1):
        return None
    try:
        fields = _decode(line.decode())[0]["turn"]
    except ValueError:
        return None
    return SimpleNamespace(**fields) if fields.keys() == _TURN_FIELDS else None
