"""`arena progress`: how a bot's strength has changed over a range of its commits."""

import shlex
import sys
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena.cli import flags
from arena.cli.judged import MaxTime
from arena.cli.playing import with_playing_flags
from arena.cli.results import print_standings
from arena.cli.shared import AsJson, print_json
from arena.cli.signals import controlled
from arena.errors import Interrupted
from arena.log import tell

if TYPE_CHECKING:
    from arena.config.arguments import Playing
    from arena.config.project import Project

_FOLDER = "progress-results"


@with_playing_flags
def progress(
    span: Annotated[str, typer.Argument(metavar="OLD..NEW", help="Such as v1.0..main.")],
    *,
    most: Annotated[
        int,
        typer.Option("--commits", min=2, max=500, help="The most to choose from a long range."),
    ] = 20,
    pairs: Annotated[int | None, typer.Option(help="For each two that meet; 25.")] = None,
    max_time: MaxTime = None,
    name: flags.Name = None,
    playing: "Playing",
    project: "Project",
    cluster: flags.Cluster = None,
    out: Annotated[
        Path | None,
        typer.Option(metavar="DIR", help=f"For the games. By default {_FOLDER}."),
    ] = None,
    update: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Replay a commit whose new build differs."),
    ] = None,
    quiet: flags.Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Rate a range of commits, and chart their Elo. Run it again to add new commits."""
    from arena.api import run_event
    from arena.tools.progress import progress_event, with_failed_builds

    playing = project.beneath(playing)
    folder = out or (project.path.parent if project.path else Path()) / _FOLDER
    event = progress_event(span, most, {"name": name, "pairs": pairs}, playing, folder)
    if cluster:
        event = with_failed_builds(event)
    try:
        with controlled() as told:
            results = run_event(
                event,
                folder,
                cluster=cluster,
                update=update or (),
                max_time=max_time,
                quiet=quiet,
                **told,
            )
    finally:
        if not out and folder.is_dir():  # the user did not ask for a folder in the working tree
            (folder / ".gitignore").write_text("*\n")
    made, resume = results.standings(), f"To resume: {shlex.join(['arena', *sys.argv[1:]])}"
    if made.state != "finished" and (told["stop"].is_set() or told["abort"].is_set()):
        raise Interrupted(resume)
    tell("")
    if as_json:
        commits = [asdict(each) for each in made.progress]
        state = {"games": made.games, "state": made.state, "warnings": made.warnings}
        print_json({"commits": commits, **state})
    else:
        print_standings(event.name, made, False)
    if made.state != "finished":
        tell(f"\nThe time ran out. {resume}")
        raise typer.Exit(3)
    tell(f"\nTo see the chart in a browser: arena serve {shlex.quote(str(folder))}")
