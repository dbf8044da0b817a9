"""The core, with injected time and no sockets."""

from copy import deepcopy

import pytest

from referee.core.clock import TICK, TimeControl
from referee.core.game import GameState, Terms
from referee.core.protocol import Fault, Stream
from referee.games import load_rules
from referee.v1.referee_pb2 import BotMessage


class Table:
    def __init__(self, times=("10+1", "10+1"), game="quadrex", opening=(), lean=False, **terms):
        self.streams = [Stream(), Stream()]
        for stream in self.streams:
            stream.accept(BotMessage(hello={"lean": lean}))
        rules = load_rules(game, {"size": 3} if game == "quadrex" else {})
        both = [Terms(n, TimeControl.parse(t), **terms) for n, t in zip("AB", times, strict=True)]
        self.state = GameState(rules, opening, both, self.streams)
        self.now = 0

    def move(self, text, ms=0, stall_ms=0):
        """Returns the turn that asked for it."""
        seat, turn = self.state.to_move, deepcopy(self.state.next_turn().turn)
        self.state.turn_sent(self.now)
        if stall_ms:
            self.now += stall_ms * 1000
            self.state.tick(self.now)
        arrival = self.now + round(ms * 1000)
        while self.now + TICK < arrival:
            self.now += TICK
            self.state.tick(self.now)
        self.now = arrival
        message = BotMessage(move={"id": turn.id, "text": text})
        self.state.reply(self.streams[seat].accept(message), message, self.now)
        return turn


def test_each_bot_is_sent_every_move_once():
    table = Table(opening=["a1", "c3"])
    turns = [table.move(text) for text in ("B1", "a3", "c1")]
    assert [list(turn.moves) for turn in turns] == [["a1", "c3"], ["a1", "c3", "b1"], ["b1", "a3"]]
    assert [turn.id for turn in turns] == [1, 1, 2]
    ends = [table.state.end_for(seat, "id", table.state.ending).end for seat in (0, 1)]
    assert [list(end.moves) for end in ends] == [["c1"], ["a3", "c1"]]
    assert (table.state.ending.result, table.state.ending.reason) == ("first", "rules")


def test_a_turn_carries_the_position_unless_the_bot_is_lean():
    turn = Table(opening=["b2"]).move("a1")
    assert list(turn.board) == ["...", ".x.", "..."]
    assert len(turn.legal) == 9
    assert "swap" in turn.legal
    lean = Table(lean=True).move("a1")
    assert not lean.board
    assert not lean.legal


def test_time_odds_and_node_budgets():
    table = Table(("3/60", "5d2"), nodes=77)
    first, second = table.move("a1", 1500), table.move("b2", 2500)
    assert (first.budget_ms, first.opponent_clock_ms, first.moves_to_go) == (60_000, 5000, 3)
    assert (second.budget_ms, second.clock_ms, second.delay_ms) == (7000, 5000, 2000)
    assert (second.opponent_clock_ms, second.nodes) == (58_500, 77)
    assert [move.clock for move in table.state.moves] == [58_500_000, 4_500_000]


def test_every_move_of_a_long_turn_earns_the_increment():
    table = Table(game="quitapon")
    turns = [table.move(text, 100) for text in ("1@a1", "1@b1", "1@c1")]
    assert [turn.clock_ms for turn in turns] == [10_000, 10_900, 10_000]
    assert (turns[2].opponent_clock_ms, turns[2].increment_ms) == (11_800, 1000)


@pytest.mark.parametrize(
    ("time", "limit_ms"),
    [("1", 1025), ("1+5", 1025), ("9/1", 1025), ("1d1", 2025), ("1/move", 1025), ("none", 3000)],
)
@pytest.mark.parametrize("stall_ms", [0, 5000])
def test_the_limit_is_exact_with_or_without_a_stall(time, limit_ms, stall_ms):
    in_time, late = Table((time, time), watchdog=3), Table((time, time), watchdog=3)
    in_time.move("a1", limit_ms, stall_ms)
    late.move("a1", limit_ms + 0.001, stall_ms)
    assert in_time.state.ending is None
    assert in_time.state.moves[0][2:5:2] == (limit_ms * 1000, stall_ms * 1000)
    assert (late.state.ending.result, late.state.ending.reason) == ("second", "time")
    assert late.state.moves == []


def test_the_first_ending_stands():
    table = Table(opening=["a1"])
    table.move("a1")
    table.state.forfeit(0, Fault("disconnect", "left"))
    assert table.state.ending.result == "first"
    assert table.state.ending.detail == "B played 'a1': a1 is occupied"


def test_turn_ids_rise_across_games_and_a_late_answer_is_ignored():
    stream = Stream()
    stream.accept(BotMessage(hello={}))
    unanswered = stream.open_turn()
    late = BotMessage(move={"id": unanswered, "text": "a1"})
    stream.open_game()
    assert stream.accept(late) is None
    assert stream.accept(BotMessage(ready={})) == "ready"
    assert stream.open_turn() == unanswered + 1
    assert stream.accept(late) is None
    assert stream.accept(BotMessage(resign={"id": unanswered + 1})) == "resign"
