"""Commands about the games themselves."""

import textwrap
from pathlib import Path
from typing import Annotated

import typer

from arena.cli.shared import AsJson, Options, assignments, print_json, rules_for
from arena.errors import BadInput
from arena.text import counted, read_text
from referee.games import game_names
from referee.games.interface import SEATS, as_text
from referee.games.registry import has_openspiel, registered_names


def games(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Only this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the games and their options."""
    names = (
        [game] if game else sorted(game_names(), key=lambda name: name not in registered_names())
    )
    installed = {name: rules_for(name) for name in names}
    if as_json:
        listed = [
            {
                "name": name,
                "summary": rules.summary,
                "options": [
                    {
                        "name": each.name,
                        "default": each.default,
                        "values": each.describe(),
                        "help": each.help,
                    }
                    for each in rules.known_options
                ],
            }
            for name, rules in installed.items()
        ]
        print_json({"games": listed})
        return
    for name, rules in installed.items():
        print(f"{name}: {rules.summary}")
        for option in rules.known_options:
            setting = f"{option.name} = {as_text(option.default)}"
            print(f"  {setting:21} {option.help} ({option.describe()})")
    if not game and has_openspiel():
        from referee.games.openspiel import playable

        print(
            textwrap.fill(
                f"openspiel:NAME, where NAME is one of {', '.join(playable())}",
                100,
                subsequent_indent="  ",
            )
        )
    elif not game:
        print("chess and openspiel:NAME need the extra quarena[openspiel].")


def replay(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A list of moves, or numbered pairs.")
    ],
    game: Annotated[
        str | None, typer.Option(help="By default, the one whose notation fits.")
    ] = None,
    options: Options = None,
    as_json: AsJson = False,
) -> None:
    """Referee a transcript. Exits 1 at an illegal move."""
    from arena.reports.board import draw
    from arena.reports.terminal import console, tell
    from arena.transcripts import parse as transcript
    from arena.transcripts import replay as replays

    text = read_text(Path("/dev/stdin") if str(file) == "-" else file, 1)
    game = game or replays.guess_game(text)
    rules = rules_for(game, assignments("--option", options))
    try:
        written = transcript.parse(text, rules)
    except BadInput as error:
        raise BadInput(f"{file}: {error}") from None
    if text.strip() and not written:
        tell(f"warning: found no move of {game} in {file}")
    played = replays.replay(written, rules)
    if as_json:
        print_json(played.document())
    else:
        state = (
            played.outcome.detail
            if played.outcome
            else f"{SEATS[played.position.to_move]} is to move"
        )
        result = f" Result: {played.outcome.result}." if played.outcome else ""
        summary = f"{game}, after {counted(len(played.moves), 'move')}: {state}.{result}"
        console().print(draw(played.position), "", summary, sep="\n")
    for warning in played.warnings:
        tell(f"warning: {warning}")
    if played.error:
        tell(f"illegal: {played.error}")
        raise typer.Exit(1)


COMMANDS = (games, replay)
