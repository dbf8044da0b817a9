"""One game between a person and a bot, as a value: each change makes a new one."""

from dataclasses import dataclass, field, replace
from random import SystemRandom
from typing import NamedTuple, Self

from arena.model.analysis import Opinion
from arena.model.record import MoveEntry, ScaleEntry, move_entry, scale_entry
from referee.bots.pool import Player
from referee.core.game import Ending, PlayedMove, forfeit_of
from referee.core.protocol import Fault
from referee.core.reasons import Reason
from referee.games import CHANCE, IllegalMove, MoveError, Position, Rules, random_move
from referee.opponent import Reply


class ListedBot(NamedTuple):
    name: str
    """The name that pages show. The player's own name may hold a path, and is never shown."""
    player: Player
    note: str = ""
    """Shown beside the name, such as a rating."""


class Advice(NamedTuple):
    """What the champion says of a game: a hint while it goes on, and a review once it is over."""

    unasked: tuple[int, ...] = ()
    """The numbers of the moves, counting from 1, that it has still to be asked for."""
    opinions: tuple[Opinion, ...] = ()
    scale: ScaleEntry | None = None
    failed: bool = False


def allows_undo(rules: Rules) -> bool:
    """A move that is taken back must not have shown the person a secret, or won another roll."""
    return not (rules.has_chance or rules.hides_information)


@dataclass(frozen=True)
class BrowserGame:
    id: str
    visitor: str
    """The secret of the one browser that may move."""
    rules: Rules
    opponent: ListedBot
    seat: int
    """The person's seat."""
    seed: int
    moves: tuple[MoveEntry, ...] = ()
    to_move: int = 0
    ending: Ending | None = None
    """How the game ended, in words that anyone may read."""
    stuck: bool = False
    """The bot could not be asked for its move. It has not lost."""
    score_scale: ScaleEntry | None = None
    advice: Advice = field(default_factory=Advice)

    @property
    def texts(self) -> list[str]:
        return [move["text"] for move in self.moves]

    @property
    def awaits_person(self) -> bool:
        return self.ending is None and self.to_move == self.seat

    @property
    def awaits_bot(self) -> bool:
        return self.ending is None and self.to_move != self.seat and not self.stuck

    @property
    def is_busy(self) -> bool:
        """Whether the bot or the champion owes an answer."""
        return self.awaits_bot or bool(self.advice.unasked)

    @property
    def hint(self) -> str:
        opinions = self.advice.opinions
        return opinions[0].move.text if self.awaits_person and opinions and opinions[0].move else ""

    @property
    def last_own_move(self) -> int:
        """The number of the person's last move, or 0 if they have made none."""
        own = (number for number, move in enumerate(self.moves, 1) if move["seat"] == self.seat)
        return max(own, default=0)

    @property
    def can_undo(self) -> bool:
        return allows_undo(self.rules) and bool(self.last_own_move)

    def position(self) -> Position:
        position = self.rules.start()
        for text in self.texts:
            position.play(text)
        return position

    def with_moves(self, moves: tuple[MoveEntry, ...]) -> Self:
        """The game after these moves and any of chance that follow, which no seed decides."""
        position = replace(self, moves=moves).position()
        while not position.outcome and position.to_move == CHANCE:
            drawn = position.play(random_move(position, SystemRandom()))
            moves = (*moves, move_entry(PlayedMove(drawn, CHANCE, 0, 0)))
        outcome = position.outcome
        ending = Ending(outcome.result, Reason.RULES, outcome.detail) if outcome else None
        game = replace(self, moves=moves, to_move=position.to_move, ending=ending)
        return replace(game, stuck=False, advice=Advice())

    def after_move(self, text: str, seconds: float) -> Self:
        """The game after the person's move, which took `seconds`. Raises MoveError."""
        try:
            move = PlayedMove(self.position().play(text), self.seat, round(seconds * 1e6), 0)
        except MoveError:
            if self.rules.hides_information:  # the rules' own words may tell a secret
                raise IllegalMove("that is not one of your legal moves") from None
            raise
        return self.with_moves((*self.moves, move_entry(move)))

    def undone(self) -> Self:
        """The game as it was before the person's last move."""
        return self.with_moves(self.moves[: self.last_own_move - 1])

    def resigned(self) -> Self:
        ending = forfeit_of(self.seat, "you", Fault(Reason.RESIGNATION, "resigned"))
        return replace(self, ending=ending, stuck=False, advice=Advice())

    def seat_of(self, number: int) -> int:
        """The seat that makes the move with this number, which may be the next move."""
        seat = self.moves[number - 1]["seat"] if number <= len(self.moves) else self.to_move
        return CHANCE if seat is None else seat

    def wanting_advice(self) -> Self:
        """The champion is asked only once about a position, unless it has failed."""
        if self.advice.unasked or self.advice.opinions:
            return self
        last = len(self.moves) + (0 if self.ending and self.ending.reason == Reason.RULES else 1)
        return replace(self, advice=Advice(tuple(range(1 if self.ending else last, last + 1))))

    def after_advice(self, reply: Reply) -> Self:
        if not reply.move:
            return replace(self, advice=Advice(failed=True))
        number, *unasked = self.advice.unasked
        played = self.texts[number - 1] if number <= len(self.moves) else None
        opinions = (
            *self.advice.opinions,
            Opinion(number, self.seat_of(number), played, reply.move),
        )
        return replace(
            self, advice=Advice(tuple(unasked), opinions, scale_entry(reply.score_scale))
        )

    def after_reply(self, reply: Reply) -> Self:
        if reply.move:
            game = self.with_moves((*self.moves, move_entry(reply.move)))
            return replace(game, score_scale=scale_entry(reply.score_scale))
        if not (reply.ending and reply.ending.fault):
            return replace(self, stuck=True)
        name = self.opponent.name
        return replace(self, ending=reply.ending.blaming(name, reply.ending.fault).for_others(name))
