"""Flags that several commands have in common."""

from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli.shared import assignments
from arena.errors import CannotRun

if TYPE_CHECKING:
    from arena.config.event import Entrant

Time = Annotated[str | None, typer.Option(help="10+0.1, or none with --nodes or --depth.")]
Nodes = Annotated[int | None, typer.Option(help="A search budget for each move.")]
Transport = Annotated[
    str | None, typer.Option(metavar="grpc|json|pipe|uci|gtp", help="By default grpc.")
]
Concurrency = Annotated[int | None, typer.Option(min=1, max=1024, help="Games at once.")]
Cluster = Annotated[
    str | None, typer.Option(metavar="ADDRESS", help="Play on the workers of this Dask scheduler.")
]
Out = Annotated[Path | None, typer.Option(metavar="DIR", help="Keep the games, to resume.")]
Quiet = Annotated[bool, typer.Option("--quiet", help="Write no line for each game.")]
Name = Annotated[str | None, typer.Option(metavar="TEXT", help="The title of its reports.")]
Seed = Annotated[int, typer.Option(help="Decides the openings and the bots' seeds.")]
Bounds = Annotated[
    str | None,
    typer.Option("--sprt", metavar="ELO0,ELO1", help="The sequential test's two hypotheses."),
]
Model = Annotated[str, typer.Option(metavar="logistic|normalized", help="The Elo scale of --sprt.")]
Alpha = Annotated[float, typer.Option(help="The chance of a pass at ELO0.")]
Beta = Annotated[float, typer.Option(help="The chance of a fail at ELO1.")]


def entrant_from(
    name: str, program: str | Path, params: list[str] | None, keys: Mapping[str, Any]
) -> "Entrant":
    """`program` is a command, or the path of a source. Only the champion comes back built."""
    from arena.config.arguments import event_from

    key = "source" if isinstance(program, Path) else "command"
    bot = {"name": name, key: program, "params": assignments("--param", params)}
    stand_in = {"name": "the other seat", "command": "unused"}  # an event needs two
    entrant = event_from({**keys, "opening_moves": 0}, ("COMMAND", bot), ("", stand_in)).entrants[0]
    return built(entrant) if entrant.is_champion else entrant


def built(entrant: "Entrant") -> "Entrant":
    """Raises CannotRun."""
    from arena.builds.build import check_out
    from arena.runner.preflight import complaint

    entrant = check_out(entrant, None)
    if entrant.failure:
        raise CannotRun(complaint(entrant, entrant.failure, b""))
    return entrant
