"""The command that asks a bot about a game."""

import sys
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.games import read_transcript, refereed
from arena.cli.shared import AsJson, Options, assignments, game_named, print_json
from arena.errors import BadInput
from arena.text import counted, last_lines
from referee.games.files import is_file

if TYPE_CHECKING:
    from arena.config.event import Entrant
    from arena.model.analysis import Analysis
    from arena.tools.analyse import Subject

DEFAULT_TIME = "1/move"


def analyse(
    path: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR|FILE]", help="An event's folder, or a transcript."),
    ] = None,
    game_id: Annotated[
        str | None, typer.Argument(metavar="[GAME]", help="In DIR: a game's id or number.")
    ] = None,
    *,
    bot: Annotated[
        str | None,
        typer.Option(
            metavar="COMMAND", help="A command, sample:NAME, or git:REF. By default the champion."
        ),
    ] = None,
    move: Annotated[
        int | None, typer.Option(min=1, help="Only the position before this move.")
    ] = None,
    as_played: Annotated[
        bool, typer.Option("--as-played", help="Give it a seat's turns in one game, in order.")
    ] = False,
    nodes: flags.Nodes = None,
    time: Annotated[
        str | None, typer.Option(help=f"By default the game's nodes, or else {DEFAULT_TIME}.")
    ] = None,
    watchdog: Annotated[
        float, typer.Option(min=0.01, max=3600, help="Seconds to wait beyond its time.")
    ] = 60,
    seed: Annotated[
        int | None, typer.Option(min=0, max=2**31 - 1, help="By default the game's, or 1.")
    ] = None,
    params: Annotated[
        list[str] | None, typer.Option("--param", metavar="NAME=VALUE", help="Sent to the bot.")
    ] = None,
    transport: flags.Transport = None,
    moves: Annotated[str | None, typer.Option(help="The moves, in place of a FILE.")] = None,
    game: Annotated[
        str | None,
        typer.Option(
            help="Of the moves, or a stored game's file. By default, the one whose notation fits."
        ),
    ] = None,
    options: Options = None,
    position: Annotated[
        str, typer.Option(metavar="FEN", help="In chess, where the moves begin.")
    ] = "",
    opening_moves: Annotated[
        int, typer.Option(min=0, help="How many of the moves no bot was asked for.")
    ] = 0,
    repo: Annotated[str, typer.Option(help="For git:REF, as in `arena match`.")] = ".",
    build: Annotated[str | None, typer.Option(help="Likewise.")] = None,
    build_timeout: Annotated[float | None, typer.Option(help="Likewise.")] = None,
    run: Annotated[str | None, typer.Option(help="Likewise.")] = None,
    html: Annotated[
        Path | None, typer.Option(metavar="FILE", help="Also write a page, with a chart.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Ask a bot for its move and score in each position of a game. Exits 1 if it fails in one."""
    from arena.config.arguments import Playing, against_itself
    from arena.config.samples import CHAMPION, GAMES

    if (path is None) == (moves is None):
        raise BadInput("give one of DIR GAME, a transcript's FILE, and --moves")
    if path and (game_id or path.is_dir()):
        if (game and not is_file(game)) or options or position or opening_moves:
            raise BadInput("a stored game has its own --game, --option, --position and opening")
        if game:
            game_named(game)  # which lets the stored game's rules be run, if they are that file
        subject, budgets = _stored(path, game_id)
    else:
        text = read_transcript(path) if path else moves or ""
        subject = _written(text, path, game or _game_of(transport), options, position)
        subject, budgets = _with_opening(subject, opening_moves), [0, 0]
    if bot is None and subject.fixture.game not in GAMES:
        raise BadInput(f"{CHAMPION} does not play {subject.fixture.game}, so name a bot with --bot")
    if seed is not None:
        subject = replace(subject, fixture=replace(subject.fixture, seed=seed))
    if not subject.movers:
        raise BadInput("only chance has a move in this game, so there is nothing to ask a bot")
    if move and move not in subject.movers:
        last = max(subject.movers)
        advice = "that is a move of chance" if move < last else f"give a number from 1 to {last}"
        raise BadInput(f"--move {move}: {advice}")
    if html and html.exists() and not html.name.lower().endswith((".html", ".htm")):
        raise BadInput(f"{html} exists, and is no HTML file; choose another --html")
    if not nodes and not time:
        own = budgets[subject.movers[move]] if move else max(budgets)
        nodes = 0 if transport == "gtp" else own  # GTP has no node budget
        time = None if nodes else DEFAULT_TIME

    playing: Playing = {
        "game": subject.fixture.game,
        "options": subject.fixture.rules.options,
        "opening_moves": 0,
        "seed": 1,  # of openings, which are not used
        "param": assignments("--param", params),
        "time": time,
        "nodes": nodes,
        "margin_ms": round(1000 * watchdog),
        "watchdog": watchdog,
        "transport": transport,
        "repo": repo,
        "build": build,
        "build_timeout": build_timeout,
        "run": run,
    }
    (entrant,) = against_itself(bot or CHAMPION, {"format": "selfplay"}, playing).entrants
    entrant = flags.built(entrant)
    analysis = _ask(subject, entrant, move, as_played)
    _report(subject, entrant, analysis, move, html, as_json)
    if analysis.failed:
        raise typer.Exit(1)


def _stored(folder: Path, game_id: str | None) -> tuple["Subject", list[int]]:
    """The game, and each seat's node budget in it."""
    from arena.storage.store import reading
    from arena.tools.analyse import Subject

    with reading(folder) as store:
        if game_id is None:
            raise BadInput(f"say which game of {folder}, by its id or its number")
        game = store.find(game_id).game()
    return Subject.of(game), [clock.get("nodes", 0) for clock in game["clocks"]]


def _game_of(transport: str | None) -> str | None:
    from referee.transports.stdio import ENGINES

    engine = ENGINES.get((transport or "").lower())
    return engine.game if engine else None


def _written(
    text: str, file: Path | None, game: str | None, options: list[str] | None, position: str
) -> "Subject":
    from arena.tools.analyse import Subject
    from referee.host import Fixture

    source = str(file or "--moves")
    game, rules, played = refereed(text, source, game, options, position)
    if played.error:
        raise BadInput(f"{source}: {played.error}")
    if text.strip() and not played.moves:
        raise BadInput(f"found no move of {game} in {source}")
    return Subject(Fixture(game, rules, "analysis", 1), played.moves)


def _with_opening(subject: "Subject", count: int) -> "Subject":
    if count > len(subject.moves):
        raise BadInput(f"--opening-moves {count}: there are only {len(subject.moves)} moves")
    return replace(subject, fixture=replace(subject.fixture, opening=subject.moves[:count]))


def _ask(subject: "Subject", entrant: "Entrant", move: int | None, as_played: bool) -> "Analysis":
    import asyncio

    from rich.progress import Progress

    from arena import log
    from arena.reports.terminal import console
    from arena.tools import analyse as analysis

    numbers = [move] if move else subject.movers
    waiting = f"Asking {entrant.name} about {counted(len(numbers), 'position')}"
    hidden = bool(move) or not sys.stderr.isatty()
    with (
        log.announced(waiting) if hidden else nullcontext(),
        Progress(console=console(stderr=True), transient=True, disable=hidden) as bar,
    ):
        task = bar.add_task("Analysing", total=None)
        return asyncio.run(
            analysis.analyse(
                subject,
                entrant,
                numbers,
                as_played=as_played,
                show_output=bool(move),
                on_turn=lambda done, total: bar.update(task, completed=done, total=total),
            )
        )


def _report(
    subject: "Subject",
    entrant: "Entrant",
    analysis: "Analysis",
    move: int | None,
    html: Path | None,
    as_json: bool,
) -> None:
    from arena import log
    from arena.reports import opinions as report
    from arena.reports.blocks import Line, for_terminal
    from arena.reports.board import draw
    from arena.reports.swings import judged
    from arena.reports.terminal import console
    from arena.storage.replace import replacing

    fixture, terms = subject.fixture, entrant.player.terms
    rows = judged(analysis, len(fixture.opening))
    limits = [counted(terms.nodes, "node")] if terms.nodes else []
    if terms.time.base:
        limits.append(f"time {terms.time.text}")
    title = ", ".join([f"{entrant.name} on {fixture.game}", *limits, f"seed {fixture.seed}"])
    if as_json:
        setting = {"bot": entrant.name, "game": fixture.game, "options": fixture.rules.options}
        budget = {"seed": fixture.seed, "nodes": terms.nodes, "time": terms.time.text}
        print_json(setting | budget | report.document(analysis, rows))
    elif move:
        lines = [Line(report.answer(entrant.name, each)) for each in analysis.opinions]
        board = draw(subject.position_before(move))
        console().print(Line(title, "title"), "", board, "", *lines, sep="\n")
    else:
        table, summary = report.table(analysis, rows), report.summary(analysis, rows)
        console().print(for_terminal([[Line(title, "title")], [table], summary]))
    for warning in report.warnings(analysis):
        log.warning("caution", warning)
    if analysis.output.strip():
        log.tell(f"Its error output at its last failure:\n{last_lines(analysis.output)}")
    if html:
        from arena.web.analysis_page import page

        with replacing(html) as file:
            file.write(page(title, analysis, rows))
