"""Chess and Chess960, with moves as in UCI. docs/reference/more-games.md says how a game ends."""

import copy
import re
from collections.abc import Callable, Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Self

from referee.games import fen
from referee.games.chess_board import NAMES, SQUARES, Board, Move, castled, has_mating_material
from referee.games.interface import IllegalMove, Option, Outcome, Position, Rules, unreadable

if TYPE_CHECKING:
    from referee.games.boards import Artist

COLOURS = ("White", "Black")
_UCI = re.compile("[a-h][1-8][a-h][1-8][qrbn]?")
_SAN = re.compile("([KQRBN]?)([a-h]?)([1-8]?)[-x]?([a-h][1-8])(?:=?([QRBNqrbn]))?|O-O(-O)?")


class Chess(Rules):
    summary = "Checkmate the king."
    seat_names = ("White", "Black")
    known_options = (Option("chess960", False, "the pieces start in a shuffled order"),)

    def __init__(self, options: Mapping[str, object] | None = None) -> None:
        super().__init__(options)
        self._is_chess960 = bool(self.options["chess960"])
        if not self._is_chess960:  # stored games of standard chess have no option
            del self.options["chess960"]

    def start(self) -> "ChessPosition":
        start = fen.read(self.start_position or fen.START, self._is_chess960)
        return ChessPosition(start, self._is_chess960)

    def starting_at(self, position: str) -> Self:
        """`position` is a FEN."""
        twin, is_chess960 = copy.copy(self), self._is_chess960
        twin.start_position = position and fen.read(position, is_chess960).text(is_chess960)
        return twin

    def random_start(self, chance: Callable[[], float]) -> str:
        return fen.chess960_start(int(960 * chance())) if self._is_chess960 else ""

    def description(self) -> str:
        from referee.games import descriptions

        return descriptions.CHESS

    def artist(self) -> "Artist":
        from referee.games.boards.chess import ChessArtist

        return ChessArtist(self.start())

    def read_move(self, text: str) -> str:
        """SAN stays as it is, since only a position can say which move it is."""
        return _read(text)

    def show_score(self, seat: int, score: float) -> str:
        """In pawns, from White's side."""
        return f"{(-score if seat else score) / 100:+z.2f}"

    def show_mate(self, seat: int, moves: int) -> str:
        return super().show_mate(0, -moves if seat else moves)


class ChessPosition(Position):
    column_names = "abcdefgh"
    counts_rows_upwards = True

    def __init__(self, start: fen.Fen, is_chess960: bool) -> None:
        board, self._quiet_moves, number = start
        self._is_chess960 = is_chess960
        self.moves_before = self._moves = 2 * (number - 1) + (not board.white_moves)
        self._seen: list[Board] = []
        """The positions since the last capture or pawn move."""
        plain = board._replace(passed=None)
        self._arrive(plain if board.passed is None else plain.with_passed(board.passed))

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._seen = self._seen.copy()
        return twin

    def fen(self) -> str:
        return fen.Fen(self._board, self._quiet_moves, self._moves // 2 + 1).text(self._is_chess960)

    def board(self) -> list[str]:
        return [self._board.squares[at : at + 8] for at in range(0, 64, 8)]

    def legal_moves(self) -> list[str]:
        return [] if self.outcome else [*map(self._name, self._board.moves())]

    def play(self, text: str) -> str:
        before, (move, board) = self._board, self._find(text)
        name = self._name(move)
        self._quiet_moves += 1
        self._moves += 1
        man, target = before.squares[move[0]], before.squares[move[1]]
        if man in "Pp" or (target != "." and target.isupper() != man.isupper()):
            self._quiet_moves, self._seen = 0, []
        self._arrive(board)
        return name

    def can_win(self, seat: int) -> bool:
        return has_mating_material(self._board.squares, is_white=seat == 0)

    def made_progress(self, moves: int) -> bool:
        """In chess, progress is a capture or a pawn move."""
        return self._quiet_moves < moves

    def show_move(self, move: str) -> str:
        return self.san(move)

    def move_number(self) -> str:
        return f"{self._moves // 2 + 1}{'...' if self.to_move else '.'}"

    def facts(self) -> dict[str, str]:
        return {"FEN": self.fen()}

    def alert(self) -> str:
        is_check = not self.outcome and self._board.is_check
        return f"{COLOURS[self.to_move]}'s king is in check." if is_check else ""

    def san(self, text: str) -> str:
        """A legal move as PGN writes it. Raises MoveError."""
        board, ((start, goal, promotion), after) = self._board, self._find(text)
        man, origin = board.squares[start].upper(), NAMES[start]
        check = "" if not after.is_check else "+" if after.has_move() else "#"
        if board.is_castling(start, goal):
            return ("O-O" if goal > start else "O-O-O") + check
        if man == "P":
            takes = f"{origin[0]}x" if start % 8 != goal % 8 else ""
            return f"{takes}{NAMES[goal]}{promotion and '=' + promotion.upper()}{check}"
        twins = (at for at, other in enumerate(board.squares) if other == board.squares[start])
        rivals = [NAMES[at] for at in twins if at != start and board.after((at, goal, ""))]
        parts = (part for part in ("", *origin, origin) if not any(part in e for e in rivals))
        return f"{man}{next(parts)}{'' if board.squares[goal] == '.' else 'x'}{NAMES[goal]}{check}"

    def _arrive(self, board: Board) -> None:
        self._board, self.to_move = board, int(not board.white_moves)
        self._seen.append(board)
        self.outcome = None
        if not board.has_move():
            mate = Outcome(1 - self.to_move, f"{COLOURS[1 - self.to_move]} gave checkmate")
            self.outcome = mate if board.is_check else Outcome(None, "stalemate")
        elif self._quiet_moves >= 8 and self._seen.count(board) >= 3:
            self.outcome = Outcome(None, "the same position arose three times")
        elif self._quiet_moves >= 100:
            self.outcome = Outcome(None, "fifty moves each without a capture or a pawn move")
        elif len(self._seen) == 1 and not (self.can_win(0) or self.can_win(1)):
            self.outcome = Outcome(None, "neither side has the material to mate")

    def _name(self, move: Move) -> str:
        """Standard chess writes castling as the king's own move, such as e1g1."""
        start, goal, promotion = move
        if (
            goal in self._board.rooks
            and not self._is_chess960
            and self._board.is_castling(start, goal)
        ):
            goal, _ = castled(start, goal)
        return f"{NAMES[start]}{NAMES[goal]}{promotion}"

    def _find(self, text: str) -> tuple[Move, Board]:
        """The move, and the board after it. Raises MoveError."""
        word, board = _read(text), self._board
        if self.outcome:
            raise IllegalMove("the game is over")
        if move := _move_of(word):
            if (after := board.after(move)) and self._name(move) == word:
                return move, after
            castlings = ((move[0], rook, "") for rook in board.rooks)
            found = [each for each in castlings if self._name(each) == word]
        else:
            found = self._fitting(word)
        if len(found) > 1:
            raise IllegalMove(f"{word} could be {' or '.join(map(self._name, found))}")
        if not (found and (after := board.after(found[0]))):
            raise IllegalMove(f"{word} is not legal in {self.fen()}")
        return found[0], after

    def _fitting(self, san: str) -> list[Move]:
        parts, board = _SAN.fullmatch(san), self._board
        assert parts
        man, file, rank, goal, promotion, queenside = parts.groups("")
        if not goal:
            castlings = (move for move in board.moves() if board.is_castling(*move[:2]))
            return [move for move in castlings if (move[1] < move[0]) == bool(queenside)]
        pattern = f"{file or ('.' if man else goal[0])}{rank or '.'}{goal}{promotion.lower()}"
        moves = (move for move in board.moves() if board.squares[move[0]].upper() == (man or "P"))
        return [move for move in moves if re.fullmatch(pattern, self._name(move))]


@lru_cache(8192)
def _move_of(word: str) -> Move | None:
    """None for SAN."""
    return (SQUARES[word[:2]], SQUARES[word[2:4]], word[4:]) if _UCI.fullmatch(word) else None


@lru_cache(8192)
def _read(text: str) -> str:
    word = text.strip().rstrip("+#!?")
    is_bishops = word[:1] == "B" and _SAN.fullmatch(word)  # such as B5a3
    if _UCI.fullmatch(word.lower()) and not is_bishops:
        return word.lower()
    if not _SAN.fullmatch(word := word.replace("0", "O")):
        raise unreadable(text, "e2e4, e1g1 or e7e8q")
    return word
