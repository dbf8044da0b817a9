import math
import random
from itertools import count

import pytest

from referee.client import Start
from referee.client.bot import Following
from referee.core.clock import Clock, TimeControl
from referee.games import load_rules
from referee.games.interface import as_text
from referee.games.quitapon import CELLS
from referee.v1 import referee_pb2 as wire
from sample_bots import ladders, search
from sample_bots.alphabeta import DECIDED
from sample_bots.timing import thinking_seconds
from tests.helpers import loser, play, sample


class Table:
    """A game in which the bot plays both seats, or whichever moves it is asked for."""

    def __init__(self, game, options, moves=(), seed=1):
        rules = load_rules(game, options)
        texts = {name: as_text(value) for name, value in rules.options.items()}
        start = Start("id", game, texts, 0, "other", seed, "none", {})
        self.position, self.game, self.bot = rules.start(), Following(start, True), search.Search()
        self.bot.start(start)
        self.unsent = []
        self.play(*moves)

    def play(self, *moves):
        self.unsent += [self.position.play(move) for move in moves]

    def move(self, **turn):
        answer = self.bot.move(self.game.turn(wire.Turn(moves=self.unsent, **turn)))
        self.unsent = []
        self.play(answer.text)
        return answer

    def finish(self, **turn):
        answers = []
        while not self.position.outcome:
            answers.append(self.move(**turn))
        return answers


def quadrex(diagram):
    """The diagram's position, with `x` to move if the stones are even. It must need no fills."""
    rows = diagram.split()
    cells = {
        f"{'abcdefghi'[column]}{number}": stone
        for number, row in enumerate(rows, 1)
        for column, stone in enumerate(row)
    }
    stones = [[cell for cell in cells if cells[cell] == colour] for colour in "xo"]
    moves = [stones[turn % 2][turn // 2] for turn in range(sum(map(len, stones)))]
    table = Table("quadrex", {"size": len(rows), "swap": False}, moves)
    assert table.position.board() == rows
    return table


def quitapon(diagram):
    """The diagram's top rows, with Blue to move."""
    tiles = dict(zip(CELLS, diagram.split(), strict=False))
    sides = [[f"{tile[1]}@{cell}" for cell, tile in tiles.items() if tile[0] == c] for c in "br"]
    table = Table("quitapon", {})
    while any(sides):
        table.play(sides[table.position.to_move].pop())
    assert (table.position.to_move, table.position.to_place) == (0, 2)
    return table


def turn(**fields):
    return Table("quadrex", {"size": 3}).game.turn(wire.Turn(**fields))


@pytest.mark.parametrize(
    ("game", "options"),
    [
        *(
            (game, {"size": size, "swap": swap})
            for game in ("quadrex", "triangle-quadrex")
            for size in (3, 4, 7)
            for swap in (True, False)
        ),
        *(
            ("quitapon", {"placements": placements, "removal": removal, "max_moves": 120})
            for placements in (1, 2, 3)
            for removal in ("after_line", "every_turn")
        ),
    ],
)
def test_plays_legally_to_the_end_within_its_nodes(game, options):
    rng = random.Random(1)
    for seed in range(1 if game == "quitapon" else 4):
        table = Table(game, options, seed=seed)
        while not table.position.outcome:
            legal = table.position.legal_moves()
            if rng.random() < 0.4:  # into positions that the bot would avoid
                table.play(rng.choice(legal))
                continue
            nodes = rng.choice((1, 20))
            answer = table.move(nodes=nodes)
            assert answer.text in legal
            assert answer.nodes <= nodes
            assert math.isfinite(answer.score)


@pytest.mark.parametrize("game", ["quadrex", "triangle-quadrex"])
def test_wins_on_the_largest_board(game):
    table, rng = Table(game, {"size": 26, "swap": False}), random.Random(1)
    while not table.position.outcome:
        if table.position.to_move:
            table.move(nodes=10)
        else:
            table.play(rng.choice(table.position.legal_moves()))
    assert table.position.outcome.winner == 1


def test_finds_a_forced_path():
    table = quadrex("""
        o.o.o
        .....
        xx.x.
        .....
        .....
    """)
    assert table.move(nodes=2000).score > DECIDED
    table.finish(nodes=300)
    assert table.position.outcome.winner == 0


def test_blocks_a_path():
    table = quadrex("""
        o....
        o....
        o...x
        ox..x
        ....x
    """)
    assert table.move(nodes=300).text == "a5"


def test_finishes_a_path_with_a_tile():
    table = Table("triangle-quadrex", {"size": 4, "swap": False}, ["a1se", "d3sw"])
    answer = table.move(nodes=300)
    assert table.position.outcome.winner == 0
    assert answer.comment == "wins in 1"


def test_a_ladder_joins_a_stone_to_an_edge_unless_it_is_broken():
    diagram = """
        .......
        .{}.....
        .......
        ..ox...
        .......
        .{}.....
        {}
    """
    clear = quadrex(diagram.format(".", ".", "......."))
    assert ladders.gap(clear.position, 0) == 0
    broken = quadrex(diagram.format("o", "o", ".....xx"))
    assert ladders.gap(broken.position, 0) > 0


def test_makes_more_threes_than_two_blocks_can_stop():
    table = quitapon("""
        .. b2 b3 b4 .. .. .. r1
        .. .. .. .. .. .. .. ..
        .. .. .. .. .. .. .. r8
        .. b7 b6 .. .. .. .. ..
        .. .. .. .. .. .. .. r1
        .. .. .. .. .. .. .. ..
        r1 .. r8 .. r1 .. .. r8
        .. b4 b5 .. .. b1 .. r8
    """)
    answers = table.finish(nodes=300)
    assert table.position.outcome.winner == 0
    assert len(answers) == 7  # two tiles each, two more, and the removal that comes too late
    assert answers[0].score > 0 > answers[2].score


def test_blocks_two_separate_lines():
    table = quitapon("""
        r1 r2 r3 .. .. .. .. b1
        .. .. .. .. .. .. .. ..
        .. .. .. .. .. .. .. b8
        .. r5 r5 r5 .. .. .. ..
        .. .. .. .. .. .. .. b1
        .. .. .. .. .. .. .. ..
        .. .. .. .. .. .. .. b8
        b1 .. .. b8 .. .. .. ..
    """)
    cells = {table.move(nodes=200).text[2:] for _ in range(2)}
    assert "d1" in cells or cells == {"a4", "e4"}


@pytest.mark.parametrize(
    ("game", "strong", "weak"), [("quadrex", "j10", "a1"), ("triangle-quadrex", "h8es", "b2nw")]
)
def test_swaps_a_strong_opening_only(game, strong, weak):
    assert Table(game, {}, [strong]).move(nodes=20).text == "swap"
    assert Table(game, {}, [weak]).move(nodes=20).text != "swap"
    assert Table(game, {"swap": False}, [strong]).move(nodes=20).text != "swap"
    for seed in range(3):
        table = Table(game, {}, seed=seed)
        table.move(nodes=20)
        assert table.move(nodes=20).text != "swap"


@pytest.mark.parametrize(
    ("game", "options"),
    [("quadrex", {"size": 7}), ("triangle-quadrex", {"size": 8}), ("quitapon", {"max_moves": 16})],
)
def test_the_seed_and_the_nodes_decide_the_game(game, options):
    first, again, other = (Table(game, options, seed=seed).finish(nodes=40) for seed in (1, 1, 2))
    assert first == again != other
    assert max(answer.nodes for answer in first) == 40


def test_has_a_default_effort_with_no_clock(monkeypatch):
    monkeypatch.setattr(search, "DEFAULT_NODES", 30)
    assert Table("quitapon", {}).move().nodes == 30


@pytest.mark.parametrize(("budget_ms", "nodes"), [(1, 0), (100, 23)])
def test_stops_at_its_deadline(monkeypatch, budget_ms, nodes):
    table = Table("quitapon", {})
    with monkeypatch.context() as patch:
        patch.setattr("time.monotonic", count(step=0.003).__next__)  # a look for each node
        answer = table.move(budget_ms=budget_ms, clock_ms=budget_ms, moves_to_go=1, nodes=500)
    assert answer.nodes == nodes


@pytest.mark.parametrize(
    ("fields", "seconds"),
    [
        ({}, math.inf),
        ({"budget_ms": 100, "clock_ms": 100, "moves_to_go": 1}, 0.07),
        ({"budget_ms": 60_000, "clock_ms": 60_000}, 1.35),
        ({"budget_ms": 10_000, "clock_ms": 10_000, "increment_ms": 100}, 0.315),
        ({"budget_ms": 100, "clock_ms": 100, "increment_ms": 5000}, 0.03),
        ({"budget_ms": 10_000, "clock_ms": 10_000, "moves_to_go": 10}, 0.9),
        ({"budget_ms": 2000, "clock_ms": 0, "delay_ms": 2000}, 1.59),
        ({"budget_ms": 1, "clock_ms": 0}, 0),
    ],
)
def test_shares_out_its_clock(fields, seconds):
    assert thinking_seconds(turn(**fields)) == pytest.approx(seconds)


@pytest.mark.parametrize("control", ["5", "1+0.1", "0.1+5", "40/2", "2/1+1", "1d0.05", "0.1/move"])
def test_keeps_time_in_hand_through_a_long_game(control):
    clock = Clock(TimeControl.parse(control))
    for _ in range(500):
        seconds = thinking_seconds(
            turn(
                budget_ms=clock.budget // 1000,
                clock_ms=clock.left // 1000,
                increment_ms=clock.control.increment // 1000,
                delay_ms=clock.control.delay // 1000,
                moves_to_go=clock.moves_to_go,
            )
        )
        spent = round(seconds * 1_000_000)
        assert spent + 10_000 <= clock.budget
        clock.charge(spent)


@pytest.mark.slow
def test_beats_random_in_an_event(tmp_path):
    bots = [sample("search", "search", nodes=50), sample("random")]
    games = play(tmp_path, bots, options={"size": 7}, pairs=2, opening_moves=0)
    assert [(game["reason"], loser(game)) for game in games] == [("rules", "random")] * 4
    seat = int(games[0]["second"] == "search")
    last = [move for move in games[0]["moves"] if move["seat"] == seat][-1]
    assert last["comment"].startswith(("depth", "wins in"))
    assert last["score"] > 0 and 0 < last["nodes"] <= 50
