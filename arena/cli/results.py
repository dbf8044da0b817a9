"""Commands that read an event's results. They work while it runs."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.shared import AsJson, Folder, GameId, print_json, print_standings
from arena.errors import BadInput
from referee.games.interface import suggest


def standings(folder: Folder, as_json: AsJson = False) -> None:
    """Ratings with 95% intervals, the crosstable and forfeits."""
    from arena.stats.tally import Tally
    from arena.storage.store import reading

    with reading(folder) as store:
        name, tally = store.fact("event")["name"], Tally(store.fact("bots"), store.results())
    print_standings(name, tally, as_json)


def show(
    folder: Folder,
    game_id: GameId,
    move: Annotated[int | None, typer.Option(min=0, help="Show the board after this move.")] = None,
    as_json: AsJson = False,
) -> None:
    """One game's moves and board."""
    from arena.reports.board import board_after, heading, move_table
    from arena.reports.terminal import console
    from arena.storage.store import reading

    with reading(folder) as store:
        game = store.find(game_id).game()
    if as_json:
        print_json(game)
        return
    if move is not None and move > len(game["moves"]):
        raise BadInput(f"--move {move}: this game has {len(game['moves'])} moves")
    shown = len(game["moves"]) if move is None else move
    console().print(
        move_table(game, 0, shown), "", board_after(game, shown), "", heading(game), sep="\n"
    )


def export(
    folder: Folder,
    kind: Annotated[
        str | None,
        typer.Option(
            "--format", metavar="jsonl|csv|pgn", help="By default the ending of --out, or jsonl."
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default standard output.")
    ] = None,
) -> None:
    """Write every game as JSONL, CSV or PGN."""
    from arena.reports.exports import EXPORTS
    from arena.storage.folder import GAMES, STANDINGS, replacing
    from arena.storage.store import NAME, reading

    ending = out.suffix[1:].lower() if out else ""
    kind = kind.lower() if kind else ending if ending in EXPORTS else "jsonl"
    if kind not in EXPORTS:
        raise BadInput(f"--format cannot be {kind!r}; {suggest(kind, EXPORTS)}")
    if out and out.resolve() in [(folder / name).resolve() for name in (NAME, GAMES, STANDINGS)]:
        raise BadInput(f"{out} is one of the event's own files; choose another --out")
    with reading(folder) as store:
        if out is None:
            EXPORTS[kind](store, sys.stdout)
            return
        with replacing(out) as file:
            EXPORTS[kind](store, file)
