"""Hands out jobs and takes in what comes back, until the event is over or is stopped."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

from arena.errors import CannotRun
from arena.event.model import Event
from arena.formats import FORMATS
from arena.formats.ladder import Ladder
from arena.job import Job
from arena.record import Record
from arena.runner.dispatch import Dispatcher, LadderDispatcher
from arena.runner.door import Door
from arena.runner.orders import Greet, Order, Play, Release, Report
from arena.runner.reception import Reception
from arena.runner.roster import Roster
from arena.runner.signals import Requests
from arena.runner.slot import Reports, Slot, Staff
from arena.runner.steward import Steward
from arena.stats.match import Match
from arena.stats.standings import Document
from arena.stats.tally import Tally
from arena.storage.folder import Ledger
from arena.storage.live import INTERVAL, LiveFile

_MAX_WALKOVERS = 1000
"""Between two looks at the workers."""


class Display(Protocol):
    def begin(self, tally: Tally, match: Match | None, total: int | None) -> None: ...
    def game(self, record: Record) -> None: ...
    def note(self, text: str) -> None: ...
    def refresh(self, standings: Callable[[], Document]) -> None: ...


class Coordinator:
    def __init__(
        self,
        event: Event,
        roster: Roster,
        crew: Staff,
        ledger: Ledger,
        display: Display,
        reception: Reception | None,
        door: Door | None,
    ) -> None:
        """A ladder has a door. A cluster has no reception."""
        self._event = event
        self._roster = roster
        self._crew = crew
        self._ledger = ledger
        self._display = display
        self._reception = reception
        self._door = door
        self._steward = Steward(event, roster, ledger, display.note)
        self._most_at_once = reception.desks if reception else event.concurrency
        self._ladder: Ladder | None = None
        self._dispatcher: Dispatcher | LadderDispatcher
        if door:
            self._ladder = Ladder(event.seed, ledger.store, ledger.store.results())
            self._dispatcher = LadderDispatcher(self._ladder, roster, door)
        else:
            due = FORMATS[event.format].due
            self._dispatcher = Dispatcher(lambda: due(event, ledger.store), roster)
        self._waiting = ""
        """What the user has been told of why no game is on."""

    def run(self, requests: Requests, deadline: float) -> bool:
        """Says whether the event is complete. A decided match leaves its other games running."""
        with closing(LiveFile(self._ledger.folder)) as live:
            complete = self._play(requests, deadline, live)
        self._collect_last_output(requests)
        if complete and self._reception:
            self._reception.bid_farewell()
        return complete

    def _play(self, requests: Requests, deadline: float, live: LiveFile) -> bool:
        told, stuck, match, crew = False, False, self._ledger.match, self._crew
        while not requests.drop:
            if match and match.over:
                return True
            if not crew.busy:
                if not self._dispatcher.has_work():
                    return True
                if requests.finish:
                    break
            if time.monotonic() > deadline:
                break
            if requests.finish and not told:
                told = True
                self._display.note(
                    "Letting the running games finish. Press Ctrl-C again to drop them."
                )
            reports = crew.reports(INTERVAL) if crew.busy or stuck else []
            requests.drain()
            if requests.drop:  # whatever sent SIGTERM may have ended bots too
                break
            stuck = not self._step(reports, requests.finish) and not crew.busy
            if self._door:
                self._door.look()
                self._ledger.keep_standings_fresh()
            live.write(slot.game for slot in crew.workers if slot.game)
            self._display.refresh(self._ledger.standings)
        return False

    def _step(self, reports: Reports, finishing: bool) -> bool:
        """Says whether it stored a game."""
        records = [report.record for _, report in reports if report.record]
        try:
            if self._reception:
                self._reception.announce()
                for order, report in reports:
                    if isinstance(order, Play):
                        self._reception.bind(report.versions)
            for order, report in reports:
                self._take(order, report)
            if not finishing:
                records += self._hand_out()  # before the write, so that no worker waits for it
                if not (reports or records or self._crew.busy):
                    records += self._wait_or_give_up()
        finally:
            logs = [log for _, report in reports for log in report.logs]
            self._ledger.add(records, logs, "".join(report.trace for _, report in reports))
        for record in records:
            self._display.game(record)
        return bool(records)

    def _take(self, order: Order, report: Report) -> None:
        if self._door and isinstance(order, Greet):
            self._door.answer(order, report)
        if not isinstance(order, Play):
            return
        if report.record:
            if any(sources := [self._roster.entrants[name].git for name in order.job.names]):
                report.record.header["commits"] = [git.commit if git else None for git in sources]
            if self._ladder:
                self._ladder.add(report.record.result)
        else:
            self._dispatcher.put_back(order.job)
        self._steward.review(order.job, report)
        if self._reception and report.no_shows:
            self._reception.invite()

    def _hand_out(self) -> list[Record]:
        """Returns the games that need no worker."""
        slots, walkovers, given = self._crew.workers, list[Record](), True
        while given:  # one slot may come upon a game that is for another
            idle, given = self._crew.idle, False
            room = (self._most_at_once or len(slots)) - (len(slots) - len(idle))
            for slot in idle:
                if room > 0 and (orders := self._orders_for(slot, walkovers)):
                    slot.give(orders)
                    room, given, self._waiting = room - 1, True, ""
        return walkovers

    def _orders_for(self, slot: Slot, walkovers: list[Record]) -> list[Order]:
        slots, withdrawn, orders = self._crew.workers, self._roster.withdrawn, list[Order]()
        while not orders and len(walkovers) < _MAX_WALKOVERS:
            choice = self._dispatcher.choose(slot, slots, self._free())
            if not isinstance(choice, list):
                return [choice]
            if not choice:
                break
            for job in choice:
                if withdrawn.keys().isdisjoint(job.names):
                    orders.append(self._order(job))
                else:
                    walkovers.append(self._steward.walkover(job, withdrawn))
        return orders

    def _order(self, job: Job) -> Play:
        self._steward.sent(job)
        opening = self._event.openings.get(job.pair_number)
        return Play(job, opening, self._roster.players(job.names))

    def _free(self) -> set[str]:
        return self._reception.free(self._crew.workers) if self._reception else set()

    def _wait_or_give_up(self) -> list[Record]:
        """For when no game can begin. Nobody forfeits while the event must wait anyway."""
        dispatcher = self._dispatcher
        if isinstance(dispatcher, LadderDispatcher):
            if self._crew.workers:
                self._say_why("Fewer than two bots can play. Waiting for more.")
        elif self._reception and self._reception.listening:
            awaited = dispatcher.awaited(self._free())
            overdue = self._reception.overdue()
            if not awaited <= overdue.keys():
                self._say_why(f"Waiting for {', '.join(sorted(awaited))} to connect.")
                return []
            absent = {name: overdue[name] for name in sorted(awaited)}
            for name, words in absent.items():
                if self._event.match:
                    raise CannotRun(f"{name} {words}")
                self._display.note(f"{name} {words}. It loses the games that are due.")
            return [self._steward.walkover(job, absent) for job in dispatcher.give_up_on(awaited)]
        return []

    def _say_why(self, words: str) -> None:
        if words != self._waiting:
            self._display.note(words)
            self._waiting = words

    def _collect_last_output(self, requests: Requests) -> None:
        if self._crew.busy:  # those games are to be dropped, not waited for
            return
        for slot in self._crew.idle:
            if slot.running:
                slot.give([Release(slot.running)])
        while self._crew.busy and not requests.drop:
            for _, report in self._crew.reports(INTERVAL):
                self._ledger.add([], report.logs, report.trace)
            requests.drain()
