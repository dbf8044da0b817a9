"""How the men move in chess and Chess960. Squares count from 0 at a8 to 63 at h1."""

from collections.abc import Iterator
from typing import NamedTuple

Move = tuple[int, int, str]
"""Its start, its goal, and any promotion in lower case. In castling, the king goes to its rook."""

NAMES = [file + rank for rank in "87654321" for file in "abcdefgh"]
SQUARES = {name: square for square, name in enumerate(NAMES)}
_WHITE, _BLACK = "PNBRQK", "pnbrqk"
_MEN = (tuple(_BLACK), tuple(_WHITE))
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
_LINES = [{at for ray in rays for at in ray} for rays in _RAYS["q"]]


class Board(NamedTuple):
    """All that makes two positions the same, in the rule of repetition."""

    squares: str
    """A FEN's letter or a dot for each square."""
    white_moves: bool
    rooks: tuple[int, ...] = ()
    """The squares of the rooks that may still castle."""
    passed: int | None = None
    """The square that a pawn has just passed, if it can be taken there."""

    @property
    def king(self) -> int:
        """Of the side to move."""
        return self.squares.index("K" if self.white_moves else "k")

    def is_check(self) -> bool:
        return is_attacked(self.squares, self.king, not self.white_moves)

    def moves(self) -> Iterator[Move]:
        """Every legal move."""
        own, is_check = _WHITE if self.white_moves else _BLACK, self.is_check()
        for start, man in enumerate(self.squares):
            if man in own:
                for goal in self._goals(start):
                    if self._is_safe(start, goal, is_check):
                        is_last = man in "Pp" and not 8 <= goal < 56
                        yield from ((start, goal, each) for each in ("qrbn" if is_last else [""]))

    def after(self, move: Move) -> "Board | None":
        """None if the move is not legal."""
        start, goal, promotion = move
        man = self.squares[start]
        if man not in (_WHITE if self.white_moves else _BLACK) or goal not in self._goals(start):
            return None
        if bool(promotion) != (man in "Pp" and not 8 <= goal < 56):
            return None
        squares, white = self._moved(start, goal, promotion), self.white_moves
        if is_attacked(squares, squares.index("K" if white else "k"), not white):
            return None
        if rooks := self.rooks:
            lost = range(start & 56, (start & 56) + 8) if man in "Kk" else (start, goal)
            rooks = tuple(each for each in rooks if each not in lost)
        board = Board(squares, not white, rooks)
        is_double_step = man in "Pp" and abs(goal - start) == 16
        return board.with_passed((start + goal) // 2) if is_double_step else board

    def with_passed(self, square: int) -> "Board":
        """With the square that a pawn has just passed, unless no pawn may take it there."""
        board, pawn = self._replace(passed=square), "P" if self.white_moves else "p"
        for (start,) in _RAYS[pawn.swapcase()][square]:
            if self.squares[start] == pawn and board._is_safe(start, square, is_check=True):
                return board
        return self

    def is_castling(self, start: int, goal: int) -> bool:
        return self.squares[start] + self.squares[goal] in ("KR", "kr")

    def _goals(self, start: int) -> list[int]:
        """Where the man could go, if its king's safety afterwards did not matter."""
        squares, goals = self.squares, []
        man, theirs = squares[start], _BLACK if self.white_moves else _WHITE
        if man in "Pp":
            step, home = (-8, 6) if self.white_moves else (8, 1)
            if squares[start + step] == ".":
                goals.append(start + step)
                if start // 8 == home and squares[start + 2 * step] == ".":
                    goals.append(start + 2 * step)
            taken = (at for (at,) in _RAYS[man][start])
            return goals + [at for at in taken if squares[at] in theirs or at == self.passed]
        for ray in _RAYS[man][start]:
            for at in ray:
                if squares[at] != ".":
                    if squares[at] in theirs:
                        goals.append(at)
                    break
                goals.append(at)
        if man in "Kk":
            goals += (rook for rook in self.rooks if self._may_castle(start, rook))
        return goals

    def _may_castle(self, king: int, rook: int) -> bool:
        if not self.is_castling(king, rook):
            return False
        ends = king, rook, *castled(king, rook)
        between = range(min(ends), max(ends) + 1)
        if any(self.squares[at] != "." and at not in (king, rook) for at in between):
            return False
        way = range(min(king, ends[2]), max(king, ends[2]) + 1)
        return not any(is_attacked(self.squares, at, not self.white_moves) for at in way)

    def _is_safe(self, start: int, goal: int, is_check: bool) -> bool:
        """A man that is on no line with its king cannot expose it, so that move is not tried."""
        king = self.king
        if not (is_check or start == king or start in _LINES[king] or goal == self.passed):
            return True
        squares = self._moved(start, goal, "")
        return not is_attacked(squares, squares.index(self.squares[king]), not self.white_moves)

    def _moved(self, start: int, goal: int, promotion: str) -> str:
        squares, man = list(self.squares), self.squares[start]
        squares[start] = "."
        if man in "Kk" and self.is_castling(start, goal):
            rook, squares[goal] = squares[goal], "."
            goal, beside = castled(start, goal)
            squares[beside] = rook
        elif man in "Pp" and goal == self.passed:
            squares[start & 56 | goal & 7] = "."
        squares[goal] = (promotion.upper() if self.white_moves else promotion) or man
        return "".join(squares)


def castled(king: int, rook: int) -> tuple[int, int]:
    """Where the king and the rook end up."""
    corner = king & 56
    return (corner + 6, corner + 5) if rook > king else (corner + 2, corner + 3)


def is_attacked(squares: str, square: int, by_white: bool) -> bool:
    pawn, knight, bishop, rook, queen, king = _MEN[by_white]
    for slider in (rook, bishop):
        for ray in _RAYS[slider][square]:
            for at in ray:
                if (man := squares[at]) != ".":
                    if man in (slider, queen) or (man == king and at == ray[0]):
                        return True
                    break
    for (at,) in _RAYS[knight][square]:
        if squares[at] == knight:
            return True
    return any(squares[at] == pawn for (at,) in _RAYS["p" if by_white else "P"][square])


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
