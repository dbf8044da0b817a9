"""Keeps up with a store, reading each game once, and sums it up for the pages."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any

from arena.formats import kind_of, schedule_for
from arena.formats.match import MatchSchedule
from arena.formats.plan import Plan
from arena.model.facts import EventFacts
from arena.model.record import Result
from arena.standings.model import Standings
from arena.standings.of_event import event_standings, is_running
from arena.stats.tally import Tally
from arena.stats.workers import WorkerResults, WorkerTally
from arena.storage.store import Store
from arena.web.catalogue import Catalogue
from arena.web.found_tests import address_of
from arena.web.history import Checkpoint, RatingHistory, trace
from arena.web.names import Names

# The other facts hold commands, paths and settings, and never reach a page.
_PUBLIC_OF_EVENT = ("name", "game", "game_file", "options", "format", "reference_speed")
_PUBLIC_OF_BOT = ("version", "time", "nodes")
_BATCH = 20_000
_FALLING = ("first", "draw", "second")
"""The results, from the first player's best to its worst."""


@dataclass(frozen=True, eq=False)
class Snapshot:
    """An event at one moment. Nothing in it changes, so threads may share it."""

    event: dict[str, Any]
    bots: dict[str, dict[str, Any]]
    names: Names
    slugs: dict[str, str]
    """Each bot's name, by its slug."""
    standings: Standings
    outcomes: Counter[tuple[str, str, str]]
    history: list[Checkpoint]
    trace: list[tuple[int, float]]
    catalogue: Catalogue
    workers: list[WorkerResults]
    """Empty unless the event is a match. Only a queue's pages show them."""
    address: str | None
    """For a test, the folder of its pages on a site of several events."""

    @property
    def disqualified(self) -> list[str]:
        """The bots whose games count for nobody."""
        rows = (*self.standings.rows, *self.standings.earlier_versions)
        return [row.name for row in rows if row.disqualified is not None]

    def by_seat(self, name: str) -> list[list[int]]:
        """A bot's wins, draws and losses as first, and as second."""
        outcomes = self.outcomes
        first = [sum(outcomes[name, other, each] for other in self.bots) for each in _FALLING]
        second = [sum(outcomes[other, name, each] for other in self.bots) for each in _FALLING]
        return [first, second[::-1]]


class Follower:
    def __init__(self) -> None:
        self._basis: object = None
        self._facts: object = None
        self._snapshot: Snapshot | None = None

    def catch_up(self, store: Store) -> Snapshot:
        """Returns the previous snapshot itself if nothing has changed."""
        event, bots = store.event, store.bots
        plan, self._amendments = Plan.of_store(store), store.amendments()
        basis = (event, store.updates, self._amendments.made, plan)
        continues = basis == self._basis and self._continues(store)
        self._basis = None  # after a failure below, the next call must count again from the start
        if not continues:
            self._start(store, plan, self._amendments.in_keys(event["anchors"]))
        for result in self._read(store):
            self._schedule.add(result)
        facts = [bots, store.broken, store.notices, store.out_of_time, store.versions]
        facts += is_running(store), self._catalogue.last_number
        if self._snapshot is None or facts != self._facts:
            self._facts = facts
            self._snapshot = self._sum_up(store, event, bots)
        self._basis = basis
        return self._snapshot

    def _start(self, store: Store, plan: Plan, anchors: dict[str, float]) -> None:
        self._tally = Tally()
        self._catalogue = Catalogue()
        self._workers = WorkerTally(plan.match.new) if plan.match else None
        self._history = RatingHistory(kind_of(plan).prior, kind_of(plan).anchors(plan, anchors))
        self._schedule = schedule_for(plan, self._read(store))
        self._snapshot = None

    def _continues(self, store: Store) -> bool:
        """False if the folder was emptied and played afresh."""
        known = self._catalogue
        return not known.ids or store.number_of(known.ids[-1]) == known.last_number

    def _read(self, store: Store) -> Iterator[Result]:
        """Yields the new results, and adds them to the catalogue, the tally and the history."""
        last = self._catalogue.last_number
        self._history.expect(len(self._catalogue.ids) + store.count_after(last))
        unread = store.results_after(last)
        while games := list(islice(unread, _BATCH)):
            if self._workers:
                workers = store.workers_between(games[0][0], games[-1][0])
                for (_, result), worker in zip(games, workers, strict=True):
                    self._workers.add(result, worker)
            shown = [(number, self._amendments.in_result(each)) for number, each in games]
            self._catalogue = self._catalogue.extended(shown)
            for _, result in shown:
                if self._amendments.counts(result.first, result.second):
                    self._tally.add(result)
                    self._history.note(self._tally)
            yield from (result for _, result in games)

    def _sum_up(self, store: Store, event: EventFacts, bots: dict[str, Any]) -> Snapshot:
        tally, names, schedule = self._tally, Names(event), self._schedule
        bots = self._amendments.in_keys(bots)
        document = event_standings(store, tally, schedule)
        earlier = [each for each in self._history.checkpoints if each.games < tally.games]
        return Snapshot(
            {key: event.get(key) for key in _PUBLIC_OF_EVENT},
            {
                name: {key: bots.get(name, {}).get(key) for key in _PUBLIC_OF_BOT}
                for name in tally.names
            },
            names,
            {names.slug(name): name for name in tally.names},
            document,
            tally.outcomes.copy(),
            [*earlier, Checkpoint.of(document)],
            trace(schedule.match) if isinstance(schedule, MatchSchedule) else [],
            self._catalogue,
            self._workers.results() if self._workers else [],
            address_of(store) if schedule.is_test(schedule.plan) else None,
        )
