"""OpenSpiel's games for two players that end in a win, a draw or a loss."""

import copy
import re
from collections.abc import Mapping
from functools import lru_cache
from typing import TYPE_CHECKING, Any, ClassVar, Self

import pyspiel

from referee.games.interface import (
    CHANCE,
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
_KINDS = pyspiel.GameType
_CHANCE = int(pyspiel.PlayerId.CHANCE)
_RECALLED, _OBSERVED = "information_state_string", "observation_string"
VIEWS = {
    **dict.fromkeys(("blotto", "goofspiel", "oshi_zumo"), _RECALLED),
    **dict.fromkeys(("matrix_mp", "matrix_rps", "matrix_rpsw", "coordinated_mp"), _RECALLED),
    **dict.fromkeys(("liars_dice", "liars_dice_ir", "latent_ttt"), _RECALLED),
    **dict.fromkeys(("phantom_ttt", "phantom_ttt_ir", "dark_hex_ir"), _RECALLED),
    "dark_hex": _OBSERVED,  # the other view tells how often the opponent has tried
    **dict.fromkeys(("capture_the_flag", "markov_soccer"), _OBSERVED),
}
"""The games that hide something and can be played, with the method that gives a seat's view. Some
of OpenSpiel's views tell too much, so a game is listed only once our tests have found no leak."""
_SCORED_FOR_FOUR = ("maedn",)
"""These declare the highest score of four players. With two, it is 1."""


class SpielPosition(Position):
    """The first seat is whichever player begins at the game's usual start, or else player 0."""

    column_names = ""

    def __init__(self, state: Any, first_player: int, view: str = "") -> None:
        self._state = state
        self._view = view
        self._first_player = first_player
        self._named: dict[str, int] | None = None
        self._take_stock()

    def copy(self) -> Self:
        twin = copy.copy(self)
        twin._state = self._state.clone()
        return twin

    def board(self) -> list[str]:
        """OpenSpiel's own picture, which need not be a grid."""
        return _rows(str(self._state))

    def view(self, seat: int) -> list[str]:
        if not self._view:
            return self.board()
        return _rows(getattr(self._state, self._view)(seat ^ self._first_player))

    def odds(self) -> dict[str, float]:
        odds = dict(self._state.chance_outcomes())
        return {move: odds[action] for move, action in self._actions().items()}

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
        if player == _CHANCE:
            self.to_move = CHANCE
        elif player < 0:  # which is how OpenSpiel says that the game is over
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
        named = {name.lower() for name in options or ()}
        given = {name: value for name, value in self.options.items() if name.lower() in named}
        try:
            game = pyspiel.load_game(self.short_name, given)
            kind = game.get_type()
            is_simultaneous = kind.dynamics == _KINDS.Dynamics.SIMULTANEOUS
            self._game = pyspiel.convert_to_turn_based(game) if is_simultaneous else game
            start = self._game.new_initial_state()
        except (pyspiel.SpielError, ValueError, IndexError, MemoryError) as error:
            raise RulesError(f"OpenSpiel cannot set up {self.short_name}: {error}") from None
        self.has_chance, self.hides_information = _has_chance(kind), _hides(kind)
        if why := _why_not(kind) or _why_not_as_set_up(game):
            raise RulesError(f"with these options, {self.short_name} cannot be played here: {why}")
        if start.is_terminal() or (start.is_chance_node() and not self.has_chance):
            raise RulesError("these options must leave a game for two players, without chance")
        self._first_player: int = max(start.current_player(), 0)
        settled = game.get_parameters()
        self.options = {name: settled.get(name, value) for name, value in self.options.items()}

    def start(self) -> SpielPosition:
        view = VIEWS.get(self.short_name, "")
        return SpielPosition(self._game.new_initial_state(), self._first_player, view)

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
    faults = {
        "it is not for two players": not kind.min_num_players <= 2 <= kind.max_num_players,
        "it is a game of crowds": kind.dynamics == _KINDS.Dynamics.MEAN_FIELD,
        "it does not give its odds": kind.chance_mode == _KINDS.ChanceMode.SAMPLED_STOCHASTIC,
        "one player's gain is not the other's loss": kind.utility != _KINDS.Utility.ZERO_SUM,
        "it needs another game or a file": not kind.default_loadable,
    }
    if why := ", and ".join(words for words, holds in faults.items() if holds):
        return why
    if _hides(kind) and kind.short_name not in VIEWS:
        unproven = "its views have not been shown to keep what it hides from a player"
        return _why_not_as_set_up(pyspiel.load_game(kind.short_name)) or unproven
    return ""


def _why_not_as_set_up(game: Any) -> str:
    kind = game.get_type()
    if game.num_players() != 2:
        return "it is not for two players"
    # Without chance or secrets, best play wins whenever it can, whatever the size of the win.
    is_gamble = (_has_chance(kind) or _hides(kind)) and kind.short_name not in _SCORED_FOR_FOUR
    if is_gamble and game.max_utility() != 1:
        return "it is played for a margin, which a win, a draw or a loss cannot express"
    return ""


def _has_chance(kind: Any) -> bool:
    return bool(kind.chance_mode != _KINDS.ChanceMode.DETERMINISTIC)


def _hides(kind: Any) -> bool:
    """Moves that are made at the same time are played in turn, and the first is hidden."""
    is_open = kind.information == _KINDS.Information.PERFECT_INFORMATION
    return not (is_open and kind.dynamics == _KINDS.Dynamics.SEQUENTIAL)


def _rows(picture: str) -> list[str]:
    return _COLOUR_CODE.sub("", picture).rstrip().splitlines()


@lru_cache(1 << 16)  # a search spells the same moves again and again
def _spell(name: str) -> str:
    """Spells a move as one word that cannot be read as a separator, comment or move number."""
    word = re.sub(r"[\s,;|.]+", "_", name.replace("#", "")).strip("_")
    return f"m{word}" if word.isdigit() else word


def _read(text: str) -> str:
    if "." in text or not _NAME.fullmatch(move := _spell(text)):
        raise unreadable(text, "those of the list of legal moves")
    return move
