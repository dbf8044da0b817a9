"""One run of an event, from the lock on its folder to the last standings."""

import shlex
from collections.abc import Sequence
from contextlib import ExitStack
from pathlib import Path

from arena import log
from arena.builds.identity import bot_settings
from arena.config.event import Event
from arena.errors import BadInput, CannotRun, Interrupted, OutOfTime
from arena.model.notice import Notice
from arena.model.record import REFEREE_VERSION
from arena.openings.books import Book
from arena.runner.commands import Commands, Stopped
from arena.runner.coordinator import Coordinator, Display
from arena.runner.field import Field, following
from arena.runner.file_field import FileField
from arena.runner.origin import note_origin
from arena.runner.prepare import Prepared, prepare
from arena.runner.qualifying import with_field
from arena.runner.recorder import Recorder, recording, rewrite_derived_files
from arena.runner.resume import event_facts
from arena.runner.start_workers import check_machine
from arena.standings.of_event import stored_schedule
from arena.storage import live
from arena.storage import store as stores
from arena.storage.folder import HeldFolder, locked
from arena.text import counted
from arena.workers.machine import log_process_guards
from referee.core.clock import STALL

MAX_GAMES = 10_000_000


def run(
    event: Event,
    out: Path,
    display: Display | None,
    commands: Commands,
    updated: Sequence[str] = (),
    field: Field | None = None,
) -> None:
    """Plays whatever is due, and the `updated` bots' games again. Raises an ArenaError.

    By default, the field of an endless event follows its file.
    """
    with log.kept_in(log.LogFile(out, held=True)) as log_file:
        _check_settings(event)
        check_machine(event)
        with locked(out) as folder:
            try:
                with ExitStack() as exits:
                    ready = prepare(event, out, updated, commands, exits)
                    log_file.release()
                    field = field or (
                        FileField() if ready.schedule.endless and event.stamp else Field()
                    )
                    _play(ready, display, commands, field)
            except Stopped:
                _leave_readable(event, out, commands.out_of_time)
            except (OSError, CannotRun):
                if folder.is_at(folder.path):
                    raise
            if not folder.is_at(folder.path):
                raise _follow(folder)


def _play(ready: Prepared, display: Display | None, commands: Commands, field: Field) -> None:
    event, lineup, schedule, store = ready.event, ready.lineup, ready.schedule, ready.store
    with ExitStack() as exits:
        recorder = exits.enter_context(recording(store, schedule, field.shares_log_limit))
        recorder.add([], ready.preflight.logs, ready.preflight.trace)
        for name, why in ready.preflight.broken.items():
            log.error("skipped", bot=name, detail=why)
        for notice in filter(None, (entrant.notice for entrant in event.entrants)):
            recorder.warn(notice)
        log_process_guards(event.entrants if event.cluster is None else ())
        _warn_of_older_rules(recorder)
        stored, slots = recorder.tally.games, len(ready.workers.slots)
        log.info("run_started", stored=stored, due=schedule.remaining, concurrency=slots)
        if display:
            display.begin(schedule, stored)
        lineup.enough_games = field.enough_games
        field.begin(event, lineup, store, commands)
        if schedule.endless:
            exits.enter_context(following(field, store.bots, commands))
        commands.playing.set()
        try:
            Coordinator(event, lineup, ready.workers, recorder, display, field).run(commands)
        finally:
            _warn_of_the_book(event, recorder)
        complete = recorder.schedule.done or schedule.endless
        log.info("run_ended", stored=recorder.tally.games, complete=complete)
        ready.store.out_of_time = commands.out_of_time
        if complete:
            ready.store.updating = sorted(ready.updated)
        elif not commands.out_of_time:
            stored, left = recorder.tally.games, recorder.schedule.remaining
            of = "" if left is None else f"{stored:,} of "
            log.info("stopped", f"Stopped with {of}{counted(stored + (left or 0), 'game')} stored.")


def _warn_of_older_rules(recorder: Recorder) -> None:
    oldest = None if recorder.schedule.done else next(recorder.store.records(), None)
    if oldest and oldest.header.get("referee_version", 1) < REFEREE_VERSION:
        text = "An earlier release played the first games."
        detail = "It judged overruns of the clock, and some draws in chess, differently."
        recorder.warn_once(Notice("", text, detail))


def _warn_of_the_book(event: Event, recorder: Recorder) -> None:
    if isinstance(book := event.openings, Book) and book.mistakes:
        text = "Openings of the book were passed over, each for the next."
        recorder.warn(Notice("", text, "; ".join(book.mistakes[:5])))


def _leave_readable(event: Event, out: Path, out_of_time: bool) -> None:
    """A run that is stopped before its first game still leaves an event to read."""
    with stores.writing(out) as store:
        if not store.players():
            event = with_field(event, store)
            bots = {each.name: bot_settings(each) for each in event.entrants}
            with store.changing():
                note_origin(store, event)
                store.event, store.bots, store.broken = event_facts(event), bots, {}
            rewrite_derived_files(store)
        elif stored_schedule(store).done:  # its result may be that of other bots or settings
            words = f"before the games in {out} were known to be this event's."
            raise (
                OutOfTime(f"The time ran out {words}")
                if out_of_time
                else Interrupted(f"Stopped {words}")
            )
        store.out_of_time = out_of_time


def _follow(folder: HeldFolder) -> CannotRun:
    """SQLite cannot go on in a folder that has moved, but what it stored is all there."""
    path = folder.present_path()
    if path is None or not (path / stores.NAME).exists():
        return CannotRun(
            "the folder of results was deleted during the run, or moved off its file system"
        )
    with stores.writing(path) as store:
        live.LiveFile(path).close()
        rewrite_derived_files(store)
        games = counted(store.count_after(0), "game")
    return CannotRun(
        f"the folder of results was moved during the run. Its {games} "
        f"are in {path}; to resume, give --out {shlex.quote(str(path))}"
    )


def check_size(event: Event) -> int:
    """Returns how many games it has, or 0 if it has no end. Raises BadInput."""
    games = event.kind.size(event.plan) or 0
    if games > MAX_GAMES:
        words = f"makes {games:,} games, over the limit of {MAX_GAMES:,}"
        raise BadInput(f"{event.path}: pairs: {words}")
    return games


def _check_settings(event: Event) -> None:
    games = check_size(event)
    if event.passed_over:
        log.warning("passed_over", event.passed_over_in_words)
    terms = [entrant.player.terms for entrant in event.entrants]
    if any(each.time.base and each.margin_ms * 1000 < STALL for each in terms):
        log.warning(
            "small_margin",
            f"the referee's own lateness is charged up to {STALL // 1000} ms, "
            "so with a smaller margin_ms it could lose a bot a game.",
        )
    if games and isinstance(book := event.openings, Book) and book.size < event.pairs:
        log.warning(
            "short_book",
            f"the book has {counted(book.size, 'opening')} "
            f"for {event.pairs} {event.kind.unit}, so they will repeat.",
        )
    if skipped := event.skip_openings:
        source = event.openings
        with log.announced("Passing over openings"):
            count = source.size if isinstance(source, Book) else len(source.first(2 * skipped))
        if count < 2 * skipped:
            log.warning(
                "short_book",
                f"of {counted(count, 'opening')}, {skipped:,} are skipped. When the rest "
                "run out, those are played after all.",
            )
