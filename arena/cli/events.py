"""Commands that set up and play events."""

import os
import shlex
import tempfile
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from arena import log
from arena.cli import flags, site
from arena.cli.judged import Junit, Markdown, MaxFaults, MaxTime, play_match
from arena.cli.results import print_standings
from arena.cli.shared import AsJson, GameName, rules_for
from arena.cli.signals import controlled
from arena.config import template
from arena.errors import BadInput, Interrupted
from arena.log import tell

_YES = ("", "y", "yes")


def run(
    event_file: Annotated[Path, typer.Argument(metavar="EVENT.toml", help="See `arena init`.")],
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="DIR", help="For the results. By default EVENT-results, beside the file."
        ),
    ] = None,
    concurrency: flags.Concurrency = None,
    cluster: flags.Cluster = None,
    update: Annotated[
        list[str] | None,
        typer.Option(
            metavar="NAME",
            help="Take a new version of this bot, and play its games again. May be repeated.",
        ),
    ] = None,
    trace: Annotated[
        bool, typer.Option("--trace", help="Log every message in logs/trace.jsonl.")
    ] = False,
    max_time: MaxTime = None,
    max_faults: MaxFaults = None,
    junit: Junit = None,
    markdown: Markdown = None,
    as_json: AsJson = False,
) -> None:
    """Play an event, or resume it. With an [sprt] table, it ends like `arena match`."""
    from arena.api import run_event
    from arena.config.arguments import default_out
    from arena.config.load import load_event
    from arena.model.record import GAME_COPY
    from arena.reports.match_report import match_report

    with log.announced("Reading the event and its book"):
        event = load_event(event_file)
    out = out or default_out(event_file)
    given = {"--out": out, "--cluster": cluster, "--max-faults": max_faults}
    given |= {"--junit": junit, "--markdown": markdown}
    words = [str(word) for pair in given.items() if pair[1] is not None for word in pair]
    again = f"To resume: {shlex.join(['arena', 'run', str(event_file), *words])}"
    resume = again + "".join(f" --update {shlex.quote(name)}" for name in update or ())
    play = partial(
        run_event,
        event,
        out,
        concurrency=concurrency,
        cluster=cluster,
        update=update or (),
        trace=trace,
        max_time=max_time,
        max_faults=max_faults,
    )
    if event.is_judged:
        play_match(
            event.title,
            lambda given: match_report(play(**given).path),
            resume,
            junit,
            markdown,
            as_json,
        )
    if junit or markdown or max_faults is not None:
        raise BadInput(
            "--junit, --markdown and --max-faults need an [sprt] table in the event file"
        )
    with controlled() as controls:
        standings = play(**controls).standings()
    cut_short = standings.state != "finished" and not event.kind.endless
    if cut_short and (controls["stop"].is_set() or controls["abort"].is_set()):
        raise Interrupted(resume)
    tell("")
    print_standings(event.name, standings, as_json)
    if cut_short:
        tell(f"\nThe time ran out. {resume}")
        raise typer.Exit(3)
    show = [
        "arena",
        "show",
        str(out),
        "1",
        *(["--game", str(out / GAME_COPY)] if event.rules.file else []),
    ]
    tell(f"\nThe results are in {out}. To see a game: {shlex.join(show)}")
    if event.kind.endless:
        tell(again)


def demo(
    game: GameName = "quadrex",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default a new temporary folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play a short league of the sample bots, and offer to show it in a browser."""

    text = template.demo(game, rules_for(game))
    out = out or Path(tempfile.mkdtemp(prefix="arena-demo-"))
    out.mkdir(parents=True, exist_ok=True)
    if not (file := out / "demo.toml").exists():
        file.write_text(text, encoding="utf-8")
    elif file.read_bytes() != text.encode():
        raise BadInput(f"{out} holds another demo.toml; choose another --out")
    run(file, out, as_json=as_json)
    tell(f"To see the league in a browser: arena serve {shlex.quote(str(out))}")
    tell(f"To play a bot yourself: arena play sample:search --game {game} --web")
    if not as_json and _can_ask():
        with suppress(EOFError, KeyboardInterrupt):  # the demo itself has succeeded
            if input("\nShow the league in a browser now? [Y/n] ").strip().lower() in _YES:
                site.serve([out], port=0)


def _can_ask() -> bool:
    """A job in the background would be stopped if it read the terminal."""
    try:
        return all(os.tcgetpgrp(stream) == os.getpgrp() for stream in (0, 1, 2))
    except OSError:  # it is no terminal
        return False


def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The event file to write.")] = Path(
        "event.toml"
    ),
    game: GameName = "quadrex",
) -> None:
    """Write a commented event file to start from."""
    if file.is_dir():
        file /= "event.toml"
    rules = rules_for(game)
    if rules.file:  # an event file's paths start from its folder
        game = os.path.join(".", os.path.relpath(os.path.expanduser(game), file.parent))
    text = template.starter(ascii(shlex.quote(file.name))[1:-1], game, rules)
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(file, "x", encoding="utf-8") as opened:
            opened.write(text)
    except FileExistsError:
        raise BadInput(f"{file} exists already; name another file") from None
    print(f"Wrote {file}. Play it with: arena run {shlex.quote(str(file))}")
