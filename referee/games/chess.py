"""Chess by OpenSpiel's rules, with moves as in UCI.

docs/reference/more-games.md says how a game ends.
"""

import copy
import re
from functools import cache
from typing import Any, Self

import pyspiel

from referee.games import fen
from referee.games.interface import IllegalMove, Rules, unreadable
from referee.games.openspiel import SpielPosition

_WHITE = 1
_UCI = re.compile("[a-h][1-8][a-h][1-8][qrbn]?")
_SAN = re.compile("([KQRBN]?)([a-h]?)([1-8]?)[-x]?([a-h][1-8])(?:=?([QRBNqrbn]))?|O-O(-O)?")
_ACTIONS: tuple[dict[str, int], dict[str, int]] = ({}, {})
"""For each seat, the action that a move last stood for. Naming every legal move is slow."""
_MAYBE_PROMOTION = re.compile(".7.8|.2.1")
"""OpenSpiel has one action for g7g8 and g7g8q, and only a position tells them apart."""


class Chess(Rules):
    summary = "Checkmate the king."

    def start(self) -> "ChessPosition":
        position = [self.start_position] if self.start_position else []
        return ChessPosition(_game().new_initial_state(*position), _WHITE)._with_true_en_passant()

    def starting_at(self, position: str) -> Self:
        """`position` is a FEN."""
        twin = copy.copy(self)
        twin.start_position = position and fen.checked(position)
        return twin

    def read_move(self, text: str) -> str:
        """SAN stays as it is, since only a position can say which move it is."""
        return _read(text)


class ChessPosition(SpielPosition):
    column_names = "abcdefgh"
    counts_rows_upwards = True

    def fen(self) -> str:
        return str(self._state)

    def board(self) -> list[str]:
        return fen.ranks_of(self.fen())

    def play(self, text: str) -> str:
        known = _ACTIONS[self.to_move]
        if (action := known.get(text)) is None or action not in self._state.legal_actions():
            action = self._actions()[text := self._find(text)]
            known |= (
                each for each in self._actions().items() if not _MAYBE_PROMOTION.match(each[0])
            )
        self._apply(action)
        if text[1::2] in ("24", "75"):
            self._with_true_en_passant()
        return text

    def can_win(self, seat: int) -> bool:
        return fen.has_mating_material(self.board(), is_white=seat == 0)

    def made_progress(self, moves: int) -> bool:
        """In chess, progress is a capture or a pawn move."""
        return int(self.fen().split()[4]) < moves

    def san(self, text: str) -> str:
        """A legal move as PGN writes it. Raises MoveError."""
        return str(self._state.action_to_string(self._actions()[self._find(text)]))

    def _with_true_en_passant(self) -> Self:
        """Drops the en passant square if no capture is legal. It would hide a repetition."""
        fields = self.fen().split()
        if fields[3] != "-" and not any(self._fitting(file + fields[3]) for file in "abcdefgh"):
            fields[3] = "-"
            self._state = _game().new_initial_state(" ".join(fields))
        return self

    def _find(self, text: str) -> str:
        move, legal = _read(text), self._actions()
        if self.outcome:
            raise IllegalMove("the game is over")
        if move in legal:
            return move
        found = [] if _UCI.fullmatch(move) else self._fitting(move)
        if len(found) > 1:
            raise IllegalMove(f"{move} could be {' or '.join(found)}")
        if not found:
            raise IllegalMove(f"{move} is not legal in {self.fen()}")
        return found[0]

    def _fitting(self, san: str) -> list[str]:
        parts, ranks = _SAN.fullmatch(san), self.board()
        assert parts
        piece, file, rank, goal, promotion, queenside = parts.groups("")
        if not goal:
            piece, file, rank = "K", "e", "18"[self.to_move]
            goal = ("c" if queenside else "g") + rank
        pattern = f"{file or ('.' if piece else goal[0])}{rank or '.'}{goal}{promotion.lower()}"
        moves = (move for move in self._actions() if re.fullmatch(pattern, move))
        return [move for move in moves if fen.piece_at(ranks, move).upper() == (piece or "P")]

    def _name(self, action: int) -> str:
        return str(pyspiel.chess.action_to_move(action, self._state.board()).to_lan())

    def _why(self, winner: int | None) -> str:
        if winner is not None:
            return f"{('White', 'Black')[winner]} gave checkmate"
        if not self._state.board().has_legal_moves():
            return "stalemate"
        if self._state.is_repetition_draw():
            return "the same position arose three times"
        if int(self.fen().split()[4]) >= 100:
            return "fifty moves each without a capture or a pawn move"
        return "neither side has the material to mate"


def _read(text: str) -> str:
    word = text.strip().rstrip("+#!?")
    is_bishops = word[:1] == "B" and _SAN.fullmatch(word)  # such as B5a3
    if _UCI.fullmatch(word.lower()) and not is_bishops:
        return word.lower()
    if not _SAN.fullmatch(word := word.replace("0", "O")):
        raise unreadable(text, "e2e4, e1g1 or e7e8q")
    return word


@cache
def _game() -> Any:
    return pyspiel.load_game("chess")
