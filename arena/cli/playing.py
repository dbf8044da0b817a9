"""The flags that say how games are played, which `match`, `tune` and `selfplay` all take."""

import inspect
from collections.abc import Callable
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from arena.cli import flags
from arena.cli.shared import Options, assignments
from arena.cli.where import where
from arena.log import tell
from arena.text import numbers

if TYPE_CHECKING:
    from arena.config.arguments import Playing
    from arena.config.project import Project


def _playing(
    game: Annotated[str | None, typer.Option(help="One of `arena games`; quadrex.")] = None,
    options: Options = None,
    param: Annotated[
        list[str] | None, typer.Option(metavar="NAME=VALUE", help="Sent to both sides.")
    ] = None,
    time: flags.Time = None,
    margin_ms: Annotated[int | None, typer.Option(help="How far a move may overrun; 25.")] = None,
    nodes: flags.Nodes = None,
    depth: Annotated[int | None, typer.Option(help="A limit on the search, in plies.")] = None,
    watchdog: Annotated[
        float | None, typer.Option(help="Seconds for a move without a clock; 60.")
    ] = None,
    opening_moves: Annotated[
        int | None, typer.Option(help="Random moves to start from; 2, or 0 with dice or secrets.")
    ] = None,
    openings: Annotated[
        str | None,
        typer.Option(metavar="BOOK", help="In place of those: a file, or sample:balanced."),
    ] = None,
    shuffle_openings: Annotated[
        bool, typer.Option("--shuffle-openings", help="Use the book in an order drawn from --seed.")
    ] = False,
    skip_openings: Annotated[
        int | None, typer.Option(help="Begin after so many openings, such as a tuning has used.")
    ] = None,
    opening_plies: Annotated[
        int | None, typer.Option(help="Play only so many moves of each of the book's openings.")
    ] = None,
    resign: Annotated[
        str | None, typer.Option(metavar="SCORE,MOVES", help="Adjudicate a win that both see.")
    ] = None,
    resign_one_sided: Annotated[
        bool,
        typer.Option("--resign-one-sided", help="For --resign, the loser's scores are enough."),
    ] = False,
    draw: Annotated[
        str | None,
        typer.Option(metavar="SCORE,MOVES,AFTER", help="Adjudicate a draw that both see."),
    ] = None,
    max_moves: Annotated[
        int | None, typer.Option(help="Adjudicate a draw after this many moves of both sides.")
    ] = None,
    transport: flags.Transport = None,
    concurrency: flags.Concurrency = None,
    cores: Annotated[
        int | None, typer.Option(help="For each game. By default the engines' Threads, or 1.")
    ] = None,
    pin: Annotated[bool, typer.Option("--pin", help="Give each game its own cores.")] = False,
    reference_speed: Annotated[
        float | None,
        typer.Option(metavar="SPEED", help="Scale each machine's clocks to be worth this one's."),
    ] = None,
    seed: Annotated[
        int | None, typer.Option(help="Decides the openings and the bots' seeds.")
    ] = None,
    chance_seed: Annotated[
        str | None, typer.Option(metavar="SECRET", help="Decides the dice. By default it is drawn.")
    ] = None,
    repo: Annotated[
        str | None, typer.Option(help="For git:REF, the repository's path or URL; this one.")
    ] = None,
    build: Annotated[
        str | None,
        typer.Option(help="For git:REF, a shell command that builds it, over its bot.toml."),
    ] = None,
    build_timeout: Annotated[
        float | None, typer.Option(help="For git:REF, the seconds that a build may take; 3600.")
    ] = None,
    run: Annotated[
        str | None, typer.Option(help="For git:REF, the command that runs it, over its bot.toml.")
    ] = None,
) -> "Playing":
    return {
        "game": game,
        "options": assignments("--option", options),
        "param": assignments("--param", param),
        "time": time,
        "margin_ms": margin_ms,
        "nodes": nodes,
        "depth": depth,
        "watchdog": watchdog,
        "opening_moves": opening_moves,
        "openings": openings,
        "shuffle_openings": shuffle_openings,
        "skip_openings": skip_openings,
        "opening_plies": opening_plies,
        "resign_one_sided": resign_one_sided,
        "resign": None if resign is None else numbers("--resign", resign, 2),
        "draw": None if draw is None else numbers("--draw", draw, 3),
        "max_moves": max_moves,
        "transport": transport,
        "concurrency": concurrency,
        "cores": cores,
        "pin": pin,
        "reference_speed": reference_speed,
        "seed": seed,
        "chance_seed": chance_seed,
        "repo": repo,
        "build": build,
        "build_timeout": build_timeout,
        "run": run,
    }


def _project(
    no_project: Annotated[
        bool, typer.Option("--no-project", help="Take no settings from arena.toml.")
    ] = False,
) -> "Project":
    from arena.config.project import Project, find_project

    project = Project() if no_project else find_project(Path.cwd())
    if project.path:
        tell(f"Using the settings in {project.path}.")
    return project


_GROUPS: dict[str, Callable[..., object]] = {
    "playing": _playing,
    "project": _project,
    "where": where,
}


def with_playing_flags(command: Callable[..., None]) -> Callable[..., None]:
    """Puts flags in the place of a command's parameters `playing`, `project` and `where`, which get
    what those flags say. The command is to play by `project.beneath(playing)`."""
    taken = inspect.signature(command).parameters
    groups = {name: group for name, group in _GROUPS.items() if name in taken}
    shared = {name: inspect.signature(group).parameters for name, group in groups.items()}

    @wraps(command)
    def with_flags(**given: Any) -> None:
        for name, group in groups.items():
            given[name] = group(**{flag: given.pop(flag) for flag in shared[name]})
        command(**given)

    parameters = [
        each.replace(kind=each.KEYWORD_ONLY)
        for own in taken.values()
        for each in (shared[own.name].values() if own.name in shared else [own])
    ]
    with_flags.__annotations__ = {each.name: each.annotation for each in parameters}
    with_flags.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    return with_flags
