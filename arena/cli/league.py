"""Commands for a league that runs itself, and for its entrants."""

import os
import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import league_term
from arena.cli.league_folder import Folder, Name, settings_of
from arena.cli.service import ONCE, Host, Port, print_link, serve_until_stopped
from arena.cli.shared import (
    AsJson,
    GameName,
    Options,
    assignments,
    game_named,
    print_json,
    rules_for,
)
from arena.errors import BadInput, CannotRun, Interrupted
from arena.log import tell
from arena.text import counted, printable, printable_lines
from referee.games.files import is_file

league = typer.Typer(
    name="league",
    help="Host a league whose entrants hand in their bots in the browser.",
    no_args_is_help=True,
)


@league.command()
def init(
    folder: Folder, game: GameName = "quadrex", options: Options = None, as_json: AsJson = False
) -> None:
    """Make a league's folder, with a commented league.toml, and print the organiser's link."""
    from arena.league.create import create_league
    from arena.league.register import Register

    game = game_named(game) if is_file(game) else game.strip().lower()
    chosen = (rules := rules_for(game, given := assignments("--option", options))).options
    if game.startswith("openspiel:"):  # where the default of one option may follow from another
        chosen = {name: value for name, value in chosen.items() if name in given}
    token, settings = create_league(folder, game, chosen), settings_of(folder)
    with Register.of(settings.folder) as register:
        made = register.link(settings.league.url, "organiser", token)
    where = shlex.quote(str(folder))
    tell(f"Wrote {folder / 'league.toml'}. This link opens the organiser's page. {ONCE}")
    print_link(made, as_json)
    if rules.file:
        tell(f"The league plays its own copy of the game, {folder / game}.py.")
    if not rules.can_be_searched:
        tell("Its only level is a random player. For more, give the rules a method `imagine`.")
    tell(f"Next: arena league invite {where} NAME, and then arena league serve {where}")


@league.command()
def invite(
    folder: Folder,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="An entrant.")] = None,
    roster: Annotated[
        Path | None,
        typer.Option(metavar="CSV", help="Invite those of its `name` column who are not yet."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Invite an entrant or a roster, and print each one's secret link."""
    from arena.league import invitations
    from arena.league.register import Register

    if (name is None) == (roster is None):
        raise BadInput("give one of NAME and --roster")
    if name and name.lower().endswith(".csv") and os.path.isfile(name):
        raise BadInput(f"{name} is a file; to invite those whom it lists, give --roster {name}")
    settings = settings_of(folder)
    rows = invitations.read_roster(roster) if roster else [invitations.Invitee(name or "")]
    with Register.of(settings.folder) as register:
        made = invitations.invite(settings, register, rows, skip_known=bool(roster))
    if not roster:
        print_link(made[0], as_json)
        tell(f"Give this link to {made[0].name}. {ONCE}")
        return
    if as_json:
        print_json({"invitations": [each._asdict() for each in made]})
    else:
        sys.stdout.write(invitations.as_csv(made))
    tell(f"Invited {len(made):,} of the roster's {counted(len(rows), 'name')}. {ONCE}")


@league.command()
def reissue(
    folder: Folder,
    name: Annotated[str | None, typer.Argument(metavar="[NAME]", help="An entrant.")] = None,
    organiser: Annotated[bool, typer.Option("--organiser", help="Your own link.")] = False,
    as_json: AsJson = False,
) -> None:
    """Print a new secret link. The earlier one stops working at once."""
    from arena.league import invitations
    from arena.league.register import Register

    if (name is None) != organiser:
        raise BadInput("give one of NAME and --organiser")
    settings = settings_of(folder)
    with Register.of(settings.folder) as register:
        if name is None:
            token = register.issue_token(None)
            settings.folder.log("link_reissued", entrant=None)
            made = register.link(settings.league.url, "organiser", token)
        else:
            made = invitations.reissue(settings, register, name)
    print_link(made, as_json)


@league.command()
def revoke(folder: Folder, name: Name) -> None:
    """End an entrant's link. Their bot plays on, unless you disqualify it."""
    from arena.league import invitations
    from arena.league.register import Register

    settings = settings_of(folder)
    with Register.of(settings.folder) as register:
        invitations.revoke(settings, register, name)
    print(printable(f"The link of {name} no longer works."))


@league.command()
def serve(folder: Folder, host: Host = "127.0.0.1", port: Port = 8000) -> None:
    """Run the site, the builds and the ladder, until Ctrl-C."""
    from arena.league.serve import serve

    serve_until_stopped("league", host, port, partial(serve, settings_of(folder, runs_game=True)))


@league.command()
def backup(
    folder: Folder,
    out: Annotated[Path, typer.Argument(metavar="COPY", help="A new folder, outside DIR.")],
) -> None:
    """Make a consistent copy, even while the league runs. The copy can be served as it is."""
    from arena.league.backup import back_up

    submissions, games = back_up(settings_of(folder), out)
    words = f"{counted(submissions, 'submission')} and {counted(games, 'game')}"
    print(printable(f"Copied {words} to {out}."))


league.add_typer(league_term.commands)


def submit(
    source: Annotated[
        Path, typer.Argument(metavar="FOLDER", help="With your bot.toml; or a zip of it.")
    ],
    to: Annotated[str, typer.Option(metavar="URL", help="The league's address.")],
    wait: Annotated[bool, typer.Option(help="Until it is built and checked.")] = True,
    as_json: AsJson = False,
) -> None:
    """Hand in a bot to a league. Exits 1, with the log, if it is not admitted.

    Reads ARENA_TOKEN, and ARENA_CA if the league signed its own certificate.
    """
    from arena.league.client import Client, is_held

    client = Client.from_environment(to)
    version = client.submit(source)
    try:
        version = client.verdict(version) if wait else version
    except KeyboardInterrupt:
        raise Interrupted(f"{version['name']} is stored, and will be built all the same.") from None
    if as_json:
        print_json(version)
    if is_held(version):
        raise CannotRun(f"{version['name']} is stored, and keeps its place. {version['problem']}")
    if not as_json and version["problem"]:
        print(printable_lines(f"{version['log']}\n\n{version['problem']}".strip()))
    elif not as_json and wait:
        print(printable(f"{version['name']} is admitted. Follow it at {client.url}me"))
    if version["problem"]:
        raise typer.Exit(1)
