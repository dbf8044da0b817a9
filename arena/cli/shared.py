"""Arguments and output that several commands have in common."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any

import typer

from arena.errors import BadInput
from referee.games import Rules, RulesError, load_rules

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


def print_standings(title: str, document: dict[str, Any], as_json: bool) -> None:
    from arena.reports.tables import full_report
    from arena.reports.terminal import console

    if as_json:
        print_json(document)
    else:
        console().print(full_report(title, document))


def assignments(flag: str, words: list[str] | None) -> dict[str, str]:
    for word in words or ():
        if "=" not in word:
            raise BadInput(f"{flag} takes NAME=VALUE, not {word!r}")
    return {
        name.strip(): value for name, _, value in (word.rpartition("=") for word in words or ())
    }


def rules_for(game: str, options: Mapping[str, object] | None = None) -> Rules:
    try:
        return load_rules(game, options)
    except RulesError as error:
        raise BadInput(str(error)) from None
