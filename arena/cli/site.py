"""Commands that show an event as web pages."""

from pathlib import Path
from typing import Annotated

import typer

from arena.cli.shared import Folder
from arena.errors import BadInput
from arena.text import counted


def serve(
    folder: Folder,
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8000,
) -> None:
    """Show a running or finished event in a browser."""
    from arena.reports.terminal import tell
    from arena.web.server import serve

    def announce(url: str) -> None:
        print(url, flush=True)
        tell("Open that address in a browser. Ctrl-C stops the site.")

    if not host.strip():  # which a socket takes for every address
        raise BadInput("--host is empty; give an address, such as 127.0.0.1")
    serve(folder, host.strip().strip("[]") or host, port, announce)


def report(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="SITE", help="The folder to write to.")],
    replays: Annotated[
        int, typer.Option(min=0, metavar="N", help="Only the latest N games get a replay.")
    ] = 2000,
) -> None:
    """Write an event's site as static files."""
    from arena.reports.terminal import tell
    from arena.web.report import write_site

    games, replayed = write_site(folder, out, replays)
    tell(f"Wrote the site of {counted(games, 'game')}. Open {out / 'index.html'}")
    if replayed < games:
        tell(f"The latest {replayed:,} have a replay. For all of them, give --replays {games}.")
