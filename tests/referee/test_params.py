"""What a bot may declare, and the policy that it may send."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.core.params import declared_in, objection
from referee.core.policy import MAX_POLICY, checked_policy
from referee.transports.codec import JsonCodec
from referee.v1.referee_pb2 import BotMessage, Hello, Param

DECLARED = declared_in(
    Hello(
        params=[
            Param(name="loc", min=0, max=100, whole=True),
            Param(name="rate", min=-1, max=1),
            Param(name="book"),
            Param(name="upturned", min=1, max=0),
            Param(name="unbounded", min=0, max=math.inf),
        ]
    )
)


@pytest.mark.parametrize(
    ("given", "words"),
    [
        ({"lco": "50"}, "has no parameter 'lco'; did you mean 'loc'?"),
        ({"loc": "101"}, "takes a whole number from 0 to 100 as loc, not '101'"),
        ({"loc": "1.5"}, "takes a whole number from 0 to 100 as loc, not '1.5'"),
        ({"loc": "1_0"}, "takes a whole number from 0 to 100 as loc, not '1_0'"),
        ({"rate": "nan"}, "takes a number from -1 to 1 as rate, not 'nan'"),
        ({"rate": "0,5"}, "takes a number from -1 to 1 as rate, not '0,5'"),
        ({"loc": "100", "rate": "-1e-05", "book": "", "upturned": "x", "unbounded": "y"}, ""),
    ],
)
def test_a_bot_takes_what_it_declares(given, words):
    assert objection(DECLARED, given) == words


def test_a_bot_that_declares_nothing_takes_anything():
    assert objection(declared_in(Hello()), {"any": "thing"}) == ""


def test_bad_entries_of_a_policy_are_left_out():
    sent = {"a1": 1, "A1!": 2, "b2": 7, "c3": 0, "z9": 5}
    assert checked_policy(sent, ["a1", "b2", "c3"]) == (
        {"b2": 7, "a1": 3},
        "'z9' is not a legal move",
    )
    assert checked_policy({"a1": -1, "b2": 1}, ["a1", "b2"]) == ({"b2": 1}, "a1 has the weight -1")


@pytest.mark.parametrize(
    ("policy", "kept", "error"),
    [
        ('{"a1": 2, "b2": "0.5"}', {"a1": 2, "b2": 0.5}, ""),
        *(
            (f'{{"a1": {weight}, "b2": 1}}', {"b2": 1}, "a1 has the weight")
            for weight in ("NaN", "-Infinity", "null", '"many"', "[1]", "9" * 400)
        ),
        (r'{"\ud800": 1, "b2": 1}', {"b2": 1}, "'?' is not a legal move"),
        ("[0.5, 0.5]", {}, "'[0.5, 0.5]' is not a legal move"),
        ("null", {}, ""),
    ],
)
def test_no_policy_in_json_spoils_its_move(policy, kept, error):
    line = f'{{"move": {{"id": 1, "text": "a1", "policy": {policy}}}}}\n'
    (message,) = JsonCodec(BotMessage).feed(line.encode())
    checked = checked_policy(message.move.policy, ["a1", "b2"])
    assert (message.move.text, checked.weights) == ("a1", kept)
    assert checked.error.startswith(error)
    assert bool(checked.error) == bool(error)


def test_the_heaviest_moves_of_a_policy_are_kept():
    sent = {f"m{number}": number for number in range(1000)}
    kept = checked_policy(sent, sent).weights
    assert list(kept.values()) == list(range(999, 999 - MAX_POLICY, -1))


@given(st.dictionaries(st.sampled_from(["a1", "A1", "a 1", "b2", "", "c3"]), st.floats()))
def test_any_policy_is_logged_as_sound_weights(sent):
    weights = checked_policy(sent, ["a1", "b2"]).weights
    assert weights.keys() <= {"a1", "b2"}
    assert all(0 < each < math.inf for each in weights.values())
