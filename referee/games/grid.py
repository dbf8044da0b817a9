"""A square board as bits of an integer."""

from collections.abc import Iterator, Sequence
from functools import cache
from itertools import compress
from string import ascii_lowercase

__all__ = ["Grid", "grid_of", "indexes"]

_FLAGS = bytes.maketrans(b"01", b"\0\1")
_STONES = str.maketrans("012", ".xo")


class Grid:
    """Cell (column, row) is bit `row * stride + column`.

    Each row ends in a spare bit that is never set, so a shift by one cannot wrap round an edge.
    """

    def __init__(self, size: int) -> None:
        self.size = size
        self.stride = stride = size + 1
        self.names = [
            f"{ascii_lowercase[column]}{row + 1}" if column < size else ""
            for row in range(size)
            for column in range(stride)
        ]
        """The name of each bit."""
        self.index = {name: index for index, name in enumerate(self.names) if name}
        north = (1 << size) - 1
        west = sum(1 << row * stride for row in range(size))
        self.cells = north * west
        self.edges = ((west, west << size - 1), (north, north << (size - 1) * stride))
        """For each seat, the two edges that it must join."""

    def beside(self, bits: int) -> int:
        """These cells and their orthogonal neighbours."""
        stride = self.stride
        return (bits | bits << 1 | bits >> 1 | bits << stride | bits >> stride) & self.cells

    def around(self, bits: int) -> int:
        """These cells and all eight of their neighbours."""
        wide = (bits | bits << 1 | bits >> 1) & self.cells
        return (wide | wide << self.stride | wide >> self.stride) & self.cells

    def mirror(self, bits: int) -> int:
        """The cells with column and row exchanged."""
        cells = (divmod(index, self.stride) for index in indexes(bits))
        return sum(1 << column * self.stride + row for row, column in cells)

    def plane(self, bits: int) -> bytes:
        """A byte for each cell, row by row: 1 for these cells, and 0 for the others."""
        flags = bytearray(f"{bits:0{len(self.names)}b}".encode().translate(_FLAGS)[::-1])
        del flags[self.size :: self.stride]
        return bytes(flags)

    def rows(self, first: int, second: int) -> list[str]:
        # Reading binary digits as hexadecimal gives each cell a digit of its own: 0, 1 or 2.
        digits = int(f"{first:b}", 16) + 2 * int(f"{second:b}", 16)
        length = len(self.names)
        text = f"{digits:0{length}x}"[::-1].translate(_STONES)
        return [text[start : start + self.size] for start in range(0, length, self.stride)]


@cache
def grid_of(size: int) -> Grid:
    return Grid(size)


def indexes(bits: int) -> Iterator[int]:
    """The indexes of the set bits, lowest first. `select` is faster if many are set."""
    while bits:
        lowest = bits & -bits
        yield lowest.bit_length() - 1
        bits ^= lowest


def select(names: Sequence[str], bits: int) -> Iterator[str]:
    """The names whose bits are set."""
    return compress(names, f"{bits:b}".encode().translate(_FLAGS)[::-1])
