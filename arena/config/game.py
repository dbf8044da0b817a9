"""The rules that an event's `game` stands for: an installed game, or a game file."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

from arena.config.tried_rules import tried_rules
from referee.games import Position, Rules, RulesError
from referee.games.files import GameFile, is_file
from referee.games.registry import allowed_file, named_file


class NotRun(Rules):
    """Stands for a game file in a command that was not asked to run it."""

    summary = ""

    def start(self) -> Position:
        raise RulesError("this needs the game file, which is run only if you name it with --game")

    def read_move(self, text: str) -> str:
        return text


def name_of(game: str) -> str:
    return Path(game).stem.lower() if is_file(game) else game


def game_flag(game: Mapping[str, Any]) -> str:
    """The `--game` of a command that is suggested for a logged game or a stored event."""
    return f"./{game['game']}.py" if game.get("game_file") else str(game["game"])


def known_as(game: str, folder: Path = Path()) -> str:
    """The game's name. A game file is read, and this process then knows it by that name.

    Raises RulesError.
    """
    return named_file(_path(game, folder)).name if is_file(game) else game


def allowed_rules(game: str, folder: Path, options: Mapping[str, object] | None) -> Rules:
    """The rules of a game file if the user has named that file elsewhere. Raises RulesError."""
    try:
        file = allowed_file(name_of(game), GameFile.read(_path(game, folder)).digest)
    except RulesError:
        file = None
    return tried_rules(file, options) if file else NotRun()


def _path(game: str, folder: Path) -> Path:
    return folder / Path(game.strip()).expanduser()
