"""Hands out jobs and takes in what comes back: a game, a void, or a bot that did not start."""

import time
from collections import Counter
from collections.abc import Callable
from typing import Protocol

from arena.errors import CannotRun
from arena.event.model import Event
from arena.formats import FORMATS
from arena.formats.ladder import Ladder
from arena.job import Job
from arena.record import Record, make_record, timestamp
from arena.runner.crew import Crew
from arena.runner.dispatch import Dispatcher, LadderDispatcher
from arena.runner.door import Door
from arena.runner.orders import Greet, Order, Play, Release, Report
from arena.runner.roll_call import MAX_VOIDS
from arena.runner.roster import Roster
from arena.runner.signals import Requests
from arena.stats.match import Match
from arena.stats.standings import Document
from arena.stats.tally import Tally
from arena.storage.folder import Ledger
from referee.course import Ending, forfeit_of
from referee.host import Played
from referee.stream import Fault

MAX_NO_SHOWS = 3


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
        crew: Crew,
        ledger: Ledger,
        display: Display,
        door: Door | None,
    ) -> None:
        """A ladder has a door."""
        self._event = event
        self._roster = roster
        self._crew = crew
        self._ledger = ledger
        self._display = display
        self._door = door
        self._ladder: Ladder | None = None
        self._dispatcher: Dispatcher | LadderDispatcher
        if door:
            self._ladder = Ladder(event.seed, ledger.store, ledger.store.results())
            self._dispatcher = LadderDispatcher(self._ladder, roster, door)
        else:
            self._dispatcher = Dispatcher(
                lambda: FORMATS[event.format].due(event, ledger.store),
                {entrant.name: entrant.max_instances for entrant in event.entrants},
                len(crew.workers),
            )
        self._voids = Counter[str]()
        self._no_shows = Counter[str]()
        self._tries: dict[str, dict[str, int]] = {}
        """For each game that is out, its bots' no-shows when it went."""
        self._warned: set[str] = set()
        self._withdrawn = roster.withdrawn
        self._waiting = False
        """The user has been told that too few bots can play."""

    def run(self, requests: Requests, deadline: float) -> bool:
        """Says whether the event is complete. A decided match leaves its other games running."""
        told, stuck, match = False, False, self._ledger.match
        while not requests.drop:
            if match and match.over:
                return True
            if not self._crew.busy:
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
            reports = self._crew.reports(0.5) if self._crew.busy or stuck else []
            requests.drain()
            if requests.drop:  # whatever sent SIGTERM may have ended bots too
                break
            records = [report.record for _, report in reports if report.record]
            try:
                for order, report in reports:
                    self._take(order, report)
                if not requests.finish:
                    records += self._hand_out()  # before the write, so that no worker waits for it
            finally:
                logs = [log for _, report in reports for log in report.logs]
                self._ledger.add(records, logs, "".join(report.trace for _, report in reports))
            for record in records:
                self._display.game(record)
            stuck = not records and not self._crew.busy
            if self._door:
                self._tend_ladder(self._door, stuck and not requests.finish)
            self._display.refresh(self._ledger.standings)
        return False

    def collect_last_output(self, requests: Requests) -> None:
        if self._crew.busy:  # those games are to be dropped, not waited for
            return
        for worker in self._crew.idle:
            worker.give([Release(worker.running)])
        while self._crew.busy and not requests.drop:
            for _, report in self._crew.reports(0.5):
                self._ledger.add([], report.logs, report.trace)
            requests.drain()

    def _tend_ladder(self, door: Door, stuck: bool) -> None:
        if stuck and not self._waiting:
            self._display.note("Fewer than two bots can play. Waiting for more.")
        self._waiting = stuck or (self._waiting and not self._tries)
        door.look()
        self._ledger.keep_standings_fresh()

    def _hand_out(self) -> list[Record]:
        """Returns the games that need no worker."""
        walkovers = []
        for worker in self._crew.idle:
            while isinstance(choice := self._dispatcher.choose(worker, self._crew.workers), Job):
                if not self._withdrawn.keys() & choice.names:
                    self._tries[choice.id] = {name: self._no_shows[name] for name in choice.names}
                    opening = self._event.openings.get(choice.pair_number)
                    worker.give([Play(choice, opening, self._roster.players(choice.names))])
                    break
                walkovers.append(self._walkover(choice))
                if len(walkovers) >= 1000:
                    return walkovers
            if isinstance(choice, Greet | Release):
                worker.give([choice])
        return walkovers

    def _take(self, order: Order | None, report: Report) -> None:
        if self._door and isinstance(order, Greet):
            self._door.answer(order, report)
        if not isinstance(order, Play):
            return
        job, log = order.job, self._ledger.log
        tries = self._tries.pop(job.id)
        for name, words in report.retired.items():
            log.warning("restarted", game=job.id, bot=name, detail=words)
            if name not in self._warned:
                self._warned.add(name)
                self._display.note(f"Warning: between two games, {name} {words}; it was restarted.")
        if report.record:
            for name in job.names:
                del self._no_shows[name]
            if any(sources := [self._roster.entrants[name].git for name in job.names]):
                report.record.header["commits"] = [git.commit if git else None for git in sources]
            if self._ladder:
                self._ladder.add(report.record.result)
            return
        self._dispatcher.put_back(job)
        if report.death:
            self._voids[job.id] += 1
            log.error("void", game=job.id, first=job.first, second=job.second, detail=report.death)
            if self._voids[job.id] >= MAX_VOIDS:
                raise CannotRun(
                    f"game {job.id} was void {MAX_VOIDS} times; the last time {report.death}"
                )
            self._display.note(f"Game {job.id} is void and will be played again: {report.death}")
        for name, why in report.no_shows.items():
            log.warning("restart_failed", game=job.id, bot=name, detail=why)
            # Tries that ran side by side are one try, or one bad moment would use them all up.
            self._no_shows[name] += self._no_shows[name] == tries[name]
            if self._no_shows[name] >= MAX_NO_SHOWS and name not in self._withdrawn:
                words = f"was withdrawn after {MAX_NO_SHOWS} failed starts; the last time it {why}"
                if self._event.match:
                    raise CannotRun(f"{name} {words}")
                self._withdrawn[name] = words
                log.error("withdrawn", game=job.id, bot=name, detail=why)
                fate = "loses its remaining games"
                if self._door:
                    fate = "sits out until the event file is saved again"
                    del self._no_shows[name]
                self._display.note(f"{name} {words}. It {fate}.")

    def _walkover(self, job: Job) -> Record:
        event = self._event
        absent = [seat for seat, name in enumerate(job.names) if name in self._withdrawn]
        ending = Ending("draw", "absent", "both bots were withdrawn")
        if len(absent) == 1:
            name = job.names[absent[0]]
            ending = forfeit_of(absent[0], name, Fault("absent", self._withdrawn[name]))
        return make_record(
            job,
            event.game,
            event.rules.options,
            [player.terms for player in self._roster.players(job.names)],
            0,
            timestamp(),
            Played(ending, [], 0, [None, None]),
        )
