"""Events, matches and ratings from Python. The commands `run`, `match` and `rate` call these."""

import os
import tempfile
import threading
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Unpack

from arena.config import arguments
from arena.config.event import Event
from arena.config.load import load_event
from arena.errors import BadInput, CannotRun, in_words
from arena.formats.schedule import Schedule
from arena.importers import Source, read_results
from arena.model.record import Record
from arena.reports.progress import progress as shown_progress
from arena.results import Game, Results, open_results
from arena.runner.commands import Commands, Stop
from arena.runner.coordinator import Display
from arena.runner.run import run as play
from arena.standings.compute import standings
from arena.standings.model import Standings
from arena.stats import MAX_ANCHOR, Prior
from arena.stats.match import MatchResult
from referee.games.interface import suggest

File = str | os.PathLike[str]


def run_event(
    event: File | Mapping[str, Any] | Event,
    out: File | None = None,
    *,
    concurrency: int | None = None,
    cluster: str | None = None,
    update: str | Iterable[str] = (),
    trace: bool = False,
    max_time: float | str | None = None,
    max_faults: int | None = None,
    on_game: Callable[[Game], object] | None = None,
    stop: threading.Event | None = None,
    abort: threading.Event | None = None,
    progress: bool = False,
    quiet: bool = False,
) -> Results:
    """Plays an event, or resumes it, as `arena run` does. Raises ArenaError.

    `event` is a file, or a dict with a file's keys. `on_game` gets each game once it is stored.
    Setting `stop` lets the running games finish, and setting `abort` drops them. With `progress`,
    it writes to standard error as the command does, and with `quiet` no line for each game.
    """
    commands = Commands(arguments.seconds(max_time), stop, abort)
    if out is None:
        if isinstance(event, Mapping | Event):
            raise BadInput("an event that is not a file needs `out`, a folder for its results")
        out = arguments.default_out(Path(event))
    if isinstance(event, Mapping):
        event = arguments.event_from_keys(event)
    elif not isinstance(event, Event):
        event = load_event(Path(event))
    if concurrency is not None and not 1 <= concurrency <= 1024:
        raise BadInput("--concurrency must be from 1 to 1,024")
    if max_faults is not None:
        if event.match is None or max_faults < 0:
            raise BadInput("--max-faults must be at least 0, and needs an [sprt] table")
        event = replace(event, match=replace(event.match, max_faults=max_faults))
    concurrency = concurrency or event.concurrency
    event = replace(event, concurrency=concurrency, trace=trace, cluster=cluster)
    updated = [update] if isinstance(update, str) else list(dict.fromkeys(update))
    audience, out = _Audience(commands, on_game), Path(out).absolute()
    try:
        with shown_progress(event.title, quiet) if progress else nullcontext() as audience.shown:
            play(event, out, audience, commands, updated)
    except OSError as error:
        raise CannotRun(in_words(error)) from error
    if audience.callers_error:
        raise audience.callers_error
    return open_results(out)


def run_match(
    new: arguments.Command,
    base: arguments.Command,
    *,
    name: str | None = None,
    sprt: Sequence[float] | None = None,
    model: str = "logistic",
    alpha: float = 0.05,
    beta: float = 0.05,
    pairs: int | None = None,
    max_faults: int | None = None,
    max_time: float | str | None = None,
    cluster: str | None = None,
    new_name: str | None = None,
    base_name: str | None = None,
    new_param: Mapping[str, object] | None = None,
    base_param: Mapping[str, object] | None = None,
    new_time: str | None = None,
    base_time: str | None = None,
    new_nodes: int | None = None,
    base_nodes: int | None = None,
    new_transport: str | None = None,
    base_transport: str | None = None,
    out: File | None = None,
    on_game: Callable[[Game], object] | None = None,
    stop: threading.Event | None = None,
    abort: threading.Event | None = None,
    progress: bool = False,
    quiet: bool = False,
    **playing: Unpack[arguments.Playing],
) -> MatchResult:
    """Finds out whether `new` is stronger than `base`, as `arena match` does. Raises ArenaError.

    `playing` are its other flags, such as `game`, `options`, `time`, `nodes` and `openings`.
    """
    event = arguments.match_between(
        arguments.Side(new, new_name, new_param, new_time, new_nodes, new_transport),
        arguments.Side(base, base_name, base_param, base_time, base_nodes, base_transport),
        playing,
        name,
        arguments.sprt_of(sprt, alpha, beta, model),
        pairs,
    )
    with nullcontext(out) if out else tempfile.TemporaryDirectory() as folder:
        results = run_event(
            event,
            folder,
            cluster=cluster,
            max_time=max_time,
            max_faults=max_faults,
            on_game=on_game,
            stop=stop,
            abort=abort,
            progress=progress,
            quiet=quiet,
        )
        match = results.standings().match
    assert match
    return match


def rate(
    games: File | Iterable[File | Game | Sequence[object]],
    *,
    prior: Prior | None = None,
    advantage: bool = True,
    anchor: Mapping[str, float] | None = None,
) -> Standings:
    """Rates files, folders of results, their games or a data frame of them, and (first, second,
    result) triples. Raises ArenaError."""
    if prior not in (None, 0, "field") and (isinstance(prior, str) or not 0.001 <= prior <= 1000):
        raise BadInput("--prior must be 0, from 0.001 to 1,000, or field")
    anchors = dict(anchor or {})
    for elo in anchors.values():
        if not abs(elo) <= MAX_ANCHOR:
            raise BadInput(f"--anchor needs a rating from -5,000 to 5,000, not {elo:g}")
    collected = read_results(_sources(games))
    clusters = collected.tally.clusters()
    rated = sorted({name for cluster in clusters for name in cluster[:2]})
    for name in anchors.keys() - rated:
        raise BadInput(f"--anchor: {name!r} has no rated game; {suggest(name, rated)[:300]}")
    left_out = collected.warnings()
    made = standings(collected.tally, prior, advantage, anchors, left_out=bool(left_out))
    return replace(made, timing=None, warnings=[*made.warnings, *left_out])


def _sources(games: Any) -> Iterator[Source]:
    if hasattr(games, "iterrows"):  # a data frame, which would yield its headings
        yield from (row.dropna().to_dict() for _, row in games.iterrows())
        return
    for each in [games] if isinstance(games, str | os.PathLike) else games:
        if isinstance(each, Game):
            yield each.document() | {"moves": " ".join(move.text for move in each.moves)}
        else:
            yield Path(each) if isinstance(each, str | os.PathLike) else each


@dataclass
class _Audience:
    """Passes on what a run reports, to whichever of the two the caller asked for."""

    commands: Commands
    on_game: Callable[[Game], object] | None
    shown: Display | None = None
    callers_error: Exception | None = None
    """Kept until the run has ended, which would take it for a failure of its own disk or store."""

    def begin(self, schedule: Schedule, stored: int) -> None:
        if self.shown:
            self.shown.begin(schedule, stored)

    def game(self, record: Record) -> None:
        if self.shown:
            self.shown.game(record)
        try:
            if self.on_game:
                self.on_game(Game.of(record))
        except Exception as error:
            self.on_game, self.callers_error = None, error
            self.commands.send(Stop(drop=True))

    def refresh(self, standings: Callable[[], Standings]) -> None:
        if self.shown:
            self.shown.refresh(standings)
