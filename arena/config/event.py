"""An event, checked and with every default and path resolved."""

import weakref
from collections.abc import Callable, Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from arena.config.address import Address
from arena.config.samples import NATIVE
from arena.formats import kind_of
from arena.formats.keys import Keys
from arena.formats.plan import Plan
from arena.formats.schedule import Schedule
from arena.model.notice import Notice
from arena.openings.books import Book
from arena.openings.random_openings import RandomOpenings
from arena.stats.match import MatchTerms
from arena.stats.spsa import Tuned
from referee.bots.pool import Player
from referee.core.adjudication import Adjudication
from referee.games import Rules

MATCH = "Match"
COMPARISON = "Comparison of play"
"""The names of those two kinds of event, if the user gives none."""


@dataclass(frozen=True)
class GitSource:
    repo: str
    ref: str
    build: tuple[str, ...]
    build_timeout: float
    commit: str | None = None
    """None until the ref is checked out. Until then, the player's paths are not usable."""
    left_open: frozenset[str] = frozenset()
    """Which of `command`, `build` and `transport` are left to the commit's bot.toml."""
    played_files: Mapping[str, str] = field(default_factory=dict)
    """The hash of each file of its program, if this commit has stored games."""
    packed: str = ""
    """For a cluster, the name of its packed checkout, which workers use in place of `repo`."""


@dataclass(frozen=True)
class Python:
    """A Python that has the SDK and NumPy, and none of the arena's other packages."""

    pins: tuple[str, ...] = ()
    """The packages that pip installs for it, each as `name==version`."""
    borrowed: tuple[str, ...] = ()
    """The names of any more that it takes from the arena's Python, if that has them."""
    contact: str = ""
    """Whom a bot's author can ask for another package."""


@dataclass(frozen=True)
class Source:
    """A zip or a folder. Until it is built, the player's program is not usable."""

    path: str
    """Empty if nothing was handed in."""
    build_timeout: float
    build_memory_mb: int
    version: str | None = None
    """The hash of its contents, once they have been read."""
    played_as: str | None = None
    """The version under which it has stored games, if it has any."""
    packed: bool = False
    """Whether `path` is the copy that a cluster's worker was sent."""
    python: Python | None = None
    """None for the arena's own."""
    cache_prefix: str = ""
    """It begins the names of its builds in the cache, for an owner that prunes its own."""


class WorkingCopy:
    """A bot's own copy of its build, which is deleted when nothing refers to this object."""

    def __init__(self, folder: Path, delete: Callable[[], None]) -> None:
        self.folder = folder
        self.lock_path = folder.with_suffix(".lock")
        self.delete = weakref.finalize(self, delete)


@dataclass(frozen=True)
class Build:
    """What came of building a commit, a source or the champion."""

    cached: Path = Path()
    copy: WorkingCopy | None = None
    """Where the bot runs. A sandboxed source cannot write, and needs none."""
    variables: Mapping[str, str] = field(default_factory=dict)
    """A hash of each variable of the environment that is known to have affected the build."""
    log: bytes = b""
    failure: str = ""
    """Why it could not be read or built, in words that follow the bot's name."""
    status: int | None = None
    """The exit status of a failed build's command."""

    @property
    def home(self) -> Path:
        return self.copy.folder if self.copy else self.cached


@dataclass(frozen=True)
class Entrant:
    player: Player
    command: tuple[str, ...]
    """The command as the event file writes it."""
    cwd: str
    """The folder as the event file writes it. For a git bot, it is within the checkout."""
    files: tuple[str, ...]
    max_instances: int | None
    challenger: bool
    git: GitSource | None
    anchor: float | None
    remote_wait: float = 0
    notice: Notice | None = None
    """What a reader of its results should know about how it is run."""
    source: Source | None = None
    columns: Mapping[str, str] = field(default_factory=dict)
    """Its other cells in the roster, which are private."""
    build: Build | None = None

    @property
    def name(self) -> str:
        return self.player.name

    @property
    def is_champion(self) -> bool:
        """Whether it is the champion's program, which the higher levels are too."""
        return bool(self.command) and self.command[0] in NATIVE

    @property
    def is_built(self) -> bool:
        """Whether its program is usable only once `arena.builds` has built it."""
        return bool(self.source or self.git or self.is_champion)

    @property
    def python(self) -> Python | None:
        return self.source.python if self.source else None

    @property
    def failure(self) -> str:
        return self.build.failure if self.build else ""

    def blind_to(self, paths: Iterable[str]) -> "Entrant":
        """The entrant with `paths` hidden from its sandbox, if it has one, except its folder."""
        program = self.player.program
        if not program.sandbox:
            return self
        # A build's folder is in the cache, which must be hidden around it.
        own = () if self.is_built else {program.cwd, *map(str, Path(program.cwd).parents)}
        hidden = (*program.sandbox.hidden, *(path for path in paths if path not in own))
        program = replace(program, sandbox=replace(program.sandbox, hidden=hidden))
        return replace(self, player=replace(self.player, program=program))


@dataclass(frozen=True)
class Qualifier:
    results: Path
    top: int
    """The last place that goes through."""


@dataclass(frozen=True)
class Event:
    path: Path
    """The event file's path. Relative paths start from its folder."""
    name: str
    game: str
    rules: Rules
    format: str
    pairs: int
    """How many pairs two bots play. In self-play, how many games each bot plays."""
    keys: Keys
    """The keys that belong to its format."""
    seed: int
    opening_moves: int
    openings: RandomOpenings | Book
    adjudication: Adjudication | None
    concurrency: int | None
    pin: bool
    ponder: bool
    skip_broken: bool
    entrants: tuple[Entrant, ...]
    match: MatchTerms | None
    listen: Address
    tls: tuple[Path, Path] | None
    """The files of the key and of the certificate."""
    skip_openings: int = 0
    chance_seed: str = field(default="", repr=False)
    """The secret behind every draw, if the organiser has chosen it."""
    reference_speed: float | None = None
    """The speed of the machine that the clocks are meant for, if they are scaled on others."""
    tuned: Sequence[Tuned] = ()
    """The parameters of a tuning, which are known once the bot has said what it declares."""
    inputs: tuple[Path, ...] = ()
    """The roster or the folder that `entrants` names, every source, and a qualifier's results."""
    qualifier: Qualifier | None = None
    qualified: Mapping[str, str] | None = None
    """Each qualified bot's name here, by its names in the qualifier. None until that is read."""
    passed_over: tuple[str, ...] = ()
    """The files in a folder of entrants that are not sources."""
    cores: Sequence[int] = ()
    """The cores to play on, one game on each, if whoever runs the event has chosen them."""
    cores_per_game: int = 1
    trace: bool = False
    cluster: str | None = None
    """The address of the Dask scheduler whose workers play."""
    flags: dict[str, Any] | None = None
    """For an event given on the command line, what its file would hold."""
    stamp: tuple[int, ...] = ()
    """The stamp of the file just before it was read, followed by the stamp of its `inputs`."""
    first_names: Mapping[str, str] = field(default_factory=dict)
    """What its entrants are called here, by each name that a renamed one has had."""

    @property
    def title(self) -> str:
        is_unnamed = self.is_judged and self.name in (MATCH, COMPARISON, self.path.stem)
        return " against ".join(self.names) if is_unnamed else self.name

    @property
    def is_judged(self) -> bool:
        """Whether it ends in a match's report: it is a match, or a comparison of play."""
        return bool(self.match or self.plan.keys.get("expect_same"))

    @property
    def plan(self) -> Plan:
        keys = self.keys.model_dump(mode="json")
        challengers = [entrant.name for entrant in self.entrants if entrant.challenger]
        return Plan(
            self.format,
            self.seed,
            self.names,
            self.pairs,
            keys,
            challengers,
            self.match,
            self.tuned,
        )

    @property
    def kind(self) -> type[Schedule]:
        return kind_of(self.plan)

    @property
    def is_test(self) -> bool:
        return self.kind.is_test(self.plan)

    @property
    def anchors(self) -> dict[str, float]:
        return {each.name: each.anchor for each in self.entrants if each.anchor is not None}

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]

    @property
    def remote_names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants if entrant.player.remote]

    @property
    def passed_over_in_words(self) -> str:
        names = ", ".join(self.passed_over[:10]) + (", ..." if self.passed_over[10:] else "")
        return f"these are neither zips nor folders, and so are no entrants: {names}"

    def without(self, names: Container[str]) -> "Event":
        return replace(self, entrants=tuple(e for e in self.entrants if e.name not in names))
