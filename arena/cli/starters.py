"""Commands for someone who sets out to write a bot or a game."""

import os
import shlex
from pathlib import Path
from typing import Annotated

import typer

from arena.text import printable


def new(
    language: Annotated[
        str,
        typer.Argument(
            metavar="LANGUAGE|game", help="python, go, rust, typescript, java or cpp; or game."
        ),
    ],
    folder: Annotated[
        Path, typer.Argument(metavar="[DIR]", help="Made if it does not exist.")
    ] = Path(),
) -> None:
    """Write a bot's project, or a game file, to start from."""
    from arena.tools.starters import write_game, write_starter

    if language.lower() == "game":
        write_game(folder)
        game = shlex.quote(os.path.join(".", folder / "race.py"))
        print(printable(f"Wrote a game, {folder / 'race.py'}, and its tests beside it."))
        print(printable(f"To try it: arena play --game {game} --web"))
        return
    write_starter(language, folder)
    print(printable(f"Wrote a bot to {folder}. {folder / 'README.md'} says how to play it."))


def proto() -> None:
    """Print the protocol's .proto file."""
    from arena.tools.starters import protocol

    print(protocol(), end="")
