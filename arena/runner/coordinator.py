"""Hands out jobs and takes in what comes back, until the event is over or is stopped."""

import time
from collections.abc import Callable
from contextlib import closing
from typing import Protocol

from arena.errors import CannotRun
from arena.event.model import Event
from arena.model.job import Job
from arena.model.record import Record
from arena.runner.commands import Requests
from arena.runner.dispatch import Dispatcher, LadderDispatcher
from arena.runner.failures import Failures
from arena.runner.recorder import Recorder
from arena.runner.reload import Reloader
from arena.runner.remote_bots import RemoteBots
from arena.runner.roster import Roster
from arena.schedules import FORMATS
from arena.schedules.ladder import Ladder
from arena.standings.model import Standings
from arena.stats.match import Match
from arena.stats.tally import Tally
from arena.storage.live import INTERVAL, LiveFile
from arena.workers.messages import Greet, Order, Play, Release, Report
from arena.workers.slots import Reports, Slot, Workers

_MAX_WALKOVERS = 1000
"""Between two looks at the workers."""


class Display(Protocol):
    def begin(self, tally: Tally, match: Match | None, total: int | None) -> None: ...
    def game(self, record: Record) -> None: ...
    def note(self, text: str) -> None: ...
    def refresh(self, standings: Callable[[], Standings]) -> None: ...


class Coordinator:
    def __init__(
        self,
        event: Event,
        roster: Roster,
        workers: Workers,
        recorder: Recorder,
        display: Display,
        remote_bots: RemoteBots | None,
        reloader: Reloader | None,
    ) -> None:
        """A ladder has a door. A cluster has no reception."""
        self._event = event
        self._roster = roster
        self._workers = workers
        self._recorder = recorder
        self._display = display
        self._remote_bots = remote_bots
        self._reloader = reloader
        self._failures = Failures(event, roster, recorder, display.note)
        self._most_at_once = remote_bots.slots_wanted if remote_bots else event.concurrency
        self._ladder: Ladder | None = None
        self._dispatcher: Dispatcher | LadderDispatcher
        if reloader:
            self._ladder = Ladder(event.seed, recorder.store, recorder.store.results())
            self._dispatcher = LadderDispatcher(self._ladder, roster, reloader)
        else:
            due = FORMATS[event.format].due
            self._dispatcher = Dispatcher(lambda: due(event, recorder.store), roster)
        self._waiting = ""
        """What the user has been told of why no game is on."""

    def run(self, requests: Requests, deadline: float) -> bool:
        """Says whether the event is complete. A decided match leaves its other games running."""
        with closing(LiveFile(self._recorder.folder)) as live:
            complete = self._play(requests, deadline, live)
        self._collect_last_output(requests)
        if complete and self._remote_bots:
            self._remote_bots.bid_farewell()
        return complete

    def _play(self, requests: Requests, deadline: float, live: LiveFile) -> bool:
        told, stuck, match, workers = False, False, self._recorder.match, self._workers
        while not requests.drop:
            if match and match.over:
                return True
            if not workers.busy:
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
            reports = workers.reports(INTERVAL) if workers.busy or stuck else []
            requests.drain()
            if requests.drop:  # whatever sent SIGTERM may have ended bots too
                break
            stuck = not self._step(reports, requests.finish) and not workers.busy
            if self._reloader:
                self._reloader.look()
                self._recorder.keep_standings_fresh()
            live.write(slot.game for slot in workers.slots if slot.game)
            self._display.refresh(self._recorder.standings)
        return False

    def _step(self, reports: Reports, finishing: bool) -> bool:
        """Says whether it stored a game."""
        records = [report.record for _, report in reports if report.record]
        try:
            if self._remote_bots:
                self._remote_bots.announce()
                for order, report in reports:
                    if isinstance(order, Play):
                        self._remote_bots.bind(report.versions)
            for order, report in reports:
                self._take(order, report)
            if not finishing:
                records += self._hand_out()  # before the write, so that no worker waits for it
                if not (reports or records or self._workers.busy):
                    records += self._wait_or_give_up()
        finally:
            logs = [log for _, report in reports for log in report.logs]
            self._recorder.add(records, logs, "".join(report.trace for _, report in reports))
        for record in records:
            self._display.game(record)
        return bool(records)

    def _take(self, order: Order, report: Report) -> None:
        if self._reloader and isinstance(order, Greet):
            self._reloader.answer(order, report)
        if not isinstance(order, Play):
            return
        if report.record:
            if any(sources := [self._roster.entrants[name].git for name in order.job.names]):
                report.record.header["commits"] = [git.commit if git else None for git in sources]
            if self._ladder:
                self._ladder.add(report.record.result)
        else:
            self._dispatcher.put_back(order.job)
        self._failures.review(order.job, report)
        if self._remote_bots and report.no_shows:
            self._remote_bots.invite()

    def _hand_out(self) -> list[Record]:
        """Returns the games that need no worker."""
        slots, walkovers, given = self._workers.slots, list[Record](), True
        while given:  # one slot may come upon a game that is for another
            idle, given = self._workers.idle, False
            room = (self._most_at_once or len(slots)) - (len(slots) - len(idle))
            for slot in idle:
                if room > 0 and (orders := self._orders_for(slot, walkovers)):
                    slot.give(orders)
                    room, given, self._waiting = room - 1, True, ""
        return walkovers

    def _orders_for(self, slot: Slot, walkovers: list[Record]) -> list[Order]:
        slots, withdrawn, orders = self._workers.slots, self._roster.withdrawn, list[Order]()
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
                    walkovers.append(self._failures.walkover(job, withdrawn))
        return orders

    def _order(self, job: Job) -> Play:
        self._failures.sent(job)
        opening = self._event.openings.get(job.pair_number)
        return Play(job, opening, self._roster.players(job.names))

    def _free(self) -> set[str]:
        return self._remote_bots.free(self._workers.slots) if self._remote_bots else set()

    def _wait_or_give_up(self) -> list[Record]:
        """For when no game can begin. Nobody forfeits while the event must wait anyway."""
        dispatcher = self._dispatcher
        if isinstance(dispatcher, LadderDispatcher):
            if self._workers.slots:
                self._say_why("Fewer than two bots can play. Waiting for more.")
        elif self._remote_bots and self._remote_bots.listening:
            awaited = dispatcher.awaited(self._free())
            overdue = self._remote_bots.overdue()
            if not awaited <= overdue.keys():
                self._say_why(f"Waiting for {', '.join(sorted(awaited))} to connect.")
                return []
            absent = {name: overdue[name] for name in sorted(awaited)}
            for name, words in absent.items():
                if self._event.match:
                    raise CannotRun(f"{name} {words}")
                self._display.note(f"{name} {words}. It loses the games that are due.")
            return [self._failures.walkover(job, absent) for job in dispatcher.give_up_on(awaited)]
        return []

    def _say_why(self, words: str) -> None:
        if words != self._waiting:
            self._display.note(words)
            self._waiting = words

    def _collect_last_output(self, requests: Requests) -> None:
        if self._workers.busy:  # those games are to be dropped, not waited for
            return
        for slot in self._workers.idle:
            if slot.running:
                slot.give([Release(slot.running)])
        while self._workers.busy and not requests.drop:
            for _, report in self._workers.reports(INTERVAL):
                self._recorder.add([], report.logs, report.trace)
            requests.drain()
