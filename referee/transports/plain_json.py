"""ProtoJSON for turns and plain moves, ten times as fast as protobuf's own `json_format`.

Each function gives None for whatever it is not sure of, and that goes to the library. Property
tests hold the two equal.
"""

from json import JSONEncoder
from math import isfinite
from operator import attrgetter
from typing import Any, TypeVar

from google.protobuf.descriptor import FieldDescriptor
from google.protobuf.message import Message

from referee.v1.referee_pb2 import BotMessage, Move, RefereeMessage, Turn

M = TypeVar("M", bound=Message)

_TYPES: dict[int, tuple[type, ...]] = {
    FieldDescriptor.TYPE_INT32: (int,),
    FieldDescriptor.TYPE_DOUBLE: (int, float),
    FieldDescriptor.TYPE_STRING: (str,),
}
_FIELDS: dict[tuple[type, str], dict[str, tuple[type, ...]]] = {
    (outer, name): {
        field.name: (list,) if field.is_repeated else _TYPES[field.type]
        for field in inner.DESCRIPTOR.fields
        if field.type in _TYPES
    }
    for outer, name, inner in ((RefereeMessage, "turn", Turn), (BotMessage, "move", Move))
}
_NUMBERS = [field.name for field in Turn.DESCRIPTOR.fields if not field.is_repeated]
_numbers_of = attrgetter(*_NUMBERS)
_TURN = (
    '{"turn": {"moves": %s, "board": %s, "legal": %s'
    + "".join(f', "{name}": %d' for name in _NUMBERS)
    + "}}\n"
)
_encode = JSONEncoder(allow_nan=False).encode


def write(message: Any) -> str | None:
    """A whole line."""
    kind = message.WhichOneof("kind")
    if kind == "turn":
        turn = message.turn
        return _TURN % (
            _texts(turn.moves),
            _texts(turn.board),
            _texts(turn.legal),
            *_numbers_of(turn),
        )
    if kind != "move":
        return None
    move = message.move
    line = f'{{"move": {{"id": {move.id}, "text": {_encode(move.text)}'
    for field, value in move.ListFields():
        if field.number > 2:
            if field.is_repeated or (type(value) is float and not isfinite(value)):
                return None
            line += f', "{field.name}": {_encode(value)}'
    return line + "}}\n"


def _texts(repeated: Any) -> str:
    if not repeated:
        return "[]"
    texts = repeated[:]
    if (joined := "".join(texts)).isalnum() and joined.isascii():  # so nothing needs escaping
        return '["' + '", "'.join(texts) + '"]'
    return _encode(texts)


def read(outer: type[M], fields: dict[str, Any]) -> M | None:
    if len(fields) != 1:
        return None
    ((name, inner),) = fields.items()
    types = _FIELDS.get((outer, name))
    if types is None or type(inner) is not dict:
        return None
    for key, value in inner.items():
        if type(value) not in types.get(key, ()) or (type(value) is float and not isfinite(value)):
            return None
    try:
        return outer(**fields)
    except (TypeError, ValueError, OverflowError):
        return None
