"""One run of an event, from the lock on its folder to the last standings."""

import math
import time
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from arena.errors import Interrupted
from arena.event.builds import checked_out
from arena.event.model import Event
from arena.event.openings import Book
from arena.model.record import Results
from arena.runner.commands import stop_requests
from arena.runner.coordinator import Coordinator, Display
from arena.runner.preflight import Preflight, try_bots
from arena.runner.recorder import recording
from arena.runner.reload import Reloader
from arena.runner.remote_bots import RemoteBots
from arena.runner.resume import Resumption, veterans_of
from arena.runner.roster import Roster
from arena.runner.start_workers import check_machine, start_workers
from arena.runner.updates import close_updates, store_facts
from arena.schedules import FORMATS, IN_ROUNDS
from arena.standings.model import Standings
from arena.stats.match import Match
from arena.stats.tally import Tally
from arena.storage import store as stores
from arena.storage.folder import locked
from arena.text import counted
from arena.workers.gateway import GatewaySetup
from arena.workers.local import LocalWorkers
from referee.core.clock import STALL


@dataclass(frozen=True)
class RunResult:
    event: Event
    """As it was played: with its commits, and without any skipped bots."""
    tally: Tally
    standings: Standings
    match: Match | None
    complete: bool
    """False if the time ran out. A ladder is complete wherever it stops."""


def run_event(
    event: Event,
    out: Path,
    display: Display,
    max_time: float | None = None,
    updated: Sequence[str] = (),
) -> RunResult:
    """Plays whatever is due, and the `updated` bots' games again. Raises an ArenaError."""
    deadline = time.monotonic() + (max_time or math.inf)
    check_machine(event)
    with ExitStack() as exits:
        exits.enter_context(locked(out))
        # A new store is made only once the bots have started, so a failed run leaves nothing.
        store = exits.enter_context(stores.writing(out)) if (out / stores.NAME).exists() else None
        veterans = veterans_of(store)
        if store and veterans:
            event = _without_skipped(event, store, display)
        unchanged = {name: bot for name, bot in veterans.items() if name not in updated}
        event = checked_out(event, unchanged, display.note)
        resumption = Resumption(event, store, veterans, updated)
        match = None
        if event.match:
            match = Match(event.match, event.seed, store.results() if store else ())
        games, needed = (0, []) if match and match.over else _outstanding(event, store or {})
        if updated:
            games, needed = None, event.names
        roster = Roster(event, out)
        if remotes := event.remote_names if needed else []:  # even those that only await the end
            GatewaySetup.of(event)  # its mistakes show before anything is written
        _warn(event, display)
        requests = exits.enter_context(stop_requests())
        workers = start_workers(event, games, roster, resumption, requests.wake, display.note)
        exits.callback(workers.close)

        preflight = try_bots(
            workers, roster.players(needed), requests, deadline if event.cluster else math.inf
        )
        if preflight.broken.keys() & updated:
            raise preflight.refusal(event)
        roster.withdrawn = preflight.excuse(store.results() if store else ())
        if preflight.broken:
            event = _without_broken(event, preflight, roster, bool(veterans), display)
        facts = resumption.facts(event, preflight)
        store = store or exits.enter_context(stores.writing(out))
        store_facts(
            store,
            facts,
            updated,
            partial(resumption.has_changed, preflight=preflight),
            display.note,
        )
        recorder = exits.enter_context(recording(store, match))
        recorder.add([], preflight.logs, preflight.trace)
        for name, why in preflight.broken.items():
            recorder.log.error("skipped", bot=name, detail=why)

        if preflight.broken or updated:
            games, _ = _outstanding(event, store)
        total = None if games is None else recorder.tally.games + games
        at_once = len(workers.slots)
        recorder.log.info(
            "run_started", stored=recorder.tally.games, due=games, concurrency=at_once
        )
        display.begin(recorder.tally, match, total)
        remote_bots = reloader = None
        if isinstance(workers, LocalWorkers):
            remote_bots = RemoteBots(roster, workers, at_once, recorder, display.note)
            if remotes:
                remote_bots.expect(event, remotes)
                remote_bots.invite()
        if event.endless:
            reloader = Reloader(event, roster, resumption, recorder, remote_bots, display.note)
            display.note(f"Ctrl-C ends the ladder. To add or take out bots, edit {event.path}.")
        coordinator = Coordinator(event, roster, workers, recorder, display, remote_bots, reloader)
        complete = coordinator.run(requests, deadline) or event.endless
        recorder.log.info("run_ended", stored=recorder.tally.games, complete=complete)
        for change in resumption.changed_since_start():
            recorder.log.warning("bot_changed", detail=change)
            display.note(f"Warning: {change}.")
        if complete:
            close_updates(store, updated)
        elif requests.finish:
            stored = counted(recorder.tally.games, "game")
            if total is not None:
                stored = f"{recorder.tally.games:,} of {counted(total, 'game')}"
            raise Interrupted(f"Stopped with {stored} stored.")
        return RunResult(event, recorder.tally, recorder.standings(), match, complete)


def _without_skipped(event: Event, store: stores.Store, display: Display) -> Event:
    skipped = [name for name in store.fact("event").get("skipped", ()) if name in event.names]
    if skipped:
        display.note(f"Left out, being broken when the draw was made: {', '.join(skipped)}")
    return event.without(skipped)


def _without_broken(
    event: Event, preflight: Preflight, roster: Roster, resumed: bool, display: Display
) -> Event:
    rest, complaints = event.without(preflight.broken), "\n".join(preflight.complaints(event))
    if event.endless:  # it took broken newcomers for no reason to stop, and must resume with them
        go_on = resumed or (event.skip_broken and bool(rest.entrants))
    elif resumed and event.format in IN_ROUNDS and event.skip_broken:
        display.note(f"The draw stands, so a broken bot loses its remaining games:\n{complaints}")
        roster.withdrawn |= preflight.withdraw(list(preflight.broken))
        return event
    else:
        go_on = event.skip_broken and FORMATS[event.format].size(rest) > 0
    if not go_on:
        raise preflight.refusal(event)
    display.note(f"Playing without {counted(len(preflight.broken), 'broken bot')}:\n{complaints}")
    for name in preflight.broken:
        del roster.entrants[name]
    return rest


def _outstanding(event: Event, played: Results) -> tuple[int | None, list[str]]:
    """How many games are to come, if that is known, and which bots they may need."""
    if event.endless:
        return None, event.names
    if in_rounds := IN_ROUNDS.get(event.format):
        return in_rounds.outstanding(in_rounds.draw(event), played)
    games, names = 0, dict[str, None]()
    for job in FORMATS[event.format].due(event, played):
        games += 1
        names[job.first] = names[job.second] = None
    return games, list(names)


def _warn(event: Event, display: Display) -> None:
    terms = [entrant.player.terms for entrant in event.entrants]
    if any(each.time.base and each.margin_ms * 1000 < STALL for each in terms):
        display.note(
            f"Warning: the referee's own lateness is charged up to {STALL // 1000} ms, "
            "so with a smaller margin_ms it could lose a bot a game."
        )
    if event.endless or not isinstance(event.openings, Book):
        return
    if len(event.openings.lines) < event.pairs:
        display.note(
            f"Warning: the book has {counted(len(event.openings.lines), 'opening')} "
            f"for {event.pairs} pairs, so they will repeat."
        )
