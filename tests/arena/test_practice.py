"""`arena check`, `arena play` and `--trace`."""

import shlex
import sys

import pytest

from tests.helpers import (
    ROOT,
    TRANSPORTS,
    arena,
    arena_json,
    logged,
    noted,
    rogue,
    sample,
    write_event,
)


def faulty(fault):
    return shlex.join([sys.executable, str(ROOT / "tests/bots/faulty.py"), fault])


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.slow
def test_a_sound_bot_passes_every_drill(transport):
    game = {"grpc": "quadrex", "json": "quitapon", "pipe": "triangle-quadrex"}[transport]
    document = arena_json("check", "sample:random", "--transport", transport, "--game", game)
    titles = " ".join(check["check"] for check in document["checks"])
    assert document["passed"]
    assert ("the opponent swaps" in titles) == (game != "quitapon")
    assert ("a forced pass" in titles) == (game != "quadrex")
    assert ("several moves in a row" in titles) == (game == "quitapon")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "check", "advice"),
    [
        ("no_flush", "hello", "flush after every message"),
        ("chatty", "hello", "Print anything else to standard error"),
        ("hello_again", "first seat", "Send hello once"),
        ("no_ready", "first seat", "Answer each start with ready"),
        ("no_id", "first seat", "move.id"),
        ("counts_ids", "second seat", "Ids go on rising across games"),
        ("sends_index", "first seat", "any item of turn.legal"),
        ("ignores_legal", "first seat", "Choose from turn.legal"),
        ("one_game", "first seat", "One process plays many games"),
        ("answers_end", "first seat", "Send ready once for each start"),
        ("answers_end_and_pauses", "first seat", "Send ready once for each start"),
        ("no_reset", "second seat", "Reset everything at each start"),
        ("resigns", "first seat", "Answer with a move"),
        ("overspends", "first seat", "Keep within turn.budget_ms"),
        ("thinks_long", "nearly empty clock", "Keep within turn.budget_ms"),
        ("divides_by_budget", "no clock", "0 means that there is no clock"),
        ("strict", "later release", "Ignore a message"),
        ("last_move_only", "long opening", "any number of moves"),
        ("skips_swap", "swap", "column and row exchanged"),
        ("expects_a_turn", "ends on the opponent's move", "even before any turn"),
        ("fixed_size", "other options", "Read start.options"),
        ("never_removes", "quitapon", "removal"),
        ("never_passes", "a forced pass", "holds only pass"),
        ("lingers", "a closed stream", "Exit when the stream closes"),
    ],
)
def test_each_mistake_gets_its_advice(fault, check, advice):
    brief = ["--timeout", 5] if fault in ("no_flush", "no_ready") else []
    document = arena_json("check", faulty(fault), "--transport", "json", *brief, status=1)
    *passed, failed = document["checks"]
    assert all(each["passed"] for each in passed)
    assert check in failed["check"]
    assert advice in failed["advice"]


@pytest.mark.slow
def test_a_failure_shows_what_was_sent_and_what_came_back():
    shown = arena("check", faulty("ignores_legal"), "--transport", "json", status=1).stdout
    assert "problem:  the bot played 'a1': a1 is occupied" in shown
    assert 'sent:     {"turn": {"id": 2, "moves": ["a1", ' in shown
    assert 'received: {"move": {"id": 2, "text": "a1"}}' in shown
    assert "Add --transport json" in arena("check", faulty("none"), status=1).stdout


def test_a_person_plays_with_a_second_try_and_undo():
    bot = shlex.join(rogue("", "good")["command"])  # it takes the first empty cell
    typed = "undo\nb2\na1\nnonsense\nc3\nundo\nA2\nc2\n"
    shown = arena("play", bot, "--option", "size=3", "--transport", "pipe", input=typed).stdout
    for words in ("no move to take back", "a1 is occupied. Try again.", "is not a move", "You win"):
        assert words in shown
    assert shown.endswith("Moves: b2 a1 a2 b1 c2\n")


def test_a_bot_that_crashes_on_a_person():
    bot = shlex.join(rogue("", "crash")["command"])
    shown = arena("play", bot, "--seat", "second", "--game", "quitapon", input="").stdout
    assert "exited with status 3" in shown
    assert "| rogue: giving up" in shown


@pytest.mark.parametrize("transport", ["grpc", "json"])
@pytest.mark.slow
def test_a_trace_has_every_message_in_order(tmp_path, transport):
    bots = [rogue("a", "good", notes=tmp_path / "n"), sample("b")]
    path = write_event(tmp_path, bots, transport=transport, concurrency=1)
    arena("run", path, "--trace", "--out", tmp_path / "out")
    trace = noted(tmp_path, "out/logs/trace.jsonl")
    own = [line for line in trace if line["bot"] == "a" and "message" in line]
    heard = [next(iter(message)) for message in noted(tmp_path / "n", "heard")]
    assert [next(iter(line["message"])) for line in own if line["direction"] == "to_bot"] == heard
    assert "hello" in own[0]["message"]
    assert [line["time"] for line in trace] == sorted(line["time"] for line in trace)
    assert not any("fault" in line for line in trace)
    for game in logged(tmp_path / "out"):
        messages = [line["message"] for line in trace if line["game"] == game["id"]]
        moves = [message["move"]["text"] for message in messages if "move" in message]
        assert moves == [move["text"] for move in game["moves"][2:]]


@pytest.mark.slow
def test_a_slow_move_on_an_empty_clock_fails_where_no_increment_repays_it(tmp_path):
    bot = {"name": "a", "command": faulty("overdraws"), "transport": "json"}
    path = write_event(tmp_path, [bot, sample("b", time="9+1")], time="9")
    assert "has to be repaid" in arena("check", "--event", path, status=1).stdout
