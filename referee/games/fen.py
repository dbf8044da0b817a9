"""Chess positions as FEN. An impossible one is refused, since it would make engines crash."""

import re
from typing import NamedTuple

from referee.games.chess_board import NAMES, SQUARES, Board, is_attacked
from referee.games.interface import RulesError

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
_FEN = re.compile(
    r"((?:[a-zA-Z/]|[1-8](?![1-8]))+) ([wb]) (-|[KQA-Hkqa-h]{1,4}) (-|[a-h][36])"
    r"(?: ([0-9]{1,4})(?: ([0-9]{1,4}))?)?"
)
_STANDARD_RIGHTS = re.compile("-|K?Q?k?q?")
_CORNERS = {"K": 63, "Q": 56, "k": 7, "q": 0}


class Fen(NamedTuple):
    board: Board
    quiet_moves: int
    """Both sides' moves since the last capture or pawn move."""
    number: int

    def text(self, is_chess960: bool) -> str:
        """Chess960 names each castling rook by its file, as Shredder-FEN does."""
        squares, white_moves, _, rooks, passed = self.board
        ranks = "/".join(squares[at : at + 8] for at in range(0, 64, 8))
        corners = {square: right for right, square in _CORNERS.items()}
        rights = "".join(
            (NAMES[rook][0].upper() if rook > 7 else NAMES[rook][0])
            if is_chess960
            else corners[rook]
            for rook in sorted(rooks, reverse=True)
        )
        return (
            f"{re.sub(r'[.]+', lambda gap: str(len(gap[0])), ranks)} {'w' if white_moves else 'b'} "
            f"{rights or '-'} {'-' if passed is None else NAMES[passed]} "
            f"{self.quiet_moves} {self.number}"
        )


def read(text: str, is_chess960: bool) -> Fen:
    """It keeps any en passant square, whether or not a pawn can take there. Raises RulesError."""
    found = _FEN.fullmatch(" ".join(text.split()))
    ranks = re.sub("[1-8]", lambda gap: "." * int(gap[0]), found[1] if found else "")
    if not found or not re.fullmatch("([pnbrqkPNBRQK.]{8}/){8}", f"{ranks}/"):
        raise RulesError(f"{text[:90]!r} is not a FEN")
    _, side, rights, passed, quiet_moves, number = found.groups()
    if not (is_chess960 or _STANDARD_RIGHTS.fullmatch(rights)):
        raise RulesError(
            f"{found[0]} is not a FEN of standard chess; for Chess960, set the option chess960"
        )
    board = Board(ranks.replace("/", ""), side == "w", False, (), SQUARES.get(passed))
    if why := _impossibility(board):
        raise RulesError(f"the position {found[0]} is impossible: {why}")
    rooks: dict[tuple[bool, bool], int] = {}
    for right in rights.strip("-"):
        king = board.squares.index("K" if right.isupper() else "k")
        if (rook := _rook_of(right, king, board.squares, is_chess960)) is None:
            hint = "" if is_chess960 else "; for Chess960, set the option chess960"
            raise RulesError(
                f"the position {found[0]} is impossible: "
                f"castling right {right} needs its king and rook at home{hint}"
            )
        rooks[right.isupper(), rook > king] = rook
    king = board.squares.index("K" if board.white_moves else "k")
    is_check = is_attacked(board.squares, king, not board.white_moves)
    board = board._replace(is_check=is_check, rooks=tuple(sorted(rooks.values())))
    return Fen(board, int(quiet_moves or 0), int(number or 1) or 1)


def chess960_start(number: int) -> str:
    """The start with this number, from 0 to 959, in Scharnagl's numbering."""
    men, free = [""] * 8, list(range(8))
    number, light = divmod(number, 4)
    number, dark = divmod(number, 4)
    number, queen = divmod(number, 6)
    knights = [(one, other) for one in range(4) for other in range(one, 4)][number]
    for file in (2 * light + 1, 2 * dark):
        men[file] = "b"
        free.remove(file)
    for man, place in zip("qnnrkr", (queen, *knights, 0, 0, 0), strict=True):
        men[free.pop(place)] = man
    rank = "".join(men)
    return f"{rank}/pppppppp/8/8/8/8/PPPPPPPP/{rank.upper()} w KQkq - 0 1"


def _rook_of(right: str, king: int, squares: str, is_chess960: bool) -> int | None:
    """In Chess960, K and Q stand for the outermost rook on that side, as in X-FEN."""
    rook, corner = ("R", 56) if right.isupper() else ("r", 0)
    if king & 56 != corner or not (is_chess960 or king == corner + 4):
        return None
    places = {"k": range(corner + 7, king, -1), "q": range(corner, king)}.get(right.lower())
    if places is None:
        places = range(at := corner + "abcdefgh".index(right.lower()), at + 1)
    return next((at for at in places[: None if is_chess960 else 1] if squares[at] == rook), None)


def _impossibility(board: Board) -> str:
    squares, white_moves, _, _, passed = board
    for colour, men in (("White", squares), ("Black", squares.swapcase())):
        if men.count("K") != 1:
            return f"{colour} must have one king"
        if men.count("P") > 8 or sum(map(str.isupper, men)) > 16:
            return f"{colour} has too many pawns or pieces"
    if "p" in (squares[:8] + squares[56:]).lower():
        return "a pawn stands on the first or the last rank"
    if passed is not None:
        around = squares[passed - 8 : passed + 9 : 8]
        if (passed // 8, around) != ((2, "..p") if white_moves else (5, "P..")):
            return f"no pawn has just passed {NAMES[passed]}"
    if is_attacked(squares, squares.index("k" if white_moves else "K"), white_moves):
        return "the side that is not to move is in check"
    return ""
