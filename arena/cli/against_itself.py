"""Commands in which a bot plays itself."""

import shlex
import tempfile
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from arena import log
from arena.cli import flags
from arena.cli.judged import MaxTime
from arena.cli.playing import with_playing_flags
from arena.cli.results import print_standings
from arena.cli.shared import AsJson, print_json
from arena.cli.signals import controlled
from arena.cli.where import Where
from arena.errors import BadInput, Interrupted
from arena.log import tell
from arena.text import read_text

if TYPE_CHECKING:
    from arena.config.arguments import Playing
    from arena.config.event import Event
    from arena.config.project import Project
    from arena.standings.model import Standings

Bot = Annotated[str, typer.Argument(metavar="BOT", help="A command, sample:NAME, or git:REF.")]


@with_playing_flags
def tune(
    bot: Bot,
    *,
    lines: Annotated[
        list[str] | None,
        typer.Option(
            "--tune",
            metavar="NAME[=START,MIN,MAX]",
            help="A parameter, or lines of Fishtest's or OpenBench's. May be repeated. "
            "By default every number that BOT declares, except those given by --param.",
        ),
    ] = None,
    tune_file: Annotated[
        Path | None, typer.Option(metavar="FILE", help="A file of such lines.")
    ] = None,
    pairs: Annotated[int | None, typer.Option(help="The pairs to play; 2,000.")] = None,
    name: flags.Name = None,
    playing: "Playing",
    project: "Project",
    max_time: MaxTime = None,
    where: Where,
    out: flags.Out = None,
    quiet: flags.Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Tune a bot's parameters by SPSA, and get the match that tests the result."""
    from arena.config.arguments import against_itself
    from arena.formats.tuning_lines import written_lines

    texts = [*(lines or ()), *([read_text(tune_file, 1)] if tune_file else ())]
    if texts and not written_lines(texts):
        raise BadInput(f"{tune_file or '--tune'} names no parameter")
    keys = {"name": name or "Tuning", "format": "tune", "tune": texts, "pairs": pairs}
    event = against_itself(bot, keys, project.beneath(playing))
    where = where.beneath(project, bot)
    made, interrupted = _play(event, where, out, max_time, quiet, as_json)
    tuning = made.tuning
    assert tuning
    if where.to and tuning.test:
        tuning = replace(tuning, test=f"{tuning.test} {shlex.join(['--to', where.to])}")
        made = replace(made, tuning=tuning)
    tell("")
    if as_json:
        print_json(tuning.document() | {"state": made.state, "warnings": made.warnings})
    else:
        print_standings(event.name, made, False)
    _end(made, interrupted, where.resume(out))


@with_playing_flags
def selfplay(
    bot: Bot,
    *,
    games: Annotated[int, typer.Option(help="The games to play.")] = 100,
    out: Annotated[Path, typer.Option(metavar="DIR", help="For the games.")],
    name: flags.Name = None,
    playing: "Playing",
    project: "Project",
    max_time: MaxTime = None,
    where: Where,
    quiet: flags.Quiet = False,
    as_json: AsJson = False,
) -> None:
    """Play a bot against itself, for training data. Each new --out gets a new seed."""
    from arena.config.arguments import against_itself
    from arena.tools.selfplay_seeds import repeat_warning, seed_for

    playing, where = project.beneath(playing), where.beneath(project, bot)
    if playing["seed"] is None:
        playing["seed"] = seed_for(out, is_queued=where.to is not None)
        tell(f"The seed is {playing['seed']}.")
    else:
        tell(f"Any run with --seed {playing['seed']} gets these same openings and seeds.")
    playing["shuffle_openings"] |= playing["openings"] is not None
    keys = {"name": name or "Self-play", "format": "selfplay", "games": games}
    event = against_itself(bot, keys, playing)
    if warning := repeat_warning(event):
        log.warning("caution", warning)
    made, interrupted = _play(event, where, out, max_time, quiet, as_json)
    tell("")
    print_standings(event.name, made, as_json)
    _end(made, interrupted, where.resume(out))
    tell(f"\nFor training data: arena export {shlex.quote(str(out))} --format npz --out data.npz")


def _play(
    event: "Event", where: Where, out: Path | None, max_time: str | None, quiet: bool, as_json: bool
) -> "tuple[Standings, bool]":
    """Plays the event, and returns its standings and whether a signal stopped it."""
    from arena.results import open_results

    with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder, controlled() as told:
        where.play(event, Path(folder), told, max_time=max_time, quiet=quiet, as_json=as_json)
        made = open_results(folder).standings()
    return made, told["stop"].is_set() or told["abort"].is_set()


def _end(made: "Standings", interrupted: bool, resume: str | None) -> None:
    """Exits unless every game was played."""
    if made.state == "finished":
        return
    resume = resume or "The games were not kept; with --out, a tuning can be resumed."
    if interrupted:
        raise Interrupted(resume)
    tell(f"\nThe time ran out. {resume}")
    raise typer.Exit(3)
