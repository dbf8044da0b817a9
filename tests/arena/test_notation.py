"""Replays in each game's own terms."""

import pytest

from arena.model.record import rules_of
from arena.reports.board import board_after, move_table
from arena.web import replay
from arena.web.play import view
from referee.games import load_rules


def logged_game(game, options, moves, position="", scale=None):
    at = load_rules(game, options).starting_at(position).start()
    entries = []
    for text, notes in moves:
        entries.append({"seat": at.to_move, "elapsed_ms": 1.0, "clock_ms": 0.0, **notes})
        entries[-1]["text"] = at.play(text)
    return {
        "id": "x",
        "game": game,
        "options": options,
        "position": position,
        "moves": entries,
        "first": "a",
        "second": "b",
        "clocks": [{"time": "none"}] * 2,
        "opening_moves": 0,
        "score_scales": [scale, scale],
    }


def board_of(game):
    texts = [move["text"] for move in game["moves"]]
    return replay.draw(rules_of(game), texts)


MOVES = [("d7d5", {"score": -590, "depth": 9}), ("e5d6", {"score": 605}), ("e8d8", {"mate": -3})]
FEN = "4k3/3p4/8/4P3/8/8/8/4R1K1 b - - 0 10"


def test_chess_has_its_numbers_its_moves_and_pawns_from_whites_side():
    board = board_of(game := logged_game("chess", {}, MOVES, FEN, {"even": 0.0}))
    assert board.written == [("10...", "d5"), ("11.", "exd6+"), ("11...", "Kd8")]
    columns = replay.columns(game, board)
    assert (columns["Score"], columns["Depth"]) == (["+5.90", "+6.05", "+M3"], ["9", "", ""])
    assert "Nodes" not in columns
    assert board.facts[2] == {"FEN": "4k3/8/3P4/8/8/8/8/4R1K1 b - - 0 11"}
    assert "Black's king is in check." in board_after(game, 2).plain
    assert [each.header for each in move_table(game, 0, 1).columns][-2:] == ["Score", "Depth"]


@pytest.mark.parametrize("scale", [None, {"even": 0.5, "win": 1.0}])
def test_a_score_on_another_scale_is_not_taken_for_centipawns(scale):
    game = logged_game("chess", {}, MOVES, FEN, scale)
    assert replay.columns(game, board_of(game))["Score"][1] == "605"


def test_go_has_its_komi_its_captures_and_its_count():
    moves = [(text, {}) for text in ("a1", "a2", "pass", "b1", "pass", "pass")]
    board = board_of(logged_game("go", {"size": 3, "komi": 0.5}, moves))
    assert board.facts[3] == {"Komi": "0.5", "Captures": "Black 0, White 0"}
    assert board.facts[-1] == {
        "Komi": "0.5",
        "Captures": "Black 0, White 1",
        "Count": "Black 0, White 9 + 0.5",
        "Result": "W+9.5",
    }


def test_a_person_is_told_of_a_check():
    shown = view.to_play(load_rules("chess"), ["e2e4", "f7f6", "d1h5"], 1, True)
    assert (shown["alert"], shown["turns"][-1][:2]) == ("Black's king is in check.", (0, ["Qh5+"]))
