"""What a bot is sent, and what it answers. This needs no package but the standard library."""

from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from referee.client.lines import failing_line, note_moves
from referee.games import MoveError, Position, Rules, RulesError, load_rules
from referee.games.failures import failing_call

if TYPE_CHECKING:
    from referee.v1 import referee_pb2 as wire


@dataclass(frozen=True, slots=True)
class Start:
    game_id: str
    game: str
    options: dict[str, str]
    """Every option of the game, defaults included."""
    seat: int
    """0 for the first player, 1 for the second."""
    opponent: str
    seed: int
    """Seed any randomness with it, and the game can be played again alike."""
    time_control: str
    params: dict[str, str]
    """This bot's `params` from the event file, and the defaults of any others that it declares."""
    position: str = ""
    """Where the game begins, if not at the usual start: in chess, a FEN."""
    opponent_time_control: str = ""
    """Spelled like `time_control`. Empty if the opponent has the same one."""


@dataclass(slots=True)
class Turn:
    moves: list[str]
    """The moves since this bot's last turn, its own and chance's included. Empty in a game with
    hidden information."""
    board: list[str]
    """The rows, top first, as far as this seat can see them. Empty for a lean bot."""
    legal: list[str]
    """Every legal move. Empty for a lean bot."""
    _game: "Following" = field(repr=False)
    _numbers: "wire.Turn" = field(repr=False)
    """Decoded only on demand: most bots read few of them, and it is on their clock."""

    @property
    def budget_ms(self) -> int:
        """The most this move may take; 0 when there is no clock."""
        return self._numbers.budget_ms

    @property
    def clock_ms(self) -> int:
        return self._numbers.clock_ms

    @property
    def opponent_clock_ms(self) -> int:
        return self._numbers.opponent_clock_ms

    @property
    def increment_ms(self) -> int:
        return self._numbers.increment_ms

    @property
    def delay_ms(self) -> int:
        return self._numbers.delay_ms

    @property
    def moves_to_go(self) -> int:
        """Moves, this one included, until the clock is topped up; 0 if it never will be."""
        return self._numbers.moves_to_go

    @property
    def nodes(self) -> int:
        """A search budget for the bot to keep; 0 means none."""
        return self._numbers.nodes

    @property
    def depth(self) -> int:
        """A limit on the depth of the search, for the bot to keep; 0 means none."""
        return self._numbers.depth

    @property
    def position(self) -> Position:
        """A fresh copy of the present position, for the bot to search or change.

        Raises RulesError in a game with hidden information, whose position no bot knows.
        """
        return self._game.position()


@dataclass(frozen=True, slots=True)
class End:
    game_id: str
    moves: list[str]
    """The moves since this bot's last turn."""
    result: str
    """`first`, `second`, `draw`, or `void` for a game that does not count."""
    reason: str
    detail: str
    board: list[str] = field(default_factory=list)
    """Only in a game with hidden information: what this seat can see at the end."""


@dataclass(frozen=True, slots=True)
class Move:
    """A move with notes for the log."""

    text: str
    comment: str | None = None
    score: float | None = None
    """Higher favours the sender."""
    nodes: float | None = None
    depth: int | None = None
    mate: int | None = None
    """A forced win in this many of the sender's moves, or a forced loss if it is negative."""
    policy: Mapping[str, float] | None = None
    """For training: a weight for each move that was considered, such as its visit count."""


@dataclass(frozen=True, slots=True)
class Resign:
    """Return one from `Bot.move` to give up the game."""


@dataclass(frozen=True, slots=True)
class ScoreScale:
    """What `Move.score` means: `ScoreScale(0.5, 1)` is a chance, and `ScoreScale()` centipawns."""

    even: float = 0
    """The score of a level game."""
    win: float | None = None
    """The score of a certain win; None if there is no bound."""


@dataclass(frozen=True, slots=True)
class Param:
    """A setting that the bot reads from `Start.params`. With a range it is a number, and can be
    tuned; it is a whole one if the default and both ends are ints."""

    name: str
    default: str | bool | int | float
    min: float | None = None
    max: float | None = None


class Bot(ABC):
    name: str = ""
    version: str = ""
    """Recorded with the event, which will not resume with another version."""
    games: Sequence[str] = ()
    """The games it plays; none named means any."""
    lean: bool = False
    """True saves the cost of `Turn.board` and `Turn.legal`; `Turn.position` still works.
    In a game with hidden information it makes no difference."""
    score_scale: ScoreScale | None = None
    """Without one, a replay does not say whom this bot's scores favour."""
    declared_params: Sequence[Param] = ()
    """If there are any, an event that gives the bot another, or a bad number, is refused."""

    def start(self, start: Start) -> None:  # noqa: B027
        """A new game begins. This is off the clock."""

    @abstractmethod
    def move(self, turn: Turn) -> str | Move | Resign:
        """The bot's answer to a turn."""

    def end(self, end: End) -> None:  # noqa: B027
        """The game is over."""


class Following:
    """Follows one game. Moves are played on the position only if the bot asks for it."""

    def __init__(self, start: Start, lean: bool) -> None:
        self._lean = lean
        self._unplayed: list[str] = []
        self._rules: Rules | None = None
        self._position: Position | Exception
        try:
            self._rules = load_rules(start.game, start.options).starting_at(start.position)
            if self._rules.hides_information:
                raise RulesError(
                    f"{start.game} hides information, so there is no turn.position; "
                    "play from turn.board and turn.legal"
                )
            self._position = self._rules.start()
            note_moves(self._position)
        except Exception as error:  # a bot that plays from `legal` needs no rules
            self._position = error
            self._lean = False  # in a game with hidden information, it gets a board all the same

    def turn(self, turn: "wire.Turn") -> Turn:
        moves = turn.moves[:]
        self._unplayed += moves
        if self._lean:
            return Turn(moves, [], [], self, turn)
        return Turn(moves, turn.board[:], turn.legal[:], self, turn)

    def position(self) -> Position:
        if isinstance(self._position, Exception):
            raise self._position
        try:
            for move in self._unplayed:
                self._position.play(move)
            self._unplayed.clear()
            return self._position.copy()
        except Exception as error:
            self._position = error
            raise

    def failing_line(self, error: Exception) -> list[str] | None:
        """If the error is a mistake of the rules, and not of the bot: the moves that show it."""
        if isinstance(error, RulesError) and not error.__cause__:  # it has no rules to fail
            return None
        if self._rules and self._rules.hides_information:  # no moves lead to an imagined position
            return [] if failing_call(error) and not isinstance(error, MoveError) else None
        line = failing_line(self._rules, error) if self._rules else None
        return [] if line is None and error is self._position else line


def wrong_answer(answer: object) -> TypeError:
    return TypeError(f"Bot.move must return a text, a Move or a Resign(), not {answer!r}")
