"""Commands about the games themselves."""

import json
import textwrap
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena import log
from arena.cli.shared import (
    AsJson,
    GameName,
    Options,
    assignments,
    game_named,
    print_json,
    rules_for,
)
from arena.cli.streams import strict_stdout
from arena.errors import BadInput
from arena.log import tell
from arena.text import counted, read_text
from referee.games import CHANCE, Rules, RulesError, game_names
from referee.games.interface import SEATS, as_text
from referee.games.registry import has_openspiel, registered_names

if TYPE_CHECKING:
    from arena.transcripts.replay import Replay


def games(
    game: Annotated[str | None, typer.Argument(metavar="[GAME]", help="Only this one.")] = None,
    as_json: AsJson = False,
) -> None:
    """List the games and their options."""
    names = (
        [game] if game else sorted(game_names(), key=lambda name: name not in registered_names())
    )
    installed = {game_named(name): rules_for(name) for name in names}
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
        print("openspiel:NAME needs the extra quarena[openspiel].")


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
    from arena.reports.terminal import console

    text = read_transcript(file)
    game, _, played = refereed(text, str(file), game, options)
    if text.strip() and not (played.moves or played.outcome or played.error):
        log.warning("no_moves", f"found no move of {game} in {file}")
    if as_json:
        print_json(played.document())
    else:
        mover = played.position.to_move
        state = (
            played.outcome.detail
            if played.outcome
            else f"{'chance' if mover == CHANCE else SEATS[mover]} is to move"
        )
        result = f" Result: {played.outcome.result}." if played.outcome else ""
        summary = f"{game}, after {counted(len(played.moves), 'move')}: {state}.{result}"
        console().print(draw(played.position), "", summary, sep="\n")
    for warning in played.warnings:
        tell(f"warning: {warning}")
    if played.error:
        tell(f"illegal: {played.error}")
        raise typer.Exit(1)


def read_transcript(file: Path) -> str:
    return read_text(Path("/dev/stdin") if str(file) == "-" else file, 1)


def refereed(
    text: str, source: str, game: str | None, options: list[str] | None, position: str = ""
) -> tuple[str, Rules, "Replay"]:
    """A transcript's game, its rules, and its moves as far as they are legal."""
    from arena.transcripts import parse as transcript
    from arena.transcripts import replay as replays

    game = game_named(game) if game else replays.guess_game(text)
    try:
        rules = rules_for(game, assignments("--option", options)).starting_at(position)
    except RulesError as error:
        raise BadInput(f"--position: {error}") from None
    try:
        return game, rules, replays.replay(transcript.parse(text, rules), rules)
    except BadInput as error:
        raise BadInput(f"{source}: {error}") from None


def positions(
    game: GameName = "quadrex",
    options: Options = None,
    count: Annotated[int, typer.Option(min=1, max=1_000_000, help="Positions to write.")] = 100,
    seed: Annotated[int, typer.Option(min=0, help="Decides the positions.")] = 1,
) -> None:
    """Print positions as JSON lines, rich in rare rules, to test your own rules against."""
    from arena.tools.positions import varied_positions
    from arena.transcripts.replay import position_document

    rules, written = rules_for(game, assignments("--option", options)), 0
    with strict_stdout() as stdout:
        for moves, position in islice(varied_positions(rules, seed), count):
            print(json.dumps(position_document(moves, position, position.outcome)), file=stdout)
            written += 1
    if written < count:
        log.warning(
            "too_few", f"found only {counted(written, 'position')} of the {count:,} asked for."
        )
