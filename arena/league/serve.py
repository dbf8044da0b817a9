"""`arena league serve`: the ladder and then the final, with the site and the queues beside them."""

import json
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial

from arena import log
from arena.builds.identity import bot_settings, differences
from arena.config.address import Address
from arena.errors import ArenaError, BadInput, CannotRun
from arena.league import practice
from arena.league.context import LOOK_EVERY, RETRY_PAUSE, League, trouble_in_words
from arena.league.cores import move_to, physical_cores, share_out
from arena.league.entry_rules import take_from_file
from arena.league.final import Deadline, final_event, finalists
from arena.league.invitations import enrol
from arena.league.judging import Judge
from arena.league.register import Register
from arena.league.registrar import registering
from arena.league.requests import remove_unfinished_uploads
from arena.league.restore import catch_up_register, refuse_older_stores
from arena.league.rulings import carry_to_final, final_lags
from arena.league.settings import Settings
from arena.remote.certificates import read_pair
from arena.runner.commands import Commands, Stop, Stopped
from arena.runner.recorder import rewrite_derived_files
from arena.standings.model import Standings
from arena.storage import store as stores
from arena.storage.folder import locked
from arena.workers.machine import cores_to_pin
from referee.processes import sandbox

_SHARED_BY_VERSIONS = ("time", "margin_ms", "nodes", "watchdog", "memory_mb", "max_processes")
_DEADLINE_LOOK = 1.0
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
    _check_exposure(settings, address)
    cores = share_out(physical_cores(), settings.ladder.concurrency)
    move_to(cores.rated)  # to list them as a run will, so that the first is its first slot's
    league = League(settings, cores._replace(rated=cores_to_pin(len(cores.rated))), abort)
    folder = settings.folder
    with ExitStack() as exits:
        exits.enter_context(folder.served())
        exits.enter_context(log.kept_in(log.LogFile(folder.path)))
        register = exits.enter_context(Register.of(folder))
        refuse_older_stores(folder)
        folder.uploads.mkdir(exist_ok=True)
        remove_unfinished_uploads(folder)
        catch_up_register(folder, register)
        with register.changing():  # nobody is invited meanwhile
            _prepare_store(settings, has_ended=finalists(register) is not None)
            enrol(settings, register)
        take_from_file(register, settings)
        register.set_fact("trouble", "")
        log.info("cores", league.cores.in_words())
        move_to(league.cores.for_the_rest)

        def open_doors() -> subprocess.Popen[bytes]:
            process, url = exits.enter_context(_site_process(league, address))
            register.set_fact("address", url)
            announce(url)
            steps: list[Callable[[Register], object]] = [
                Judge(league).step,
                partial(practice.play_next, league),
                partial(carry_to_final, folder),
            ]
            if not league.cores.spare:
                steps.append(partial(_leave_time_for_pages, league))
            for step in steps:
                exits.callback(log.thread(league.keep_doing, step, league.ended).join)
                exits.callback(league.ended.set)
            return process

        _Season(league, register, stop, abort, open_doors).run()


class _Season:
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
                self._wait(lambda: not self._league.loans.is_out, lending=False)
                if finalists(self._register) is None:
                    self._play_ladder()
                else:
                    self._play_final()
            except (ArenaError, OSError) as error:
                if self._site is None:  # a league that cannot start says so, and ends
                    raise
                self._set_trouble(trouble_in_words(error))
                self._pause(RETRY_PAUSE)
        if self._site and not (self._stop.is_set() or self._abort.is_set()):
            raise CannotRun(f"the site's process ended with status {self._site.returncode}")

    def _play_ladder(self) -> None:
        league, commands = self._league, self._commands()
        deadline, next_look = Deadline(league.settings, self._register), 0.0

        def watch(standings: Callable[[], Standings]) -> None:
            nonlocal next_look
            self._watch(commands)
            if (started := time.monotonic()) > next_look and not commands.stopping:
                if deadline.field(standings) is not None:
                    log.info(
                        "deadline",
                        "The deadline has passed. The ladder ends with the running games.",
                    )
                    commands.send(Stop())
                next_look = started + max(_DEADLINE_LOOK, 10 * (time.monotonic() - started))

        event, out = league.settings.ladder, league.settings.folder.path
        league.play(event, out, league.cores.rated, commands, watch, partial(registering, league))
        if not self._is_over():
            deadline.freeze_if_due()

    def _play_final(self) -> None:
        """It is resumed after an amendment, which may have left games to play."""
        league, register, commands = self._league, self._register, self._commands()
        out = league.settings.folder.final
        self._site = self._site or self._open_doors()
        if self._has_other_finalists():
            register.set_fact("finalists", None)
            return
        if not finalists(register):
            log.info("no_final", "There is no final, since there are fewer than two entries.")
            self._wait(lambda: finalists(register) is None or self._has_other_finalists())
            return
        amendments = _amendment_count(league)
        try:
            event = final_event(league.settings, register, commands)
            league.play(event, out, league.cores.rated, commands, lambda _: self._watch(commands))
        except Stopped:
            return
        except (CannotRun, OSError) as error:
            raise CannotRun(
                f"{trouble_in_words(error)}\nThe final waits until this is mended. If a finalist "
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

    def _watch(self, commands: Commands) -> None:
        self._site = self._site or self._open_doors()
        self._set_trouble("")
        if self._site.poll() is not None:
            commands.send(Stop())

    def _commands(self) -> Commands:
        return Commands(stop=self._stop, abort=self._abort, loans=self._league.loans)

    def _is_over(self) -> bool:
        lost_site = self._site is not None and self._site.poll() is not None
        return self._stop.is_set() or self._abort.is_set() or lost_site

    def _set_trouble(self, words: str) -> None:
        if words and words != self._trouble:
            log.warning("trouble", f"no games are being played, for now: {words}")
        if words or self._trouble:
            self._trouble = words
            with suppress(ArenaError), Register.of(self._league.settings.folder) as register:
                register.set_fact("trouble", words)

    def _pause(self, seconds: float) -> None:
        until = time.monotonic() + seconds
        self._wait(lambda: time.monotonic() > until)

    def _wait(self, condition: Callable[[], bool], lending: bool = True) -> None:
        while not (self._is_over() or condition()):
            if lending:
                self._league.loans.lend()
            time.sleep(LOOK_EVERY)


def _leave_time_for_pages(league: League, register: Register) -> bool:
    """On one core, games that follow without a gap would leave the site next to none of it."""
    with league.loans.borrow(league.check):
        league.ended.wait(_PAGES_TURN)
    league.ended.wait(_GAMES_TURN)
    return True


def _amendment_count(league: League) -> int:
    return len(stores.stored_amendments(league.settings.folder.final).made)


@contextmanager
def _site_process(
    league: League, address: Address
) -> Iterator[tuple[subprocess.Popen[bytes], str]]:
    """With its URL. Pages wait for no lock of this process, and end when its pipe closes."""
    arguments = [league.settings.folder.path, *address, *league.cores.spare]
    with subprocess.Popen(
        [sys.executable, "-P", "-m", "arena.league.site.process", *map(str, arguments)],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        assert process.stdout
        said = json.loads(process.stdout.readline() or "{}")
        if "url" not in said:
            raise CannotRun(said.get("error", "the site did not start"))
        yield process, said["url"]


def _check_exposure(settings: Settings, address: Address) -> None:
    league, tls, path = settings.league, settings.ladder.tls, settings.folder.settings
    if tls:
        read_pair(*tls)
    if not (address.is_loopback or tls or league.proxy):
        raise BadInput(
            f"--host {address.host} is not loopback, so secret links would travel in the clear. "
            f"In {path}, give tls_cert and tls_key, or declare a proxy that has TLS."
        )
    if (league.proxy or not address.is_loopback) and not league.url.startswith("https://"):
        raise BadInput(f'{path}: url: give the public address, as in "https://league.example.org"')
    if league.url.startswith("https://") and not (tls or league.proxy):
        raise BadInput(f"{path}: url: https needs tls_cert and tls_key, or a declared proxy")


def _prepare_store(settings: Settings, has_ended: bool) -> None:
    """Marks the results as a league's. Raises BadInput if its versions would not be the same."""
    now = bot_settings(settings.entrant("", ""))
    with locked(settings.folder.path), stores.writing(settings.folder.path) as store:
        if has_ended and store.fact("open"):  # an amendment was cut short, and no run will follow
            rewrite_derived_files(store)
        if store.fact("versions") is None:
            store.set_facts({"versions": {}})
        played, bots = store.players(), store.fact("bots", {})
    house = settings.ladder.names
    for was in (bot for name, bot in bots.items() if name in played and name not in house):
        kept = {key: was[key] for key in _SHARED_BY_VERSIONS}
        if was["source"] and (changes := "; ".join(differences(kept, now))):
            raise BadInput(
                f"{settings.folder.settings}: {changes}. The stored games were played under the "
                "earlier settings, so undo that, or start another league."
            )
