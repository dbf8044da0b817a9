"""How the men move in chess and Chess960. Squares count from 0 at a8 to 63 at h1."""

from collections.abc import Iterator
from typing import NamedTuple

Move = tuple[int, int, str]
"""Its start, its goal, and any promotion in lower case. In castling, the king goes to its rook."""

NAMES = [file + rank for rank in "87654321" for file in "abcdefgh"]
SQUARES = {name: square for square, name in enumerate(NAMES)}
_WHITE, _BLACK = "PNBRQK", "pnbrqk"
_STRAIGHT = ((-1, 0), (1, 0), (0, -1), (0, 1))
_DIAGONAL = ((-1, -1), (-1, 1), (1, -1), (1, 1))
_JUMPS = ((-2, -1), (-2, 1), (-1, -2), (-1, 2), (1, -2), (1, 2), (2, -1), (2, 1))


def _rays(steps: tuple[tuple[int, int], ...], length: int) -> list[list[list[int]]]:
    """For each square, the squares that each step leads over, nearest first."""

    def ray(square: int, down: int, right: int) -> list[int]:
        places = ((square // 8 + n * down, square % 8 + n * right) for n in range(1, length + 1))
        return [8 * row + column for row, column in places if 0 <= row < 8 and 0 <= column < 8]

    return [[found for step in steps if (found := ray(at, *step))] for at in range(64)]


_RAYS = {
    "n": _rays(_JUMPS, 1),
    "b": _rays(_DIAGONAL, 7),
    "r": _rays(_STRAIGHT, 7),
    "q": _rays(_STRAIGHT + _DIAGONAL, 7),
    "k": _rays(_STRAIGHT + _DIAGONAL, 1),
    "P": _rays(_DIAGONAL[:2], 1),
    "p": _rays(_DIAGONAL[2:], 1),
}
"""Where each man attacks. Only pawns differ by colour."""
_RAYS |= {man.upper(): _RAYS[man] for man in "nbrqk"}
_WAYS = {
    man: [
        {at: slice(ray[0], at, ray[0] - start) for ray in rays for at in ray}
        for start, rays in enumerate(by_square)
    ]
    for man, by_square in _RAYS.items()
}
"""For each man and square, the squares that it attacks, each with a slice of those in between."""
_LINES = _WAYS["q"]


class Board(NamedTuple):
    """All that makes two positions the same, in the rule of repetition.

    The referee calls `after` and `has_move` for every move, so they look at as few squares as they
    can. Only a man that stands on a line with a king can shield it or uncover it.
    """

    squares: str
    """A FEN's letter or a dot for each square."""
    white_moves: bool
    is_check: bool
    rooks: tuple[int, ...] = ()
    """The squares of the rooks that may still castle."""
    passed: int | None = None
    """The square that a pawn has just passed, if it can be taken there."""

    def moves(self) -> Iterator[Move]:
        """Every legal move."""
        own = _WHITE if self.white_moves else _BLACK
        for start, man in enumerate(self.squares):
            if man in own:
                for goal in self._aims(man, start):
                    if self._can_go(man, start, goal) and self._is_safe(start, goal):
                        is_last = man in "Pp" and not 8 <= goal < 56
                        yield from ((start, goal, each) for each in ("qrbn" if is_last else [""]))

    def has_move(self) -> bool:
        """Nearly always, a pawn can step forward or the king can step aside."""
        squares, (pawn, king, step) = (
            self.squares,
            ("P", "K", -8) if self.white_moves else ("p", "k", 8),
        )
        start = -1 if self.is_check else squares.find(pawn)
        while start >= 0:
            if squares[start + step] == "." and self._is_safe(start, start + step):
                return True
            start = squares.find(pawn, start + 1)
        start = squares.index(king)
        for goal in _WAYS[king][start]:
            if squares[goal] == "." and self._is_safe(start, goal):
                return True
        return any(self.moves())

    def after(self, move: Move) -> "Board | None":
        """None if the move is not legal."""
        start, goal, promotion = move
        man, white = self.squares[start], self.white_moves
        if not (
            man in (_WHITE if white else _BLACK)
            and self._can_go(man, start, goal)
            and bool(promotion) == (man in "Pp" and not 8 <= goal < 56)
            and self._is_safe(start, goal)
        ):
            return None
        squares = self._moved(start, goal, promotion)
        king = squares.index("k" if white else "K")
        is_unusual = goal in self.rooks or goal == self.passed  # a second man may have gone
        may_check = is_unusual or start in _LINES[king] or king in _WAYS[squares[goal]][goal]
        if rooks := self.rooks:
            lost = range(start & 56, (start & 56) + 8) if man in "Kk" else (start, goal)
            rooks = tuple([each for each in rooks if each not in lost])
        board = Board(squares, not white, may_check and is_attacked(squares, king, white), rooks)
        is_double_step = man in "Pp" and abs(goal - start) == 16
        return board.with_passed((start + goal) // 2) if is_double_step else board

    def with_passed(self, square: int) -> "Board":
        """With the square that a pawn has just passed, unless no pawn may take it there."""
        pawn = "P" if self.white_moves else "p"
        for start in _WAYS[pawn.swapcase()][square]:
            if self.squares[start] == pawn:
                board = self._replace(passed=square)
                if board._is_safe(start, square):
                    return board
        return self

    def is_castling(self, start: int, goal: int) -> bool:
        return self.squares[start] + self.squares[goal] in ("KR", "kr")

    def _aims(self, man: str, start: int) -> list[int]:
        """Every square that the man could ever go to from there."""
        ahead = range(start - 8, -1, -8) if man == "P" else range(start + 8, 64, 8)
        more = ahead[:2] if man in "Pp" else self.rooks if man in "Kk" else ()
        return list(dict.fromkeys([*_WAYS[man][start], *more]))

    def _can_go(self, man: str, start: int, goal: int) -> bool:
        """Whether the man can go there, if its king's safety afterwards does not matter."""
        squares, way = self.squares, _WAYS[man][start].get(goal)
        target = squares[goal]
        if target in (_WHITE if self.white_moves else _BLACK):
            return goal in self.rooks and self._may_castle(start, goal)
        if man in "Pp":
            if way is not None:
                return target != "." or goal == self.passed
            step, home = (-8, 6) if self.white_moves else (8, 1)
            is_ahead = goal == start + step or (goal == start + 2 * step and start // 8 == home)
            return is_ahead and squares[start + step] == target == "."
        return way is not None and _is_clear(squares, way)

    def _may_castle(self, king: int, rook: int) -> bool:
        if not self.is_castling(king, rook):
            return False
        ends = king, rook, *castled(king, rook)
        between = range(min(ends), max(ends) + 1)
        if any(self.squares[at] != "." and at not in (king, rook) for at in between):
            return False
        way = range(min(king, ends[2]), max(king, ends[2]) + 1)
        return not any(is_attacked(self.squares, at, not self.white_moves) for at in way)

    def _is_safe(self, start: int, goal: int) -> bool:
        """Whether the mover's king is out of check afterwards."""
        own = "K" if self.white_moves else "k"
        king = self.squares.index(own)
        if not (self.is_check or start == king or start in _LINES[king] or goal == self.passed):
            return True
        squares = self._moved(start, goal, "")
        return not is_attacked(squares, squares.index(own), not self.white_moves)

    def _moved(self, start: int, goal: int, promotion: str) -> str:
        squares, man = _put(self.squares, start, "."), self.squares[start]
        if man in "Kk" and self.is_castling(start, goal):
            squares, rook = _put(squares, goal, "."), squares[goal]
            goal, beside = castled(start, goal)
            squares = _put(squares, beside, rook)
        elif man in "Pp" and goal == self.passed:
            squares = _put(squares, start & 56 | goal & 7, ".")
        return _put(squares, goal, (promotion.upper() if self.white_moves else promotion) or man)


def _put(squares: str, square: int, man: str) -> str:
    return f"{squares[:square]}{man}{squares[square + 1 :]}"


def castled(king: int, rook: int) -> tuple[int, int]:
    """Where the king and the rook end up."""
    corner = king & 56
    return (corner + 6, corner + 5) if rook > king else (corner + 2, corner + 3)


def is_attacked(squares: str, square: int, by_white: bool) -> bool:
    """It looks from each enemy man, since most are on no line with the square."""
    for man in _WHITE if by_white else _BLACK:
        start, ways = squares.find(man), _WAYS[man]
        while start >= 0:
            if square in ways[start] and _is_clear(squares, ways[start][square]):
                return True
            start = squares.find(man, start + 1)
    return False


def _is_clear(squares: str, way: slice) -> bool:
    return not squares[way].strip(".")


def has_mating_material(squares: str, is_white: bool) -> bool:
    """Whether that side's men could give mate, with all the help that the other side can give."""
    men = squares if is_white else squares.swapcase()
    if "P" in men or "R" in men or "Q" in men:
        return True
    own, theirs = [man for man in men if man in "NB"], {*men} & {*"pnbrq"}
    if own == ["N"]:  # a man must block the king's way out, and a queen could take the knight
        return bool(theirs - {"q"})
    if set(own) == {"B"}:  # the way out is on the other colour, and a rook could block the check
        colours = {sum(divmod(at, 8)) % 2 for at, man in enumerate(men) if man in "Bb"}
        return len(colours) == 2 or "p" in theirs or "n" in theirs
    return bool(own)
