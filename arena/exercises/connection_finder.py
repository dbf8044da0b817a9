"""Finds exercises for the Quadrex games near the ends of random games."""

import random
from collections.abc import Callable
from contextlib import suppress
from itertools import pairwise, product

from arena.exercises.connection_proof import Search, Unsuitable, after, prove
from arena.exercises.exercise import GRADES, Exercise
from referee.games import load_rules
from referee.games.connection import ConnectionPosition
from referee.games.grid import Grid, select

QUOTAS = {
    "quadrex": {"fill": (6, 4, 0), "ladder": (0, 5, 3), "win": (4, 7, 7)},
    "triangle-quadrex": {"fill": (5, 4, 0), "deadlock": (6, 2, 0), "win": (4, 7, 8)},
}
"""How many exercises there are of each theme, in each grade."""
_BUDGET = 250_000
"""The most moves that a proof may play, so that the tests can repeat every proof."""
_LAST_MOVES = {"quadrex": 12, "triangle-quadrex": 5}
"""How far back from the end of a game to look."""
_MOST_ANSWERS = 2
_MOST_STEPS = 12
_TURNS = ("ne", "nw", "se", "sw", "en", "es", "wn", "ws")

Wanted = Callable[[str, int], bool]
"""Whether another exercise of a theme and a grade is wanted."""


def find(game: str, rng: random.Random, wanted: Wanted) -> Exercise | None:
    """Plays one game, and takes at most one exercise from it."""
    size = rng.choice((5, 5, 6))
    start = load_rules(game, {"size": size}).start()
    assert isinstance(start, ConnectionPosition)
    moves, positions = _random_game(start, rng)
    for count in range(len(moves) - 1, max(len(moves) - _LAST_MOVES[game], 2), -1):
        position, search = positions[count], Search(_BUDGET)
        with suppress(Unsuitable):
            theme, grade, depth = _kind(game, position, wanted)
            if not wanted(theme, grade):
                continue
            if not 0 < len(list(search.winning_moves(position, depth))) <= _MOST_ANSWERS:
                continue
            steps, lead_up = prove(position, depth, search), " ".join(moves[:count])
            found = Exercise(game, "", theme, grade, {"size": size}, lead_up, depth, steps)
            if len(steps) <= _MOST_STEPS and (theme != "ladder" or _climbs(found)):
                return found
    return None


def _random_game(
    position: ConnectionPosition, rng: random.Random
) -> tuple[list[str], list[ConnectionPosition]]:
    """Each move is the best of a few at shortening the mover's way and lengthening the other's."""
    moves, positions = [], [position]
    while not position.outcome:
        legal, seat = [m for m in position.legal_moves() if m != "swap"], position.to_move
        tries = [(move, after(position, move)) for move in rng.sample(legal, min(len(legal), 4))]
        move, position = min(tries, key=lambda it: _gap(it[1], seat) - _gap(it[1], 1 - seat))
        moves.append(move)
        positions.append(position)
    return moves, positions


def _gap(position: ConnectionPosition, seat: int, more: int = 0) -> int:
    """How many stones the seat lacks for a path if it also has `more`. Fills do not count."""
    grid, own = position.grid, position.stones[seat] | more
    free, (near, far) = grid.cells ^ position.stones[1 - seat], grid.edges[seat]
    reached = 0
    for stones in range(grid.size):
        while (grown := (grid.beside(reached) | near) & own | reached) != reached:
            reached = grown
        if reached & far:
            return stones
        reached = (grid.beside(reached) | near) & free
    return grid.size


def _kind(game: str, position: ConnectionPosition, wanted: Wanted) -> tuple[str, int, int]:
    """The theme, the grade and the depth. Raises Unsuitable."""
    if game == "quadrex" and (length := _ladder_length(position)):
        return "ladder", length - 1, length
    seat, search = position.to_move, Search(_BUDGET // 20)
    deepest = max(g if wanted("win", g) or wanted("deadlock", g) else 1 for g in GRADES)
    if len(position.legal_moves()) < 10 or not (depth := search.distance(position, seat, deepest)):
        raise Unsuitable
    answers = list(search.winning_moves(position, depth))
    if game == "triangle-quadrex" and (
        _has_forbidden_win(position)
        or (depth > 1 and all(_has_forbidden_win(after(position, move)) for move in answers))
    ):
        return "deadlock", depth, depth
    if depth > 1:
        if game == "quadrex" and _is_obvious(position, answers, search):
            raise Unsuitable
        return "win", depth, depth
    fills = min(_gap(position, seat, _cells_of(position.grid, move)[1]) for move in answers)
    return ("fill", min(fills, 2), 1) if fills else ("win", 1, 1)


def _is_obvious(position: ConnectionPosition, answers: list[str], search: Search) -> bool:
    """Whether an answer is among the moves that look best to a player who sees one reply ahead."""
    seat = position.to_move
    children = {move: after(position, move) for move in position.legal_moves()}
    looks = {
        move: (search.wins(child, 1 - seat, 1), _gap(child, seat) - _gap(child, 1 - seat))
        for move, child in children.items()
    }
    return min(looks[move] for move in answers) == min(looks.values())


def _cells_of(grid: Grid, move: str) -> tuple[int, int]:
    """The bits that a move gives to the opponent and to the mover. A tile may leave the board."""
    cell = move.rstrip("nsew")
    bits = [1 << grid.index[cell]] if cell in grid.index else [0]
    for step in move[len(cell) :] if bits[0] else "":
        shift = {"n": -grid.stride, "s": grid.stride, "w": -1, "e": 1}[step]
        bits.append((bits[-1] << shift if shift > 0 else bits[-1] >> -shift) & grid.cells)
    return (bits[0], sum(bits[1:])) if bits[1:] else (0, bits[0])


def _has_forbidden_win(position: ConnectionPosition) -> bool:
    """Whether a tile would complete the mover's path, but for the rule against deadlocks.

    That rule is the only one that can forbid a tile on three empty cells.
    """
    grid, legal = position.grid, set(position.legal_moves())
    empty = grid.cells ^ (position.stones[0] | position.stones[1])
    for cell, turn in product(select(grid.names, empty), _TURNS):
        start, arm = _cells_of(grid, cell + turn)
        is_forbidden = cell + turn not in legal and ((start | arm) & empty).bit_count() == 3
        if is_forbidden and not _gap(position, position.to_move, arm):
            return True
    return False


def _ladder_length(position: ConnectionPosition) -> int:
    """The moves in which a ladder wins if each of its steps is blocked head on: 3, 4 or else 0."""
    grid, seat = position.grid, position.to_move
    for first in position.legal_moves() if _gap(position, seat) > 2 else ():
        for ahead in (grid.stride, -grid.stride) if seat else (1, -1):
            for aside in (1, -1) if seat else (grid.stride, -grid.stride):
                if (length := _climb(position, grid.index[first], ahead, aside)) in (3, 4):
                    return length
    return 0


def _climb(position: ConnectionPosition, cell: int, ahead: int, aside: int) -> int:
    """The steps in which the ladder wins, or 0 if it does not."""
    names, seat, steps = dict(enumerate(position.grid.names)), position.to_move, 0
    while names.get(cell) in position.legal_moves():
        position, steps = after(position, names[cell]), steps + 1
        if position.outcome:
            return steps if position.outcome.winner == seat else 0
        if "+" not in position.marks() or names.get(cell + ahead) not in position.legal_moves():
            break
        position, cell = after(position, names[cell + ahead]), cell + ahead + aside
    return 0


def _climbs(exercise: Exercise) -> bool:
    """Whether its longest solution goes along one diagonal until the last move."""
    own = max(exercise.steps, key=len).split()[::2]
    cells = [complex(ord(move[0]), int(move[1:])) for move in own]
    strides = {second - first for first, second in pairwise(cells)}
    return len(strides) == 1 and all(abs(each.real) == abs(each.imag) == 1 for each in strides)
