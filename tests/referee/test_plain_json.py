"""The quick ProtoJSON path agrees with protobuf's own."""

import json
import math

import pytest
from google.protobuf import json_format
from hypothesis import example, given, settings
from hypothesis import strategies as st

from referee.transports import plain_json
from referee.transports.codec import JsonCodec, json_fields
from referee.v1.referee_pb2 import BotMessage, Move, RefereeMessage, Turn

INT32 = st.integers(-(2**31), 2**31 - 1)
TEXT = st.text(max_size=4) | st.sampled_from(["a1", "\xe9", '"', "5@c3"])


def some(kind):
    def values(field):
        if field.message_type:
            return st.dictionaries(TEXT, st.floats(), max_size=1)
        one = {field.TYPE_INT32: INT32, field.TYPE_DOUBLE: st.floats()}.get(field.type, TEXT)
        return st.lists(one, max_size=3) if field.is_repeated else one

    optional = {field.name: values(field) for field in kind.DESCRIPTOR.fields}
    return st.fixed_dictionaries({}, optional=optional)


@given(st.builds(RefereeMessage, turn=some(Turn)) | st.builds(BotMessage, move=some(Move)))
def test_what_is_written(message):
    expected, line = json_fields(message), plain_json.write(message)
    if line is None:
        assert message.move.policy or not abs(message.move.score) + abs(message.move.nodes) < 1e309
        return
    assert json.loads(line) == expected
    assert line.index("\n") == len(line) - 1
    if isinstance(message, BotMessage):
        assert plain_json.read_move(json.loads(line)) == message
    else:
        assert vars(plain_json.read_turn(line.encode())) == expected["turn"]
        assert plain_json.read_turn(line.encode() * 2) is None
        assert plain_json.read_turn(line.encode()[:-1]) is None


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
SCALARS |= st.sampled_from(["7", "NaN", "\ud800", 2**31, 10**400, 3.0])
KEYS = st.sampled_from([*Move.DESCRIPTOR.fields_by_name, "other"])


def by_the_library(fields):
    return json_format.ParseDict(fields, BotMessage(), ignore_unknown_fields=True)


@settings(max_examples=300)
@given(st.dictionaries(KEYS, SCALARS | st.lists(SCALARS, max_size=1), max_size=2))
@example({})
def test_what_is_read(move):
    if (quick := plain_json.read_move({"move": move})) is not None:
        assert quick == by_the_library({"move": move})
        assert quick.WhichOneof("kind") == "move"


@given(st.integers(-1, 2**33), TEXT, st.sampled_from([(",", ":"), (", ", ": ")]), st.booleans())
@example(7, "5@c3", (",", ":"), True)
def test_a_bare_move(turn_id, text, separators, ensure_ascii):
    fields = {"move": {"id": turn_id, "text": text}}
    line = json.dumps(fields, separators=separators, ensure_ascii=ensure_ascii) + "\n"
    if (quick := plain_json.read_bare_move(line.encode())) is not None:
        assert quick == by_the_library(fields)
    assert quick is not None or (turn_id, text) != (7, "5@c3")


@pytest.mark.parametrize("field", ["score", "nodes"])
@pytest.mark.parametrize("number", ["Infinity", "-Infinity", "NaN", "1e999", '"Infinity"'])
def test_a_note_that_is_not_finite_spoils_no_move(field, number):
    line = f'{{"move": {{"id": 1, "text": "a1", "depth": 3, "{field}": {number}}}}}\n'
    (message,) = JsonCodec(BotMessage).feed(line.encode())
    assert (message.move.text, message.move.depth) == ("a1", 3)
    assert not math.isfinite(getattr(message.move, field))  # as over pipe, so the game drops it
