"""A heuristic for Quitapon: how far along each side's possible lines are."""

import random
from collections import defaultdict
from collections.abc import Iterator
from functools import reduce
from itertools import product
from operator import and_, itemgetter

from referee.games.quitapon import CELLS, RUNS, WINDOWS, QuitaponPosition

_WORTH = (0.0, 0.1, 1.0, 6.0, 12.0)
"""Of a window, by how many of its four tiles are in place."""
_UNSTOPPABLE = 1000.0
_WINDOWS = [(sum(1 << cell for cell in cells), cells, itemgetter(*cells)) for cells in WINDOWS]


def _completions(seat: int) -> dict[tuple[int, ...], list[list[tuple[int, int]]]]:
    """For each partly filled window, the ways to finish it, as (place, tile) pairs."""
    ways = defaultdict(list)
    for run, present in product(sorted(RUNS), product((0, 1), repeat=4)):
        tiles = [number + 8 * seat for number in run]
        window = tuple(tile * there for tile, there in zip(tiles, present, strict=True))
        ways[window].append([(place, tiles[place]) for place in range(4) if not present[place]])
    return dict(ways)


_COMPLETIONS = (_completions(0), _completions(1))


def evaluate(position: QuitaponPosition, seat: int) -> float:
    # The opponent moves before the bot's next turn, so its chances weigh more.
    return _strength(position, seat) - 1.2 * _strength(position, 1 - seat)


def promising(position: QuitaponPosition, rng: random.Random) -> list[str]:
    legal = position.legal_moves()
    appeal = {move: rng.random() / 100 for move in legal}
    blocks = [0.0] * 64
    for cells, missing in _chances(position, 1 - position.to_move):
        for cell in cells:
            blocks[cell] += _WORTH[4 - len(missing)]
    if position.must_remove:
        return sorted(legal, key=lambda move: -appeal[move] - blocks[CELLS.index(move[1:])])
    for cells, missing in _chances(position, position.to_move):
        for place, tile in missing:
            move = f"{(tile - 1) % 8 + 1}@{CELLS[cells[place]]}"
            appeal[move] += _WORTH[5 - len(missing)]
    block = dict(zip(CELLS, blocks, strict=True))
    return sorted(legal, key=lambda move: -appeal[move] - block.get(move[2:], 0))


def _strength(position: QuitaponPosition, seat: int) -> float:
    lines = position.lines[seat]
    if lines and not reduce(and_, lines):  # no one removal breaks them all
        return _UNSTOPPABLE
    return sum(_WORTH[4 - len(missing)] for _, missing in _chances(position, seat))


def _chances(
    position: QuitaponPosition, seat: int
) -> Iterator[tuple[tuple[int, ...], list[tuple[int, int]]]]:
    """Each line that the seat has begun and has the tiles for: its cells, and what is missing."""
    own, other = position.owned[seat], position.owned[1 - seat]
    completions, reserve = _COMPLETIONS[seat], position.reserve
    for mask, cells, tiles_of in _WINDOWS:
        if own & mask and not other & mask:
            for missing in completions.get(tiles_of(position.tiles), ()):
                needed = [tile for _, tile in missing]
                if all(reserve[tile] >= needed.count(tile) for tile in needed):
                    yield cells, missing
