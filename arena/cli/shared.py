"""Arguments and output that several commands have in common."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.config.tried_rules import tried_rules
from arena.errors import BadInput
from referee.games import Rules, RulesError

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="An event's folder of results.")]
GameId = Annotated[
    str, typer.Argument(metavar="GAME", help="A game's id, the start of one, or its number.")
]
GameName = Annotated[str, typer.Option("--game", help="One of `arena games`.")]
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


def rules_for(game: str, options: Mapping[str, object] | None = None) -> Rules:
    try:
        return tried_rules(game, options)
    except RulesError as error:
        raise BadInput(str(error)) from None
