"""What the threads of a served league have in common."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from pathlib import Path

from arena import log
from arena.builds.cache import intact_seal
from arena.config.event import Entrant
from arena.errors import in_words
from arena.league.cores import Cores
from arena.league.register import Register
from arena.league.settings import Settings
from arena.model.versions import Version
from arena.runner.commands import Commands, Stopped
from arena.runner.field import RETRY_PAUSE
from arena.runner.preflight import complaint

LOOK_EVERY = 0.2
"""Seconds between two looks at the register."""


@dataclass(frozen=True)
class League:
    settings: Settings
    cores: Cores
    abort: threading.Event
    """Set by a signal, which may have ended builds and bots too."""
    commands: Commands
    """Of the ladder and then the final, from which the other threads borrow a core."""
    ended: threading.Event = field(default_factory=threading.Event)

    def check(self) -> None:
        if self.ended.is_set() or self.abort.is_set():
            raise Stopped

    def core_for_a_build(self, check: Callable[[], None]) -> AbstractContextManager[None]:
        return nullcontext() if self.cores.spare else self.commands.borrow_core(check)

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
                log.warning("trouble", in_words(error))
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


def lost_build(entrant: Entrant) -> str:
    """Empty unless its build or its Python has changed, which no sandboxed bot can bring about."""
    walls = entrant.player.program.sandbox
    assert entrant.build and walls
    folders = (entrant.build.cached, *map(Path, walls.python))
    lost = next((each for each in folders if not intact_seal(each)), None)
    return f"its build in {lost} was removed or changed" if lost else ""


def failed_again(entrant: Entrant) -> str:
    """What to tell the organiser when a source that once built fails to build."""
    words = complaint(entrant, entrant.failure, b"")
    return f"the same source has built before, so the fault may be this machine's.\n{words}"
