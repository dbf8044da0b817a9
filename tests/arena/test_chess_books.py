"""EPD and PGN books, as they are published and as people save them."""

import sys

import pytest

from arena import run_event
from arena.errors import BadInput, CannotRun
from arena.model.job import Opening
from arena.openings.books import read_book
from arena.tools.verify import verify
from referee.games import load_rules
from tests.helpers import logged, sample, write_event

BOARD = "rnbqkbnr/pppppppp/8/8/4P3/8/PPPP1PPP/RNBQKBNR b KQkq -"
EPD = f"""# a comment
{BOARD} 2 9

{BOARD} bm e5; id "a 1 2"; hmvc 3; fmvn 7;
  {BOARD.replace(" -", " e3")};
"""
PGN = f"""[Event "One"]
[Result "*"]

1.e4 {{best (by test)}} c5 $1 (1...e5 2. Nf3 (2. f4) Nc6) 2. Ngf3!? ; a remark
d6 3. Bb5+ Bd7 4. 0-0 *

[Event "Two"] [SetUp "1"]
[FEN "{BOARD} 0 1"]
1... e7-e5 1/2-1/2
"""


def book(folder, name, text, encoding="utf-8", newline="\n"):
    (folder / name).write_text(text, encoding, newline=newline)
    return read_book(folder / name, "chess", load_rules("chess"))


def openings(book):
    return [book.get(number) for number in range(1, book.size + 1)]


@pytest.mark.parametrize("saved", [{}, {"encoding": "utf-8-sig", "newline": "\r\n"}])
def test_as_published(tmp_path, saved):
    assert openings(book(tmp_path, "b.EPD", EPD, **saved)) == [
        Opening((), f"{BOARD[:-2]} {rest}") for rest in ("- 2 9", "- 3 7", "e3 0 1")
    ]
    assert openings(book(tmp_path, "b.pgn", PGN, **saved)) == [
        Opening(("e2e4", "c7c5", "g1f3", "d7d6", "f1b5", "c8d7", "e1g1")),
        Opening(("e7e5",), f"{BOARD} 0 1"),
    ]
    for name in ("bare.pgn", "lines.txt"):
        bare = book(tmp_path, name, "1. e4 e5 *\n\n1. d4 *\n", **saved)
        assert [each.moves for each in openings(bare)] == [("e2e4", "e7e5"), ("d2d4",)]


@pytest.mark.parametrize(
    ("name", "text", "saved", "words"),
    [
        ("b.epd", f"{BOARD}\n\n8/8/8/8/8/8/8/K7 w - -\n", {}, "line 3, opening 2: .* one king"),
        ("b.pgn", PGN.replace("Bd7", "Nf6"), {}, "line 1, opening 1: Nf6 is not legal"),
        ("b.pgn", "1. f3 e5 2. g4 Qh4# 0-1", {}, "it ends the game"),
        ("b.epd", "", {}, "is empty"),
        ("b.epd", "# nothing\n", {}, "holds no opening"),
        ("b.epd", EPD, {"encoding": "utf-16"}, "save it as UTF-8"),
        ("b.pgn", PGN, {"newline": "\r"}, "with LF or CRLF"),
        ("b.epd.zip", "PK", {}, "unpack it"),
    ],
)
def test_mistakes(tmp_path, name, text, saved, words):
    with pytest.raises(BadInput, match=words):
        book(tmp_path, name, text, **saved)


def numbered(count):
    return "".join(f"{BOARD} 0 {number}\n" for number in range(1, count + 1))


def numbers(book, count):
    return [int(book.get(n).position.split()[-1]) for n in range(1, count + 1)]


def test_later_openings_are_read_in_their_turn(tmp_path):
    large = book(tmp_path, "b.epd", numbered(150).replace(f"{BOARD} 0 120", "nonsense"))
    assert large.mistakes == []
    assert numbers(large, 121)[-3:] == [119, 121, 121]
    assert large.mistakes[0].startswith("opening 120: ")
    (tmp_path / "b.epd").write_text(numbered(151))
    with pytest.raises(CannotRun, match="was changed"):
        large.get(140)


def test_a_shuffle_uses_each_opening_once_and_is_the_same_in_any_run(tmp_path):
    one, again, other = (book(tmp_path, f"{n}.epd", numbered(30)) for n in range(3))
    for each, seed in ((one, 1), (again, 1), (other, 2)):
        each.shuffle(seed)
    again.get(17)
    order = numbers(one, 60)
    assert order[:30] == order[30:] == numbers(again, 30) != numbers(other, 30)
    assert sorted(order[:30]) == list(range(1, 31)) != order[:30]


def test_a_bot_on_the_sdk_starts_from_the_books_position(tmp_path):
    (tmp_path / "b.pgn").write_text(PGN)
    keys = {"game": "chess", "pairs": 2, "openings": "b.pgn", "adjudicate": {"max_moves": 12}}
    (tmp_path / "own.py").write_text(
        "from referee.client import Bot, run\n"
        "class Own(Bot):\n"
        "    def move(self, turn): return max(turn.position.legal_moves())\n"
        "run(Own())"
    )
    bots = [{"name": "own", "command": [sys.executable, "own.py"]}, sample("random")]
    out = run_event(write_event(tmp_path, bots, concurrency=1, **keys)).path
    assert [(g["reason"], g.get("position"), g["moves"][0]["seat"]) for g in logged(out)[1:3]] == [
        ("adjudication", None, 0),
        ("adjudication", f"{BOARD} 0 1", 1),
    ]
    assert verify(out).problems == []
