"""Proves wins and defences in Quitapon with its default options.

A turn can be played in 250,000 ways, but a tile that is in no line of the finished turn changes
no line. So the search tries every combination of the tiles that some possible line lacks.
"""

from collections.abc import Iterator, Sequence
from functools import reduce
from itertools import combinations
from operator import and_

from arena.exercises.connection_proof import Unsuitable
from arena.exercises.exercise import Step
from referee.games.quitapon import CELLS, RUNS, WINDOWS, QuitaponPosition

Tile = tuple[int, int]
"""A number and a cell."""


def after(position: QuitaponPosition, *moves: str) -> QuitaponPosition:
    child = position.copy()
    for move in moves:
        child.play(move)
    return child


def spelled(tile: Tile) -> str:
    return f"{tile[0]}@{CELLS[tile[1]]}"


def possible_lines(
    position: QuitaponPosition, seat: int, tiles: int
) -> list[tuple[int, set[Tile]]]:
    """Each line that lacks at most `tiles` tiles: its cells as bits, and those tiles."""
    found, board = [], position.tiles
    for window in WINDOWS:
        bits = 1 << window[0] | 1 << window[1] | 1 << window[2] | 1 << window[3]
        if bits & position.owned[1 - seat] or (bits & ~position.owned[seat]).bit_count() > tiles:
            continue
        for run in RUNS:
            line = list(zip(run, window, strict=True))
            if all(board[cell] in (0, number + 8 * seat) for number, cell in line):
                found.append((bits, {(number, cell) for number, cell in line if not board[cell]}))
    return found


def winning_plans(position: QuitaponPosition, seat: int, tiles: int) -> Iterator[Sequence[Tile]]:
    """Each choice of at most `tiles` useful tiles that leaves lines with no tile in common."""
    lines = possible_lines(position, seat, tiles)
    useful = sorted({tile for _, lacking in lines for tile in lacking})
    for plan in (plan for count in range(tiles + 1) for plan in combinations(useful, count)):
        numbers = [number for number, _ in plan]
        in_reserve = all(numbers.count(n) <= position.reserve[n + 8 * seat] for n in numbers)
        if in_reserve and len({cell for _, cell in plan}) == len(plan):
            made = [bits for bits, lacking in lines if lacking.issubset(plan)]
            if made and not reduce(and_, made):
                yield plan


def wins_in_this_turn(position: QuitaponPosition, seat: int) -> bool:
    """For a position in the seat's turn, or just after it."""
    if position.outcome:
        return position.outcome.winner == seat
    if position.to_move == seat and position.must_remove:
        return any(wins_in_this_turn(after(position, m), seat) for m in position.legal_moves())
    tiles = position.to_place if position.to_move == seat else 0
    return next(winning_plans(position, seat, tiles), None) is not None


def prove_win(position: QuitaponPosition) -> dict[str, Step]:
    """Every decision on the way to a win in this turn. Raises Unsuitable."""
    seat, steps = position.to_move, dict[str, Step]()

    def decide(position: QuitaponPosition, path: list[str]) -> None:
        children = {move: after(position, move) for move in position.legal_moves()}
        right = {move: "" for move, child in children.items() if wins_in_this_turn(child, seat)}
        if not 0 < len(right) <= 6:
            raise Unsuitable
        wrong = {m: _best_try(child, seat) for m, child in children.items() if m not in right}
        steps[" ".join(path)] = Step.of(right, wrong)
        for move in right:
            if children[move].to_move == seat:
                decide(children[move], [*path, move])
            else:
                right[move] = _best_removal(children[move])

    decide(position, [])
    return steps


def prove_defence(position: QuitaponPosition, turns: int) -> dict[str, Step]:
    """The removals that do not lose at once, nor with 2 `turns` to the opponent's next turn."""
    right, wrong = {}, dict[str, list[str]]()
    if wins_in_this_turn(position, position.to_move):
        raise Unsuitable
    for move in position.legal_moves():
        if (child := after(position, move)).outcome:
            wrong[move] = []
        elif turns > 1 and (line := _forced_loss(child)):
            wrong[move] = line
        else:
            right[move] = ""
    return {"": Step.of(right, wrong)}


def _forced_loss(position: QuitaponPosition) -> list[str]:
    """How the seat to move loses if no two tiles block all of the opponent's plans, or else [].

    A line of its own would not help: the opponent breaks it, and still places two tiles.
    """
    opponent = 1 - position.to_move
    plans = list(winning_plans(position, opponent, 2))
    empty = [cell for cell in range(64) if not position.tiles[cell]]
    wanted = sorted({cell for plan in plans for _, cell in plan})

    def left_by(blocks: Sequence[int]) -> list[Sequence[Tile]]:
        return [plan for plan in plans if not any(cell in blocks for _, cell in plan)]

    spare = [cell for cell in empty if cell not in wanted][:2]
    blocks = min(combinations(wanted + spare, 2), key=lambda cells: len(left_by(cells)))
    line = []
    for cell in blocks:
        tiles = (move for move in position.legal_moves() if move.endswith(CELLS[cell]))
        line.append(next(m for m in tiles if not after(position, m).lines[1 - opponent]))
        position = after(position, line[-1])
    if not (left := left_by(blocks)):
        return []
    line += [spelled(tile) for tile in max(left, key=len)]
    position = after(position, *line[2:])
    if position.to_move == opponent:
        raise Unsuitable  # one tile would do, and the exercise would be plain
    return [*line, _best_removal(position)]


def _best_try(position: QuitaponPosition, seat: int) -> list[str]:
    """The rest of a turn that makes the most lines, and the removal that breaks them all."""
    line = []
    while not position.outcome and position.to_move == seat:
        lines = possible_lines(position, seat, position.to_place)
        tiles = sorted({t for _, each in lines for t in each if position.reserve[t[0] + 8 * seat]})
        if not (tries := [spelled(tile) for tile in tiles]):
            if not position.lines[seat]:
                return []
            tries = position.legal_moves()[:1]
        line.append(max(tries, key=lambda move: len(after(position, move).lines[seat])))
        position = after(position, line[-1])
    return [*line, _best_removal(position)] if position.must_remove else []


def _best_removal(position: QuitaponPosition) -> str:
    owner = 1 - position.to_move
    return min(position.legal_moves(), key=lambda move: len(after(position, move).lines[owner]))
