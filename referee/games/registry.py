"""Finds games by their entry points, ours and other packages' alike."""

from collections.abc import Mapping
from functools import cache
from typing import TYPE_CHECKING

from referee.games.interface import Rules, RulesError, suggest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


@cache
def _entry_points() -> "EntryPoints":
    from importlib.metadata import entry_points  # slow to import, and many bots never need it

    return entry_points(group="quarena.games")


def game_names() -> list[str]:
    """The names of the installed games, sorted."""
    return sorted(_entry_points().names)


def load_rules(game: str, options: Mapping[str, object] | None = None) -> Rules:
    """The rules of an installed game. Option values may be text. Raises RulesError."""
    return _rules_class(game)(options)


@cache
def _rules_class(game: str) -> type[Rules]:
    entries = list(_entry_points().select(name=game))
    if not entries:
        raise RulesError(f"unknown game {game!r}; {suggest(game, game_names())}")
    entry, *others = entries
    if others:
        packages = " and ".join(sorted(each.dist.name for each in entries if each.dist))
        raise RulesError(f"{packages} each register a game named {game}; uninstall all but one")
    try:
        loaded = entry.load()
    except Exception as error:
        raise RulesError(f"{game} could not be loaded from {entry.value}: {error}") from error
    if not (isinstance(loaded, type) and issubclass(loaded, Rules)):
        raise RulesError(f"{game} is registered as {entry.value}, which is not a Rules subclass")
    return loaded
