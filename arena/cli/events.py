"""Commands that set up and play events."""

import shlex
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Annotated

import typer

from arena.cli import flags
from arena.cli.judged import Junit, Markdown, MaxFaults, MaxTime, play_match
from arena.cli.shared import AsJson, GameName, print_standings, rules_for
from arena.errors import BadInput, Interrupted
from arena.event import template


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
    from arena.event.load import load_event
    from arena.reports.progress import progress
    from arena.reports.terminal import tell
    from arena.runner.run import run_event
    from arena.runner.updates import check_updates

    event, seconds = load_event(event_file), flags.seconds(max_time)
    concurrency = concurrency or event.concurrency
    event = replace(event, concurrency=concurrency, trace=trace, cluster=cluster)
    out = out or event_file.with_name(f"{event_file.stem}-results")
    given = {"--out": out, "--cluster": cluster, "--max-faults": max_faults}
    given |= {"--junit": junit, "--markdown": markdown}
    words = [str(word) for pair in given.items() if pair[1] is not None for word in pair]
    again = f"To resume: {shlex.join(['arena', 'run', str(event_file), *words])}"
    updated = list(dict.fromkeys(update or ()))
    check_updates(event, updated)
    resume = again + "".join(f" --update {shlex.quote(name)}" for name in updated)
    if event.match:
        if max_faults is not None:
            event = replace(event, match=replace(event.match, max_faults=max_faults))
        play_match(event, out, resume, seconds, junit, markdown, as_json)
    if junit or markdown or max_faults is not None:
        raise BadInput(
            "--junit, --markdown and --max-faults need an [sprt] table in the event file"
        )
    try:
        with progress(event.name) as display:
            outcome = run_event(event, out, display, seconds, updated)
    except Interrupted as stop:
        stop.add_note(resume)
        raise
    tell("")
    print_standings(event.name, outcome.standings, as_json)
    if not outcome.complete:
        tell(f"\nThe time ran out. {resume}")
        raise typer.Exit(3)
    tell(f"\nThe results are in {out}. To see a game: arena show {shlex.quote(str(out))} 1")
    if event.endless:
        tell(again)


def demo(
    game: GameName = "quadrex",
    out: Annotated[
        Path | None, typer.Option(metavar="DIR", help="By default a new temporary folder.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Play a short league of the sample bots."""
    text = template.demo(game, rules_for(game))
    out = out or Path(tempfile.mkdtemp(prefix="arena-demo-"))
    out.mkdir(parents=True, exist_ok=True)
    if not (file := out / "demo.toml").exists():
        file.write_text(text, encoding="utf-8")
    elif file.read_bytes() != text.encode():
        raise BadInput(f"{out} holds another demo.toml; choose another --out")
    run(file, out, as_json=as_json)


def init(
    file: Annotated[Path, typer.Argument(metavar="[FILE]", help="The event file to write.")] = Path(
        "event.toml"
    ),
    game: GameName = "quadrex",
) -> None:
    """Write a commented event file to start from."""
    if file.is_dir():
        file /= "event.toml"
    text = template.starter(ascii(shlex.quote(file.name))[1:-1], game, rules_for(game))
    file.parent.mkdir(parents=True, exist_ok=True)
    try:
        with open(file, "x", encoding="utf-8") as opened:
            opened.write(text)
    except FileExistsError:
        raise BadInput(f"{file} exists already; name another file") from None
    print(f"Wrote {file}. Play it with: arena run {shlex.quote(str(file))}")
