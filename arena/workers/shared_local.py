"""Workers on those of this machine's cores that a run has a claim on, each pinned to its own."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar, cast

from arena import log
from arena.errors import CannotRun
from arena.text import counted
from arena.waiting import Check
from arena.workers.claimed_slots import ClaimedSlots
from arena.workers.local import LocalProcess, LocalSlot, LocalWorkers
from arena.workers.messages import Setup
from arena.workers.sharing import Group, Share, Wish
from arena.workers.slots import Reports

T = TypeVar("T")


def groups_of(share: Share, size: int) -> list[Group]:
    """Raises CannotRun."""
    cores = share.sharing.cores
    if size > len(cores):
        raise CannotRun(f"a game needs {size} cores, and there are {counted(len(cores), 'core')}")
    return [frozenset(cores[at : at + size]) for at in range(0, len(cores) - size + 1, size)]


class _Recalled(Exception):
    """A higher priority wants the cores."""


def on_own_cores(
    share: Share, size: int, cores_per_game: int, check: Check, work: Callable[[Check], T]
) -> T:
    """Does the work on cores where no game is played. Work that gives way to a higher priority
    is begun again, so it must call the check that it is given."""
    first_game = Wish(groups_of(share, cores_per_game), 1)
    before = os.sched_getaffinity(0)

    def check_claim() -> None:
        check()
        if claim.is_recalled:
            raise _Recalled

    while True:
        with share.building(groups_of(share, size), check, then=[first_game]) as claim:
            os.sched_setaffinity(
                0, cast(frozenset[int], claim.cores)
            )  # what it starts inherits this
            try:
                return work(check_claim)
            except _Recalled:
                log.info(
                    "build_recalled", "The build gave way to a higher priority, and will be redone."
                )
            finally:
                os.sched_setaffinity(0, before)


class SharedWorkers(LocalWorkers):
    def __init__(
        self, share: Share, setup: Setup, cores_per_game: int, most_at_once: int | None
    ) -> None:
        super().__init__()
        self.most_at_once = most_at_once
        self._share = share
        self._setup = setup
        self._groups = groups_of(share, cores_per_game)
        self._claimed = ClaimedSlots(share, self._open, self.remove)

    def reports(self, timeout: float) -> Reports:
        self._claimed.note_idle(self._groups)
        if not self.slots:
            self._share.wait(timeout)
        reports = super().reports(timeout if self.slots else 0)
        self._claimed.update(self._groups, Wish(self._groups, self.slots_needed(1)))
        return reports

    def close(self) -> None:
        super().close()
        self._share.leave()

    def _open(self, cores: Group) -> LocalSlot:
        setup = replace(self._setup, cores=sorted(cast(frozenset[int], cores)))
        self.adopt(LocalProcess(slot := LocalSlot(), setup, self.selector))
        return slot
