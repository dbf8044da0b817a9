"""Commands for events with remote bots."""

import os
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.shared import AsJson, print_json
from arena.errors import BadInput
from arena.log import tell
from arena.text import printable

EventFile = Annotated[Path, typer.Argument(metavar="EVENT.toml")]
Name = Annotated[str, typer.Argument(metavar="NAME", help="A bot with remote = true.")]

token = typer.Typer(
    name="token",
    help="Manage the secrets of remote bots.",
    no_args_is_help=True,
    rich_markup_mode=None,
)


@token.command()
def add(event_file: EventFile, name: Name, as_json: AsJson = False) -> None:
    """Print a new token for a bot. Only its hash is kept."""
    from arena.remote.tokens import TokenFile
    from referee.games.interface import suggest

    if name not in (names := _remote_bots(event_file)):
        hint = suggest(name, names) if names else "give its table remote = true"
        raise BadInput(f"{event_file} has no remote bot {name!r}; {hint}")
    secret = TokenFile(event_file).add(name)
    if as_json:
        print_json({"name": name, "token": secret})
    else:
        print(secret, flush=True)
        tell(f"Give this to {name}'s author, for ARENA_TOKEN. It cannot be shown again.")


@token.command("list")
def list_tokens(event_file: EventFile, as_json: AsJson = False) -> None:
    """Show which remote bots have a token."""
    from arena.remote.tokens import TokenFile

    names, entries = _remote_bots(event_file), TokenFile(event_file).read()
    made = {name: entry.created_at for name, entry in entries.items()}
    rows = {name: made.get(name) for name in [*names, *made]}
    if as_json:
        print_json({"tokens": [{"name": name, "created_at": at} for name, at in rows.items()]})
        return
    for name, at in rows.items():
        unused = "" if name in names else ", but is no remote bot of this event"
        print(printable(f"{name} has a token from {at}{unused}" if at else f"{name} has no token"))
    if not rows:
        print(printable(f"{event_file} has no bot with remote = true"))


@token.command()
def revoke(event_file: EventFile, name: Name) -> None:
    """End a bot's token, and any stream that it opened."""
    from arena.remote.tokens import TokenFile

    TokenFile(event_file).revoke(name)
    print(printable(f"Revoked the token of {name}."))


def certificate(
    hosts: Annotated[
        list[str], typer.Argument(metavar="HOST...", help="The names or IPs that entrants call.")
    ],
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the two files.")] = Path(),
) -> None:
    """Make a TLS certificate for remote bots to trust."""
    from arena.remote.certificates import DAYS, self_signed

    files = dict(
        zip((out / "arena-key.pem", out / "arena-cert.pem"), self_signed(hosts), strict=True)
    )
    for path in files:
        if os.path.lexists(path):
            raise BadInput(f"{path} exists already; choose another --out")
    out.mkdir(parents=True, exist_ok=True)
    for (path, data), mode in zip(files.items(), (0o600, 0o644), strict=True):
        with open(os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode), "wb") as file:
            file.write(data)
    key, public = (printable(str(path)) for path in files)
    print(
        f"Wrote {public}, good for {DAYS} days. Give it to entrants, for ARENA_CA.\n"
        f"Wrote {key}. Keep it secret.\n"
        "In the event file, name them as tls_cert and tls_key."
    )


def connect(
    command: Annotated[str, typer.Argument(metavar="COMMAND", help="Starts the bot; quote it.")],
    transport: flags.Transport = None,
    game: Annotated[
        str, typer.Option(metavar="FILE", help="If the game is a file: your copy, for the SDK.")
    ] = "",
) -> None:
    """Enter any bot in a remote event, with TLS and reconnecting done for it.

    Reads ARENA_ADDRESS, ARENA_TOKEN, ARENA_TLS and ARENA_CA.
    """
    from arena.tools.connect import bridge

    for variable in ("ARENA_ADDRESS", "ARENA_TOKEN"):
        if not os.environ.get(variable):
            raise BadInput(f"set {variable} to what the event's organiser gave you")
    keys = {"game": game or "quadrex", "transport": transport}  # any installed game would do
    bridge(flags.entrant_from("the bot", command, None, keys).player)


def _remote_bots(event_file: Path) -> list[str]:
    from arena.config.load import load_event

    return load_event(event_file).remote_names
