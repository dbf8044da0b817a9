"""`arena queue serve`: a run for each test that is under way, and the site beside them."""

import sqlite3
import threading
import time
from collections.abc import Callable

from arena import log
from arena.config.address import Address
from arena.errors import ArenaError, CannotRun
from arena.queue.builds import prune_builds, use_own_cache
from arena.queue.register import Progress, Register
from arena.queue.runs import Run
from arena.queue.settings import Settings
from arena.runner.commands import Stop
from arena.runner.start_workers import connect_to
from arena.service.site_process import site_process
from arena.standings.listed import ListedTest
from arena.text import counted
from arena.workers import machine
from arena.workers.sharing import Sharing

_LOOK_EVERY = 0.2
_PRUNE_EVERY = 3600
_FIRST_PAUSE, _LONGEST_PAUSE = 10, 300
"""Seconds before a test that the queue itself failed is run again. Each pause is twice the last."""
_MOST_RUNS = 50
"""Only so many tests share the cores: those of the highest priority, and then the oldest."""


def serve(
    settings: Settings,
    cluster: str | None,
    address: Address,
    stop: threading.Event,
    abort: threading.Event,
    announce: Callable[[str], None],
) -> None:
    """Until `stop` or `abort` is set. `announce` is given the URL. Raises an ArenaError."""
    settings.exposure.check(address)
    use_own_cache(folder := settings.folder)
    with folder.served(), log.kept_in(log.LogFile(folder.path)), Register.of(folder) as register:
        runs = _Runs(settings, register, _sharing(settings, cluster), cluster, stop, abort)
        with site_process("arena.queue.site.process", folder.path, address) as (site, url):
            register.address = url
            announce(url)
            try:
                while not (stop.is_set() or abort.is_set()):
                    if site.poll() is not None:
                        raise CannotRun(f"the site's process ended with status {site.returncode}")
                    runs.step()
                    time.sleep(_LOOK_EVERY)
            except BaseException:
                abort.set()
                raise
            finally:
                runs.wait()


def _sharing(settings: Settings, cluster: str | None) -> Sharing:
    """Raises CannotRun."""
    if cluster:
        machine.secure_descriptors(_MOST_RUNS * 5)
        connect_to(cluster).close()
        log.info("cores", f"Tests are played by the workers of {cluster}.")
        return Sharing()
    count = settings.queue.cores or machine.usable_cores()
    if count > machine.usable_cores():
        words = f"is {count}, and this machine has {machine.usable_cores()}"
        raise CannotRun(f"{settings.folder.settings}: cores {words}")
    machine.secure_descriptors(_MOST_RUNS * 5 + count)
    log.info("cores", f"Tests are played on {counted(count, 'core')} of this machine.")
    return Sharing([core for (core,) in machine.cores_to_pin(count)])


class _Runs:
    def __init__(
        self,
        settings: Settings,
        register: Register,
        sharing: Sharing,
        cluster: str | None,
        stop: threading.Event,
        abort: threading.Event,
    ) -> None:
        self._folder = settings.folder
        self._register = register
        self._sharing = sharing
        self._cluster = cluster
        self._stop, self._abort = stop, abort
        self._runs: dict[int, Run] = {}
        self._stored: dict[int, Progress] = {}
        self._retry_at: dict[int, float] = {}
        self._pauses: dict[int, float] = {}
        self._prune_at = 0.0
        self._trouble = ""

    def step(self, may_start: bool = True) -> None:
        """If the register cannot be written, the runs go on, and the next step tries again."""
        try:
            self._store_progress()
            if time.monotonic() > self._prune_at:
                self._prune_at = time.monotonic() + _PRUNE_EVERY
                prune_builds(self._register)
            active = {test.id: test for test in self._register.active() if test.id}
            for number, run in self._runs.items():
                if run.commands.playing.is_set():
                    self._pauses.pop(number, None)
                if test := active.get(number):
                    run.share.priority = test.priority
                else:
                    run.commands.send(Stop(drop=True))
            for number, test in list(active.items())[:_MOST_RUNS] if may_start else ():
                if number not in self._runs and time.monotonic() > self._retry_at.get(number, 0):
                    self._start(number, test)
            self._store_activity(active)
            self._trouble = ""
        except (ArenaError, OSError, sqlite3.Error) as error:
            if (words := f"the register is not up to date: {error}") != self._trouble:
                log.warning("trouble", words)
            self._trouble = words

    def wait(self) -> None:
        """Every run has been told to stop, by the events that it shares with the queue."""
        if self._runs and not self._abort.is_set():
            log.info(
                "waiting", "Letting the running games finish. Press Ctrl-C again to drop them."
            )
        for run in self._runs.values():
            run.thread.join()
        self.step(may_start=False)

    def _start(self, number: int, test: ListedTest) -> None:
        details, submission = self._register.details(number), self._register.submission(number)
        self._stored[number] = progress = Progress(test.figures, details.so_far, details.said)
        share = self._sharing.join(test.priority)
        self._runs[number] = Run(self._folder, test, progress, share, self._stop, self._abort)
        self._runs[number].start(submission, self._cluster)
        if self._retry_at.pop(number, None) is None:
            log.info("test_begun", f"Test {number} is under way: {test.name}", test=number)

    def _store_progress(self) -> None:
        for number, run in list(self._runs.items()):
            has_ended, progress = not run.thread.is_alive(), run.progress
            if has_ended or progress != self._stored[number]:
                with self._register.changing(checkpoint=has_ended):
                    self._register.set_progress(number, progress)
                    if has_ended:
                        self._store_end(number, run)
                self._stored[number] = progress
            if has_ended:
                del self._runs[number], self._stored[number]

    def _store_end(self, number: int, run: Run) -> None:
        if run.is_finished:
            self._register.set_finished(number)
            result = run.progress.figures.verdict or run.progress.so_far
            log.info("test_ended", f"Test {number} has finished: {result}.", test=number)
        elif run.failure:
            self._register.set_broken(number, *run.failure)
            log.warning("test_ended", f"test {number} is broken: {run.failure[0]}", test=number)
        elif run.trouble:
            if self._register.details(number).problem != run.trouble:
                log.warning("trouble", f"test {number} waits: {run.trouble}", test=number)
            self._register.set_activity(number, False, run.trouble)
            pause = self._pauses.get(number, _FIRST_PAUSE)
            self._retry_at[number] = time.monotonic() + pause
            self._pauses[number] = min(2 * pause, _LONGEST_PAUSE)

    def _store_activity(self, active: dict[int, ListedTest]) -> None:
        held = self._sharing.holdings()
        for number, test in active.items():
            has_cores = number in self._runs and held[self._runs[number].share] > 0
            if has_cores != (test.state == "running"):
                self._register.set_activity(number, has_cores, "")
