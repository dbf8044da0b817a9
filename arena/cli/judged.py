"""Plays a match to its verdict, and reports that: for `arena match` and `arena run` alike."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from arena.cli.shared import print_json
from arena.errors import BadInput, CannotRun, Interrupted

if TYPE_CHECKING:
    from arena.event.model import Event

MaxFaults = Annotated[
    int | None, typer.Option(min=0, help="Fail if the new bot forfeits more games than this.")
]
MaxTime = Annotated[
    str | None, typer.Option(metavar="TIME", help="Stop with exit 3 after 90, 20m or 2h.")
]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the verdict as JUnit XML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a Markdown summary.")]


def play_match(
    event: "Event",
    out: Path,
    resume: str | None,
    max_time: float | None,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> NoReturn:
    """`resume` says how to resume, if the folder is kept."""
    from arena.reports import verdict
    from arena.reports.progress import progress
    from arena.reports.terminal import tell
    from arena.runner.run import run_event
    from arena.stats.match import differing

    title = " against ".join(event.names)
    for path in filter(None, (junit, markdown)):  # found now, not after hours of games
        path.parent.mkdir(parents=True, exist_ok=True)
        if path.is_dir() or not os.access(path.parent, os.W_OK):
            raise BadInput(f"cannot write the file {path}")

    def publish(said: list[str], status: int) -> None:
        if junit:
            junit.write_text(verdict.junit(title, said, status), encoding="utf-8")
        if markdown:
            markdown.write_text(verdict.markdown(title, said), encoding="utf-8")
        if summary := os.environ.get("GITHUB_STEP_SUMMARY"):
            try:
                with open(summary, "a", encoding="utf-8") as file:
                    file.write(f"\n{verdict.markdown(title, said)}")
            except OSError as error:  # not worth the verdict
                tell(f"Warning: cannot write to GITHUB_STEP_SUMMARY: {error.strerror}")

    try:
        with progress(title) as display:
            outcome = run_event(event, out, display, max_time)
    except Interrupted as stop:
        stop.add_note(resume or "Nothing was kept; with --out, a match can be resumed.")
        raise
    except CannotRun as error:
        publish(f"COULD NOT RUN: {error}".splitlines(), error.status)
        raise
    assert outcome.match
    result = replace(
        outcome.match.result(None if outcome.complete else "max_time"),
        commits=outcome.event.commits,
        params=differing({each.name: each.player.params for each in event.entrants}),
    )
    status, said = verdict.exit_status(result), verdict.lines(result)
    tell("")
    if as_json:
        print_json(result.document())
        tell("\n".join(said))
    else:
        print(*said, sep="\n", flush=True)
    publish(said, status)
    if resume and not outcome.complete:
        tell(resume)
    raise typer.Exit(status)
