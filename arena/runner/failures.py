"""What follows when a game goes wrong off the board: a void, a failed start, a walkover."""

from collections.abc import Mapping, Sequence

from arena import log
from arena.config.event import Event
from arena.errors import CannotRun
from arena.formats.schedule import Absence
from arena.model.expected import Change
from arena.model.job import Job
from arena.model.notice import Notice
from arena.model.record import Record, make_record, timestamp
from arena.runner.lineup import Lineup
from arena.runner.node_budgets import NodeBudgets
from arena.runner.recorder import Recorder
from arena.workers.messages import Report
from arena.workers.strikes import MAX_STRIKES, Strikes
from referee.bots.pool import Player
from referee.core.game import Ending, forfeit_of
from referee.core.protocol import Fault
from referee.core.reasons import Reason
from referee.host import Fixture, Played

_CLOCK_ADVICE = (
    "Its results would say nothing of its strength, so the game was not stored. "
    "Give it a clock in place of nodes."
)


class Failures:
    def __init__(self, event: Event, lineup: Lineup, recorder: Recorder, sits_out: str) -> None:
        self._absence = recorder.schedule.absence
        self._skips_broken = event.skip_broken
        self._budgets = NodeBudgets()
        self._overspent: dict[str, dict[str, str]] = {}
        """For each game that was refused for it, the bots that ignore their budget of nodes."""
        self._lineup = lineup
        self._sits_out = sits_out
        self._voids = Strikes()
        self._no_shows = Strikes()
        self._tries: dict[str, dict[str, int]] = {}
        """For each game in play, how often its bots had failed to start when it was sent."""
        self._warned: set[str] = set()
        self._warn = recorder.warn_once

    def sent(self, job: Job) -> None:
        self._tries[job.id] = {name: self._no_shows[name] for name in job.names}

    def check_nodes(self, job: Job, report: Report) -> None:
        """Takes the record out of the report, if the game must not count. Call `review` next."""
        if report.record and job.has_mate:  # a game against itself compares nothing
            for name, searched in zip(job.names, report.searched, strict=False):
                if words := self._budgets.objection(name, searched):
                    self._overspent.setdefault(job.id, {})[name] = words
                    report.record = None

    def review(self, job: Job, report: Report) -> None:
        """May withdraw a bot, or raise CannotRun."""
        tries = self._tries.pop(job.id)
        for name, words in report.retired.items():
            said = f"between two games, {name} {words}; it was restarted."
            first_time = None if name in self._warned else said
            log.warning("restarted", first_time, game=job.id, bot=name, detail=words)
            self._warned.add(name)
        for name, words in report.bad_policies.items():
            text = f"{name} sent policies with bad entries, which were left out."
            self._warn(Notice(name, text, f"In game {job.id}, {words}."))
        if report.record:
            for name in job.names:
                del self._no_shows[name]
        for name, change in report.changed.items():
            if change.is_the_cache or self._absence is not Absence.SITS_OUT:
                raise stop_for(name, change)
            self._withdraw(name, job, change.words)
        for name, words in self._overspent.pop(job.id, {}).items():
            if self._absence is Absence.LOSES_GAMES and not self._skips_broken:
                raise CannotRun(f"{name} {words}. {_CLOCK_ADVICE}")
            self._withdraw(name, job, words, _CLOCK_ADVICE)
        if report.death:
            self._void(job, report.death)
        for name, why in report.no_shows.items():
            log.warning("restart_failed", game=job.id, bot=name, detail=why)
            # Tries that ran side by side are one try, or one bad moment would use them all up.
            is_new_try = self._no_shows[name] == tries[name] and name not in self._lineup.withdrawn
            if is_new_try and self._no_shows.strike(name):
                words = f"was withdrawn after {MAX_STRIKES} failed starts; the last time it {why}"
                self._withdraw(name, job, words)

    def _void(self, job: Job, why: str) -> None:
        is_last = self._voids.strike(job.id)
        said = None if is_last else f"Game {job.id} is void and will be played again: {why}"
        log.error("void", said, game=job.id, first=job.first, second=job.second, detail=why)
        if is_last:
            raise CannotRun(f"game {job.id} was void {MAX_STRIKES} times; the last time {why}")

    def _withdraw(self, name: str, job: Job, words: str, advice: str = "") -> None:
        if self._absence is Absence.ENDS_RUN:
            raise CannotRun(f"{name} {words}. {advice}" if advice else f"{name} {words}")
        if name in self._lineup.withdrawn:
            return
        self._lineup.withdrawn[name] = words
        del self._no_shows[name]
        fate = self._sits_out if self._absence is Absence.SITS_OUT else "loses its remaining games"
        log.error("withdrawn", f"{name} {words}. It {fate}.", game=job.id, bot=name, detail=words)


def stop_for(name: str, change: Change) -> CannotRun:
    advice = (
        "It is built again when the event resumes."
        if change.is_the_cache
        else "Put the program back and run the same command to resume, or start afresh with "
        "another --out. If the bot itself writes that file, end its name in .log, or leave it out "
        'with files = ["!NAME"].'
    )
    return CannotRun(f"{name} {change.words}.\nNo game was stored since then. {advice}")


def walkover(
    event: Event, job: Job, players: Sequence[Player], missing: Mapping[str, str]
) -> Record:
    """`missing` says why each such bot does not play."""
    absent = [seat for seat, name in enumerate(job.names) if name in missing]
    ending = Ending("draw", Reason.ABSENT, "neither bot was there to play")
    if len(absent) == 1:
        name = job.names[absent[0]]
        ending = forfeit_of(absent[0], name, Fault(Reason.ABSENT, missing[name]))
    terms, played = [player.terms for player in players], Played(ending, [], 0, [None, None])
    fixture = Fixture(event.game, event.rules, job.id, job.seed, (), event.adjudication)
    return make_record(job, fixture, terms, timestamp(), played)
