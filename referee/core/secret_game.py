"""The state of a game that has chance, or that hides something.

These are subclasses so that the move loop of other games pays nothing for them.
"""

from collections.abc import Sequence
from dataclasses import replace

from referee.core.adjudication import Adjudication
from referee.core.draws import draw
from referee.core.game import Ending, GameState, PlayedMove, Terms, end_message
from referee.core.protocol import Stream
from referee.core.reasons import Reason, public_detail
from referee.games.interface import CHANCE, Rules
from referee.v1.referee_pb2 import BotMessage, RefereeMessage


def new_state(
    rules: Rules,
    opening: Sequence[str],
    terms: Sequence[Terms],
    streams: Sequence[Stream],
    adjudication: Adjudication | None = None,
    chance_key: str | None = None,
) -> GameState:
    """Without a `chance_key`, nothing is drawn, and the caller has to `put` chance's moves."""
    if not (rules.has_chance or rules.hides_information):
        return GameState(rules, opening, terms, streams, adjudication)
    kind = HiddenGameState if rules.hides_information else ChanceGameState
    return kind(rules, opening, terms, streams, adjudication, chance_key)


class ChanceGameState(GameState):
    """Chance moves as soon as it is its turn, off the clock."""

    def __init__(
        self,
        rules: Rules,
        opening: Sequence[str],
        terms: Sequence[Terms],
        streams: Sequence[Stream],
        adjudication: Adjudication | None,
        chance_key: str | None,
    ) -> None:
        super().__init__(rules, opening, terms, streams, adjudication)
        self._key = chance_key
        self._draw()

    def put(self, text: str) -> None:
        if self.to_move == CHANCE:
            self._log(PlayedMove(self._position.play(text), CHANCE, 0, 0))
        else:
            super().put(text)

    def reply(self, kind: str, message: BotMessage, now: int) -> None:
        super().reply(kind, message, now)
        self._draw()

    def _draw(self) -> None:
        while self._key is not None and self.ending is None and self.to_move == CHANCE:
            self.put(draw(self._position, self._key, len(self.moves)))


class HiddenGameState(ChanceGameState):
    """A bot is sent its view and its legal moves, and nothing else that the game has changed."""

    def next_turn(self) -> RefereeMessage:
        message = RefereeMessage(turn=super().next_turn().turn)
        turn = message.turn
        turn.ClearField("moves")
        turn.opponent_clock_ms = 0  # its increments would tell how often the opponent has moved
        turn.board[:] = self._position.view(self.to_move)
        turn.legal[:] = self._position.legal_moves()
        return message

    def end_for(self, seat: int, game_id: str, ending: Ending) -> RefereeMessage:
        message = end_message(game_id, replace(ending, detail=self._detail_for(seat, ending)))
        message.end.board.extend(self._position.view(seat))
        return message

    def _detail_for(self, seat: int, ending: Ending) -> str:
        """The rules' own words may tell anything, and so may the opponent's last move or time."""
        reason, loser = ending.reason, self._terms[ending.losing_seat].name
        if reason in (Reason.RULES, Reason.ADJUDICATION):
            verdict = "drawn" if ending.result == "draw" else f"{ending.result} won"
            return f"{verdict} by {'the rules' if reason == Reason.RULES else 'adjudication'}"
        if reason == Reason.ILLEGAL_MOVE:
            if seat == ending.losing_seat and ending.last_try:
                return f"{loser} played {ending.last_try.text!r}, which is not a legal move"
            return f"{loser} played an illegal move"
        if reason is None or seat == ending.losing_seat:
            return ending.detail
        return public_detail(reason, None, f"{loser} resigned", loser)
