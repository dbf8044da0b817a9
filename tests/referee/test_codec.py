import io
import json

import pytest
from google.protobuf import proto
from hypothesis import given
from hypothesis import strategies as st

from referee.transports.codec import Garbage, JsonCodec, PipeCodec
from referee.v1.referee_pb2 import BotMessage, RefereeMessage

CODECS = st.sampled_from([JsonCodec, PipeCodec])
MOVES = st.builds(
    lambda id, text: BotMessage(move={"id": id, "comment": text}),
    st.integers(0, 2**31 - 1),
    st.text(max_size=300),
)
KEYS = st.sampled_from(["hello", "move", "ready", "id", "text", "score", "games", "lean", "[x]"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(st.characters()),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(KEYS, inner, max_size=3),
)


@given(CODECS, st.lists(MOVES, max_size=5), st.integers(1, 50))
def test_messages_survive_being_cut_anywhere(kind, messages, step):
    codec = kind(BotMessage)
    data = b"".join(map(codec.encode, messages))
    pieces = [data[at : at + step] for at in range(0, len(data), step)]
    assert [message for piece in pieces for message in codec.feed(piece)] == messages


@given(MOVES)
def test_pipe_frames_are_protobufs_own(message):
    expected = io.BytesIO()
    proto.serialize_length_prefixed(message, expected)
    assert PipeCodec(BotMessage).encode(message) == expected.getvalue()


@given(CODECS, st.binary() | JSON.map(lambda value: json.dumps(value).encode() + b"\n"))
def test_any_bytes_are_messages_or_garbage_in_words(kind, data):
    try:
        assert all(isinstance(each, BotMessage) for each in kind(BotMessage).feed(data))
    except Garbage as garbage:
        assert str(garbage).encode().startswith((b"a ", b"bytes ", b"JSON "))


@pytest.mark.parametrize("kind", [JsonCodec, PipeCodec])
def test_an_endless_message_is_refused_within_the_limit(kind):
    codec = kind(BotMessage)
    with pytest.raises(Garbage, match="over 1 MiB"):
        for _ in range(17):
            list(codec.feed(b"\x80" * 65536))


def test_json_has_the_proto_names_and_default_values():
    turn = json.loads(JsonCodec(BotMessage).encode(RefereeMessage(turn={"id": 1})))["turn"]
    assert turn["budget_ms"] == 0
    assert turn["moves"] == []


def test_json_from_windows_and_deep_json():
    (hello,) = JsonCodec(BotMessage).feed(
        b'\xef\xbb\xbf{"hello": {"name": "x", "new": 1}, "move": null}\r\n'
    )
    assert hello.hello.name == "x"
    with pytest.raises(Garbage):
        list(JsonCodec(BotMessage).feed(b"[" * 100_000 + b"\n"))
