"""The command for an organiser's rulings."""

from typing import Annotated, get_args

import typer

from arena.cli.shared import AsJson, Folder, print_json
from arena.errors import BadInput, Interrupted
from arena.log import tell
from arena.text import counted, printable
from referee.games.interface import suggest

_ARGUMENTS = {"disqualify": "NAME", "reinstate": "NAME", "rename": "OLD NEW", "annul": "GAME"}


def amend(
    folder: Folder,
    action: Annotated[
        str,
        typer.Argument(
            metavar="ACTION", help="disqualify NAME, reinstate NAME, rename OLD NEW or annul GAME."
        ),
    ],
    words: Annotated[list[str], typer.Argument(metavar="ARGUMENT...", help="Of the action.")],
    why: Annotated[str, typer.Option(metavar="TEXT", help="The reason, which is published.")],
    as_json: AsJson = False,
) -> None:
    """Disqualify, reinstate or rename a bot, or annul a game. The event may be running."""
    from dataclasses import asdict

    from arena.league import rulings
    from arena.league.folder import LeagueFolder
    from arena.model.amendment import Action, Amendment
    from arena.reports.wording import PLAIN
    from arena.results import open_results
    from arena.runner import amend as amending

    kind = next((each for each in get_args(Action) if each == action.lower()), None)
    if kind is None:
        raise BadInput(f"there is no amendment {action[:60]!r}; {suggest(action, _ARGUMENTS)}")
    if len(words) != len(_ARGUMENTS[kind].split()):
        raise BadInput(f"{kind} takes {_ARGUMENTS[kind]}; quote a name that has spaces")
    asked = Amendment(kind, why, words[0], words[1] if kind == "rename" else None)
    if kind == "annul":
        asked = Amendment(kind, why, game=words[0])
    league = LeagueFolder.of_ladder(folder)
    try:
        made = rulings.amend(league, asked) if league else amending.amend(folder, asked)
    except KeyboardInterrupt:
        raise Interrupted(
            "The amendment is taken back, unless it was just being made. "
            "`arena standings` lists those that are in force."
        ) from None
    if as_json:
        print_json(asdict(made))
        return
    print(printable(f"Amendment {made.number}: {PLAIN.amendment(made)}"))
    if league:
        if consequence := rulings.consequence(league, made):
            tell(consequence)
        return
    standings = open_results(folder).standings()
    if standings.state == "stopped" and kind != "rename":
        left = (standings.total_games or standings.games) - standings.games
        games = counted(left, "game") if left else "on"
        if LeagueFolder.around(folder):
            tell(f"While it is served, the league goes on to play {games}.")
        else:
            tell(f"Resume the event to play {games}.")
