"""Plays a match to its verdict, and reports that: for `arena match` and `arena run` alike."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from arena import log
from arena.cli.shared import print_json
from arena.cli.signals import Controls, controlled
from arena.errors import BadInput, CannotRun, Interrupted, OutOfTime
from arena.log import tell

if TYPE_CHECKING:
    from arena.reports.match_report import MatchReport

MaxFaults = Annotated[
    int | None, typer.Option(min=0, help="Fail if the new bot forfeits more games than this.")
]
MaxTime = Annotated[
    str | None, typer.Option(metavar="TIME", help="Stop with exit 3 after 90, 20m or 2h.")
]
Junit = Annotated[Path | None, typer.Option(metavar="FILE", help="Write the verdict as JUnit XML.")]
Markdown = Annotated[Path | None, typer.Option(metavar="FILE", help="Write a Markdown summary.")]


def play_match(
    title: str,
    play: Callable[[Controls], "MatchReport"],
    resume: str | None,
    junit: Path | None,
    markdown: Path | None,
    as_json: bool,
) -> NoReturn:
    """`resume` says how to resume, if the folder is kept."""
    from arena.reports import verdict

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
                log.warning(
                    "summary_failed", f"cannot write to GITHUB_STEP_SUMMARY: {error.strerror}"
                )

    try:
        with controlled() as controls:
            result = play(controls)
    except (CannotRun, OutOfTime) as error:
        publish(f"COULD NOT RUN: {error}".splitlines(), error.status)
        raise
    if result.stopped_by == "stopped":
        raise Interrupted(resume or "Nothing was kept; with --out, a match can be resumed.")
    status, said = result.status, result.said
    publish(said, status)
    tell("")
    if as_json:
        print_json(result.document)
        tell("\n".join(said))
    else:
        print(*said, sep="\n", flush=True)
    if resume and result.stopped_by == "max_time":
        tell(resume)
    raise typer.Exit(status)
