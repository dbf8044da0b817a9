"""What a coordinator and a worker say to each other, wherever the worker runs.

A worker is sent a Batch of orders, and reports on each order as it ends. It leaves the rest of the
batch untried after an order that gave no record, after the batch's time limit, or after a Recall.
"""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from arena.model.expected import Change, Expected
from arena.model.job import Job, Opening
from arena.model.record import Record
from arena.storage.live import LiveGame
from referee.bots.out_of_turn import OutOfTurn
from referee.bots.pool import Log, Player
from referee.core.adjudication import Adjudication
from referee.core.params import Declared
from referee.games import OptionValue
from referee.games.files import GameFile


@dataclass(frozen=True)
class Setup:
    """The first message that a worker gets."""

    game: str
    options: dict[str, OptionValue]
    adjudication: Adjudication | None
    trace: bool
    cores: Sequence[int] = ()
    """Those to pin the worker to, if any."""
    worker: str = ""
    """On a cluster, the name that its games record."""
    clock_factor: float | None = None
    """The worker multiplies every clock by this, if the event has a reference speed."""
    game_file: GameFile | None = None


class Started:
    """A worker's answer to its Setup."""


@dataclass(frozen=True)
class Greet:
    """Start these bots, to see that they work."""

    players: list[Player]
    expected: Sequence[Expected] = ()
    """The program that each player must still be."""


@dataclass(frozen=True)
class Play:
    job: Job
    opening: Opening
    players: list[Player]
    """By seat."""
    commits: list[str | None]
    programs: Sequence[str | None] = (None, None)
    """The hashes for the game's record."""
    expected: Sequence[Expected] = ()
    chance_key: str = field(default="", repr=False)
    """This game's secret, if it needs one. The event's own never leaves the coordinator."""
    is_timed: bool = False
    """If set, new processes play it, and no time limit or Recall parts it from a game of the same
    opening that comes next in the batch."""


@dataclass(frozen=True)
class Release:
    """End these bots."""

    names: list[str]


Order = Greet | Play | Release


class Batch(NamedTuple):
    orders: list[Order]
    time_limit: float
    """After this many seconds, the worker begins no more games."""
    whole_pairs: bool
    """If set, neither the time limit nor a Recall stops the worker in the middle of a pair."""


class Recall:
    """Asks a worker to begin no more games of its batch."""


class Searched(NamedTuple):
    """How one bot kept to its budget of nodes in one game."""

    budget: int
    moves: int
    """The number of moves for which the bot reported its nodes."""
    overruns: list[float]
    """The counts that are too large to come from finishing an iteration."""


@dataclass
class Report:
    """A game that comes back with no record, death or no-show was not tried, and goes out again."""

    running: list[str] = field(default_factory=list)
    logs: list[Log] = field(default_factory=list)
    trace: str = ""
    """The messages to and from the bots, as JSON lines."""
    record: Record | None = None
    out_of_turn: Sequence[OutOfTurn] = ()
    """What each seat's bot did while it was not its turn."""
    searched: Sequence[Searched] = ()
    """How each seat's bot kept to its budget of nodes."""
    changed: dict[str, Change] = field(default_factory=dict)
    """How each of these bots is not the expected program. There is then no record."""
    versions: dict[str, str] = field(default_factory=dict)
    """From the `hello` of each bot that was greeted, and of a remote bot after its first game."""
    declared: dict[str, dict[str, Declared]] = field(default_factory=dict)
    """The parameters of each bot that was greeted."""
    bad_policies: dict[str, str] = field(default_factory=dict)
    """What was wrong with a policy that each of these bots sent in that game."""
    no_shows: dict[str, str] = field(default_factory=dict)
    """Why each of these bots could not be started."""
    retired: dict[str, str] = field(default_factory=dict)
    """What each of these bots did wrong between games."""
    death: str | None = None
    """Why the arena could not carry out the order, such as a dead worker's last words."""
    seconds: float = 0
    """How long the order took."""
    goes_on: bool = False
    """Whether the worker is beginning the next order of its batch."""

    @property
    def may_withdraw(self) -> bool:
        """Whether a bot may be withdrawn because of this report."""
        return bool(self.no_shows or self.changed)


@dataclass(frozen=True)
class Progress:
    """A game that is being played, with only the moves that the worker has not sent yet."""

    game: LiveGame
    moves_before: int


def output_of(name: str, logs: Iterable[Log]) -> bytes:
    return b"".join(log.output for log in logs if log.bot == name)
