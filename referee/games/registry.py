"""Finds games by name: those of entry points, ours and other packages' alike, and then Go,
chess and OpenSpiel's."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from referee.games.interface import Rules, RulesError, suggest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


_OWN = {
    "quadrex": ("referee.games.quadrex", "Quadrex"),
    "triangle-quadrex": ("referee.games.triangle", "TriangleQuadrex"),
    "quitapon": ("referee.games.quitapon", "Quitapon"),
}
"""Our games are listed here too, since reading entry points takes a fifth of a bot's start-up."""


@cache
def _entry_points() -> "EntryPoints":
    from importlib.metadata import entry_points  # slow to import, and many bots never need it

    return entry_points(group="quarena.games")


def game_names() -> list[str]:
    """The names of the installed games, sorted."""
    return sorted({*registered_names(), "go", "chess"})


def registered_names() -> list[str]:
    """The games that are meant when none is named. A bot that claims to play any game, and a
    transcript that does not say what it is, are not taken to be for Go or chess."""
    return sorted(_entry_points().names)


def has_openspiel() -> bool:
    return find_spec("pyspiel") is not None


def load_rules(game: str, options: Mapping[str, object] | None = None) -> Rules:
    """The rules of an installed game. Option values may be text. Raises RulesError."""
    return _rules_class(game)(options)


def check_registered_once(game: str) -> None:
    """Raises RulesError if more than one game is registered under this name."""
    if len(entries := _entry_points().select(name=game)) > 1:
        packages = " and ".join(sorted(each.dist.name for each in entries if each.dist))
        raise RulesError(f"{packages} each register a game named {game}; uninstall all but one")


@cache
def _rules_class(game: str) -> type[Rules]:
    if game in _OWN:
        module, name = _OWN[game]
        own: type[Rules] = getattr(import_module(module), name)
        return own
    check_registered_once(game)
    if game not in _entry_points().names:
        return _built_in(game)
    entry = _entry_points()[game]
    try:
        loaded = entry.load()
    except Exception as error:
        raise RulesError(f"{game} could not be loaded from {entry.value}: {error}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Rules)):
        raise RulesError(f"{game} is registered as {entry.value}, which is not a Rules subclass")
    return loaded


def _built_in(game: str) -> type[Rules]:
    if game == "go":
        from referee.games.go import Go

        return Go
    if game == "chess":
        from referee.games.chess import Chess

        return Chess
    if not game.startswith("openspiel:"):
        raise RulesError(f"unknown game {game!r}; {suggest(game, game_names())}")
    if not has_openspiel():
        raise RulesError(
            f'{game} needs the extra quarena[openspiel]; in a clone: pip install ".[openspiel]"'
        )
    from referee.games import openspiel

    return openspiel.rules_class(game.partition(":")[2])
