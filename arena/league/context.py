"""What the threads of a served league have in common."""

import threading
import traceback
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field, replace
from pathlib import Path

from arena import log
from arena.builds.cache import intact_seal
from arena.config.event import Entrant, Event
from arena.errors import ArenaError, in_words
from arena.formats.schedule import Schedule
from arena.league.cores import Cores, move_to
from arena.league.register import Register
from arena.league.settings import Settings
from arena.model.record import Record
from arena.model.versions import Version
from arena.runner.commands import Commands, Stopped
from arena.runner.loans import Loans
from arena.runner.preflight import complaint
from arena.runner.reload import reloading
from arena.runner.run import Registrar, run
from arena.standings.model import Standings

LOOK_EVERY = 0.2
"""Seconds between two looks at the register."""
RETRY_PAUSE = 15
"""Seconds after a failure of the arena's own, such as a full disk."""

Watcher = Callable[[Callable[[], Standings]], None]
"""Called often during a run, in its thread, with a way to get its standings."""


@dataclass(frozen=True)
class League:
    settings: Settings
    cores: Cores
    abort: threading.Event
    """Set by a signal, which may have ended builds and bots too."""
    loans: Loans = field(default_factory=Loans)
    ended: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.ended.is_set() or self.abort.is_set():
            raise Stopped

    def core_for_a_build(self, check: Callable[[], None]) -> AbstractContextManager[None]:
        return nullcontext() if self.cores.spare else self.loans.borrow(check)

    def keep_doing(self, step: Callable[[Register], object], ended: threading.Event) -> None:
        """A thread's life. A step that the arena fails is tried again, so no request is lost."""
        while not ended.is_set():
            try:
                with Register.of(self.settings.folder) as register:
                    while not ended.is_set():
                        if not step(register):
                            ended.wait(LOOK_EVERY)
            except Stopped:
                return
            except Exception as error:
                log.warning("trouble", trouble_in_words(error))
                ended.wait(RETRY_PAUSE)

    def hold(self, register: Register, version: Version, why: str) -> None:
        """For a build that failed through no fault of its entrant. The caller tries it again."""
        if register.hold(version, why):
            log.warning(
                "version_held",
                f"{version.name} is held until the league can build it: {why}",
                entrant=version.entrant,
                bot=version.name,
            )

    def play(
        self,
        event: Event,
        out: Path,
        cores: list[int],
        commands: Commands,
        watcher: Watcher = lambda _: None,
        registrar: Registrar = reloading,
    ) -> None:
        """Runs an event with a game on each of these cores, and its bookkeeping on the others."""
        display = _Display(self.cores, watcher)
        move_to(cores)  # a run pins its workers to the cores that it finds itself on
        try:
            run(replace(event, concurrency=len(cores)), out, display, commands, (), registrar)
        finally:
            move_to(self.cores.for_the_rest)


def lost_build(entrant: Entrant) -> str:
    """Empty unless its build has vanished or changed, which a sandboxed bot cannot bring about."""
    assert entrant.build
    is_intact = intact_seal(entrant.build.cached) is not None
    return "" if is_intact else f"its build in {entrant.build.cached} was removed or changed"


def failed_again(entrant: Entrant) -> str:
    """Of a source whose build has failed, although it once succeeded."""
    words = complaint(entrant, entrant.failure, b"")
    return f"the same source has built before, so the fault may be this machine's.\n{words}"


def trouble_in_words(error: Exception) -> str:
    if isinstance(error, OSError):
        return in_words(error)
    if isinstance(error, ArenaError):
        return str(error)
    return "".join(traceback.format_exception(error)) + "this is a bug in Quarena"


@dataclass(frozen=True)
class _Display:
    cores: Cores
    watcher: Watcher

    def begin(self, schedule: Schedule, stored: int) -> None:
        move_to(self.cores.for_the_rest)

    def game(self, record: Record) -> None:
        """logs/arena.jsonl has a line for each."""

    def refresh(self, standings: Callable[[], Standings]) -> None:
        self.watcher(standings)
