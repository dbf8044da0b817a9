"""Commands that read an event's results. They work while it runs."""

import shlex
import sys
from contextlib import ExitStack
from dataclasses import asdict
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena import log
from arena.cli.shared import AsJson, Folder, GameFiles, GameId, assignments, print_json
from arena.cli.streams import strict_stdout
from arena.errors import BadInput
from arena.log import tell
from arena.stats import Prior
from arena.text import counted, printable, printable_lines
from referee.games.interface import suggest

if TYPE_CHECKING:
    from arena.standings.model import Standing, Standings
    from arena.storage.store import Store

    Compared = list[tuple[Standing, Standing]]

History = Annotated[
    int | None, typer.Option(metavar="N", help="Of the games that update or annulment N replaced.")
]
AsMarkdown = Annotated[bool, typer.Option("--markdown", help="Print Markdown.")]
AllGaps = Annotated[bool, typer.Option("--gaps", help="Add the gap between every two bots.")]
GapsOf = Annotated[
    list[str] | None,
    typer.Option(metavar="NAME", help="Add this bot's gap to each other. May be repeated."),
]

MAX_BOTS_FOR_ALL_GAPS = 100
SHARD_MIB = 64


def standings(
    folder: Folder,
    gaps: AllGaps = False,
    gaps_of: GapsOf = None,
    as_markdown: AsMarkdown = False,
    as_json: AsJson = False,
    as_csv: Annotated[
        bool, typer.Option("--csv", help="Print a grade sheet, with the roster's columns.")
    ] = False,
) -> None:
    """Who leads and how surely: ratings and gaps with 95% intervals, and the crosstable."""
    from arena.results import open_results

    if as_csv:
        if gaps or gaps_of or as_markdown or as_json:
            raise BadInput("--csv takes no other flag")
        _print_grades(folder)
        return
    results = open_results(folder)
    made = results.standings()
    print_standings(results.name, made, as_json, as_markdown, _compared(made, gaps, gaps_of or []))
    _point_to_final(folder)


def _print_grades(folder: Path) -> None:
    from arena.league.folder import LeagueFolder
    from arena.reports.grades import grades_of, write_grades
    from arena.standings.of_event import stored_standings
    from arena.storage.store import reading

    if found := LeagueFolder.around(folder):
        from arena.league.grades import league_sheet

        _warn_unless(is_finished=league_sheet(*found, sys.stdout))
        return
    with reading(folder) as store:
        made = stored_standings(store)
        columns = store.amendments().in_keys(store.columns)
    if made.self_play:
        raise BadInput(
            "a bot that played only itself has no grade; for its games, use arena export"
        )
    write_grades(grades_of(made, columns), sys.stdout)
    _warn_unless(is_finished=made.state == "finished")


def _point_to_final(folder: Path) -> None:
    """A league's ladder only gave the final its seeds."""
    from arena.league.folder import LeagueFolder
    from arena.storage.store import has_event

    if (league := LeagueFolder.of_ladder(folder)) and has_event(league.final):
        command = shlex.join(["arena", "standings", str(folder / league.final.name)])
        tell(f"This is the ladder, which has ended. The final decides the league: {command}")


def feedback(
    folder: Folder,
    out: Annotated[Path, typer.Option(metavar="FOLDER", help="Made if it does not exist.")],
) -> None:
    """Write a zip for each entrant, with its games, its forfeits and only its own logs."""
    from arena.reports.feedback import write_feedback
    from arena.standings.of_event import stored_standings
    from arena.storage.store import reading

    with reading(folder) as store:
        made = stored_standings(store)
        written = write_feedback(store, made, out)
    print(printable(f"Wrote {counted(len(written), 'zip')} to {out}."))
    _warn_unless(is_finished=made.state == "finished")


def _warn_unless(*, is_finished: bool) -> None:
    if not is_finished:
        log.warning("unfinished", "the event is not finished, so its places may change.")


def show(
    folder: Folder,
    game_id: GameId,
    move: Annotated[int | None, typer.Option(min=0, help="Show the board after this move.")] = None,
    history: History = None,
    game_files: GameFiles = None,
    as_json: AsJson = False,
) -> None:
    """One game's moves and board."""
    from arena.reports.board import board_after, heading, move_table
    from arena.reports.terminal import console
    from arena.storage.store import reading

    with reading(folder) as store:
        game = store.history(history).renamed().find(game_id).game()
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
            "--format",
            metavar="jsonl|csv|pgn|sgf|npz",
            help="By default the ending of --out, or jsonl.",
        ),
    ] = None,
    out: Annotated[
        Path | None, typer.Option(metavar="FILE", help="By default standard output.")
    ] = None,
    history: History = None,
    shard_mib: Annotated[
        int | None,
        typer.Option(min=1, max=65_536, help=f"For npz: a shard's size once loaded; {SHARD_MIB}."),
    ] = None,
    game_files: GameFiles = None,
) -> None:
    """Write every game as JSONL, CSV, PGN or SGF, or their positions as NumPy arrays."""
    from arena.reports.exports import EXPORTS
    from arena.storage.folder import OWN_NAMES, SEASONS, earlier_seasons
    from arena.storage.replace import replacing
    from arena.storage.store import reading

    kinds, ending = [*EXPORTS, "npz"], out.suffix[1:].lower() if out else ""
    kind = kind.lower() if kind else ending if ending in kinds else "jsonl"
    if kind not in kinds:
        raise BadInput(f"--format cannot be {kind!r}; {suggest(kind, kinds)}")
    if shard_mib and kind != "npz":
        raise BadInput("--shard-mib is for --format npz")
    if out and out.resolve() in [(folder / name).resolve() for name in OWN_NAMES]:
        raise BadInput(f"{out} is one of the event's own files; choose another --out")
    earlier = {} if history else {int(each.name): each for each in earlier_seasons(folder)}
    if earlier and kind == "npz":
        tell(f"These are the present season's games. Earlier seasons are in {folder / SEASONS}.")
    present = {max(earlier, default=0) + 1: folder}
    with ExitStack() as exits:
        if kind == "npz":
            games = exits.enter_context(reading(folder)).history(history).renamed()
            _export_npz(games, out, shard_mib or SHARD_MIB)
            return
        seasons = {
            number: exits.enter_context(reading(each)).history(history).renamed()
            for number, each in (earlier | present).items()
        }
        EXPORTS[kind](seasons, exits.enter_context(replacing(out) if out else strict_stdout()))


def _export_npz(games: "Store", out: Path | None, shard_mib: int) -> None:
    from arena.reports.npz import write_shards

    if out is None:
        raise BadInput("--format npz needs --out FILE")
    with log.announced(f"Writing the positions to {out}"):
        exported = write_shards(games, out, shard_mib << 20)
    print(printable_lines(exported.in_words()))


def rate(
    files: Annotated[list[Path], typer.Argument(metavar="FILE...", help="CSV, PGN or JSONL.")],
    prior: Annotated[
        str | None,
        typer.Option(
            metavar="DRAWS|field",
            help="Draws added for each bot, 0 for none; or field. By default the pairings decide.",
        ),
    ] = None,
    advantage: Annotated[bool, typer.Option(help="Fit the first move's worth.")] = True,
    anchors: Annotated[
        list[str] | None,
        typer.Option("--anchor", metavar="NAME=ELO", help="Fix a bot's rating. May be repeated."),
    ] = None,
    gaps: AllGaps = False,
    gaps_of: GapsOf = None,
    as_markdown: AsMarkdown = False,
    as_json: AsJson = False,
) -> None:
    """Rate results from any source."""
    from arena import api

    fixed = {
        name: _rating(text)
        for name, text in assignments("--anchor", anchors, free_names=True).items()
    }
    made = api.rate(files, prior=_prior(prior), advantage=advantage, anchor=fixed)
    title = ", ".join(map(str, files))
    print_standings(title, made, as_json, as_markdown, _compared(made, gaps, gaps_of or []))


def _compared(made: "Standings", everyone: bool, names: list[str]) -> "Compared | None":
    """The bots whose gaps were asked for, two by two."""
    rows = {row.name: row for row in made.rows}
    for name in names:
        if name not in rows:
            raise BadInput(f"--gaps-of: no bot is named {name!r}; {suggest(name, rows)[:300]}")
    if names:
        return [(rows[n], row) for n in dict.fromkeys(names) for row in made.rows if row.name != n]
    if everyone and len(rows) > MAX_BOTS_FOR_ALL_GAPS:
        raise BadInput(f"--gaps takes up to {MAX_BOTS_FOR_ALL_GAPS} bots; use --gaps-of NAME")
    return list(combinations(made.rows, 2)) if everyone else None


def print_standings(
    title: str,
    made: "Standings",
    as_json: bool,
    as_markdown: bool = False,
    compared: "Compared | None" = None,
) -> None:
    from arena.reports import blocks, tables
    from arena.reports.summary import full_report
    from arena.reports.terminal import console

    if as_json and as_markdown:
        raise BadInput("choose one of --json and --markdown")
    if as_json:
        document = made.document()
        if compared is not None:
            document["gaps"] = [
                {"name": one.name, "against": other.name, **asdict(gap)}
                for one, other in compared
                if (gap := made.gap(one.name, other.name))
            ]
        print_json(document)
        return
    sections = [*full_report(title, made), [tables.gaps(made, compared)] if compared else []]
    if as_markdown:
        print(blocks.as_markdown(sections), end="")
    else:
        console().print(blocks.for_terminal(sections), crop=False)


def _prior(text: str | None) -> Prior | None:
    if text is None:
        return None
    try:
        return "field" if text.lower() == "field" else float(text)
    except ValueError:
        raise BadInput(f"--prior needs a number of draws or field, not {text[:60]!r}") from None


def _rating(text: str) -> float:
    try:
        return float(text)
    except ValueError:
        raise BadInput(f"--anchor needs a rating from -5,000 to 5,000, not {text!r}") from None
