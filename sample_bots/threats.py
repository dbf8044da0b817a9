"""The search's guide to Quitapon: lines in the making, and the blocks that it takes to stop them.

One line is only removed, so a win takes lines that share no cell, finished in one turn. The guide
counts the cells that a defender must fill to prevent that, and so sees a win two turns early.

Tiles are bits of one integer, with a plane of the board for each tile. Every kind of line is then
four bits at equal steps, and one shift looks at all the lines of a kind.
"""

import random
from collections import defaultdict
from collections.abc import Hashable
from dataclasses import dataclass, field
from functools import reduce
from operator import and_

from referee.games.grid import indexes
from referee.games.quitapon import CELLS, QuitaponPosition
from sample_bots.weights import Weights

_STRIDE = 9
_PLANE = _STRIDE * _STRIDE
"""A spare column and row keep lines from wrapping round."""
_STEPS = [abs(way + rise * _PLANE) for way in (1, 8, 9, 10) for rise in (-1, 0, 1)]
_SPOTS = [cell + cell // 8 for cell in range(64)]
_CELL_AT = {spot + plane * _PLANE: cell for plane in range(8) for cell, spot in enumerate(_SPOTS)}
_EVERY_PLANE = sum(1 << plane * _PLANE for plane in range(8))
_BOARD = sum(1 << spot for spot in _SPOTS)

_FORCED = 1000.0
_URGENT = 20.0
"""The appeal of blocking a three while the opponent threatens to win."""


@dataclass(slots=True)
class _Chances:
    """One side's possible lines."""

    begun: list[tuple[int, int, int]] = field(default_factory=list)
    """For each step: the step, and the first bit of each line with one tile, and with two."""
    threes: list[tuple[int, int]] = field(default_factory=list)
    """For each line with three tiles: its cells as bits, and the bit of the missing tile."""

    def worth(self, weights: Weights) -> float:
        ones = sum(ones.bit_count() for _, ones, _ in self.begun)
        twos = sum(twos.bit_count() for _, _, twos in self.begun)
        return weights.one * ones + twos + weights.three * len(self.threes)

    def by_cell(self, weights: Weights) -> list[float]:
        """How much of this side's play runs through each cell."""
        worth = [0.0] * 64
        for step, _, twos in self.begun:
            for first in indexes(twos):
                for bit in range(first, first + 4 * step, step):
                    worth[_CELL_AT[bit]] += 1
        urgency = _URGENT if self.blocks_needed() else weights.three
        for line, _ in self.threes:
            for cell in indexes(line):
                worth[cell] += urgency
        return worth

    def blocks_needed(self) -> int:
        """The fewest cells to fill so that one removal breaks all the threes that are left."""
        if len(self.threes) < 2:
            return 0
        cells = 0
        for line, _ in self.threes:
            cells |= line
        return min(
            len({_CELL_AT[gap] for line, gap in self.threes if not line >> removed & 1})
            for removed in indexes(cells)
        )


class Threats:
    def __init__(
        self, placements: int, every_turn: bool, weights: Weights, rng: random.Random
    ) -> None:
        self._weights = weights
        self._placements = placements
        # A block is worth little if the opponent may simply remove it.
        self._blocking = 0.2 if every_turn else 1.0
        self._noise = {bit: rng.random() / 20 for bit in _CELL_AT}

    def key(self, position: QuitaponPosition) -> Hashable:
        return bytes(position.tiles), position.to_move, position.to_place, position.must_remove

    def width(self, depth: int) -> int:
        return self._weights.width + depth

    def score(self, position: QuitaponPosition) -> float:
        seat = position.to_move
        if _unbreakable(position.lines[1 - seat]):
            return -3 * _FORCED
        if _unbreakable(position.lines[seat]):
            return 3 * _FORCED
        own, other = _chances(position, seat), _chances(position, 1 - seat)
        weights = self._weights
        score = own.worth(weights) - other.worth(weights)
        score += weights.four * (len(position.lines[seat]) - len(position.lines[1 - seat]))
        if self._placements == 1:  # every new line runs through one tile, so threes force nothing
            return score
        attack, defence = own.blocks_needed(), other.blocks_needed()
        if position.to_place >= 2 and attack:
            return score + 2 * _FORCED
        if position.to_place and any(
            not line & three for line in position.lines[seat] for three, _ in own.threes
        ):
            return score + 2 * _FORCED
        if defence > position.to_place + (position.must_remove and not position.lines[1 - seat]):
            return score - _FORCED
        return score + weights.block * (attack - defence)

    def moves(self, position: QuitaponPosition) -> list[str]:
        seat = position.to_move
        harm = _chances(position, 1 - seat).by_cell(self._weights)
        if position.must_remove:
            cells = sorted(indexes(position.owned[1 - seat]), key=lambda cell: -harm[cell])
            lines = position.lines[1 - seat]
            saving = [cell for cell in cells if all(line >> cell & 1 for line in lines)]
            return [f"x{CELLS[cell]}" for cell in saving or cells]
        gain = _gains(position, self._weights)
        # A block needs some tile, even where none builds anything.
        if spare := [n for n in range(8) if position.reserve[8 * seat + n + 1]]:
            number = max(spare, key=lambda n: position.reserve[8 * seat + n + 1])
            for cell in range(64):
                if not position.tiles[cell] and (harm[cell] or not position.owned[seat]):
                    gain[_SPOTS[cell] + number * _PLANE] += _central(cell)
        appeal = {
            bit: gain[bit] + self._blocking * harm[_CELL_AT[bit]] + self._noise[bit] for bit in gain
        }
        # Each further tile for one cell ranks lower, or one urgent cell would fill the list.
        tried = [0] * 64
        for bit in sorted(appeal, key=lambda bit: -appeal[bit]):
            appeal[bit] /= 1 + tried[_CELL_AT[bit]] ** 2
            tried[_CELL_AT[bit]] += 1
        ranked = sorted(appeal, key=lambda bit: -appeal[bit])
        moves = [f"{bit // _PLANE + 1}@{CELLS[_CELL_AT[bit]]}" for bit in ranked]
        return moves or position.legal_moves()


def _gains(position: QuitaponPosition, weights: Weights) -> defaultdict[int, float]:
    """What each placement adds to the mover's lines."""
    own = _chances(position, position.to_move)
    gain = defaultdict[int, float](float)
    for step, ones, twos in own.begun:
        for firsts, worth in ((ones, 1.0), (twos, weights.three)):
            for first in indexes(firsts):
                for bit in range(first, first + 4 * step, step):
                    if not position.tiles[_CELL_AT[bit]]:
                        gain[bit] += worth
    winning = position.lines[position.to_move] or (position.to_place >= 2 and own.blocks_needed())
    for _, gap in own.threes:
        gain[gap] += _FORCED if winning else weights.four - weights.three
    return gain


def _chances(position: QuitaponPosition, seat: int) -> _Chances:
    placed, empty = 0, _BOARD
    for spot, tile in zip(_SPOTS, position.tiles, strict=True):
        if tile:
            empty ^= 1 << spot
            if (tile > 8) == seat:
                placed |= 1 << spot + (tile - 1) % 8 * _PLANE
    # The planes of the numbers that have at least 1, 2 and 3 tiles in reserve.
    stock = [0] * 5
    for number in range(8):
        stock[position.reserve[8 * seat + number + 1]] |= _BOARD << number * _PLANE
    three_left = stock[3] | stock[4]
    two_left = three_left | stock[2]
    usable = placed | empty * _EVERY_PLANE & (two_left | stock[1])
    chances = _Chances()
    for step in _STEPS:
        pairs = usable & usable >> step
        possible = pairs & pairs >> 2 * step
        # Two halves of a line, each with either or both of its tiles.
        either, both = placed ^ placed >> step, placed & placed >> step
        far_either, far_both = either >> 2 * step, both >> 2 * step
        odd = (either ^ far_either) & possible
        threes = odd & (both | far_both)
        ones = odd ^ threes
        twos = (either & far_either | both ^ far_both) & possible & ~odd
        if step <= _STRIDE + 1:  # equal numbers: all the missing tiles come from one pile
            ones, twos = ones & three_left, twos & two_left
        chances.begun.append((step, ones, twos))
        if threes:
            for first in indexes(threes):
                bits = range(first, first + 4 * step, step)
                gap = next(bit for bit in bits if not placed >> bit & 1)
                chances.threes.append((sum(1 << _CELL_AT[bit] for bit in bits), gap))
    return chances


def _unbreakable(lines: tuple[int, ...]) -> bool:
    return bool(lines) and not reduce(and_, lines)


def _central(cell: int) -> float:
    row, column = divmod(cell, 8)
    return (min(row, 7 - row) + min(column, 7 - column)) / 20
