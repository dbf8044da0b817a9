"""Hands out jobs and takes in what comes back, until the schedule is done or the run is stopped."""

from collections.abc import Callable, Mapping
from contextlib import closing, nullcontext
from dataclasses import replace
from typing import Protocol

from arena import log
from arena.config.event import Event
from arena.errors import CannotRun
from arena.formats.schedule import Absence, Request, Schedule
from arena.model.job import Job
from arena.model.record import Record
from arena.runner.amend import answer_requests
from arena.runner.commands import Amend, Commands
from arena.runner.dispatch import choose
from arena.runner.failures import Failures, walkover
from arena.runner.field import Field
from arena.runner.lineup import Lineup
from arena.runner.membership import Membership
from arena.runner.out_of_turn import OutOfTurnWarnings
from arena.runner.recorder import Recorder
from arena.runner.remote_bots import RemoteBots
from arena.standings.model import Standings
from arena.standings.of_event import stored_schedule
from arena.storage.live import INTERVAL, LiveFile
from arena.workers.messages import Greet, Order, Play, Release, Report
from arena.workers.slots import Reports, Slot, Workers

_MAX_WALKOVERS = 1000
"""Decided in one step, so that reports and commands are still read when there are many."""


class Display(Protocol):
    """Shows a run's progress. It cannot steer the run."""

    def begin(self, schedule: Schedule, stored: int) -> None: ...
    def game(self, record: Record) -> None: ...
    def refresh(self, standings: Callable[[], Standings]) -> None: ...


class Coordinator:
    def __init__(
        self,
        event: Event,
        lineup: Lineup,
        workers: Workers,
        recorder: Recorder,
        display: Display | None,
        field: Field,
    ) -> None:
        self._event = event
        self._lineup = lineup
        self._workers = workers
        self._recorder = recorder
        self._display = display
        self._remote_bots = RemoteBots(lineup, workers, recorder)
        self._membership = Membership(event, lineup, recorder, self._remote_bots, field)
        self._failures = Failures(event, lineup, recorder, field.sits_out)
        self._out_of_turn = OutOfTurnWarnings(recorder.warn_once)
        self._walkovers: list[Record] = []
        """Games that were decided without play, and are yet to be stored."""
        self._chance_seed = recorder.store.chance_seed
        self._times_replaced = recorder.store.times_replaced()
        self._last_said = ""
        self._lent: Slot | None = None
        """The slot whose core other work has borrowed."""

    @property
    def _schedule(self) -> Schedule:
        return self._recorder.schedule

    def run(self, commands: Commands) -> None:
        """Games that are out when the schedule is done are dropped."""
        if self._event.remote_names and not self._schedule.done:
            self._remote_bots.expect(self._event, self._event.remote_names)
        commands.triggers.append((self._recorder.store.requests, Amend()))
        try:
            with closing(LiveFile(self._recorder.folder)) as live:
                self._play(commands, live)
        finally:
            commands.triggers.pop()
        self._collect_last_output(commands)
        if self._schedule.done:
            self._remote_bots.close_for_good()

    def _play(self, commands: Commands, live: LiveFile) -> None:
        workers, stored, told = self._workers, True, False
        with log.announced("Finding the next openings"):
            self._hand_out()
        while not self._schedule.done:
            workers.games_left = self._schedule.remaining
            # A game that was just stored may have given an idle slot something to do.
            reports = workers.reports(0 if stored and workers.idle else INTERVAL)
            while workers.notices:
                self._recorder.warn_once(workers.notices.pop(0))
            commands.poll()
            if commands.dropping:  # whatever sent SIGTERM may have ended bots too
                return
            self._membership.apply(commands.take_changes())
            first = next((slot for slot in workers.slots if not slot.remote), None)
            self._lent = first if first and not first.orders and commands.lend_core() else None
            stored = self._step(reports, hold=commands.stopping or commands.amending)
            if commands.amending and not workers.busy:  # it may redraw the rounds
                self._amend()
            if commands.stopping and not workers.busy:
                return
            if commands.stopping and not told:
                told = True
                self._say("Letting the running games finish. Press Ctrl-C again to drop them.")
            live.write(slot.game for slot in workers.slots if slot.game)
            if self._display:
                self._display.refresh(self._recorder.standings)

    def _amend(self) -> None:
        recorder = self._recorder
        built = {name for name, entrant in self._lineup.entrants.items() if not entrant.failure}
        if made := answer_requests(recorder.store, None if self._schedule.endless else built):
            self._times_replaced = recorder.store.times_replaced()
            recorder.start_over(stored_schedule(recorder.store))
            self._remote_bots.invite()
            for amendment in made:
                log.info(
                    "resumed", f"Amendment {amendment.number} is in force: {amendment.action}."
                )
            if self._display:
                self._display.begin(self._schedule, recorder.tally.games)

    def _step(self, reports: Reports, hold: bool) -> bool:
        """Says whether it stored a game. With `hold`, it begins none."""
        for order, report in reports:
            if isinstance(order, Play):
                self._failures.check_nodes(order.job, report)
        records = [report.record for _, report in reports if report.record]
        try:
            self._remote_bots.take_news(reports)
            for order, report in reports:
                self._take(order, report)
            for order, report in reversed(reports):  # so that they go out again in their order
                if isinstance(order, Play) and not report.record:
                    self._schedule.put_back(order.job)
            if hold or any(report.may_withdraw for _, report in reports):
                for slot in self._workers.slots:
                    slot.recall()
            if not hold:
                self._hand_out()  # before the write, so that no worker waits for it
                if not (reports or self._walkovers or self._workers.busy or self._lent):
                    self._wait_or_give_up()
        finally:
            records, self._walkovers = records + self._walkovers, []
            logs = [each for _, report in reports for each in report.logs]
            is_lull = records and not self._workers.busy
            with log.announced("Pairing the bots") if is_lull else nullcontext():
                self._recorder.add(records, logs, "".join(report.trace for _, report in reports))
        if self._display:
            for record in records:
                self._display.game(self._recorder.amendments.in_record(record))
        return bool(records)

    def _take(self, order: Order, report: Report) -> None:
        if isinstance(order, Greet):
            self._membership.take_greeting(order, report)
        elif isinstance(order, Play):
            self._out_of_turn.add(order.job.names, report.out_of_turn)
            self._failures.review(order.job, report)
            if report.no_shows:
                self._remote_bots.invite()

    def _hand_out(self) -> None:
        workers, given = self._workers, True
        while given:  # one slot may come upon a game that is for another
            idle, given = workers.idle, False
            room = (workers.most_at_once or len(workers.slots)) - len(workers.slots) + len(idle)
            for slot in idle:
                if room > 0 and slot is not self._lent and (orders := self._orders_for(slot)):
                    slot.give(orders)
                    room, given, self._last_said = room - 1, True, ""

    def _orders_for(self, slot: Slot) -> list[Order]:
        slots, withdrawn, orders = self._workers.slots, self._lineup.withdrawn, list[Order]()
        while not orders and len(self._walkovers) < _MAX_WALKOVERS:
            if not (slot.remote or {*slot.running} - {*self._lineup.playing}) and (
                greeting := self._membership.next_greeting()
            ):
                return [greeting]
            jobs = choose(self._schedule, self._lineup, slot, slots, self._remote_bots.free())
            if isinstance(jobs, Release):
                return [jobs]
            if not jobs:
                break
            for job in jobs:
                if withdrawn.keys().isdisjoint(job.names):
                    orders.append(self._order(job))
                else:
                    self._walk_over(job, withdrawn)
        return orders

    def _order(self, job: Job) -> Play:
        self._failures.sent(job)
        players = [
            replace(player, params={**player.params, **dict(params)}) if params else player
            for player, params in zip(self._lineup.players(job.names), job.params, strict=True)
        ]
        commits = [self._lineup.identities[name]["commit"] for name in job.names]
        opening = self._event.openings.get(self._event.skip_openings + job.pair_number)
        programs = [self._lineup.programs.get(name) for name in job.names]
        expected = [self._lineup.expected[name] for name in job.names]
        secret = self._chance_seed
        key = secret and job.chance_key(secret, self._times_replaced[job.id])
        is_timed = self._schedule.is_timed
        return Play(job, opening, players, commits, programs, expected, key, is_timed)

    def _walk_over(self, job: Job, missing: Mapping[str, str]) -> None:
        players = self._lineup.players(job.names)
        self._walkovers.append(walkover(self._event, job, players, missing))

    def _wait_or_give_up(self) -> None:
        """For when no game can begin. Nobody forfeits while the event must wait anyway."""
        schedule, remote_bots = self._schedule, self._remote_bots
        if schedule.absence is Absence.SITS_OUT:
            if self._lineup.enough_games and len(self._lineup.playing) > 1:
                self._say("Every bot has enough games. Waiting for a new one.")
            elif self._workers.slots:
                self._say("Fewer than two bots can play. Waiting for more.")
            return
        if not remote_bots.listening:
            return
        awaited = sorted(self._lineup.remote.intersection(schedule.bots_due()) - remote_bots.free())
        overdue = remote_bots.overdue()
        if not all(name in overdue for name in awaited):
            self._say(f"Waiting for {', '.join(awaited)} to connect.")
        elif awaited:
            absent = {name: overdue[name] for name in awaited}
            said = [f"{name} {words}" for name, words in absent.items()]
            if schedule.absence is Absence.ENDS_RUN:
                raise CannotRun(said[0])
            self._say("\n".join(f"{words}. It loses the games that are due." for words in said))
            request = Request((), absent.keys())
            while len(self._walkovers) < _MAX_WALKOVERS and (job := schedule.take(request)):
                self._walk_over(job, absent)

    def _say(self, words: str) -> None:
        """A wait is announced once, however many steps it lasts."""
        if words != self._last_said:
            log.info("waiting", words)
            self._last_said = words

    def _collect_last_output(self, commands: Commands) -> None:
        workers = self._workers
        if workers.busy:  # those games are to be dropped, not waited for
            return
        workers.games_left = 0
        for slot in workers.idle:
            if slot.running:
                slot.give([Release(slot.running)])
        while workers.busy and not commands.dropping:
            for _, report in workers.reports(INTERVAL):
                self._recorder.add([], report.logs, report.trace)
            commands.poll()
