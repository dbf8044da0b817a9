"""A slot for each of a run's claims on shared cores. Its bots end when the claim does."""

import math
import time
from collections.abc import Callable, Collection, Sequence
from typing import Generic, TypeVar

from arena.workers.sharing import TURN, Claim, Group, Share, Wish
from arena.workers.slots import Slot

_PATIENCE = 0.5
"""Seconds after which an idle slot is offered to other runs."""

S = TypeVar("S", bound=Slot)


class ClaimedSlots(Generic[S]):
    def __init__(
        self, share: Share, open_slot: Callable[[Group], S], close_slot: Callable[[S], None]
    ) -> None:
        self._share = share
        self._open, self._close = open_slot, close_slot
        self._slots: dict[Claim, S] = {}
        self._busy_at: dict[Claim, float] = {}
        self._enough: tuple[int, float] = 0, -math.inf
        """How many slots the run could fill when it last left one idle, and when that was."""
        self.builds: list[Claim] = []
        """Its granted claims for builds. Take out any that has served its purpose."""
        self._known_builds: list[Claim] = []

    def update(self, usable: Collection[Group], needed: Wish, more: Sequence[Wish] = ()) -> list[S]:
        """Call it after taking in reports, and before giving out orders. A slot on a group that is
        not `usable` any more is closed like one that is recalled."""
        now, released = time.monotonic(), [e for e in self._known_builds if e not in self.builds]
        for claim, slot in list(self._slots.items()):
            if claim.is_recalled or claim.cores not in usable:
                slot.recall()
                if not slot.orders:
                    self._close(self._slots.pop(claim))
                    del self._busy_at[claim]
                    released.append(claim)
        if now - self._enough[1] < TURN:
            needed = needed._replace(number=min(needed.number, self._enough[0]))
        granted = self._share.update([needed, *more], released)
        self.builds = [claim for claim in granted if claim.is_build]
        self._known_builds = list(self.builds)
        for claim in (each for each in granted if not each.is_build and each not in self._slots):
            if claim.cores in usable and not claim.is_recalled:
                self._slots[claim], self._busy_at[claim] = self._open(claim.cores), now
            else:
                self._share.update(self._share.wishes, [claim])
        return list(self._slots.values())

    def note_idle(self, needed: Collection[Group]) -> None:
        """Call it after giving out orders. `needed` are the groups on which any game could run."""
        now = time.monotonic()
        for claim, slot in self._slots.items():
            if slot.orders:
                claim.is_spare, self._busy_at[claim] = False, now
            elif not claim.is_spare and now - self._busy_at[claim] > _PATIENCE:
                claim.is_spare = True
                if claim.cores in needed:
                    busy = sum(bool(each.orders) for each in self._slots.values())
                    self._enough = max(1, busy), now
