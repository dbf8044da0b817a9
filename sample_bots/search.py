"""`sample:search`: alpha-beta search, with a guide for each game and an eye on the clock."""

import math
import random
import time
from typing import Any

from referee.client import Bot, Move, ScoreScale, Start, Turn
from referee.games import Position
from referee.games.connection import ConnectionPosition
from referee.games.grid import grid_of
from sample_bots import swap
from sample_bots.alphabeta import DECIDED, WIN, AlphaBeta, Choice, Guide
from sample_bots.corridors import Corridors
from sample_bots.threats import Threats
from sample_bots.tiles import Tiles
from sample_bots.timing import thinking_seconds
from sample_bots.weights import Weights

DEFAULT_NODES = 2000
"""The effort of a move that has neither a clock nor a node budget."""


class Search(Bot):
    name = "search"
    version = "1"
    games = ("quadrex", "triangle-quadrex", "quitapon")
    lean = True
    score_scale = ScoreScale(even=0)
    declared_params = Weights.declared()

    def start(self, start: Start) -> None:
        self.rng = random.Random(2 * start.seed + start.seat)
        self.guide = _guide(start, self.rng)
        self.may_swap = start.options.get("swap") == "true"
        self.played = 0

    def move(self, turn: Turn) -> Move:
        deadline = time.monotonic() + thinking_seconds(turn)
        position = turn.position
        self.played += len(turn.moves)
        if self.may_swap and (opening := self._opening(position)):
            return opening
        nodes = turn.nodes or (math.inf if turn.budget_ms else DEFAULT_NODES)
        choice = AlphaBeta(self.guide, nodes, deadline).choose(position)
        return Move(choice.move, _comment(choice), round(choice.score, 2), choice.nodes)

    def _opening(self, position: Position) -> Move | None:
        assert isinstance(position, ConnectionPosition)
        if self.played == 0:
            return Move(swap.fair_opening(position, self.rng), "not worth swapping", 0, 0)
        if self.played == 1 and swap.worth_swapping(position):
            return Move("swap", "a strong opening", round(-self.guide.score(position), 2), 0)
        return None


def _guide(start: Start, rng: random.Random) -> Guide[Any]:
    weights = Weights.of(start.params)
    if start.game == "quitapon":
        every_turn = start.options["removal"] == "every_turn"
        return Threats(int(start.options["placements"]), every_turn, weights, rng)
    grid = grid_of(int(start.options["size"]))
    return (Corridors if start.game == "quadrex" else Tiles)(grid, weights, rng)


def _comment(choice: Choice) -> str:
    if abs(choice.score) > DECIDED:
        moves = round(WIN - abs(choice.score)) + 1
        return f"{'wins' if choice.score > 0 else 'loses'} in {moves}"
    return f"depth {choice.depth}"
