"""Commands that show one event, or a list or a season of several, as web pages."""

from pathlib import Path
from typing import Annotated

import typer

from arena import log
from arena.cli.shared import GameFiles
from arena.errors import ArenaError, BadInput
from arena.log import tell
from arena.text import counted

Folders = Annotated[
    list[Path],
    typer.Argument(
        metavar="DIR",
        help="An event's folder of results. Several tests, or a folder that holds them, make a "
        "list. Several tournaments make a season.",
    ),
]
Title = Annotated[str, typer.Option(help="The name of a list or a season, for its front page.")]


def announce(url: str) -> None:

    print(url, flush=True)
    tell("Open that address in a browser. Ctrl-C stops the site.")


def serve(
    folders: Folders,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
    title: Title = "",
    game_files: GameFiles = None,
) -> None:
    """Show running or finished events in a browser."""
    from arena.web.server import serve

    if not host.strip():  # which a socket takes for every address
        raise BadInput("--host is empty; give an address, such as 127.0.0.1")
    serve(folders, title, host.strip().strip("[]") or host, port, announce)


def report(
    folders: Folders,
    out: Annotated[Path, typer.Option(metavar="SITE", help="The folder to write to.")],
    replays: Annotated[
        int, typer.Option(min=0, metavar="N", help="Only an event's latest N games get a replay.")
    ] = 2000,
    title: Title = "",
    replace: Annotated[
        bool, typer.Option("--replace", help="Write over the site of another event.")
    ] = False,
    game_files: GameFiles = None,
) -> None:
    """Write the site of one event, or of several, as static files."""
    from arena.web.report import write_site

    front = _front_page(folders[0]) if len(folders) == 1 else None
    counts = write_site(folders, out, replays, title, replace, front)
    games = counted(sum(games for games, _ in counts), "game")
    events = f" in {len(counts)} events" if len(counts) > 1 else ""
    tell(f"Wrote the site of {games}{events}. Open {out / 'index.html'}")
    most, replayed = max(counts)
    if replayed < most:
        latest = f"The latest {replayed:,}{' of each event' if events else ''}"
        tell(f"{latest} have a replay. For all of them, give --replays {most}.")


def _front_page(results: Path) -> object:
    """None unless the results are a league's ladder, whose settings can still be read."""
    from arena.league.folder import LeagueFolder
    from arena.league.front import front_of
    from arena.league.register import Register
    from arena.league.settings import load_settings

    if (folder := LeagueFolder.of_ladder(results)) is None:
        return None
    try:
        with Register.of(folder) as register:
            return front_of(load_settings(folder, runs_game=False), register)
    except ArenaError as error:
        log.warning("no_front_page", f"the front page has only the results: {error}")
        return None
