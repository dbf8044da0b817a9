"""Commands that compare two versions of a bot."""

import tempfile
from contextlib import nullcontext
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.judged import Junit, Markdown, MaxFaults, MaxTime, play_match
from arena.cli.playing import with_playing_flags
from arena.cli.shared import AsJson, assignments, print_json
from arena.cli.signals import Controls
from arena.cli.where import Where
from arena.errors import BadInput
from arena.text import numbers

if TYPE_CHECKING:
    from arena.config.arguments import Playing
    from arena.config.project import Project
    from arena.reports.match_report import MatchReport

Params = Annotated[
    list[str] | None, typer.Option(metavar="NAME=VALUE", help="For that side, over --param.")
]
OwnTime = Annotated[str | None, typer.Option(help="In place of --time, for that side.")]
OwnNodes = Annotated[int | None, typer.Option(help="In place of --nodes, for that side.")]
OwnTransport = Annotated[str | None, typer.Option(help="In place of --transport, for that side.")]


@with_playing_flags
def match(
    new: Annotated[str, typer.Argument(metavar="NEW", help="A command, sample:NAME, or git:REF.")],
    base: Annotated[str, typer.Argument(metavar="BASE", help="The same, for the version to beat.")],
    *,
    sprt: flags.Bounds = None,
    model: flags.Model = "logistic",
    alpha: flags.Alpha = 0.05,
    beta: flags.Beta = 0.05,
    expect_same: Annotated[
        bool, typer.Option("--expect-same", help="Test that both play exactly alike.")
    ] = False,
    max_slowdown: Annotated[
        float | None,
        typer.Option(
            metavar="PERCENT", help="With --expect-same, fail if NEW is slower than this."
        ),
    ] = None,
    pairs: Annotated[
        int | None,
        typer.Option(help="The most to play: 100; 20,000 with --sprt; 20 with --expect-same."),
    ] = None,
    max_faults: MaxFaults = None,
    max_time: MaxTime = None,
    name: flags.Name = None,
    playing: "Playing",
    project: "Project",
    where: Where,
    new_name: Annotated[str | None, typer.Option(help="By default NEW itself.")] = None,
    base_name: Annotated[str | None, typer.Option(help="By default BASE itself.")] = None,
    new_param: Params = None,
    base_param: Params = None,
    new_time: OwnTime = None,
    base_time: OwnTime = None,
    new_nodes: OwnNodes = None,
    base_nodes: OwnNodes = None,
    new_transport: OwnTransport = None,
    base_transport: OwnTransport = None,
    out: flags.Out = None,
    junit: Junit = None,
    markdown: Markdown = None,
    quiet: flags.Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Find out whether NEW is stronger than BASE, or plays the same.

    Exits 0 for a pass, 1 for a fail, 3 if inconclusive, and 4 if it could not run.
    """
    from arena.config.arguments import Side, comparison_between, match_between, sprt_of
    from arena.reports.match_report import match_report

    params = assignments("--new-param", new_param), assignments("--base-param", base_param)
    sides = (
        Side(new, new_name, params[0], new_time, new_nodes, new_transport),
        Side(base, base_name, params[1], base_time, base_nodes, base_transport),
    )
    playing = project.beneath(playing, takes_clock=not expect_same)
    if expect_same:
        if {sprt, max_faults, new_time, base_time, new_nodes, base_nodes} != {None}:
            raise BadInput("--expect-same takes no --sprt or --max-faults, and one budget for both")
        event = comparison_between(*sides, playing, name, pairs, max_slowdown)
    elif max_slowdown is not None:
        raise BadInput("--max-slowdown needs --expect-same, which times both on the same positions")
    else:
        test = sprt_of(_numbers("--sprt", sprt, 2), alpha, beta, model)
        event = match_between(*sides, playing, name, test, pairs, max_faults)
    where = where.beneath(project, new, base)

    def play(controls: Controls) -> "MatchReport":
        with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder:
            where.play(
                event, Path(folder), controls, max_time=max_time, quiet=quiet, as_json=as_json
            )
            return match_report(Path(folder), is_kept=bool(out))

    play_match(event.title, play, where.resume(out), junit, markdown, as_json)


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
    from arena.config.arguments import sprt_of
    from arena.reports import verdict
    from arena.stats.match import forecast, from_counts

    test = sprt_of(_numbers("--sprt", bounds, 2), alpha, beta, model)
    if counts is None and test is None:
        raise BadInput("give five counts, --sprt ELO0,ELO1, or both")
    found = [0.0] * 5 if counts is None else numbers("the counts", counts, 5)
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
    return None if text is None else numbers(flag, text, count)
