"""Finds games by name: those of entry points, ours and other packages' alike, and then Go,
chess and OpenSpiel's. A game file is found by its name only once this process has been handed it.
"""

import re
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

from referee.games import files
from referee.games.files import GameFile
from referee.games.interface import Rules, RulesError, suggest

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints
    from pathlib import Path


_OWN = {
    "quadrex": ("referee.games.quadrex", "Quadrex"),
    "triangle-quadrex": ("referee.games.triangle", "TriangleQuadrex"),
    "quitapon": ("referee.games.quitapon", "Quitapon"),
}
"""Our games are listed here too, since reading entry points takes a fifth of a bot's start-up."""
_HANDED: list[GameFile] = []
"""The game files that this process may run. A name means the first that has it."""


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


def load_rules(game: "str | Path | GameFile", options: Mapping[str, object] | None = None) -> Rules:
    """The rules of an installed game, or of a game file. Option values may be text.

    A file is given as a Path. A text never runs one, since it may come from anyone's record.
    Raises RulesError.
    """
    if isinstance(game, str):
        handed = next((file for file in _HANDED if file.name == game), None)
        return (files.rules_class(handed) if handed else _rules_class(game))(options)
    if isinstance(game, GameFile):
        return files.rules_class(game)(options)
    return load_rules(named_file(game), options)


def named_file(path: "Path") -> GameFile:
    """Reads a game file that the user has named. Its game is then known by name in this process.

    Raises RulesError.
    """
    file = GameFile.read(path)
    if not re.fullmatch("[a-z0-9][a-z0-9_-]{0,39}", file.name):
        raise RulesError(f"name the file with up to 40 letters, digits, - and _, not {path.name!r}")
    if file.name in (*_OWN, "go", "chess"):
        raise RulesError(f"Quarena has a game named {file.name}; give the file another name")
    _HANDED[:] = [file, *(each for each in _HANDED if each != file)]
    return file


def allow(file: GameFile) -> None:
    """Lets this process run the file. A file of that name that it has already keeps the name."""
    if file not in _HANDED:
        _HANDED.append(file)


def allowed_file(name: str, digest: str) -> GameFile | None:
    """The game file with that digest, under that name, if this process may run it."""
    file = next((file._replace(name=name) for file in _HANDED if file.digest == digest), None)
    if file:
        allow(file)
    return file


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
    if files.is_file(game):
        raise RulesError(f"{game!r} is no game's name; in Python, give a game file as a Path")
    if not game.startswith("openspiel:"):
        raise RulesError(f"unknown game {game!r}; {suggest(game, game_names())}")
    if not has_openspiel():
        raise RulesError(
            f'{game} needs the extra quarena[openspiel]; in a clone: pip install ".[openspiel]"'
        )
    from referee.games import openspiel

    return openspiel.rules_class(game.partition(":")[2])
