"""Chess against python-chess, which shares no code with it."""

import random

import chess
import pytest
from hypothesis import given
from hypothesis import strategies as st

from referee.games import IllegalMove, RulesError, load_rules

RULES, CHESS960 = load_rules("chess"), load_rules("chess", {"chess960": True})
STARTS = [
    chess.STARTING_FEN,
    "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R b KQkq - 0 1",
    "n1n5/PPPk4/8/8/8/8/4Kppp/5N1N b - - 0 1",
    "4k3/8/8/2n5/8/8/3B4/R3K3 w Q - 70 90",
]
PINNED, KINGS = "3k4/8/8/8", "d8d7 e1e2 d7d8 e2e1 "


def result_of(board):
    """With the draws that a player could claim taken as claimed."""
    if board.is_checkmate():
        return "second" if board.turn else "first"
    drawn = board.is_game_over() or board.is_repetition(3) or board.halfmove_clock >= 100
    return "draw" if drawn else None


def double_chess960(rng):
    """Each side has a start of its own, with only its king and rooks, so that they often castle."""
    black, white = (chess.Board.from_chess960_pos(rng.randrange(960)).board_fen() for _ in "bw")
    placement = "/".join([*black.split("/")[:4], *white.split("/")[4:]])
    board = chess.Board(f"{placement} w KQkq - 0 1", chess960=True)
    for square in chess.SquareSet(board.knights | board.bishops | board.queens):
        if rng.random() < 0.8:
            board.remove_piece_at(square)
    return board


@pytest.mark.parametrize("seed", range(20))
def test_random_games_agree(seed):
    rng = random.Random(seed)
    board = chess.Board(STARTS[seed % 4]) if seed < 8 else double_chess960(rng)
    position = (CHESS960 if board.chess960 else RULES).starting_at(board.fen()).start()
    while not result_of(board):
        assert position.fen() == (board.shredder_fen() if board.chess960 else board.fen())
        assert bool(position.alert()) == board.is_check()
        assert (position.outcome, position.to_move) == (None, int(not board.turn))
        assert sorted(position.legal_moves()) == sorted(move.uci() for move in board.legal_moves)
        move = rng.choice([*board.legal_moves, *[*board.generate_castling_moves()] * 5])
        assert position.san(move.uci()) == board.san(move)
        assert position.play(rng.choice([board.san, board.lan, board.uci])(move)) == move.uci()
        board.push(move)
    assert position.outcome.result == result_of(board)
    assert position.board() == str(board).replace(" ", "").splitlines()


@pytest.mark.parametrize(
    ("fen", "moves", "result", "words"),
    [
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a8", "first", "checkmate"),
        ("7k/8/6K1/8/8/8/8/R7 w - - 99 80", "a1a2", "draw", "fifty moves"),
        ("7k/8/6K1/8/8/8/8/5Q2 w - -", "f1f7", "draw", "stalemate"),
        (
            "7k/8/6K1/8/8/8/8/r3B2b b - -",
            "a1a2 e1f2 a2f2 g6h6 f2f6 h6g5 f6f5 g5f5",
            "draw",
            "material",
        ),
        ("", "g1f3 g8f6 f3g1 f6g8 " * 2, "draw", "three times"),
        # A double step that no pawn can take leaves the same position as any other move.
        ("", "e2e4 " + "g8f6 g1f3 f6g8 f3g1 " * 2, "draw", "three times"),
        (f"{PINNED}/3p4/8/4P3/3RK3 w - -", "e2e4 " + KINGS * 2, "draw", "three times"),
        (f"{PINNED}/3pP3/8/8/3RK3 b - e3", KINGS * 2, "draw", "three times"),
    ],
)
def test_endings(fen, moves, result, words):
    position = RULES.starting_at(fen).start()
    for move in moves.split():
        position.play(move)
    assert position.outcome.result == result
    assert words in position.outcome.detail


def perft(position, depth):
    moves = position.legal_moves()
    if depth == 1:
        return len(moves)
    return sum(perft((after := position.copy(), after.play(e))[0], depth - 1) for e in moves)


# The counts are from the Chess Programming Wiki's "Perft Results" and "Chess960 Perft Results".
@pytest.mark.parametrize(
    ("rules", "fen", "depth", "count"),
    [
        (RULES, "r3k2r/p1ppqpb1/bn2pnp1/3PN3/1p2P3/2N2Q1p/PPPBBPPP/R3K2R w KQkq -", 3, 97_862),
        (RULES, "8/2p5/3p4/KP5r/1R3p1k/8/4P1P1/8 w - -", 4, 43_238),
        (RULES, "r3k2r/Pppp1ppp/1b3nbN/nP6/BBP1P3/q4N2/Pp1P2PP/R2Q1RK1 w kq -", 3, 9_467),
        (RULES, "rnbq1k1r/pp1Pbppp/2p5/8/2B5/8/PPP1NnPP/RNBQK2R w KQ - 1 8", 3, 62_379),
        (CHESS960, "bqnb1rkr/pp3ppp/3ppn2/2p5/5P2/P2P4/NPP1P1PP/BQ1BNRKR w HFhf - 2 9", 3, 12_189),
    ],
)
def test_move_counts(rules, fen, depth, count):
    assert perft(rules.starting_at(fen).start(), depth) == count


def test_every_start_of_chess960_has_its_usual_number():
    for number in range(960):
        start = CHESS960.random_start(lambda number=number: (number + 0.5) / 960)
        expected = chess.Board.from_chess960_pos(number).shredder_fen()
        assert CHESS960.starting_at(start).start().fen() == expected


def test_each_variant_has_one_spelling_of_castling():
    fen = "k7/8/8/8/8/8/8/4K2R w K - 0 1"
    for rules, right, wrong in ((RULES, "e1g1", "e1h1"), (CHESS960, "e1h1", "e1g1")):
        assert rules.starting_at(fen).start().play("O-O") == right
        with pytest.raises(IllegalMove):
            rules.starting_at(fen).start().play(wrong)
    assert (RULES.options, CHESS960.options) == ({}, {"chess960": True})


def test_a_rook_that_shields_its_king_may_not_castle():
    position = CHESS960.starting_at("k7/8/8/8/8/8/8/qRK5 w B - 0 1").start()
    assert "c1b1" not in position.legal_moves()


def test_a_bishops_rank_is_not_a_file():
    position = RULES.starting_at("k7/8/8/2B5/8/8/1P6/K1B5 w - -").start()
    assert (position.copy().play("B5a3"), position.play("B2B4")) == ("c5a3", "b2b4")


def test_one_spelling_may_be_two_moves():
    castles, rook = (
        RULES.starting_at(f"k7/8/8/8/8/8/8/{r}").start() for r in ("4K2R w K -", "1K2R3 w - -")
    )
    for position in (castles, rook):
        position.play("e1g1")
    assert (castles.board()[7], rook.board()[7]) == (".....RK.", ".K....R.")
    RULES.starting_at("k7/6R1/8/8/8/8/8/K7 w - -").start().play("g7g8")
    with pytest.raises(IllegalMove):
        RULES.starting_at("k7/6P1/8/8/8/8/8/K7 w - -").start().play("g7g8")


@pytest.mark.parametrize(
    ("fen", "words"),
    [
        ("8/8/8/8/8/8/8/K7 w - - 0 1", "Black must have one king"),
        ("k7/8/8/8/8/8/8/K6R w K - 0 1", "castling right K"),
        ("k6P/8/8/8/8/8/8/K7 w - - 0 1", "a pawn stands"),
        ("k7/8/8/8/8/8/8/K6R w - d6 0 1", "no pawn has just passed d6"),
        ("k7/8/8/8/8/8/8/K6Q w - - 0 1", "not to move is in check"),
        ("k7/8/8/8/8/P7/PPPPPPPP/K7 w - - 0 1", "White has too many"),
        ("knnnnnnn/nnnnnnnn/n7/8/8/8/8/K7 w - - 0 1", "Black has too many"),
        ("k7/44/8/8/8/8/8/K7 w - - 0 1", "is not a FEN"),
        ("k7/8/8/8/8/8/8/K....... w - - 0 1", "is not a FEN"),
        ("k7/9/8/8/8/8/8/K7 w - - 0 1", "is not a FEN"),
        ("rkr5/8/8/8/8/8/8/RKR5 w CAca - 0 1", "standard chess"),
    ],
)
def test_an_impossible_position_is_refused(fen, words):
    with pytest.raises(RulesError, match=words):
        RULES.starting_at(fen)


@given(
    st.lists(st.integers(8, 55), min_size=6, max_size=6, unique=True),
    st.text("PNBRQpnbrq", min_size=4, max_size=4),
    st.booleans(),
)
def test_a_check_on_the_side_not_to_move_is_seen(squares, pieces, white):
    board = chess.Board(None)
    board.set_piece_map(
        dict(zip(squares, map(chess.Piece.from_symbol, "Kk" + pieces), strict=True))
    )
    board.turn = white
    try:
        refused = not RULES.starting_at(board.fen())
    except RulesError:
        refused = True
    assert refused == board.was_into_check()
