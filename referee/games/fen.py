"""Chess positions as FEN. OpenSpiel takes impossible ones, which make engines crash."""

import re
from itertools import product

from referee.games.interface import RulesError

_FEN = re.compile(
    r"((?:[a-zA-Z/]|[1-8](?![1-8]))+) ([wb]) (-|(?=\w)K?Q?k?q?) (-|[a-h][36])"
    r"(?: ([0-9]{1,4})(?: ([0-9]{1,4}))?)?"
)
_CASTLING = {"K": "Ke1 Rh1", "Q": "Ke1 Ra1", "k": "ke8 rh8", "q": "ke8 ra8"}


def ranks_of(fen: str) -> list[str]:
    """The ranks from the eighth down, with a dot for each empty square."""
    return re.sub("[1-8]", lambda gap: "." * int(gap[0]), fen.partition(" ")[0]).split("/")


def piece_at(ranks: list[str], square: str) -> str:
    return ranks[8 - int(square[1])][ord(square[0]) - ord("a")]


def has_mating_material(ranks: list[str], is_white: bool) -> bool:
    """Whether that side's men could give mate, with all the help that the other side can give."""
    squares = "".join(ranks) if is_white else "".join(ranks).swapcase()
    own, theirs = (re.findall(men, squares) for men in ("[PNBRQ]", "[pnbrq]"))
    if own == ["N"]:  # a man must block the king's way out, and a queen could take the knight
        return bool(set(theirs) - {"q"})
    if set(own) == {"B"}:  # the way out is on the other colour, and a rook could block the check
        colours = {sum(divmod(at, 8)) % 2 for at, man in enumerate(squares) if man in "Bb"}
        return len(colours) == 2 or "p" in theirs or "n" in theirs
    return bool(own)


def checked(text: str) -> str:
    """Returns the FEN with all six of its fields. Raises RulesError."""
    found, ranks = _FEN.fullmatch(" ".join(text.split())), ranks_of(text.strip())
    if not found or not re.fullmatch("([pnbrqkPNBRQK.]{8}/){8}", "/".join([*ranks, ""])):
        raise RulesError(f"{text[:90]!r} is not a FEN of standard chess")
    placement, side, castling, passed, clock, number = found.groups()
    if why := _impossibility(ranks, side == "w", castling.strip("-"), passed.strip("-")):
        raise RulesError(f"the position {found[0]} is impossible: {why}")
    return f"{placement} {side} {castling} {passed} {int(clock or 0)} {int(number or 1) or 1}"


def _impossibility(ranks: list[str], white_moves: bool, castling: str, passed: str) -> str:
    squares = "".join(ranks)
    for colour, men in (("White", squares), ("Black", squares.swapcase())):
        if men.count("K") != 1:
            return f"{colour} must have one king"
        if men.count("P") > 8 or sum(map(str.isupper, men)) > 16:
            return f"{colour} has too many pawns or pieces"
    if "p" in (ranks[0] + ranks[7]).lower():
        return "a pawn stands on the first or the last rank"
    for right in castling:
        if any(piece_at(ranks, need[1:]) != need[0] for need in _CASTLING[right].split()):
            return f"castling right {right} needs its king and rook at home"
    if passed:
        file = "".join(rank[ord(passed[0]) - ord("a")] for rank in ranks)
        if (passed[1], file[1:4] if white_moves else file[4:7]) not in (("6", "..p"), ("3", "P..")):
            return f"no pawn has just passed {passed}"
    # Seen from the other side, Black is White.
    if _white_gives_check(ranks if white_moves else [rank.swapcase() for rank in ranks[::-1]]):
        return "the side that is not to move is in check"
    return ""


def _white_gives_check(ranks: list[str]) -> bool:
    row, column = divmod("".join(ranks).index("k"), 8)
    for down, right in product(range(-2, 3), repeat=2):
        near, far = "N" if abs(down * right) == 2 else "", ""
        if max(abs(down), abs(right)) == 1:
            far = "QB" if down and right else "QR"
            near = far + ("KP" if down == 1 and right != 0 else "K")
        for steps in range(1, 8):
            y, x = row + down * steps, column + right * steps
            if not (0 <= y < 8 and 0 <= x < 8):
                break
            if (piece := ranks[y][x]) != ".":
                if piece in (near if steps == 1 else far):
                    return True
                break
    return False
