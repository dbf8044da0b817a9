"""Debts, flags and draw counts: as a game is played, and as it is verified. Time is injected."""

import chess
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st

from arena.errors import BadInput
from arena.model.job import pair_of
from arena.model.record import make_record
from arena.storage.store import writing
from arena.tools.verify_game import Disagreement, Retrial
from arena.web.catalogue import Catalogue, Filter
from arena.web.replay import steps
from referee.core.clock import GRACE, TICK, TimeControl
from referee.core.game import GameState, Terms
from referee.core.protocol import Stream
from referee.games import load_rules
from referee.games.chess_board import has_mating_material
from referee.host import Fixture, Played
from referee.transports.codec import JsonCodec
from referee.v1.referee_pb2 import BotMessage, Move

BARE_WHITE_KING = "6k1/5q2/8/8/8/8/1K6/8 b - - 0 60"
LINE = "e2e4 d7d5 e4d5 d8d5 a2a3 a7a6 h2h3 h7h6 g1f3 g8f6 b1c3 d5d8 f3d4 b8d7 d4b3 d7b6"


def played(moves, ms, time, game="chess", position="", adjudication=None, **terms):
    """Each move takes `ms`, and has a level score. A game that outlasts them is resigned."""
    rules = load_rules(game).starting_at(position)
    both = [Terms(name, TimeControl.parse(time), **terms) for name in "ab"]
    state = GameState(rules, (), both, [Stream(), Stream()], adjudication)
    for text in [*moves, None]:
        if not state.ending:
            state.next_turn()
            state.turn_sent(0)
            for now in range(0, ms * 1000, TICK):
                state.tick(now)
            message = BotMessage(move=Move(text=text, score=0))
            state.reply("move" if text else "resign", message, ms * 1000)
    fixture = Fixture(game, rules, "", 1, (), adjudication)
    outcome = Played(state.ending, state.moves, 0, [None, None])
    return make_record(pair_of(1, "a", "b", 1)[0], fixture, both, "", outcome)


def from_version_1(game):
    clocks = [{"time": each["time"], "margin_ms": each["margin_ms"]} for each in game["clocks"]]
    return {key: game[key] for key in game if key != "referee_version"} | {"clocks": clocks}


def long_game(ms, **terms):
    points = load_rules("go").start().legal_moves()[:100]
    return played(points, ms, "0.05+0.0005", "go", **terms).game()


def test_a_bot_that_ignores_its_clock_gets_the_margin_once():
    game = long_game(24)
    assert (game["result"], game["reason"], len(game["moves"])) == ("second", "time", 6)
    assert game["detail"].endswith("a margin of 25 ms, of which earlier moves had used 15.5 ms")
    Retrial(game).check()
    with pytest.raises(Disagreement, match="the clock should be"):
        Retrial(from_version_1(game)).check()


def test_a_bot_that_answers_at_once_never_runs_out():
    game = long_game(GRACE // 1000)
    assert (game["reason"], game["moves"][-1]["clock_ms"]) == ("resignation", 0.5)
    Retrial(game).check()


def test_a_remote_bot_does_not_owe_the_networks_delay_and_nor_does_an_older_record():
    game = long_game(24, is_remote=True)
    assert game["reason"] == "resignation"
    Retrial(game).check()
    Retrial(from_version_1(game)).check()
    game["clocks"][0]["grace_ms"] = 5
    with pytest.raises(Disagreement, match="the clock should be"):
        Retrial(game).check()


def test_a_draw_on_time_is_the_fault_of_the_bot_whose_flag_fell(tmp_path):
    record = played(["f7f6"], 200, "0.1", position=BARE_WHITE_KING)
    with writing(tmp_path) as store:
        store.add([(record, None)])
        read = [*store.results(), next(store.results_after(0))[1], store.find("1").result]
    assert read == [record.result] * 3
    assert (record.result.loser, record.result.offender) == (None, "b")
    catalogue = Catalogue().extended([(1, record.result)])
    assert [len(catalogue.select(Filter(bot, result="forfeited"))) for bot in "ab"] == [0, 1]


def test_a_flag_against_a_bare_king_is_a_draw():
    game = played(["f7f6"], 200, "0.1", position=BARE_WHITE_KING).game()
    assert (game["result"], game["reason"]) == ("draw", "time")
    assert steps(game, 1)[-1].loser == 1
    Retrial(game).check()
    Retrial(from_version_1(game) | {"result": "first"}).check()
    for wrong in (game | {"result": "first"}, game | {"result": "second"}, from_version_1(game)):
        with pytest.raises(Disagreement, match="draw"):
            Retrial(wrong).check()


@pytest.mark.parametrize(
    ("side", "move", "ms", "ending"),
    [("w", "b2b1", 200, ("second", "time")), ("b", "a1a2", 0, ("first", "illegal_move"))],
)
def test_other_faults_beside_a_bare_king_still_lose(side, move, ms, ending):
    game = played([move], ms, "0.1", position=BARE_WHITE_KING.replace(" b ", f" {side} ")).game()
    assert (game["result"], game["reason"]) == ending
    Retrial(game).check()
    with pytest.raises(Disagreement, match="cannot end in a draw"):
        Retrial(game | {"result": "draw"}).check()


@given(st.dictionaries(st.integers(8, 55), st.sampled_from("PNNBBBRQpnbbbrq"), max_size=4))
def test_mating_material_is_as_python_chess_has_it(men):
    assume(men)
    board = chess.Board(None)
    board.set_piece_map(
        {at: chess.Piece.from_symbol(m) for at, m in (men | {0: "K", 63: "k"}).items()}
    )
    for colour in chess.COLORS:
        ours = has_mating_material("".join(str(board).split()), colour)
        assert ours != board.has_insufficient_material(colour)


def test_a_capture_or_a_pawn_move_starts_the_draw_count_again():
    terms = {"draw": {"score": 10, "moves": 3, "after": 0}}
    game = played(LINE.split(), 0, "1", adjudication=terms).game()
    assert (game["reason"], len(game["moves"])) == ("adjudication", 13)
    Retrial(game).check()
    early = game | {"moves": game["moves"][:6]}
    Retrial(from_version_1(early)).check()
    with pytest.raises(Disagreement, match="the moves do not end the game"):
        Retrial(early).check()


def test_a_game_from_a_later_referee_is_not_judged():
    with pytest.raises(BadInput, match="newer release"):
        Retrial(long_game(0) | {"referee_version": 99})


@pytest.mark.parametrize("key", ["score", "nodes", "depth", "mate"])
@pytest.mark.parametrize("number", ["9" * 30, "9" * 400, "-" + "9" * 5000, "1e999", "2.5"], ids=len)
def test_no_number_in_a_note_costs_the_move(key, number):
    line = f'{{"move": {{"id": 1, "text": "a1", "{key}": {number}}}}}\n'
    (message,) = JsonCodec(BotMessage).feed(line.encode())
    due = float(number) if key in ("score", "nodes") else 0
    assert (message.move.text, getattr(message.move, key)) == ("a1", due)
