"""Commands that compare two versions of a bot."""

import shlex
import sys
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.judged import Junit, Markdown, MaxFaults, MaxTime, play_match
from arena.cli.shared import AsJson, GameName, Options, assignments, print_json
from arena.errors import BadInput

Params = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="Sent with each game.")
]


def match(
    new: Annotated[str, typer.Argument(metavar="NEW", help="A command, sample:NAME, or git:REF.")],
    base: Annotated[str, typer.Argument(metavar="BASE", help="The same, for the version to beat.")],
    game: GameName = "quadrex",
    options: Options = None,
    sprt: flags.Bounds = None,
    model: flags.Model = "logistic",
    alpha: flags.Alpha = 0.05,
    beta: flags.Beta = 0.05,
    pairs: Annotated[
        int | None, typer.Option(help="The most to play: 100, or 20,000 with --sprt.")
    ] = None,
    max_faults: MaxFaults = None,
    max_time: MaxTime = None,
    time: flags.Time = None,
    margin_ms: Annotated[int | None, typer.Option(help="How far a move may overrun; 25.")] = None,
    nodes: flags.Nodes = None,
    watchdog: Annotated[
        float | None, typer.Option(help="Seconds for a move without a clock; 60.")
    ] = None,
    opening_moves: Annotated[
        int | None, typer.Option(help="Random moves to start a pair; 2.")
    ] = None,
    openings: Annotated[str | None, typer.Option(metavar="BOOK", help="In place of those.")] = None,
    shuffle_openings: Annotated[
        bool, typer.Option("--shuffle-openings", help="Use the book in an order drawn from --seed.")
    ] = False,
    resign: Annotated[
        str | None, typer.Option(metavar="SCORE,MOVES", help="Adjudicate a win that both see.")
    ] = None,
    draw: Annotated[
        str | None,
        typer.Option(metavar="SCORE,MOVES,AFTER", help="Adjudicate a draw that both see."),
    ] = None,
    max_moves: Annotated[
        int | None, typer.Option(help="Adjudicate a draw after this many moves of both sides.")
    ] = None,
    transport: flags.Transport = None,
    concurrency: flags.Concurrency = None,
    pin: Annotated[bool, typer.Option("--pin", help="Give each game a core of its own.")] = False,
    cluster: flags.Cluster = None,
    seed: flags.Seed = 1,
    repo: Annotated[str, typer.Option(help="For git:REF, the repository's path or URL.")] = ".",
    build: Annotated[
        str | None, typer.Option(help="For git:REF, a shell command that builds it.")
    ] = None,
    build_timeout: Annotated[
        float | None, typer.Option(help="For git:REF, the seconds that a build may take; 3600.")
    ] = None,
    run: Annotated[str | None, typer.Option(help="For git:REF, the command that runs it.")] = None,
    new_name: Annotated[str | None, typer.Option(help="By default NEW itself.")] = None,
    base_name: Annotated[str | None, typer.Option(help="By default BASE itself.")] = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Sent to both bots.")
    ] = None,
    new_param: Params = None,
    base_param: Params = None,
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep the games, to resume.")
    ] = None,
    junit: Junit = None,
    markdown: Markdown = None,
    as_json: AsJson = False,
) -> None:
    """Find out whether NEW is stronger than BASE.

    Exits 0 for a pass, 1 for a fail, 3 if inconclusive, and 4 if it could not run.
    """
    from arena.api import run_match
    from arena.event.arguments import match_names

    play = partial(
        run_match,
        new,
        base,
        game=game,
        options=assignments("--option", options),
        sprt=_numbers("--sprt", sprt, 2),
        model=model,
        alpha=alpha,
        beta=beta,
        pairs=pairs,
        max_faults=max_faults,
        max_time=max_time,
        time=time,
        margin_ms=margin_ms,
        nodes=nodes,
        watchdog=watchdog,
        opening_moves=opening_moves,
        openings=openings,
        shuffle_openings=shuffle_openings,
        resign=_numbers("--resign", resign, 2),
        draw=_numbers("--draw", draw, 3),
        max_moves=max_moves,
        transport=transport,
        concurrency=concurrency,
        pin=pin,
        cluster=cluster,
        seed=seed,
        repo=repo,
        build=build,
        build_timeout=build_timeout,
        run=run,
        new_name=new_name,
        base_name=base_name,
        param=assignments("--param", param),
        new_param=assignments("--new-param", new_param),
        base_param=assignments("--base-param", base_param),
        out=out,
    )
    title = " against ".join(match_names(new, base, new_name, base_name))
    resume = f"To resume: {shlex.join(['arena', *sys.argv[1:]])}" if out else None
    play_match(title, lambda controls: play(**controls), resume, junit, markdown, as_json)


def sprt(
    counts: Annotated[
        str | None,
        typer.Argument(metavar="[LL,LD,DD,WD,WW]", help="Pairs by the new bot's points, 0 to 2."),
    ] = None,
    bounds: flags.Bounds = None,
    model: flags.Model = "logistic",
    alpha: flags.Alpha = 0.05,
    beta: flags.Beta = 0.05,
    draws: Annotated[float, typer.Option(help="The draw rate, unless the counts show it.")] = 0,
    as_json: AsJson = False,
) -> None:
    """A test's verdict from counts of pairs, and the games it needs."""
    from arena.event.arguments import sprt_of
    from arena.reports import verdict
    from arena.stats.match import forecast, from_counts

    test = sprt_of(_numbers("--sprt", bounds, 2), alpha, beta, model)
    if counts is None and test is None:
        raise BadInput("give five counts, --sprt ELO0,ELO1, or both")
    found = [0.0] * 5 if counts is None else flags.numbers("the counts", counts, 5)
    if not all(0 <= count <= 1e9 and count.is_integer() for count in found):
        raise BadInput("the counts must be whole numbers from 0 to 1,000,000,000")
    if not 0 <= draws < 1:
        raise BadInput("--draws must be at least 0 and below 1")
    result = from_counts([int(count) for count in found], test)
    lengths = forecast(test, result.pentanomial, draws) if test else None
    if as_json:
        print_json(result.document() | {"expected_games": lengths})
        return
    if counts is not None:
        print(*verdict.lines(result), sep="\n")
    if test and lengths:
        print(
            f"A whole test takes about {lengths['elo0']:,} games if the gap is {test.elo0:zg} Elo, "
            f"{lengths['elo1']:,} if it is {test.elo1:zg}, and {lengths['midway']:,} midway. "
            "Those are means: about one test in ten takes twice as long."
        )


def _numbers(flag: str, text: str | None, count: int) -> list[float] | None:
    return None if text is None else flags.numbers(flag, text, count)


COMMANDS = (match, sprt)
