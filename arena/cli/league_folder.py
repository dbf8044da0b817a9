"""What all the commands of a league's organiser take."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

if TYPE_CHECKING:
    from arena.league.settings import Settings

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The league's folder.")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="An entrant.")]


def settings_of(folder: Path, *, runs_game: bool = False) -> "Settings":
    from arena.league.folder import LeagueFolder
    from arena.league.settings import load_settings

    return load_settings(LeagueFolder.at(folder), runs_game=runs_game)
