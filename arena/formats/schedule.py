"""What the rest of the arena asks of every format."""

import sys
from abc import ABC, abstractmethod
from collections.abc import (
    Callable,
    Collection,
    Container,
    Iterable,
    Iterator,
    Mapping,
    Sequence,
    Set,
)
from enum import Enum, auto
from typing import ClassVar, NamedTuple

from arena.formats.keys import Keys
from arena.formats.plan import Plan
from arena.formats.summary import Summary
from arena.model.facts import Settled
from arena.model.job import Job
from arena.model.record import Result
from arena.stats import DEFAULT_PRIOR, Prior
from arena.stats.match import Match


class Absence(Enum):
    """What follows when a bot cannot play."""

    LOSES_GAMES = auto()
    SITS_OUT = auto()
    ENDS_RUN = auto()


class Request(NamedTuple):
    """What one slot can play now, and what it would rather play."""

    bots: Collection[str]
    """The bots that are there to play."""
    absent: Set[str] = frozenset()
    """Bots whose games are decided without play, which any slot may take."""
    busy: Container[str] = ()
    """Bots that this slot cannot run at the moment. Their games keep their turn."""
    remote: Container[str] = ()
    wants_remote: bool = False
    """Whether it plays the games that have one of the `remote` bots, or the others."""
    running: Sequence[str] = ()
    """Bots that it would not have to start, the least recently used first."""
    begun: Container[str] = ()
    """Pairs that are best left to the slot that is playing their other game."""
    elsewhere: Container[str] = ()
    """Pairs that must be finished on another machine."""
    reach: int = 1
    """How many pairs ahead a job may come from. If that is above 1, a job may also come from any
    pair of the present pair number that suits `running`."""
    enough_games: int | None = None
    """An endless event stops pairing two bots once each has played this many games."""

    def allows(self, one: str, other: str) -> bool:
        if one in self.absent or other in self.absent:
            return True
        has_remote = one in self.remote or other in self.remote
        return has_remote == self.wants_remote and one in self.bots and other in self.bots

    def must_wait(self, one: str, other: str) -> bool:
        return (one in self.busy or other in self.busy) and self.absent.isdisjoint((one, other))


class Schedule(ABC):
    """Hands out jobs, takes back the void ones, and is told each result once it is stored."""

    keys: ClassVar[type[Keys]] = Keys
    fewest_bots: ClassVar[int] = 2
    plays_itself: ClassVar[bool] = False
    """Whether one bot has both seats of a game."""
    has_challengers: ClassVar[bool] = False
    takes_sprt: ClassVar[bool] = False
    takes_qualify: ClassVar[bool] = True
    unit: ClassVar[str] = "pairs"
    """What messages call the things that `Plan.pairs` counts."""
    absence: ClassVar[Absence] = Absence.LOSES_GAMES
    endless: ClassVar[bool] = False
    """Whether the event runs until it is stopped, with bots joining and leaving."""
    lets_bots_leave: ClassVar[bool] = False
    """Whether it resumes without a bot that has played. That bot's games still count."""
    is_timed: ClassVar[bool] = False
    """Whether its games measure speed. Each game is then played by new processes, and its mate
    follows it at once in the same slot."""
    is_foreseen = False
    """Whether the games are known without any result, so that they may be handed out early."""
    prior: ClassVar[Prior] = DEFAULT_PRIOR
    """The prior of the fit that rates its games."""
    why_fixed: ClassVar[str] = ""
    """Why no bot can be added or replaced once there are games; empty if one can."""
    why_unamendable: ClassVar[str] = ""
    match: Match | None = None
    """The verdict so far, if the event is a match."""

    def __init__(self, plan: Plan, results: Iterable[Result] = ()) -> None:
        """`results` are the games that are stored already."""
        self.plan = plan
        self.memo = dict(plan.memo)
        """Slow calculations, kept as JSON. Each key must cover all the calculation's inputs."""
        self._waiting: list[Job] = []
        """The games of begun pairs that are neither out nor stored."""

    @classmethod
    @abstractmethod
    def size(cls, plan: Plan) -> int | None:
        """The most games that it can have; None for no end."""

    @classmethod
    def is_test(cls, plan: Plan) -> bool:
        """Whether the event tests or tunes one program, and is not a contest."""
        return plan.match is not None

    @classmethod
    def anchors(cls, plan: Plan, given: Mapping[str, float]) -> Mapping[str, float]:
        """The ratings that are fixed, given those that the event sets."""
        return given

    @abstractmethod
    def take(self, request: Request) -> Job | None:
        """The next job that suits, if there is one now. It is out until it is put back or added."""

    @abstractmethod
    def add(self, result: Result) -> None: ...

    @property
    @abstractmethod
    def done(self) -> bool:
        """Whether the event is over. Any games that are still out are then not wanted."""

    @property
    def remaining(self) -> int | None:
        """The games that are not stored yet, if that can be known."""
        return None

    @property
    def most_pairs_at_once(self) -> int:
        """The most pairs that one slot may take at once."""
        return sys.maxsize

    def bots_due(self) -> Collection[str]:
        """The bots that it waits for: those with a game that could be handed out now."""
        return ()

    def bots_needed(self) -> Collection[str]:
        """The bots that may play before it is done."""
        return () if self.done else [n for n in self.plan.field if n not in self.plan.disqualified]

    def conflicts(self, earlier: Plan) -> Iterator[str]:
        """Why the stored games, played under an earlier plan, do not fit this one."""
        return iter(())

    def settled(self) -> Settled:
        """What an amendment must leave standing."""
        return Settled()

    def why_final(self, game: Result) -> str:
        """Why a stored game cannot be played again; empty if it can."""
        return ""

    def summary(self, named: Callable[[str], str], forfeits: Mapping[str, int]) -> Summary:
        """`named` gives a bot's present name, and `forfeits` counts each bot's forfeited games."""
        return {}

    def take_mate(self, job: Job) -> Job | None:
        """The other game of its pair, if that is waiting."""
        mates = (each for each in reversed(self._waiting) if self._are_mates(each, job))
        if mate := next(mates, None):
            self._waiting.remove(mate)
        return mate

    def put_back(self, job: Job) -> None:
        self._waiting.insert(0, job)

    def _are_mates(self, one: Job, other: Job) -> bool:
        return one.pair == other.pair
