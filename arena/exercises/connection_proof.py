"""Proves wins in the Quadrex games, by trying every move with the referee's own rules.

A move is right if it wins within the moves that are left, whatever the opponent does. A wrong
first move must also lose by force, so that no slower win is ever called wrong there.
"""

from collections import defaultdict
from collections.abc import Iterator

from arena.exercises.exercise import Step
from referee.games.connection import ConnectionPosition

_LONGEST_LOSS = 4
"""The most moves that the opponent may need to win after a wrong first move."""


class Unsuitable(Exception):
    """The position makes no exercise."""


def after(position: ConnectionPosition, move: str) -> ConnectionPosition:
    child = position.copy()
    child.play(move)
    return child


class Search:
    def __init__(self, budget: float = float("inf")) -> None:
        """Raises Unsuitable once it has played more than `budget` moves."""
        self.budget = budget
        self._known: dict[tuple[tuple[int, int], int, int, int], bool] = {}
        # The moves that have settled most positions are tried first. No move is left out.
        self._order = (defaultdict[str, int](int), defaultdict[str, int](int))

    def wins(self, position: ConnectionPosition, seat: int, moves: int) -> bool:
        """Whether the seat can force a win with at most this many moves of its own."""
        if position.outcome:
            return position.outcome.winner == seat
        if not moves:
            return False
        key = (position.stones, position.to_move, seat, moves)
        if (known := self._known.get(key)) is None:
            known = self._known[key] = self._search(position, seat, moves)
        return known

    def _search(self, position: ConnectionPosition, seat: int, moves: int) -> bool:
        attacks, order = position.to_move == seat, self._order[position.to_move]
        if attacks and moves > 1 and self.wins(position, seat, moves - 1):
            return True
        if self.budget < 0:
            raise Unsuitable
        for move in sorted(position.legal_moves(), key=order.__getitem__):
            self.budget -= 1
            if self.wins(after(position, move), seat, moves - attacks) == attacks:
                order[move] -= moves * moves
                return attacks
        return not attacks

    def distance(self, position: ConnectionPosition, seat: int, most: int) -> int | None:
        """The fewest moves in which the seat can force a win, if `most` are enough."""
        return next((moves for moves in range(most + 1) if self.wins(position, seat, moves)), None)

    def winning_moves(self, position: ConnectionPosition, moves: int) -> Iterator[str]:
        for move in position.legal_moves():
            if self.wins(after(position, move), position.to_move, moves - 1):
                yield move

    def longest_defences(self, position: ConnectionPosition, moves: int) -> list[str]:
        """The replies that put off longest a loss that comes within `moves`."""
        winner = 1 - position.to_move
        lengths = {
            move: self.distance(after(position, move), winner, moves) or 0
            for move in position.legal_moves()
        }
        return [move for move, length in lengths.items() if length == max(lengths.values())]

    def winning_line(self, position: ConnectionPosition, moves: int) -> list[str]:
        """How the seat to move wins in exactly `moves`, against a defence that lasts longest."""
        line = []
        while not position.outcome:
            line.append(next(self.winning_moves(position, moves)))
            position, moves = after(position, line[-1]), moves - 1
            if not position.outcome:
                defences = self.longest_defences(position, moves)
                # A defence looks natural if it stands where the winner would have played.
                idle = after(position, defences[0])
                wanted = [] if idle.outcome else list(self.winning_moves(idle, moves))
                line.append(next((each for each in wanted if each in defences), defences[0]))
                position = after(position, line[-1])
        return line


def prove(position: ConnectionPosition, depth: int, search: Search) -> dict[str, Step]:
    """Every decision on the way to a win in `depth` moves. Raises Unsuitable."""
    steps: dict[str, Step] = {}

    def decide(position: ConnectionPosition, moves: int, path: list[str]) -> None:
        right = dict.fromkeys(search.winning_moves(position, moves), "")
        refutations = {
            move: _refutation(search, position, move, moves, list(right), is_first=not path)
            for move in position.legal_moves()
            if move not in right
        }
        steps[" ".join(path)] = Step.of(right, refutations)
        for move in right:
            if not (child := after(position, move)).outcome:
                right[move] = reply = _hardest_defence(search, child, moves - 1)
                if not (child := after(child, reply)).outcome:
                    decide(child, moves - 1, [*path, move, reply])

    if search.distance(position, position.to_move, depth) != depth:
        raise Unsuitable
    decide(position, depth, [])
    return steps


def _hardest_defence(search: Search, position: ConnectionPosition, moves: int) -> str:
    """Of the defences that last longest, the one that leaves the fewest right answers."""
    return min(
        search.longest_defences(position, moves),
        key=lambda reply: len(list(search.winning_moves(after(position, reply), moves))),
    )


def _refutation(
    search: Search,
    position: ConnectionPosition,
    move: str,
    moves: int,
    right: list[str],
    *,
    is_first: bool,
) -> list[str]:
    """The opponent's forced win, or else a reply after which the moves left are too few."""
    seat, child = position.to_move, after(position, move)
    loss = search.distance(child, 1 - seat, _LONGEST_LOSS if is_first else 2)
    if loss is not None:
        return search.winning_line(child, loss)
    if is_first:
        raise Unsuitable
    if child.outcome:
        return []
    for reply in sorted(child.legal_moves(), key=lambda each: each not in right):
        if not search.wins(after(child, reply), seat, moves - 1):
            return [reply]
    raise Unsuitable  # every reply completes the solver's path, so the move only looks wrong
