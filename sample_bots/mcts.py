"""`sample:mcts`: Monte Carlo tree search, which needs nothing but a game's rules.

A node of its budget is one playout. The tree has a branch for each move, and each playout draws
chance's moves afresh. In a game with secrets, each playout also begins from another position that
the rules `imagine`, so the bot uses only what its seat can see.
"""

import math
import random
import time
from collections.abc import Callable
from contextlib import suppress

from referee.client import Bot, Move, ScoreScale, Start, Turn
from referee.games import CHANCE, Position, load_rules, random_move
from sample_bots.timing import thinking_seconds

_EXPLORATION = 0.7
_SEARCHING = 0.85
"""The share of its time for playouts. The rest is for `_safe`."""
_PLAYOUTS = 1000
"""For a move with neither a clock nor a budget of nodes."""
_MOVES_A_PLAYOUT = 100
"""Where playouts are longer than this, it plays fewer, so that a budget also bounds its time."""


class _Node:
    """A move, with the points that it has brought to the seat that makes it."""

    __slots__ = ("children", "offered", "points", "visits")

    def __init__(self) -> None:
        self.children: dict[str, _Node] = {}
        self.visits = 0
        self.points = 0.0
        self.offered = 1
        """How often the move was legal when a playout came to its parent."""

    def promise(self) -> float:
        bonus = _EXPLORATION * math.sqrt(math.log(self.offered) / self.visits)
        return self.points / self.visits + bonus


class _Search:
    def __init__(self, rng: random.Random, deadline: float) -> None:
        self.root = _Node()
        self.playouts = self.moves = 0
        self._rng, self._deadline = rng, deadline

    def play_out(self, position: Position) -> bool:
        """Plays to the end, and learns from the result. False if the time ran out first."""
        node, path, is_in_tree = self.root, list[tuple[_Node, int]](), True
        while not (outcome := position.outcome):
            if time.monotonic() > self._deadline:
                return False
            seat = position.to_move
            if is_in_tree and seat != CHANCE:
                move = self._choose(node, position.legal_moves())
            else:
                move = random_move(position, self._rng)
            if is_in_tree:
                node = node.children.setdefault(move, _Node())
                path.append((node, seat))
                is_in_tree = bool(node.visits)
            position.play(move)
            self.moves += 1
        for node, seat in path:
            node.visits += 1
            node.points += 0.5 if outcome.winner is None else outcome.winner == seat
        self.playouts += 1
        return True

    def _choose(self, node: _Node, legal: list[str]) -> str:
        children = node.children
        untried = []
        for move in legal:
            if (child := children.get(move)) and child.visits:
                child.offered += 1
            else:
                untried.append(move)
        if untried:
            return self._rng.choice(untried)
        return max(legal, key=lambda move: children[move].promise())


def _safe(position: Position, ranked: list[str], deadline: float) -> str:
    """A move that wins at once, or else the best after which the opponent cannot. A few hundred
    playouts often miss both."""

    def after(before: Position, move: str) -> Position:
        if time.monotonic() > deadline:
            raise TimeoutError
        (made := before.copy()).play(move)
        return made

    def is_won(reached: Position, seat: int) -> bool:
        return reached.outcome is not None and reached.outcome.winner == seat

    me, other = position.to_move, 1 - position.to_move
    with suppress(TimeoutError):
        reached = {move: after(position, move) for move in ranked}
        for move in ranked:
            if is_won(reached[move], me):
                return move
        for move, then in reached.items():
            replies = then.legal_moves() if then.to_move == other else ()
            if not (is_won(then, other) or any(is_won(after(then, r), other) for r in replies)):
                return move
    return ranked[0]


class Mcts(Bot):
    name = "mcts"
    version = "1"
    lean = True
    score_scale = ScoreScale(0.5, 1)

    def start(self, start: Start) -> None:
        self.rng, self.seat = random.Random(2 * start.seed + start.seat), start.seat
        self.rules = load_rules(start.game, start.options)
        if not self.rules.can_be_searched:
            raise SystemExit(
                f"sample:mcts cannot play {start.game}, which hides information, because its "
                "rules have no method `imagine`."
            )

    def move(self, turn: Turn) -> Move:
        began, seconds = time.monotonic(), thinking_seconds(turn)
        search = _Search(self.rng, began + _SEARCHING * seconds)
        budget = turn.nodes or (math.inf if turn.budget_ms else _PLAYOUTS)
        fresh = self._positions(turn)
        legal = turn.legal or fresh().legal_moves()
        if len(legal) == 1:
            return Move(legal[0])
        while search.playouts < budget and search.moves < budget * _MOVES_A_PLAYOUT:
            if not search.play_out(fresh()):
                break
        nodes = {move: search.root.children.get(move) or _Node() for move in legal}
        ranked = self.rng.sample(legal, len(legal))  # equals must not go by the rules' order
        ranked.sort(key=lambda move: (-nodes[move].points, nodes[move].visits))
        best = (
            ranked[0] if self.rules.hides_information else _safe(fresh(), ranked, began + seconds)
        )
        score = round(nodes[best].points / nodes[best].visits, 3) if nodes[best].visits else None
        return Move(best, score=score, nodes=search.playouts)

    def _positions(self, turn: Turn) -> Callable[[], Position]:
        """Gives the position for each playout to begin from."""
        if not self.rules.hides_information:
            return turn.position.copy

        def imagined() -> Position:
            position = self.rules.imagine(self.seat, turn.board[:], self.rng)
            assert position, "`imagine` gave no position"
            return position

        return imagined
