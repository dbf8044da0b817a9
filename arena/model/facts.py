"""What the store records of an event and its bots, as it is written in JSON."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, NotRequired, TypedDict

from referee.core.adjudication import Adjudication
from referee.games import OptionValue


class PlanFacts(TypedDict):
    """All that a schedule rests on, apart from results and amendments.

    The format's own keys, such as `rounds` and `tune`, are stored beside these.
    """

    format: str
    seed: int
    field: Sequence[str]
    pairs: int
    challengers: Sequence[str]
    match: bool
    sprt: dict[str, Any] | None
    max_faults: int | None
    tuned: Sequence[Mapping[str, Any]]


class GameFileFacts(TypedDict, total=False):
    """What an event has if its game is a file."""

    game_file: str
    """The file's digest."""
    game_source: str
    """The file's text. Only a league's own site runs this copy, to replay its earlier seasons."""


class EventFacts(PlanFacts, GameFileFacts):
    name: str
    path: str
    flags: dict[str, Any] | None
    """For an event given on the command line, what its file would hold."""
    game: str
    options: dict[str, OptionValue]
    opening_moves: int | None
    openings: object
    """What identifies its book, if it has one."""
    adjudicate: Adjudication | None
    ponder: NotRequired[bool]
    """An event from before bots were paused may resume with either value."""
    skip_openings: int
    reference_speed: float | None
    anchors: dict[str, float]
    top: int | None
    qualified: Mapping[str, str] | None
    skipped: Sequence[str]
    """The bots that were broken when the draw was made."""


class Hashes(TypedDict):
    """The hashes of the bot's ProgramFiles."""

    command: dict[str, str]
    files: dict[str, str]


class Identity(TypedDict):
    """A bot, as the store records it."""

    command: list[str]
    cwd: str
    resolved_command: list[str]
    ref: str | None
    commit: str | None
    build: list[str] | None
    build_variables: dict[str, str] | None
    """A hash of each variable that bore on the build of its commit, if that was made here."""
    source: str | None
    """The hash of its source's contents."""
    source_path: str | None
    python_packages: NotRequired[list[str]]
    """What a league installed for it, if anything."""
    transport: str
    time: str
    margin_ms: int
    nodes: int
    depth: NotRequired[int]
    """It is absent if there is no limit."""
    watchdog: float
    memory_mb: int
    max_processes: int
    params: dict[str, str]
    env: dict[str, str]
    files: Hashes
    version: str
    """The version that the bot gave in its `hello`."""


class UpdateFacts(TypedDict):
    """One use of `--update`, which made history of some games."""

    number: int
    time: str
    bots: Sequence[str]
    games: int
    identities: dict[str, Identity]
    """The identities that the bots had before the update."""


class Settled(NamedTuple):
    """What the rounds had come to at the last amendment, which must stand whatever it changed."""

    pairings: Sequence[Sequence[Sequence[str]]] = ()
    """For each Swiss round that had begun, the bots of each meeting, and alone, any with a bye."""
    forfeits: Sequence[tuple[int, str]] = ()
    """The round and the loser of each meeting that a disqualification decided."""
