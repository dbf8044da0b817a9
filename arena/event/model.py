"""An event, checked and with every default and path resolved."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from arena.openings import Book, RandomOpenings
from arena.stats.match import MatchTerms
from referee.games import Rules
from referee.host import Player


@dataclass(frozen=True)
class GitSource:
    repo: str
    ref: str
    build: tuple[str, ...]
    commit: str | None = None
    """Known once it is checked out. Until then, the player's paths are not usable."""


@dataclass(frozen=True)
class Entrant:
    player: Player
    command: tuple[str, ...]
    """As the event file writes it."""
    cwd: str
    """Likewise. For a git bot, it is within the checkout."""
    files: tuple[str, ...]
    max_instances: int | None
    challenger: bool
    git: GitSource | None

    @property
    def name(self) -> str:
        return self.player.name


@dataclass(frozen=True)
class Event:
    path: Path
    """Of the event file. Relative paths start from its folder."""
    name: str
    game: str
    rules: Rules
    format: str
    pairs: int
    seed: int
    opening_moves: int
    openings: RandomOpenings | Book
    concurrency: int | None
    pin: bool
    skip_broken: bool
    entrants: tuple[Entrant, ...]
    match: MatchTerms | None
    trace: bool = False
    flags: dict[str, Any] | None = None
    """For an event given on the command line, what its file would hold."""

    @property
    def commits(self) -> dict[str, str | None]:
        return {entrant.name: entrant.git.commit for entrant in self.entrants if entrant.git}

    @property
    def names(self) -> list[str]:
        return [entrant.name for entrant in self.entrants]
