"""Finds exercises for Quitapon among boards that are strewn with unfinished lines."""

import random

from arena.exercises.connection_finder import Wanted
from arena.exercises.connection_proof import Unsuitable
from arena.exercises.exercise import Exercise
from arena.exercises.quitapon_proof import (
    Tile,
    after,
    possible_lines,
    prove_defence,
    prove_win,
    spelled,
    winning_plans,
    wins_in_this_turn,
)
from referee.games import IllegalMove, load_rules
from referee.games.quitapon import RUNS, WINDOWS, QuitaponPosition

QUOTAS = {"quitapon": {"line": (6, 4, 0), "removal": (6, 0, 5), "survive": (0, 8, 7)}}
"""How many exercises there are of each theme, in each grade."""
_RECIPES = {
    ("line", 1): ((4, 3), ()),
    ("line", 2): ((4, 3, 2, 2), (3, 2)),
    ("removal", 1): ((), (4, 4)),
    ("removal", 3): ((), (4, 3, 3, 3)),
    ("survive", 2): ((3, 3, 3), (2,)),
    ("survive", 3): ((3, 3, 3), (4,)),
}
"""For a theme and a grade, the tiles in each line of the solver's and of the opponent's."""
_RUNS = sorted(RUNS)


def find(game: str, rng: random.Random, wanted: Wanted) -> Exercise | None:
    """Makes one board, and gives its exercise if it has one."""
    theme, grade = rng.choice([kind for kind in _RECIPES if wanted(*kind)])
    own, other = _RECIPES[theme, grade]
    try:
        moves = _moves_to_board(rng, own, other, in_mid_turn=theme == "line")
        start = load_rules(game).start()
        assert isinstance(start, QuitaponPosition)
        position = after(start, *moves)
        depth = 2 if (theme, grade) == ("removal", 3) else 1
        if not _fits(position, theme, grade):
            return None
        steps = prove_defence(position, depth) if theme == "removal" else prove_win(position)
    except (IllegalMove, Unsuitable):
        return None
    if position.must_remove and len(steps[""].right) != 1:
        return None
    return Exercise(game, "", theme, grade, {}, " ".join(moves), depth, steps)


def _fits(position: QuitaponPosition, theme: str, grade: int) -> bool:
    seat = position.to_move
    if theme == "removal":
        return len(position.lines[1 - seat]) == (2 if grade == 1 else 1)
    if not wins_in_this_turn(position, seat):
        return False
    if theme == "line":  # every tile that completes a line must win
        tiles = {tile for _, lacking in possible_lines(position, seat, 1) for tile in lacking}
        winning = {tile for plan in winning_plans(position, seat, 1) for tile in plan}
        return len(position.lines[seat]) == 1 and tiles == winning
    # There must be more lines to make than lines that win together.
    return position.must_remove or len(list(winning_plans(position, seat, 2))) == 1


def _moves_to_board(
    rng: random.Random, own: tuple[int, ...], other: tuple[int, ...], *, in_mid_turn: bool
) -> list[str]:
    """Moves that lead to a board with such lines. They may turn out to be illegal."""
    seat, taken = rng.randrange(2), set[int]()
    theirs = _strewn(rng, other, taken, [])
    ours = _strewn(rng, own, taken, theirs)
    turns = max((len(ours) + 1) // 2, (len(theirs) + 1) // 2) + rng.randrange(2)
    for tiles, count in ((ours, 2 * turns + in_mid_turn), (theirs, 2 * (turns + seat))):
        while len(tiles) < count:
            cell = rng.choice([cell for cell in range(64) if cell not in taken])
            taken.add(cell)
            tiles.insert(0, (rng.randint(1, 8), cell))
    sides = (theirs, ours) if seat else (ours, theirs)
    return [
        spelled(tile)
        for turn in range(0, 2 * turns + 2, 2)
        for tiles in sides
        for tile in tiles[turn : turn + 2]
    ]


def _strewn(
    rng: random.Random, lines: tuple[int, ...], taken: set[int], opposing: list[Tile]
) -> list[Tile]:
    """One side's tiles, with those that complete a line last. Lines often cross."""
    numbers: dict[int, int] = {}
    last: list[int] = []
    gaps: set[int] = set()
    for count in lines:
        crossed = rng.choice([*numbers, *(cell for _, cell in opposing), *[None] * 4])
        for _ in range(200):
            window = rng.choice([each for each in WINDOWS if crossed in (None, *each)])
            line = dict(zip(window, rng.choice(_RUNS), strict=True))
            cells = sorted(window, key=lambda c: (c not in numbers, c in taken, rng.random()))
            kept, new = cells[:count], [cell for cell in cells[:count] if cell not in numbers]
            agrees = all(numbers.get(cell, number) == number for cell, number in line.items())
            if agrees and new and taken.isdisjoint(new) and gaps.isdisjoint(new):
                break
        else:
            raise Unsuitable
        numbers |= {cell: line[cell] for cell in kept}
        taken.update(new)
        gaps.update(cells[count:])
        last += new[-1:] if count == 4 else []
    order = sorted(numbers, key=lambda cell: (cell in last, rng.random()))
    return [(numbers[cell], cell) for cell in order]
