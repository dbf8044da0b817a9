"""Alpha-beta search with iterative deepening, for any game that has a `Guide`.

A turn in Python affords hundreds of positions, and a position has hundreds of moves. So only the
guide's first few moves are tried, and each pass looks both deeper and wider than the last. A win or
a loss that the search reports is therefore forced among those moves, not proved.
"""

import math
import time
from collections.abc import Hashable
from contextlib import suppress
from dataclasses import dataclass
from typing import Generic, Protocol, TypeVar

from referee.games import Position

WIN = 10_000.0
"""The score of a won game, less one for each move until then."""
DECIDED = WIN / 2
MAX_DEPTH = 40
MAX_ENTRIES = 100_000
"""Positions remembered, which bounds the memory that a long think takes."""

P = TypeVar("P", bound=Position)
P_contra = TypeVar("P_contra", bound=Position, contravariant=True)


class Guide(Protocol[P_contra]):
    """What the search needs to know about a game. It asks only about unfinished positions."""

    def key(self, position: P_contra) -> Hashable:
        """Equal for positions that play alike."""

    def score(self, position: P_contra) -> float:
        """How good the position looks for the seat to move; far smaller than DECIDED."""

    def moves(self, position: P_contra) -> list[str]:
        """At least one legal move, the likeliest first."""

    def width(self, depth: int) -> int:
        """How many moves to try with `depth` moves left to look at."""


@dataclass(frozen=True, slots=True)
class Choice:
    move: str
    score: float
    depth: int
    """Of the last pass that scored the move; 0 if there was no time for one."""
    nodes: int


@dataclass(slots=True)
class _Entry:
    """What is known of a position: searched to `depth`, it scores from `low` to `high`."""

    moves: list[str]
    depth: int = 0
    low: float = -math.inf
    high: float = math.inf


class _Spent(Exception):
    """The time or the nodes are used up."""


class AlphaBeta(Generic[P]):
    """One search. A node is one move played; `deadline` is on the clock of `time.monotonic`."""

    def __init__(self, guide: Guide[P], max_nodes: float, deadline: float) -> None:
        self._guide = guide
        self._max_nodes = max_nodes
        self._deadline = deadline
        self._nodes = 0
        self._entries: dict[Hashable, _Entry] = {}
        self._scores: dict[Hashable, float] = {}

    def choose(self, position: P) -> Choice:
        moves = self._guide.moves(position)
        best, best_score, best_depth = moves[0], 0.0, 0
        with suppress(_Spent):
            for depth in range(1, MAX_DEPTH + 1):
                # The first pass is cheap, so it is wide, and corrects the guide's order.
                width = self._guide.width(depth) * (6 if depth == 1 else 2)
                scores: dict[str, float] = {}
                alpha = -math.inf
                for move in moves:
                    # While every move loses, any other is worth a try.
                    if len(scores) >= width and alpha > -DECIDED:
                        break
                    scores[move] = score = self._try(position, move, depth, alpha, math.inf)
                    if score > alpha:
                        # The last pass's best comes first, so half a pass is safe to use.
                        best, best_score, best_depth, alpha = move, score, depth, score
                    if score > DECIDED:
                        break
                if abs(alpha) > DECIDED or len(moves) == 1:
                    break
                moves[: len(scores)] = sorted(scores, key=lambda move: -scores[move])
        return Choice(best, best_score, best_depth, self._nodes)

    def _try(self, position: P, move: str, depth: int, alpha: float, beta: float) -> float:
        """The score of a move, for the seat that makes it."""
        if self._nodes >= self._max_nodes or time.monotonic() > self._deadline:
            raise _Spent
        self._nodes += 1
        after = position.copy()
        after.play(move)
        if after.outcome:
            winner = after.outcome.winner
            return 0.0 if winner is None else WIN if winner == position.to_move else -WIN
        if after.to_move == position.to_move:
            score = self._search(after, depth - 1, alpha, beta)
        else:
            score = -self._search(after, depth - 1, -beta, -alpha)
        # Sooner wins and later losses are better.
        return score - math.copysign(1, score) if abs(score) > DECIDED else score

    def _search(self, position: P, depth: int, alpha: float, beta: float) -> float:
        guide, key = self._guide, self._guide.key(position)
        if len(self._entries) + len(self._scores) > MAX_ENTRIES:
            self._entries.clear()
            self._scores.clear()
        if not depth:
            if key not in self._scores:
                self._scores[key] = guide.score(position)
            return self._scores[key]
        if key not in self._entries:
            self._entries[key] = _Entry(guide.moves(position)[: guide.width(MAX_DEPTH)])
        entry = self._entries[key]
        if entry.depth == depth:
            if entry.low >= beta or entry.low == entry.high:
                return entry.low
            if entry.high <= alpha:
                return entry.high
        best, best_score = "", -math.inf
        for move in entry.moves[: guide.width(depth)]:
            score = self._try(position, move, depth, max(alpha, best_score), beta)
            if score > best_score:
                best, best_score = move, score
                if score >= beta:
                    break
        entry.moves.remove(best)
        entry.moves.insert(0, best)
        entry.depth = depth
        entry.low = best_score if best_score > alpha else -math.inf
        entry.high = best_score if best_score < beta else math.inf
        return best_score
