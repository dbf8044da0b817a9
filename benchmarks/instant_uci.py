"""A UCI engine that answers at once, for fastchess: both sides read from one prepared game."""

import os
import sys
from itertools import cycle

_KNIGHTS = (("b1c3", "g1f3", "c3b1", "f3g1"), ("b8c6", "g8f6", "c6b8", "f6g8"))
_PAWNS = [
    file + start + file + end
    for steps in (("23", "76"), ("34", "65"))
    for file in "abdegh"
    for start, end in map(tuple, steps)
]
_STRETCH = 13
"""Moves from one pawn's to the next. Odd, so that the sides take turns, and too few for a draw."""
_REPETITION = 16
"""The knights come round in 8 moves, so after this many a position is there for the third time."""


def script(length: int) -> list[str]:
    """A legal game of about this many moves, up to 316, that ends in a draw by repetition."""
    knights = [cycle(side) for side in _KNIGHTS]
    moves: list[str] = []
    for pawn in _PAWNS[: round((length - _REPETITION - 1) / _STRETCH) + 1]:
        while len(moves) % _STRETCH:
            moves.append(next(knights[len(moves) % 2]))
        moves.append(pawn)
    for _ in range(_REPETITION):
        moves.append(next(knights[len(moves) % 2]))
    return moves


def main() -> None:
    # Without a score, fastchess prints a warning for every move.
    answers = [
        f"info depth 1 score cp 0\nbestmove {move}\n".encode() for move in script(int(sys.argv[1]))
    ]
    played = 0
    for line in sys.stdin.buffer:
        if line.startswith(b"go"):
            os.write(1, answers[played])
        elif line.startswith(b"position"):
            played = len(line.partition(b"moves")[2]) // len(" e2e4")
        elif line.startswith(b"isready"):
            os.write(1, b"readyok\n")
        elif line == b"uci\n":
            os.write(1, b"id name instant\nuciok\n")
        elif line.startswith(b"quit"):
            return


if __name__ == "__main__":
    main()
