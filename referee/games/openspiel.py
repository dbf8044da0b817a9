"""OpenSpiel's games for two players who take turns, with no chance and nothing hidden."""

import copy
import re
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pyspiel

from referee.games.interface import (
    SEATS,
    IllegalMove,
    Option,
    Outcome,
    Position,
    Rules,
    RulesError,
    suggest,
    unreadable,
)

if TYPE_CHECKING:
    from referee.games.boards import Artist

_COLOUR_CODE = re.compile("\x1b\\[[0-9;]*m")
_NAME = re.compile(r"[!-~]{1,60}")


class SpielPosition(Position):
    """The first seat is whichever player begins at the game's usual start."""

    column_names = ""

    def __init__(self, state: Any, first_player: int) -> None:
        self._state = state
        self._first_player = first_player
        self._named: dict[str, int] | None = None
        self._take_stock()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._state = self._state.clone()
        return twin

    def board(self) -> list[str]:
        """OpenSpiel's own picture, which need not be a grid."""
        return _COLOUR_CODE.sub("", str(self._state)).rstrip().splitlines()

    def legal_moves(self) -> list[str]:
        return list(self._actions())

    def play(self, text: str) -> str:
        move = _read(text)
        if self.outcome:
            raise IllegalMove("the game is over")
        if (action := self._actions().get(move)) is None:
            raise IllegalMove(f"{move} is not among the legal moves")
        self._apply(action)
        return move

    def _actions(self) -> dict[str, int]:
        if self._named is None:
            self._named = {self._name(action): action for action in self._state.legal_actions()}
        return self._named

    def _name(self, action: int) -> str:
        return _spell(self._state.action_to_string(action))

    def _apply(self, action: int) -> None:
        self._state.apply_action(action)
        self._named = None
        self._take_stock()

    def _take_stock(self) -> None:
        player, self.outcome = self._state.current_player(), None
        self.to_move = int(player != self._first_player)
        if player < 0:  # which is how OpenSpiel says that the game is over
            gain = self._state.player_return(self._first_player)
            winner = int(gain < 0) if gain else None
            self.outcome = Outcome(winner, self._why(winner))

    def _why(self, winner: int | None) -> str:
        return "drawn by the rules" if winner is None else f"{SEATS[winner]} won by the rules"


class SpielRules(Rules):
    """`rules_class` makes a subclass for each game."""

    short_name: ClassVar[str]

    def __init__(self, options: Mapping[str, object] | None = None) -> None:
        super().__init__(options)
        # Pass on only the options that were given, since a default may depend on another option.
        given = {name.lower(): self.options[name.lower()] for name in options or ()}
        try:
            self._game = pyspiel.load_game(self.short_name, given)
            start = self._game.new_initial_state()
        except (pyspiel.SpielError, ValueError, IndexError, MemoryError) as error:
            raise RulesError(f"OpenSpiel cannot set up {self.short_name}: {error}") from None
        if self._game.num_players() != 2 or start.current_player() < 0:
            raise RulesError("these options must leave a game for two players, without chance")
        self._first_player: int = start.current_player()
        settled = self._game.get_parameters()
        self.options = {name: settled.get(name, value) for name, value in self.options.items()}

    def start(self) -> SpielPosition:
        return SpielPosition(self._game.new_initial_state(), self._first_player)

    def description(self) -> str:
        return "## The start\n\n```board\n```\n\nThis game is from OpenSpiel, which has its rules."

    def artist(self) -> "Artist":
        from referee.games.boards.openspiel import artist_of

        return artist_of(self.short_name, self.start())

    def read_move(self, text: str) -> str:
        return _read(text)


def rules_class(name: str) -> type[Rules]:
    """Raises RulesError."""
    kinds = {kind.short_name: kind for kind in pyspiel.registered_games()}
    if name not in kinds:
        raise RulesError(f"OpenSpiel has no game {name!r}; {suggest(name, playable())}")
    if why := _why_not(kind := kinds[name]):
        raise RulesError(f"OpenSpiel's {name} cannot be played here: {why}")
    options = tuple(
        Option(key, value, "") for key, value in sorted(kind.parameter_specification.items())
    )
    fields = {"short_name": name, "summary": f"{kind.long_name}.", "known_options": options}
    return type(name, (SpielRules,), fields)


def playable() -> list[str]:
    return sorted(kind.short_name for kind in pyspiel.registered_games() if not _why_not(kind))


def _why_not(kind: Any) -> str:
    kinds = pyspiel.GameType
    faults = {
        "it is not for two players": not kind.min_num_players <= 2 <= kind.max_num_players,
        "its players do not take turns": kind.dynamics != kinds.Dynamics.SEQUENTIAL,
        "it has chance": kind.chance_mode != kinds.ChanceMode.DETERMINISTIC,
        "it has hidden information": kind.information != kinds.Information.PERFECT_INFORMATION,
        "one player's gain is not the other's loss": kind.utility != kinds.Utility.ZERO_SUM,
        "it needs another game or a file": not kind.default_loadable,
    }
    return ", and ".join(words for words, holds in faults.items() if holds)


def _spell(name: str) -> str:
    """Spells a move as one word that cannot be read as a separator, comment or move number."""
    word = re.sub(r"[\s,;|.]+", "_", name.replace("#", "")).strip("_")
    return f"m{word}" if word.isdigit() else word


def _read(text: str) -> str:
    if "." in text or not _NAME.fullmatch(move := _spell(text)):
        raise unreadable(text, "those of the list of legal moves")
    return move
