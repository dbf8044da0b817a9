"""Shares cores among runs: the highest priority first, and equal priorities evenly.

A run says which groups of cores it wishes for, and gets claims on some. A claim is granted only
once its cores are free, so no core ever has two users. Nothing is taken away by force: a claim is
recalled, and its run releases it when the games on it have ended, or it has given up the build.
"""

import math
import threading
import time
from collections import Counter
from collections.abc import Callable, Collection, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.waiting import Check

TURN = 20.0
"""Seconds for which a run keeps a core that an equal one lacks. Each change starts new bots."""
_POLL = 0.05

Group = frozenset[Hashable]
"""Cores that are of use only together, as for one game."""


class Wish(NamedTuple):
    choices: Collection[Group]
    number: int
    """How many of the choices it wishes for."""
    is_build: bool = False
    """A build goes before the games of equal runs, and only a higher priority recalls it."""
    is_urgent: bool = True
    """If not, it takes only cores that are free."""


@dataclass(eq=False)
class Claim:
    share: "Share"
    cores: Group
    is_build: bool
    is_spare: bool
    """Whether its run has no use for it just now, so that any other may have it."""
    is_granted: bool = False
    is_recalled: bool = False


@dataclass(eq=False)
class Share:
    """One run's part in a Sharing. Its methods are for that run's own thread."""

    sharing: "Sharing"
    priority: int
    """Any thread may change it."""
    wishes: Sequence[Wish] = ()
    served_at: float = -math.inf
    """When it was last granted cores to play on."""
    news: threading.Event = field(default_factory=threading.Event)
    """It is set when a claim is granted."""

    def update(self, wishes: Sequence[Wish], released: Collection[Claim] = ()) -> list[Claim]:
        """Returns its granted claims. Call it often, since turns end as time passes."""
        return self.sharing.update(self, wishes, released)

    def leave(self) -> None:
        self.update((), self.update(()))

    @contextmanager
    def building(
        self, choices: Collection[Group], check: Check, then: Sequence[Wish] = ()
    ) -> Iterator[Claim]:
        """Waits for one of the choices, and holds it. `then` are the wishes from its end on."""
        wishes = [Wish(choices, 1, is_build=True)]
        claim = None
        try:
            while not claim:
                granted = self.update(wishes)
                if not (claim := next((each for each in granted if each.is_build), None)):
                    self.update(wishes, granted)
                    check()
                    self.wait(5 * _POLL)
            yield claim
        finally:
            self.update(then, [claim] if claim else [])

    def wait(self, seconds: float) -> None:
        self.news.wait(seconds)
        self.news.clear()


class Sharing:
    def __init__(
        self, cores: Sequence[int] = (), clock: Callable[[], float] = time.monotonic
    ) -> None:
        self.cores = cores
        """This machine's cores, best first, if the runs play on those and not on a cluster."""
        self._clock = clock
        self._lock = threading.Lock()
        self._shares: list[Share] = []
        self._claims: list[Claim] = []
        self._promised: dict[Hashable, Claim] = {}
        """For each core, the claim on it that has not been recalled."""
        self._look_again_at = 0.0

    def join(self, priority: int = 0) -> Share:
        return Share(self, priority)

    def update(
        self, share: Share, wishes: Sequence[Wish], released: Collection[Claim]
    ) -> list[Claim]:
        with self._lock:
            if released or wishes != share.wishes or self._clock() >= self._look_again_at:
                self._set_wishes(share, wishes)
                for claim in released:
                    self._remove(claim)
                while self._promise_one():
                    pass
                self._grant()
                self._look_again_at = self._clock() + 5 * _POLL
            return [each for each in self._claims if each.share is share and each.is_granted]

    def holdings(self) -> Counter[Share]:
        """How many cores each run is using."""
        with self._lock:
            return _cores_of([each for each in self._claims if each.is_granted])

    def _set_wishes(self, share: Share, wishes: Sequence[Wish]) -> None:
        share.wishes = wishes
        if not wishes:
            self._shares = [each for each in self._shares if each is not share]
        elif share not in self._shares:
            self._shares.append(share)
        for claim in [each for each in self._claims if each.share is share and not each.is_granted]:
            if not any(_answers(claim, wish) for wish in wishes):
                self._remove(claim)

    def _promise_one(self) -> bool:
        """Makes a claim for the first run in line that can have one. Says whether it did."""
        standing = [each for each in self._claims if not each.is_recalled]
        held, seen = _cores_of(standing), set[int]()
        line = sorted(self._shares, key=lambda each: (-each.priority, held[each], each.served_at))
        for is_urgent in (True, False):
            for share in line:
                own = [each for each in standing if each.share is share]
                for wish in (each for each in share.wishes if each.is_urgent == is_urgent):
                    if sum(_answers(each, wish) for each in own) >= wish.number:
                        continue
                    # Only the first in line ends a turn, or runs that need many cores would starve.
                    is_next = share.priority not in seen
                    seen.add(share.priority)
                    if group := self._cheapest(share, wish, held, is_next):
                        self._promise(Claim(share, group, wish.is_build, not is_urgent))
                        return True
        return False

    def _cheapest(
        self, share: Share, wish: Wish, held: Counter[Share], is_next: bool
    ) -> Group | None:
        """The choice that disturbs others least, among those that the run may have."""

        def cost(claim: Claim) -> tuple[float, ...]:
            owner = claim.share
            return not claim.is_spare, owner.priority, claim.is_build, -held[owner], owner.served_at

        def may_take(claim: Claim, size: int, in_the_way: set[Claim]) -> bool:
            owner = claim.share
            if claim.is_build:
                return owner.priority < share.priority
            if owner is share:
                return wish.is_build
            if claim.is_spare or owner.priority != share.priority:
                return claim.is_spare or owner.priority < share.priority
            if wish.is_build or not claim.is_granted:  # or equal runs could trade promises for ever
                return wish.is_build
            if held[owner] - _cores_of(in_the_way)[owner] >= held[share] + size:
                return True
            has_had_turn = self._clock() - owner.served_at > TURN
            return is_next and has_had_turn and held[owner] > held[share]

        costs: dict[Group, list[tuple[float, ...]]] = {}
        for group in wish.choices:
            in_the_way = {self._promised[core] for core in group if core in self._promised}
            if not in_the_way:
                return group
            if wish.is_urgent and all(
                may_take(each, len(group), in_the_way) for each in in_the_way
            ):
                costs[group] = sorted(map(cost, in_the_way), reverse=True)
        return min(costs, key=costs.__getitem__, default=None)

    def _promise(self, claim: Claim) -> None:
        for other in {self._promised[core] for core in claim.cores if core in self._promised}:
            self._remove(other)
            if other.is_granted:
                other.is_recalled = True
                self._claims.append(other)
        self._claims.append(claim)
        self._promised |= dict.fromkeys(claim.cores, claim)
        if not (claim.is_build or claim.is_spare):
            claim.share.served_at = self._clock()

    def _grant(self) -> None:
        in_use = {core for each in self._claims if each.is_granted for core in each.cores}
        for claim in self._claims:
            if not claim.is_granted and in_use.isdisjoint(claim.cores):
                claim.is_granted = True
                if not (claim.is_build or claim.is_spare):
                    claim.share.served_at = self._clock()
                claim.share.news.set()

    def _remove(self, claim: Claim) -> None:
        self._claims.remove(claim)
        for core in claim.cores:
            if self._promised.get(core) is claim:
                del self._promised[core]


def _answers(claim: Claim, wish: Wish) -> bool:
    return claim.is_build == wish.is_build and claim.cores in wish.choices


def _cores_of(claims: Collection[Claim]) -> Counter[Share]:
    counts = Counter[Share]()
    for claim in claims:
        counts[claim.share] += 0 if claim.is_spare else len(claim.cores)
    return counts
