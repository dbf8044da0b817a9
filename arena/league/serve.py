"""`arena league serve`: the ladder and then the final, with the site and the queues beside them."""

import os
import shlex
import subprocess
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import ExitStack, suppress
from contextvars import copy_context
from dataclasses import replace
from functools import partial
from pathlib import Path
from urllib.parse import urlsplit

from arena import log
from arena.builds.identity import bot_settings, differences
from arena.config.address import Address
from arena.config.event import Event
from arena.errors import ArenaError, BadInput, CannotRun, in_words
from arena.league import practice
from arena.league.context import LOOK_EVERY, League
from arena.league.cores import move_to, physical_cores, share_out
from arena.league.entry_rules import take_from_file
from arena.league.field import ChosenVersions
from arena.league.final import Deadline, final_event, is_decided
from arena.league.house import begin_new_versions, present_ladder
from arena.league.invitations import enrol
from arena.league.judging import Judge
from arena.league.pruning import Pruner
from arena.league.register import Register
from arena.league.rulings import carry_to_final, final_lags
from arena.league.settings import Settings, load_settings
from arena.league.tasks import put_in_order
from arena.model.versions import owner_of
from arena.runner.commands import Commands, Stop, Stopped
from arena.runner.field import RETRY_PAUSE, Field
from arena.runner.recorder import rewrite_derived_files
from arena.runner.resume import CannotResume
from arena.runner.run import run
from arena.service.site_process import site_process
from arena.storage import store as stores
from arena.storage.folder import locked
from referee.processes import sandbox

_SHARED_BY_VERSIONS = ("time", "margin_ms", "nodes", "watchdog", "memory_mb", "max_processes")
_PAGES_TURN, _GAMES_TURN = 0.2, 0.6


def serve(
    settings: Settings,
    address: Address,
    stop: threading.Event,
    abort: threading.Event,
    announce: Callable[[str], None],
) -> None:
    """Until `stop` or `abort` is set. `announce` is given the URL. Raises an ArenaError."""
    if why := sandbox.why_unavailable():
        raise CannotRun(f"a league runs strangers' programs, so it needs the sandbox: {why}")
    settings.exposure.check(address)
    folder = settings.folder
    with folder.served(), log.kept_in(log.LogFile(folder.path)), Register.of(folder) as register:
        is_newly_read = True
        while not (stop.is_set() or abort.is_set()):
            task = register.task
            put_in_order(settings, register)
            if task and task.season:
                settings, is_newly_read = load_settings(folder), True
                settings.exposure.check(address)
            _take_settings(settings, register, is_newly_read)
            _serve_until_a_task(settings, register, address, stop, abort, announce)
            is_newly_read = False
            address = address._replace(port=urlsplit(register.address).port or address.port)


def _take_settings(settings: Settings, register: Register, is_newly_read: bool) -> None:
    """Settings that were read earlier would undo what another command has taken from the file."""
    settings.folder.uploads.mkdir(exist_ok=True)
    with register.changing():  # nobody is invited meanwhile
        _prepare_store(settings, has_ended=register.finalists is not None)
        enrol(settings, register)
    if is_newly_read:
        take_from_file(register, settings)


def _serve_until_a_task(
    settings: Settings,
    register: Register,
    address: Address,
    stop: threading.Event,
    abort: threading.Event,
    announce: Callable[[str], None],
) -> None:
    cores = share_out(physical_cores(), settings.ladder.concurrency)
    league = League(settings, cores, abort, Commands(stop=stop, abort=abort))
    folder = settings.folder
    with ExitStack() as exits:
        exits.callback(move_to, list(os.sched_getaffinity(0)))
        register.trouble, register.joining, register.has_announced = "", [], False
        log.info("cores", league.cores.in_words())
        move_to(league.cores.for_the_rest)

        def open_doors() -> subprocess.Popen[bytes]:
            site = site_process("arena.league.site.process", folder.path, address, *cores.spare)
            process, url = exits.enter_context(site)
            register.address, register.is_paused = url, False
            announce(url)
            register.has_announced = True
            steps: list[Callable[[Register], object]] = [
                Judge(league).step,
                partial(practice.play_next, league),
                partial(carry_to_final, folder),
                Pruner(settings).step,
            ]
            if not league.cores.spare:
                steps.append(partial(_leave_time_for_pages, league))
            for step in steps:
                exits.callback(log.thread(league.keep_doing, step, league.ended).join)
                exits.callback(league.ended.set)
            return process

        _Events(league, register, stop, abort, open_doors).run()


class _Events:
    """The main thread's work. It holds the rated cores, and lends one whenever it is asked."""

    def __init__(
        self,
        league: League,
        register: Register,
        stop: threading.Event,
        abort: threading.Event,
        open_doors: Callable[[], subprocess.Popen[bytes]],
    ) -> None:
        self._league = league
        self._register = register
        self._stop, self._abort = stop, abort
        self._open_doors = open_doors
        self._site: subprocess.Popen[bytes] | None = None
        self._trouble = ""

    def run(self) -> None:
        while not self._is_over():
            try:
                self._wait(lambda: not self._league.commands.is_core_lent, lending=False)
                self._league.commands.reset()
                if self._register.finalists is None:
                    self._play_ladder()
                else:
                    self._play_final()
            except (ArenaError, OSError) as error:
                if self._site is None:  # a league that cannot start says so, and ends
                    raise
                self._set_trouble(in_words(error))
                self._pause(RETRY_PAUSE)
        if self._site and not self._is_asked_to_end():
            raise CannotRun(f"the site's process ended with status {self._site.returncode}")

    def _play_ladder(self) -> None:
        league, deadline = self._league, Deadline(self._league.settings, self._register)
        event, out = present_ladder(league.settings), league.settings.folder.path
        try:
            self._play(event, out, ChosenVersions(league), deadline.is_due)
        except CannotResume as refusal:
            if refusal.conflicts:
                raise _needs_a_season(league.settings, "; ".join(refusal.conflicts)) from None
            begin_new_versions(league.settings, refusal.changed)
            return
        if not self._is_over():
            deadline.freeze_if_due()

    def _play_final(self) -> None:
        """It is resumed after an amendment, which may have left games to play."""
        league, register = self._league, self._register
        out = league.settings.folder.final
        self._site = self._site or self._open_doors()
        if self._has_other_finalists():
            register.finalists = None
            return
        if not register.finalists:
            log.info("no_final", "There is no final, since there are fewer than two entries.")
            self._wait(lambda: register.finalists is None or self._has_other_finalists())
            return
        amendments = _amendment_count(league)
        try:
            if not is_decided(league.settings.folder, register):
                self._play(final_event(league.settings, register, league.commands), out, Field())
        except Stopped:
            return
        except (CannotRun, OSError) as error:
            raise CannotRun(
                f"{in_words(error)}\nThe final waits until this is mended. If a finalist "
                "can never play, disqualify it, and the final goes on without it."
            ) from None
        if not self._is_over():
            self._set_trouble("")
            log.info(
                "final_finished", f"The final is finished. For its result: arena standings {out}"
            )
            self._wait(lambda: _amendment_count(league) != amendments)

    def _has_other_finalists(self) -> bool:
        """A ruling that comes before the final has begun may change who plays in it."""
        folder = self._league.settings.folder
        return not stores.has_event(folder.final) and final_lags(folder, self._register)

    def _play(
        self, event: Event, out: Path, field: Field, is_due: Callable[[], bool] = lambda: False
    ) -> None:
        """The event runs in another thread, while this one watches the site and the deadline."""
        commands, event = self._league.commands, replace(event, cores=self._league.cores.rated)
        with ThreadPoolExecutor(1) as thread:
            running = thread.submit(
                copy_context().run, lambda: run(event, out, None, commands, (), field)
            )
            try:
                while not wait([running], LOOK_EVERY / 4).done:
                    if commands.playing.is_set() and not commands.stopping:
                        self._site = self._site or self._open_doors()
                        self._set_trouble("")
                        if self._site.poll() is not None or self._register.task or is_due():
                            commands.send(Stop())
                            wait([running])
            except BaseException:
                commands.send(Stop(drop=True))
                raise
        running.result()

    def _is_over(self) -> bool:
        lost_site = self._site is not None and self._site.poll() is not None
        return lost_site or self._is_asked_to_end()

    def _is_asked_to_end(self) -> bool:
        return self._stop.is_set() or self._abort.is_set() or self._register.task is not None

    def _set_trouble(self, words: str) -> None:
        if words and words != self._trouble:
            log.warning("trouble", f"no games are being played, for now: {words}")
        if words or self._trouble:
            self._trouble = words
            with suppress(ArenaError), Register.of(self._league.settings.folder) as register:
                register.trouble = words

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._wait(lambda: time.monotonic() > until)

    def _wait(self, condition: Callable[[], bool], lending: bool = True) -> None:
        while not (self._is_over() or condition()):
            if lending:
                self._league.commands.poll()
                self._league.commands.lend_core()
            time.sleep(LOOK_EVERY)


def _leave_time_for_pages(league: League, register: Register) -> bool:
    """On one core, games that follow without a gap would leave the site next to none of it."""
    with league.commands.borrow_core(league.check):
        league.ended.wait(_PAGES_TURN)
    league.ended.wait(_GAMES_TURN)
    return True


def _amendment_count(league: League) -> int:
    return len(stores.stored_amendments(league.settings.folder.final).made)


def _prepare_store(settings: Settings, has_ended: bool) -> None:
    """Marks the results as a league's. Raises BadInput if its versions would not be the same."""
    now = bot_settings(settings.entrant("", ""))
    with locked(settings.folder.path), stores.writing(settings.folder.path) as store:
        if has_ended and store.open:  # an amendment was cut short, and no run will follow
            rewrite_derived_files(store)
        store.versions = store.versions or {}
        played, bots, former_house = store.players(), store.bots, store.house
    house = {*settings.ladder.names, *former_house}
    for was in (bot for n, bot in bots.items() if n in played and owner_of(n) not in house):
        kept = {key: value for key, value in was.items() if key in _SHARED_BY_VERSIONS}
        if was["source"] and (changes := "; ".join(differences(kept, now))):
            raise _needs_a_season(settings, changes)


def _needs_a_season(settings: Settings, changes: str) -> BadInput:
    command = shlex.join(["arena", "league", "season", str(settings.folder.path)])
    return BadInput(
        f"{settings.folder.settings}: {changes}. The ladder's games were played under the earlier "
        f"settings. Undo that, or keep those games and start a new ladder with: {command}"
    )
