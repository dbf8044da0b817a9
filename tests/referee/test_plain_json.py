"""The quick ProtoJSON path agrees with protobuf's own."""

import json

from google.protobuf import json_format
from hypothesis import example, given, settings
from hypothesis import strategies as st

from referee.transports import plain_json
from referee.transports.codec import json_fields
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
    expected.get("move", {}).pop("policy", None)  # an empty one would slow the reader
    assert json.loads(line) == expected
    assert line.index("\n") == len(line) - 1
    assert plain_json.read(type(message), json.loads(line)) == message


SCALARS = st.none() | st.booleans() | st.integers() | st.floats() | TEXT
SCALARS |= st.sampled_from(["7", "NaN", "\ud800", 2**31, 10**400, 3.0])
KEYS = st.sampled_from(
    [*Turn.DESCRIPTOR.fields_by_name, *Move.DESCRIPTOR.fields_by_name, "clockMs"]
)


@settings(max_examples=300)
@given(
    st.sampled_from([(RefereeMessage, "turn"), (BotMessage, "move"), (BotMessage, "turn")]),
    st.dictionaries(KEYS, SCALARS | st.lists(SCALARS, max_size=2), max_size=2),
)
@example((BotMessage, "move"), {})
@example((RefereeMessage, "turn"), {"moves": [None]})
def test_what_is_read(kind, inner):
    outer, name = kind
    if (quick := plain_json.read(outer, {name: inner})) is not None:
        assert quick == json_format.ParseDict({name: inner}, outer(), ignore_unknown_fields=True)
        assert quick.WhichOneof("kind") == name
