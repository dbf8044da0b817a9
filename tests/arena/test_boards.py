"""What a game's own artist and description put on the site."""

import random
import re

import pytest

from arena import log
from arena.web import replay
from arena.web.lessons import lessons_of
from arena.web.play import view
from referee.games import IllegalMove, Position, Rules, load_rules, random_move
from referee.games.boards import Artist, Place, shapes
from tests.helpers import ROOT
from tests.sites import SCRIPT, cells, words

QUOTE = '"><script>alert(1)</script>'


class Still(Position):
    def __init__(self, rows, legal):
        self.rows, self.legal, self.to_move, self.outcome = rows, legal, 0, None

    def legal_moves(self):
        return self.legal

    def play(self, text):
        if text not in self.legal:
            raise IllegalMove("no")
        return text

    def copy(self):
        return self

    def board(self):
        return self.rows


def game(rows=("x..", ".o.", "..k"), legal=("a2",), artist=Artist, text=None):
    class Made(Rules):
        __doc__, summary = text, ""

        def start(self):
            return Still(list(rows), list(legal))

        def read_move(self, text):
            return text

        def artist(self):
            return artist(self.start())

    return Made()


def ways(rules, moves=()):
    return view.to_play(rules, moves, 0, True)["choices"]["ways"]


def test_a_plain_grid_has_discs_and_clicks_with_no_drawing_code():
    rules = game(legal=["a2", "a1-b1", "c", "pass", "z9", "xa1"])
    svg = replay.draw(rules, []).svg
    assert (cells(svg, "stone0"), cells(svg, "stone1"), ">k<" in svg) == (["a1"], ["b2"], True)
    assert ways(rules) == [
        ("a2", ("a2",)),
        ("a1-b1", ("a1", "b1")),
        *(("c", (cell,)) for cell in ("c1", "c2")),
        *((move, (move,)) for move in ("pass", "z9", "xa1")),
    ]


def test_a_button_tells_apart_moves_with_the_same_clicks():
    assert ways(game(legal=["a1", "a1b1", "a1b2", "a1-b2"])) == [
        ("a1", ("a1", "play a1")),
        ("a1b1", ("a1", "b1")),
        ("a1b2", ("a1", "b2", "play a1b2")),
        ("a1-b2", ("a1", "b2", "play a1-b2")),
    ]


@pytest.mark.parametrize(
    ("name", "move", "picks", "first", "second"),
    [
        ("connect_four", "x3", ("d6",), ["d6"], []),
        ("othello", "d3", ("d3",), ["d3", "d4", "d5", "e4"], ["e5"]),
        ("tic_tac_toe", "x(0_2)", ("c1",), ["c1"], []),
    ],
)
def test_openspiels_grids_have_discs_where_their_moves_put_them(name, move, picks, first, second):
    rules = load_rules(f"openspiel:{name}")
    assert (move, picks) in ways(rules)
    board = view.to_play(rules, [move], 0, False)["board"]
    assert [cells(board.svg, token) for token in board.artist.tokens] == [first, second]


@pytest.mark.parametrize(
    "name", ["breakthrough", "clobber", "connect_four", "lines_of_action", "mnk", "othello"]
)
def test_openspiels_grids_are_played_by_clicks_on_the_movers_own_cells(name):
    rules, rng, moves = load_rules(f"openspiel:{name}"), random.Random(1), []
    position = rules.start()
    for _ in range(6):
        shown = view.to_play(rules, moves, position.to_move, True)
        own = f"{shown['board'].artist.colours[position.to_move]} disc"
        assert shown["buttons"] == []
        for _, picks in shown["choices"]["ways"]:
            assert shown["cells"][picks[0]].holds == (own if picks[1:] else "empty")
        moves.append(position.play(random_move(position, rng)))


def test_text_from_an_artist_stays_text():
    class Hostile(Artist):
        def ground(self):
            yield SCRIPT
            yield shapes.text(SCRIPT, 0, 0, QUOTE, fill=QUOTE)
            yield shapes.group([SCRIPT, shapes.symbol(QUOTE, 0, 0)], style=QUOTE)
            yield shapes.path(QUOTE, stroke=QUOTE) + SCRIPT

        def notes(self, before, move, position):
            return [SCRIPT]

        def cells(self, position):
            return {QUOTE: Place(0, 0, QUOTE)}

    rules = game(rows=[f"{SCRIPT} \x1b"], artist=Hostile)
    for board in (replay.draw(rules, ["a2"]), view.to_play(rules, ["a2"], 0, True)["board"]):
        assert isinstance(board.artist, Hostile)
        assert "&lt;script&gt;" in board.svg
        assert not re.search("<script|\x1b", board.svg)


def test_a_failing_artist_is_reported_and_the_board_is_shown_as_text():
    class Broken(Artist):
        def piece(self, cell, x, y):
            raise KeyError(cell)

    told = []
    with log.shown_by(told.append):
        svg = replay.draw(game(artist=Broken), []).svg
        assert ways(game(artist=Broken)) == [("a2", ("a2",))]
    assert words(svg) == "x.. .o. ..k"
    assert "KeyError: 'x'" in str(told[0])


def test_a_description_becomes_lessons_and_stays_text():
    text = f"""Before any heading, {SCRIPT} [link](javascript:alert(1)).

    ## First *lesson*

    ```board
    a2
    ```

    ![](stone0) moves, ![a cat](https://example.org/cat.png) does not.

    ## Refused

    ```board
    c9
    ```
    """
    before, first, refused = lessons_of(game(text=text))
    assert (before.title, before.moves) == ("", None)
    assert not re.search("<script|<a", before.text)
    assert (first.title, first.moves, bool(first.board)) == ("First lesson", ["a2"], True)
    assert 'href="#stone0"' in first.text
    assert words(first.text) == "moves, a cat does not."
    assert "example.org" not in first.text
    assert (refused.moves, refused.board) == (["c9"], None)
    assert [lesson.title for lesson in lessons_of(game())] == ["The start"]


@pytest.mark.parametrize("name", ["chess", "go", ROOT / "sample_bots/game/race.py"], ids=str)
def test_every_lesson_has_its_board(name):
    assert all(lesson.board for lesson in lessons_of(load_rules(name)))


def test_the_site_names_no_game():
    named = re.compile(r"quadrex|quitapon|chess|\"go\"", re.I)
    files = [path for path in (ROOT / "arena/web").rglob("*.*") if path.suffix != ".pyc"]
    assert len(files) > 50
    assert [path.name for path in files if named.search(path.read_text("utf-8"))] == []
