"""Commands that look into played games."""

import shlex
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli.shared import AsJson, Folder, GameFiles, GameId, print_json
from arena.errors import BadInput, CannotRun
from arena.text import counted, last_lines, printable, printable_lines

if TYPE_CHECKING:
    from arena.config.event import Event
    from arena.model.facts import Identity
    from arena.model.record import LoggedGame


def verify(
    path: Annotated[
        Path, typer.Argument(metavar="DIR|JSONL", help="An event's folder, or a move log.")
    ],
    restore: Annotated[
        bool, typer.Option("--restore", help="First put back logged games that the store has lost.")
    ] = False,
    game_files: GameFiles = None,
    as_json: AsJson = False,
) -> None:
    """Referee every logged game again. Exits 1 if anything disagrees."""
    from arena.tools import verify as audits

    restored = []
    if restore:
        from arena.league import restore as restoring

        restored.append(f"Restored {counted(restoring.restore(path), 'game')}.")
    audit = audits.verify(path)
    audit.notes += restored
    games, problems = len(audit.results), audit.problems
    if as_json:
        print_json({"ok": not problems, "games": games, "problems": problems, "notes": audit.notes})
    else:
        verdict = f"Checked {counted(games, 'game')}: everything agrees."
        if problems:
            more = " or more" if len(problems) >= audits.MAX_PROBLEMS else ""
            verdict = (
                f"Checked {counted(games, 'game')}: {counted(len(problems), 'problem')}{more}."
            )
        print(*map(printable, [*problems, *audit.notes, verdict]), sep="\n")
    if problems:
        raise typer.Exit(1)


def debug(
    folder: Folder,
    game_id: GameId,
    rerun: Annotated[
        bool, typer.Option("--rerun", help="Give the bot its last turn again, with the clock off.")
    ] = False,
    wait: Annotated[
        bool, typer.Option("--wait", help="Rerun, pausing for a debugger to attach.")
    ] = False,
    bot: Annotated[str | None, typer.Option(help="By default the loser.")] = None,
    move: Annotated[
        int | None, typer.Option(min=1, help="Rerun this move, not its last turn.")
    ] = None,
    as_played: Annotated[
        bool, typer.Option("--as-played", help="Rerun, after its earlier turns of the game.")
    ] = False,
    event: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The event file, if it has moved.")
    ] = None,
    game_files: GameFiles = None,
) -> None:
    """Show why a game ended, and try the bot in that position again."""
    from arena.config.load import load_event, recorded_event
    from arena.reports.board import board_after, heading, move_table
    from arena.reports.terminal import console
    from arena.runner.qualifying import with_field
    from arena.storage.bot_logs import log_path
    from arena.storage.store import reading

    with reading(folder) as store:
        record = store.find(game_id)
        game, kept = record.game(), store.output_of(record.result.id)
        stored, bots = store.event, store.bots
        amendments = store.amendments()
    bot = bot and amendments.first_name(bot)
    names, played = [game["first"], game["second"]], len(game["moves"])
    if bot is not None and bot not in names:
        raise BadInput(f"{bot!r} did not play in this game; it was {' against '.join(names)}")
    loser = record.result.offender or record.result.loser
    name = bot or loser or names[0]

    console().print(
        heading(game),
        "",
        move_table(game, max(0, played - 6), played),
        "",
        board_after(game, played),
        "",
        sep="\n",
    )
    log = log_path(folder, name, game["id"])
    output = log.read_bytes() if log.is_file() else kept if name == loser else b""
    if output:
        print(
            f"The end of {printable(name)}'s error output"
            + (f" ({log}):" if log.is_file() else ":")
        )
        print(printable_lines(last_lines(output, 30)))
    else:
        print(f"No error output of {printable(name)}'s is stored for this game.")
    if rerun or wait or move or as_played:
        described = load_event(event) if event else recorded_event(stored)
        with reading(folder) as store:
            described = with_field(described, store)
        _rerun(game, described, folder, name, bots[name], move, wait, as_played)
    elif bots[name]["command"]:
        again = shlex.join(
            ["arena", "debug", str(folder), game["id"], *(["--bot", bot] if bot else []), "--rerun"]
        )
        print(printable(f"To give it its last turn again, with the clock off: {again}"))


def _rerun(
    game: "LoggedGame",
    event: "Event",
    out: Path,
    name: str,
    recorded: "Identity",
    move: int | None,
    wait: bool,
    as_played: bool,
) -> None:
    import asyncio

    from arena.builds.build import check_out, hidden_in
    from arena.builds.identity import bot_identity
    from arena.builds.other_bots import OtherBots
    from arena.reports import opinions as report
    from arena.runner.preflight import complaint
    from arena.runner.resume import bot_changes
    from arena.tools import analyse as analyses
    from arena.tools.rerun import for_debugging, seat_of, turn_to_repeat
    from arena.workers.machine import check_guards

    subject, seat = analyses.Subject.of(game), seat_of(game, name, move)
    number = turn_to_repeat(subject, seat, move)
    entrant = next((each for each in event.entrants if each.name == name), None)
    if entrant is None:
        raise BadInput(f"{event.path} has no bot named {name!r}")
    if entrant.player.remote:
        raise BadInput(f"{name} is a remote bot; to try it here, give it a command with --event")
    others = OtherBots(event.entrants, event.path.parent)
    hidden = [*hidden_in(event, out), *others.hidden_from(entrant)]
    check_guards([entrant] if entrant.player.program.sandbox else [])
    entrant = check_out(entrant, recorded, hidden=hidden).blind_to(hidden)
    if entrant.failure:
        raise CannotRun(complaint(entrant, entrant.failure, b""))
    now = bot_identity(entrant, event.path.parent)
    if changes := bot_changes(recorded, now, entrant, event.path.parent):
        print(printable(f"{name} is not as it was in this game: {'; '.join(changes)}."))

    def on_start(pid: int) -> None:
        print(f"\n{printable(name)} is process {pid}, and is to play move {number}.", flush=True)
        if wait:
            print("Attach a debugger, then press Enter.", flush=True)
            sys.stdin.readline()

    entrant = for_debugging(entrant, game, seat)
    analysis = asyncio.run(
        analyses.analyse(
            subject, entrant, [number], as_played=as_played, show_output=True, on_start=on_start
        )
    )
    answers = [report.answer(name, opinion) for opinion in analysis.opinions]
    print(*map(printable, [*answers, *report.warnings(analysis)]), sep="\n")
