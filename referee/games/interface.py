"""What every game provides: rules that make positions, and positions that take moves."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from difflib import get_close_matches
from string import ascii_lowercase
from typing import TYPE_CHECKING, Any, ClassVar, Self

from referee.games.encoding import Encoding

if TYPE_CHECKING:
    from random import Random

    from referee.games.boards import Artist
    from referee.games.files import GameFile

OptionValue = bool | int | float | str

SEATS = ("first", "second")
CHANCE = -3
"""`to_move` when chance moves next. It is no index of a pair, so it cannot pass for a seat."""
_KINDS = {bool: "true or false", int: "a whole number", float: "a number", str: "a text"}


class RulesError(ValueError):
    """An unknown game, or a bad option."""


class MoveError(ValueError):
    """A refused move. The message names the rule that it breaks."""


class UnreadableMove(MoveError):
    """Text that is no move of this game in any position."""


class IllegalMove(MoveError):
    """A move that is not allowed in this position."""


@dataclass(frozen=True, slots=True)
class Outcome:
    winner: int | None
    """The winning seat, 0 or 1; None for a draw."""
    detail: str
    """Why, in words."""

    @property
    def result(self) -> str:
        """`first`, `second` or `draw`."""
        return "draw" if self.winner is None else SEATS[self.winner]


@dataclass(frozen=True, slots=True)
class Option:
    name: str
    default: OptionValue
    help: str
    allowed: range | tuple[str, ...] = ()
    """A range for a whole number, or the choices for a text. If empty, any value is allowed."""
    labels: tuple[str, ...] = ()
    """What the site calls each of the choices, if their names would puzzle a visitor."""

    def describe(self) -> str:
        """The allowed values, in words."""
        if isinstance(self.allowed, range):
            return f"{self.allowed[0]} to {self.allowed[-1]}"
        return " or ".join(self.allowed) or _KINDS[type(self.default)]

    def read(self, value: object) -> OptionValue:
        """The value in this option's own type, from that type or from text."""
        text = str(value).strip().lower()
        if isinstance(self.allowed, range):
            digits = text.removeprefix("-")
            if digits.isdecimal() and len(digits) < 19 and int(text) in self.allowed:
                return int(text)
        elif self.allowed:
            for choice in self.allowed:
                if choice.lower() == text:
                    return choice
        elif isinstance(self.default, bool):
            if text in ("true", "false"):
                return text == "true"
        else:
            with suppress(ValueError):
                found = type(self.default)(str(value).strip())
                if isinstance(found, str) or abs(found) < 1e9:
                    return found
        raise RulesError(f"{self.name} must be {self.describe()}, not {value!r}")


class Position(ABC):
    """A game in progress. `play` changes it in place; search on a `copy`."""

    __slots__ = ()

    to_move: int
    """The seat to move, 0 or 1, or CHANCE in a game that `has_chance`. Turns need not alternate.
    Meaningless once the game is over."""
    outcome: Outcome | None
    """None while the game goes on."""
    column_names: ClassVar[str] = ascii_lowercase
    """The letters of the columns of `board`. Empty if the board is a picture and not a grid."""
    counts_rows_upwards: ClassVar[bool] = False
    moves_before: int = 0
    """How many moves of both sides led to the game's start position, if that position says."""

    @abstractmethod
    def legal_moves(self) -> list[str]:
        """Every legal move in its canonical spelling: none if and only if the game is over.

        When chance is to move, these are the things that can happen, such as a die's faces.
        The same moves must always lead to the same list, in the same order.
        """

    @abstractmethod
    def play(self, text: str) -> str:
        """Makes a move, and returns its canonical spelling.

        Raises UnreadableMove or IllegalMove, and then leaves the position as it was.
        Every game must end after a bounded number of moves. The rules never draw a random
        number: what chance does comes here as a move.
        """

    @abstractmethod
    def copy(self) -> Self:
        """A position that shares no mutable state with this one."""

    @abstractmethod
    def board(self) -> list[str]:
        """The rows, top first: a character a cell, or wider cells joined by spaces.

        It shows everything, even in a game that `hides_information`.
        """

    def odds(self) -> dict[str, float]:
        """The probability of each legal move, when chance is to move. By default all are equal.

        Each is above 0, and they add up to 1.
        """
        moves = self.legal_moves()
        return dict.fromkeys(moves, 1 / len(moves))

    def view(self, seat: int) -> list[str]:
        """What that seat can see, in the form of `board`. A game that `hides_information` has to
        override it, and it may be asked of either seat in any position.

        A bot in such a game is sent its view and its legal moves, and no move that was played.
        So the view has to show all that the seat has learnt since its last turn, and the legal
        moves must not depend on anything that the seat cannot see. For moves that are made at
        the same time, let the seats move in turn, and keep the first move out of the other's view.
        """
        return self.board()

    def mirror_images(self) -> list[list[str]]:
        """Boards that are this same position in a mirror. A book keeps only one of them."""
        return []

    def can_win(self, seat: int) -> bool:
        """False if that seat has too little left to win. Its opponent's flag is then a draw."""
        return True

    def made_progress(self, moves: int) -> bool:
        """Whether one of the last `moves` moves starts the count for an adjudicated draw again."""
        return False

    def marks(self) -> str | None:
        """The `+` and `-` that a transcript prints after the last move; None if it has none."""
        return None

    def show_move(self, move: str) -> str:
        """A legal move from here, as the game's players write it."""
        return move

    def move_number(self) -> str:
        """The next move's number as the players write it. If empty, each move counts as one."""
        return ""

    def facts(self) -> dict[str, str]:
        """What the players keep track of besides the board, each under its label."""
        return {}

    def alert(self) -> str:
        """A sentence that the player to move should not miss, such as a check."""
        return ""


class Rules(ABC):
    """One playable game with its options. A game file or a package defines a subclass."""

    summary: ClassVar[str]
    """The game in one line."""
    known_options: ClassVar[tuple[Option, ...]] = ()
    not_in_openings: ClassVar[tuple[str, ...]] = ("swap",)
    """Moves that a random opening never holds."""
    seat_names: tuple[str, str] | None = None
    """The game's own names for the seats, such as colours."""
    file: ClassVar["GameFile | None"] = None
    """The game file that defines these rules, if one does. Only its loading sets this."""

    has_chance: bool = False
    """Whether `to_move` can ever be CHANCE. `__init__` may set it, if an option decides."""
    hides_information: bool = False
    """Whether a seat may see only its `view`. `__init__` may set it, if an option decides."""
    options: dict[str, OptionValue]
    """Every option, with the defaults filled in. A game that gains an option may leave it out
    while it has its default, so that its stored events stay the same."""
    start_position: str = ""
    """Where `start` begins, if not at the usual start. Only `starting_at` sets it."""

    def __init__(self, options: Mapping[str, object] | None = None) -> None:
        """Raises RulesError, with a line for each mistake."""
        known = {option.name: option for option in self.known_options}
        self.options = {name: option.default for name, option in known.items()}
        mistakes = []
        for name, value in (options or {}).items():
            option = known.get(name) or known.get(name.lower())
            if option is None:
                mistakes.append(f"unknown option {name!r}; {suggest(name, known)}")
                continue
            try:
                self.options[option.name] = option.read(value)
            except RulesError as error:
                mistakes.append(str(error))
        if mistakes:
            raise RulesError("\n".join(mistakes))

    @abstractmethod
    def start(self) -> Position:
        """The position before the first move."""

    def description(self) -> str:
        """The rules as Markdown, for the site. By default it is the docstring of the subclass.

        Each `##` heading begins a lesson. A `board` block in it shows the position after its moves.
        """
        return type(self).__doc__ or ""

    def artist(self) -> "Artist":
        """A new artist, which draws one game's boards and turns clicks into moves."""
        from referee.games.boards import Artist, PictureArtist

        start = self.start()
        return Artist(start) if start.column_names else PictureArtist(start)

    def imagine(self, seat: int, view: list[str], rng: "Random") -> Position | None:
        """A position with that seat to move and with that view. What the seat cannot see is drawn
        from `rng`. With this, `sample:mcts` can play a game that `hides_information`."""
        return None

    @property
    def can_be_searched(self) -> bool:
        """Whether a bot can have a position to search: the real one, or one that is imagined."""
        return not self.hides_information or type(self).imagine is not Rules.imagine

    def starting_at(self, position: str) -> Self:
        """These rules, starting from `position` unless that is empty. Raises RulesError."""
        if position:
            raise RulesError("this game always starts from the same position")
        return self

    def random_start(self, chance: Callable[[], float]) -> str:
        """The start position of a random opening, or nothing for the usual one. `chance` gives
        numbers from 0 to below 1. The answer must never change, since stored events rest on it."""
        return ""

    def show_score(self, seat: int, score: float) -> str:
        """A score of the bot in that seat, if its scale has no bound and 0 is level, as the game's
        players write it. If empty, it is shown as the bot gave it."""
        return ""

    def show_mate(self, seat: int, moves: int) -> str:
        """The claim of the bot in that seat to win in so many moves, or to lose if negative."""
        return f"{'-' if moves < 0 else '+'}M{abs(moves)}"

    @abstractmethod
    def read_move(self, text: str) -> str:
        """The canonical spelling of a move, legal or not. Raises UnreadableMove."""

    def encoding(self) -> Encoding[Any]:
        """Its positions and moves as numbers. Raises RulesError if the game gives none."""
        raise RulesError("this game has no encoding of its positions and moves as numbers")


def tidy(text: str) -> str:
    """A move without its capitals, spaces and trailing marks."""
    return "".join(text.lower().split()).rstrip("+-!?")


def unreadable(text: str, examples: str) -> UnreadableMove:
    shown = text if len(text) <= 40 else text[:40] + "..."
    return UnreadableMove(f"{shown!r} is not a move; moves look like {examples}")


def as_text(value: object) -> str:
    """An option or parameter as the protocol carries it."""
    return str(value).lower() if isinstance(value, bool) else str(value)


def suggest(word: str, known: Iterable[str]) -> str:
    """The end of a message about a word that is not one of `known`."""
    choices = list(known)
    if close := get_close_matches(word[:100].lower(), choices, n=1):
        return f"did you mean {close[0]!r}?"
    return f"choose from {', '.join(choices)}" if choices else "there are none"
