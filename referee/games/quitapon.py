"""Quitapon. The rules and rulings are in docs/games/quitapon.md."""

import re
from operator import itemgetter
from typing import TYPE_CHECKING, Self

from referee.games.encoding import Encoding
from referee.games.grid import select
from referee.games.interface import IllegalMove, Option, Outcome, Position, Rules, tidy, unreadable

if TYPE_CHECKING:
    from referee.games.boards import Artist

__all__ = ["CELLS", "RUNS", "WINDOWS", "QuitaponPosition"]

CELLS = [f"{column}{row}" for row in range(1, 9) for column in "abcdefgh"]
"""Cell `8 * row + column`, which is also its bit."""
WINDOWS = [
    tuple(8 * (row + down * step) + column + across * step for step in range(4))
    for row in range(8)
    for column in range(8)
    for across, down in ((1, 0), (0, 1), (1, 1), (-1, 1))
    if 0 <= column + 3 * across < 8 and row + 3 * down < 8
]
"""Every four cells that could hold a line."""
RUNS = frozenset(
    tuple(number + rise * step for step in range(4))
    for number in range(1, 9)
    for rise in (-1, 0, 1)
    if 1 <= number + 3 * rise <= 8
)
"""Every four numbers that make a line."""

_COLOURS = ("Blue", "Red")
_FULL = (1 << 64) - 1
_THROUGH = [
    [(sum(1 << c for c in window), itemgetter(*window)) for window in WINDOWS if cell in window]
    for cell in range(64)
]
_REMOVALS = [f"x{name}" for name in CELLS]
_PLACEMENTS = {number: [f"{number}@{name}" for name in CELLS] for number in range(1, 9)}
# Each move's number, 0 for a removal, and its cell.
_MOVES = {
    name: (number, cell)
    for number, names in {0: _REMOVALS, **_PLACEMENTS}.items()
    for cell, name in enumerate(names)
}
_MOVE = re.compile(r"(x|[0-9]@)[a-z](0|[1-9][0-9]?)|pass")
# A tile is its number, plus 8 if it is red.
_LINES = [{tuple(number + 8 * seat for number in run) for run in RUNS} for seat in (0, 1)]
_REVERSED = str.maketrans("12345678", "87654321")
_TILE_NAMES = ["..", *(f"{colour}{number}" for colour in "br" for number in range(1, 9))]


class Quitapon(Rules):
    summary = "Make a line of four numbered tiles that survives the opponent's removal."
    seat_names = _COLOURS
    known_options = (
        Option("placements", 2, "tiles placed in a turn", range(1, 4)),
        Option(
            "removal",
            "after_line",
            "when a turn starts with a removal",
            ("after_line", "every_turn"),
            ("only after a line", "always"),
        ),
        Option("max_moves", 1000, "moves after which the game is drawn", range(1, 10_001)),
    )

    def start(self) -> "QuitaponPosition":
        options = self.options
        return QuitaponPosition(
            int(options["placements"]),
            options["removal"] == "every_turn",
            int(options["max_moves"]),
        )

    def description(self) -> str:
        from referee.games import descriptions

        return descriptions.quitapon(self.options)

    def artist(self) -> "Artist":
        from referee.games.boards.quitapon import QuitaponArtist

        return QuitaponArtist(self.start())

    def read_move(self, text: str) -> str:
        return _read(text)

    def encoding(self) -> "QuitaponEncoding":
        return QuitaponEncoding()


class QuitaponPosition(Position):
    """The attributes without an underscore are public, to be read and never set."""

    __slots__ = (
        "_every_turn",
        "_moves_left",
        "_placements",
        "_seen",
        "lines",
        "must_remove",
        "outcome",
        "owned",
        "reserve",
        "tiles",
        "to_move",
        "to_place",
    )

    def __init__(self, placements: int, every_turn: bool, max_moves: int) -> None:
        self._placements = placements
        self._every_turn = every_turn
        self._moves_left = max_moves
        self._seen: tuple[tuple[bytes, ...], ...] = ((), ())  # by seat, the board at each turn
        self.tiles = bytearray(64)
        """For each cell: 0 if empty, a blue tile's number, or a red tile's number plus 8."""
        self.reserve = bytearray([0] + [4] * 16)
        """How many of each tile are off the board."""
        self.owned = [0, 0]
        """Each seat's cells, as bits."""
        self.lines: list[tuple[int, ...]] = [(), ()]
        """Each seat's lines, each as the bits of its cells."""
        self.must_remove = False
        """Whether the next move must be a removal."""
        self.outcome = None
        self._start_turn(0)

    def copy(self) -> Self:
        twin = object.__new__(type(self))
        twin._placements = self._placements
        twin._every_turn = self._every_turn
        twin._moves_left = self._moves_left
        twin._seen = self._seen
        twin.tiles = self.tiles[:]
        twin.reserve = self.reserve[:]
        twin.owned = self.owned[:]
        twin.lines = self.lines[:]
        twin.outcome = self.outcome
        twin.to_move = self.to_move
        twin.must_remove = self.must_remove
        twin.to_place = self.to_place
        return twin

    def board(self) -> list[str]:
        names = [_TILE_NAMES[tile] for tile in self.tiles]
        return [" ".join(names[start : start + 8]) for start in range(0, 64, 8)]

    def mirror_images(self) -> list[list[str]]:
        """The board's eight symmetries, each also with the numbers counting the other way."""
        grid = [row.split() for row in self.board()]
        grids = [grid, [list(column) for column in zip(*grid, strict=True)]]
        grids += [each[::-1] for each in grids]
        grids += [[row[::-1] for row in each] for each in grids]
        boards = [[" ".join(row) for row in each] for each in grids]
        return boards + [[row.translate(_REVERSED) for row in board] for board in boards]

    def legal_moves(self) -> list[str]:
        if self.outcome:
            return []
        if self.must_remove:
            return list(select(_REMOVALS, self.owned[1 - self.to_move]))
        empty = _FULL ^ (self.owned[0] | self.owned[1])
        moves: list[str] = []
        for number, names in _PLACEMENTS.items():
            if self.reserve[number + 8 * self.to_move]:
                moves += select(names, empty)
        return moves or ["pass"]

    def play(self, text: str) -> str:
        move = text if text in _MOVES else _read(text)
        if self.outcome:
            raise IllegalMove("the game is over")
        if move != "pass" and move not in _MOVES:
            if move[0] in "09":
                raise IllegalMove(f"there is no tile {move[0]}; the numbers are 1 to 8")
            raise IllegalMove(f"{move} is off the 8x8 board")
        mover = self.to_move
        if move[0] == "x":
            self._remove(_MOVES[move][1])
        elif self.must_remove:
            raise IllegalMove(
                f"{_COLOURS[mover]} must first remove one of {_COLOURS[1 - mover]}'s tiles"
            )
        elif move != "pass":
            self._place(*_MOVES[move])
        elif self.owned[mover].bit_count() < 32:
            raise IllegalMove("pass is legal only with an empty reserve")
        else:
            self._start_turn(1 - mover)
        self._moves_left -= 1
        if not self._moves_left and self.outcome is None:
            self.outcome = Outcome(None, "the move limit was reached")
        return move

    def _remove(self, cell: int) -> None:
        owner, bit = 1 - self.to_move, 1 << cell
        if not self.must_remove:
            raise IllegalMove("no removal is due")
        if not self.owned[owner] & bit:
            raise IllegalMove(f"{CELLS[cell]} holds no tile of {_COLOURS[owner]}'s")
        self.reserve[self.tiles[cell]] += 1
        self.tiles[cell] = 0
        self.owned[owner] ^= bit
        self.lines[owner] = tuple(line for line in self.lines[owner] if not line & bit)
        self.must_remove = False
        if self.lines[owner]:
            self.outcome = Outcome(owner, f"{_COLOURS[owner]} still has a line after the removal")

    def _place(self, number: int, cell: int) -> None:
        mover, tiles = self.to_move, self.tiles
        tile = number + 8 * mover
        if tiles[cell]:
            raise IllegalMove(f"{CELLS[cell]} is occupied")
        if not self.reserve[tile]:
            raise IllegalMove(f"no {number} left in {_COLOURS[mover]}'s reserve")
        self.reserve[tile] -= 1
        tiles[cell] = tile
        self.owned[mover] = owned = self.owned[mover] | 1 << cell
        for window, tiles_of in _THROUGH[cell]:
            if owned & window == window and tiles_of(tiles) in _LINES[mover]:
                self.lines[mover] += (window,)
        self.to_place -= 1
        if not self.to_place or owned.bit_count() == 32:
            self._start_turn(1 - mover)

    def _start_turn(self, seat: int) -> None:
        self.to_move = seat
        self.to_place = self._placements
        """Placements left in this turn."""
        threatened = bool(self.lines[1 - seat])
        self.must_remove = threatened or (self._every_turn and self.owned[1 - seat] != 0)
        board = bytes(self.tiles)
        seen = (*self._seen[seat], board)
        self._seen = (self._seen[0], seen) if seat else (seen, self._seen[1])
        if self.owned[0] | self.owned[1] == _FULL and not threatened:
            self.outcome = Outcome(None, "the board is full")
        elif seen.count(board) == 3:
            self.outcome = Outcome(None, "the same position came up for the third time")


class QuitaponEncoding(Encoding[QuitaponPosition]):
    def __init__(self) -> None:
        placements = [move for moves in _PLACEMENTS.values() for move in moves]
        super().__init__((19, 8, 8), [*placements, *_REMOVALS, "pass"])

    def observation(self, position: QuitaponPosition) -> bytes:
        planes = bytearray(16 * 64)
        for cell, tile in enumerate(position.tiles):
            if tile:
                planes[(tile - 1 + 8 * position.to_move) % 16 * 64 + cell] = 1
        for flag in (position.must_remove, position.to_place > 1, position.to_place > 2):
            planes += bytes([flag]) * 64
        return bytes(planes)


def _read(text: str) -> str:
    if not _MOVE.fullmatch(move := tidy(text)):
        raise unreadable(text, "5@c3, xb1 or pass")
    return move
