"""Arguments and output that several commands have in common."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.config.game import known_as
from arena.config.tried_rules import tried_rules
from arena.errors import BadInput
from referee.games import Rules, RulesError
from referee.games.files import GameFile
from referee.games.registry import allow


def _allow_files(paths: list[Path] | None) -> list[Path]:
    try:
        for path in paths or ():
            allow(GameFile.read(path))
    except RulesError as error:
        raise BadInput(f"--game: {error}") from None
    return paths or []  # the oldest Typer that we allow fails on None


Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An event's folder of results.")]
GameId = Annotated[
    str, typer.Argument(metavar="GAME", help="A game's id, the start of one, or its number.")
]
GameName = Annotated[str, typer.Option("--game", help="One of `arena games`, or a game file.")]
GameFiles = Annotated[
    list[Path] | None,
    typer.Option(
        "--game",
        metavar="FILE",
        callback=_allow_files,
        help="If the game is a file: run this copy of it. May be repeated.",
    ),
]
"""Taking this option is all that a command need do."""
Options = Annotated[
    list[str] | None,
    typer.Option("--option", metavar="NAME=VALUE", help="An option of the game. May be repeated."),
]
AsJson = Annotated[bool, typer.Option("--json", help="Print one JSON document.")]


def print_json(document: Mapping[str, Any]) -> None:
    print(json.dumps(document, indent=2, allow_nan=False))


def assignments(flag: str, words: list[str] | None, *, free_names: bool = False) -> dict[str, str]:
    """A second `=` belongs to the value, or with `free_names` to the name."""
    found = {}
    for word in words or ():
        name, equals, value = word.rpartition("=") if free_names else word.partition("=")
        if not equals:
            raise BadInput(f"{flag} takes NAME=VALUE, not {word!r}")
        found[name.strip()] = value
    return found


def game_named(game: str) -> str:
    """The name of the game that `--game` gives, which may be a file."""
    try:
        return known_as(game)
    except RulesError as error:
        raise BadInput(str(error)) from None


def rules_for(game: str, options: Mapping[str, object] | None = None) -> Rules:
    try:
        return tried_rules(known_as(game), options)
    except RulesError as error:
        raise BadInput(str(error)) from None
