"""Commands for someone who sets out to write a bot."""

from pathlib import Path
from typing import Annotated

import typer

from arena.text import printable


def new(
    language: Annotated[
        str,
        typer.Argument(metavar="LANGUAGE", help="python, go, rust, typescript, java or cpp."),
    ],
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="Made if it does not exist.")],
) -> None:
    """Write a bot's project to start from."""
    from arena.tools.starters import write_starter

    write_starter(language, folder)
    print(printable(f"Wrote a bot to {folder}. {folder / 'README.md'} says how to play it."))


def proto() -> None:
    """Print the protocol's .proto file."""
    from arena.tools.starters import protocol

    print(protocol(), end="")
