"""One run of an event, from the lock on its folder to the last standings."""

import math
import time
from collections.abc import Container
from contextlib import ExitStack, closing
from dataclasses import dataclass, replace
from pathlib import Path

from arena.checkouts import checked_out
from arena.errors import BadInput, CannotRun, Interrupted
from arena.event.model import Event
from arena.formats import FORMATS
from arena.openings import Book
from arena.runner import machine
from arena.runner.continuity import Continuity, veterans_of
from arena.runner.coordinator import Coordinator, Display
from arena.runner.crew import Crew
from arena.runner.orders import Setup
from arena.runner.roll_call import RollCall, call_roll
from arena.runner.signals import stop_requests
from arena.stats.match import Match
from arena.stats.tally import Tally
from arena.storage import store as stores
from arena.storage.folder import locked, recording
from arena.text import counted
from referee.clock import STALL
from referee.host import Player


@dataclass(frozen=True)
class Outcome:
    event: Event
    """As it was played: with its commits, and without any skipped bots."""
    tally: Tally
    match: Match | None
    complete: bool
    """False if the time ran out."""


def run_event(event: Event, out: Path, display: Display, max_time: float | None = None) -> Outcome:
    """Plays whatever is due. Raises an ArenaError."""
    deadline = time.monotonic() + (max_time or math.inf)
    machine.check_guards(event)
    with ExitStack() as exits:
        exits.enter_context(locked(out))
        # A new store is made only once the bots have started, so a failed run leaves nothing.
        store = exits.enter_context(stores.writing(out)) if (out / stores.NAME).exists() else None
        veterans = veterans_of(store)
        event = checked_out(event, veterans, display.note)
        continuity = Continuity(event, store, veterans)
        match = None
        if event.match:
            match = Match(event.match, event.seed, store.results() if store else ())
        games, needed = (0, []) if match and match.over else _outstanding(event, store or ())
        players, cores = _players(event, out), _cores(event, games, display)
        _warn(event, display)
        requests = exits.enter_context(stop_requests())
        crew = exits.enter_context(closing(Crew(requests.wake)))
        crew.hire([Setup(event.game, event.rules.options, core, event.trace) for core in cores])

        roll = call_roll(crew, [players[name] for name in needed], requests)
        withdrawn = roll.excuse(store.results() if store else ())
        if roll.broken:
            event = _without_broken(event, roll, display)
            games, _ = _outstanding(event, store or ())
        facts = continuity.facts(roll)
        store = store or exits.enter_context(stores.writing(out))
        store.set_facts(facts)
        ledger = exits.enter_context(recording(store, match))
        ledger.add([], roll.logs, roll.trace)
        for name, why in roll.broken.items():
            ledger.log.error("skipped", bot=name, detail=why)

        total = ledger.tally.games + games
        ledger.log.info("run_started", stored=ledger.tally.games, due=games, concurrency=len(cores))
        display.begin(ledger.tally, match, total)
        coordinator = Coordinator(event, players, crew, ledger, display, withdrawn)
        complete = coordinator.run(requests, deadline)
        coordinator.collect_last_output(requests)
        ledger.log.info("run_ended", stored=ledger.tally.games, complete=complete)
        for change in continuity.changed_since_start():
            ledger.log.warning("bot_changed", detail=change)
            display.note(f"Warning: {change}.")
        if requests.finish and not complete:
            raise Interrupted(
                f"Stopped with {ledger.tally.games:,} of {counted(total, 'game')} stored."
            )
        return Outcome(event, ledger.tally, match, complete)


def _without_broken(event: Event, roll: RollCall, display: Display) -> Event:
    complaints = "\n".join(roll.complaints(event))
    rest = replace(event, entrants=tuple(e for e in event.entrants if e.name not in roll.broken))
    if not event.skip_broken or not FORMATS[event.format].size(rest):
        raise CannotRun(f"{counted(len(roll.broken), 'bot')} cannot play:\n{complaints}")
    display.note(f"Playing without {counted(len(roll.broken), 'broken bot')}:\n{complaints}")
    return rest


def _players(event: Event, out: Path) -> dict[str, Player]:
    """The players, each sandbox blind to the results and to the other bots' settings."""
    players = {}
    for entrant in event.entrants:
        player, program = entrant.player, entrant.player.program
        if program.sandbox:
            if Path(program.cwd).resolve().is_relative_to(out.resolve()):
                raise BadInput(f"{entrant.name} is sandboxed, so its cwd cannot be within --out")
            sandbox = replace(program.sandbox, hidden=(str(out.absolute()), str(event.path)))
            player = replace(player, program=replace(program, sandbox=sandbox))
        players[entrant.name] = player
    return players


def _outstanding(event: Event, played: Container[str]) -> tuple[int, list[str]]:
    """How many games are due, and which bots they need."""
    games, names = 0, dict[str, None]()
    for job in FORMATS[event.format].due(event, played):
        games += 1
        names[job.first] = names[job.second] = None
    return games, list(names)


def _cores(event: Event, games: int, display: Display) -> list[int] | list[None]:
    """One entry for each worker: the core to pin it to, if any."""
    usable = machine.usable_cores()
    wanted = event.concurrency or usable
    machine.check_descriptors(wanted)
    cores = machine.cores_to_pin(wanted) if event.pin else [None] * wanted
    if wanted > usable:
        display.note(
            f"Warning: {wanted} games at once on {counted(usable, 'usable core')}. "
            "Bots will wait for a core on their own clocks."
        )
    return cores[:games]


def _warn(event: Event, display: Display) -> None:
    terms = [entrant.player.terms for entrant in event.entrants]
    if any(each.time.base and each.margin_ms * 1000 < STALL for each in terms):
        display.note(
            f"Warning: the referee's own lateness is charged up to {STALL // 1000} ms, "
            "so with a smaller margin_ms it could lose a bot a game."
        )
    if isinstance(event.openings, Book) and len(event.openings.lines) < event.pairs:
        display.note(
            f"Warning: the book has {counted(len(event.openings.lines), 'opening')} "
            f"for {event.pairs} pairs, so they will repeat."
        )
